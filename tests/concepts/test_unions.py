import itertools
import math
import pickle
import signal
from collections import Counter, deque
from functools import cache, reduce
from operator import or_

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watermelon import InputError, InputTypeError, LimitError
from watermelon.concepts.rules.shortest import shortest_dnf
from watermelon.concepts.space import HypothesisSpace
from watermelon.concepts.unions import listing, rows
from watermelon.concepts.unions.census import count_dnf, dnf_census, enumerate_dnf
from watermelon.concepts.unions.walk import iter_unions, union_counts
from wmcore.census import Rows

AT_MOST = (1, 49, 898, 8386, 41743, 115822, 201304, 248854, 260788, 262144)
EXACTLY = (1, 48, 879, 8223, 40911, 112962, 193998, 233640, 233424, 218394, 198378, 175626)
EXACTLY += (151632, 127470, 104952, 84396, 66465, 51733, 38917)
SMALL = [(1,), (1, 1), (2,), (5,), (11,), (2, 2), (3, 1, 2), (2, 5), (4, 3), (2, 2, 2), (2, 3, 2)]


def literal_unions(shape, k):
    return [reduce(or_, c, 0) for c in itertools.combinations(HypothesisSpace(shape).masks, k)]


@cache
def ways_by_k(shape):
    """[k, concept]: the combinations with that union, taking or leaving each mask in turn."""
    space = HypothesisSpace(shape)
    concepts = np.arange(2**space.n_instances)
    ways = np.zeros((space.size, len(concepts)), np.int64)
    ways[0, 0] = 1
    for used, mask in enumerate(space.masks):
        for k in range(used, -1, -1):
            np.add.at(ways[k + 1], concepts | mask, ways[k])
    return ways


def walked(*arguments, **options):
    return [mask for chunk in iter_unions(*arguments, **options) for mask in chunk.tolist()]


@pytest.mark.kernel
def test_exercise_1_2():
    census = dnf_census([2, 3, 3])
    assert census.at_most == AT_MOST
    assert census.exactly[:19] == EXACTLY
    assert census.exactly[-1] == 1
    for k in range(49):
        assert count_dnf([2, 3, 3], k) == AT_MOST[min(k, 9)]
        reached = np.flatnonzero(union_counts([2, 3, 3], k))
        assert count_dnf([2, 3, 3], k, exactly=True) == census.exactly[k] == len(reached)
        assert np.array_equal(enumerate_dnf([2, 3, 3], k, exactly=True), reached)


@pytest.mark.kernel
@pytest.mark.parametrize(
    "published",
    [[1, 9, 6], [1, 27, 130, 88, 10], [1, 81, 1804, 13472, 28904, 17032, 3704, 512, 26]],
)
def test_boolean_functions_by_fewest_terms(published):
    n_attributes = round(math.log(published[1], 3))
    assert dnf_census([2] * n_attributes).at_most == tuple(itertools.accumulate(published))


@pytest.mark.kernel
@pytest.mark.parametrize("shape", SMALL)
def test_every_k_of_a_small_space(shape):
    space, ways = HypothesisSpace(shape), ways_by_k(shape)
    for k in range(space.size):
        assert np.array_equal(union_counts(shape, k), ways[k])
        for exactly, reached in (True, ways[k]), (False, ways[: k + 1].sum(0)):
            expected = np.flatnonzero(reached)
            assert count_dnf(shape, k, exactly=exactly) == len(expected)
            assert np.array_equal(enumerate_dnf(shape, k, exactly=exactly), expected)
            assert np.array_equal(rows.concepts(space, k, k * exactly), expected)


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("shape", "k"),
    [((33,), 3), ((6, 6), 3), ((8, 8), 2), ((5, 13), 2), ((3, 3, 3, 3), 2), ((2, 70), 2)],
)
def test_spaces_too_large_to_list_in_full(shape, k):
    last = HypothesisSpace(shape).size - 1
    levels = [set(literal_unions(shape, j)) for j in range(k + 1)]
    at_most = list(itertools.accumulate(levels, or_))
    census = dnf_census(shape, max_terms=k)
    assert census.at_most == tuple(map(len, at_most))
    assert census.exactly == tuple(map(len, levels))
    for j in range(k + 1):
        assert enumerate_dnf(shape, j).tolist() == sorted(at_most[j])
        assert enumerate_dnf(shape, j, exactly=True).tolist() == sorted(levels[j])
    for j in last - 1, last, last + 1:
        assert enumerate_dnf(shape, j, exactly=True).tolist() == sorted({*literal_unions(shape, j)})


@pytest.mark.parametrize(
    ("shape", "left_out"), [((2, 4, 4), 16), ((3, 7), 8), ((2, 35), 8), ((3, 4, 4), 16), ((70,), 2)]
)
def test_nearly_every_conjunction(shape, left_out):
    """So few conjunctions left out cannot uncover more than three instances."""
    space = HypothesisSpace(shape)
    k, n = space.size - 1 - left_out, space.n_instances
    missing = [c for j in range(4) for c in itertools.combinations(range(n), j)]
    touched = [sum(1 << j for j, m in enumerate(space.masks) if m >> i & 1) for i in range(n)]
    expected = sorted(
        2**n - 1 - sum(1 << i for i in instances)
        for instances in missing
        if reduce(or_, [touched[i] for i in instances], 0).bit_count() <= left_out
    )
    assert enumerate_dnf(shape, k, exactly=True).tolist() == expected
    assert count_dnf(shape, k, exactly=True) == len(expected)


def test_five_boolean_attributes():
    """The figures are from a program that held a byte for each function and used no symmetry."""
    at_most = dnf_census([2] * 5).at_most
    assert np.diff(at_most).tolist() == [
        *(243, 20676, 818080, 16049780, 154729080, 698983656, 1397400512, 1254064246),
        *(571481516, 160200992, 34140992, 6160176, 827120, 84800, 5312, 114),
    ]


def test_five_variable_rows_agree_with_the_shortest_formulas():
    space, rng = HypothesisSpace([2] * 5), np.random.default_rng(0)
    concepts = np.append(rng.integers(2**32, size=127), 0x96696996).astype(np.uint32)  # and parity
    kernel = Rows(space.masks, HypothesisSpace([2] * 4).masks, 16, 1, 1)
    prefixes = np.unique(concepts >> 16)
    fewest = np.zeros(len(concepts), int)
    for k in range(16):
        reached = kernel.select(prefixes, k, 0)
        fewest += reached.searchsorted(concepts) == reached.searchsorted(concepts, "right")
    assert fewest.tolist() == [len(shortest_dnf(space, mask)) for mask in concepts.tolist()]


def test_one_attribute_has_a_closed_form():
    by_size = [math.comb(32, size) for size in range(32)]
    by_size[1] += 1  # every value at once is the single conjunction (*)
    assert dnf_census([32]).at_most == tuple(itertools.accumulate(by_size))


@pytest.mark.kernel
@pytest.mark.parametrize("shape", [(2, 2, 5), (3, 7), (22,)])
def test_work_in_many_pieces(shape):
    space = HypothesisSpace(shape)
    unions = np.concatenate(list(iter_unions(shape, 5)))
    assert np.array_equal(union_counts(shape, 5), np.bincount(unions))
    assert np.array_equal(rows.concepts(space, 5, 5), np.flatnonzero(np.bincount(unions)))
    assert np.array_equal(rows.concepts(space, 5, 0), listing._by_sorting(space, range(6)))


def test_long_rows():
    space = HypothesisSpace([2, 13])
    assert np.array_equal(rows.concepts(space, 4, 0), listing._by_sorting(space, range(5)))


def test_a_listing_too_long_to_sort_in_one_piece():
    masks = enumerate_dnf([4, 4, 4], 4)
    assert len(masks) == count_dnf([4, 4, 4], 4)
    assert (masks[1:] > masks[:-1]).all()


@pytest.mark.parametrize("shape", [(6, 6), (5, 13)])
def test_sorting_in_many_pieces(monkeypatch, shape):
    monkeypatch.setattr(listing, "_PIECE", 64)
    assert enumerate_dnf(shape, 2, exactly=True).tolist() == sorted({*literal_unions(shape, 2)})


def test_with_little_memory_listing_takes_the_method_that_fits(monkeypatch):
    expected = enumerate_dnf([2, 3, 4], 3)
    monkeypatch.setattr("watermelon._base.machine._total_memory", lambda: 2**19)
    with pytest.raises(LimitError):
        listing._sorting(HypothesisSpace([2, 3, 4]), range(4))
    assert np.array_equal(enumerate_dnf([2, 3, 4], 3), expected)
    with pytest.raises(LimitError, match="listing 16,777,216 concepts would need 128"):
        enumerate_dnf([2, 3, 4], 24)


@pytest.mark.parametrize(
    "call",
    [
        lambda: enumerate_dnf([2] * 5, 5),
        lambda: count_dnf([2] * 6, 6),
        lambda: count_dnf([2, 2, 9000], 9000),
        lambda: dnf_census([50, 50]),
        lambda: union_counts([26], 9),
        lambda: deque(HypothesisSpace([3] * 30), maxlen=0),
    ],
)
@pytest.mark.posix
def test_ctrl_c_stops_long_work(call, ctrl_c):
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            call()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_two_terms_against_every_pair():
    shape = [3, 3, 3, 2, 2]
    masks = HypothesisSpace(shape).masks
    pairs = {(a | b).to_bytes(61) for a, b in itertools.combinations_with_replacement(masks, 2)}
    assert dnf_census(shape, max_terms=2).at_most == (1, 577, len(pairs) + 1)
    assert count_dnf([3] * 60, 1) == 4**60 + 1


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("shape", "k"),
    [
        ((1,), 1),
        ((2, 3, 3), 0),
        ((2, 3, 3), 4),
        ((2, 3, 3), 45),
        ((2, 3, 3), 48),
        ((2, 3, 3), 49),
        ((18,), 9),
        ((6, 6), 3),
        ((3, 3, 3, 3), 2),
        ((5, 13), 82),
        ((5000,), 1),
    ],
)
def test_the_walk_is_that_of_itertools(shape, k):
    assert walked(shape, k) == literal_unions(shape, k)


@pytest.mark.kernel
@given(st.sampled_from([(2, 3, 3), (2, 2, 2, 2), (7, 7), (3, 5, 5)]), st.data())
def test_the_walk_starts_at_any_rank(shape, data):
    masks = HypothesisSpace(shape).masks
    n = len(masks)
    terms = sorted(data.draw(st.permutations(range(n)))[: data.draw(st.integers(1, n))])
    k = len(terms)
    rank = math.comb(n, k) - 1 - sum(math.comb(n - 1 - t, k - i) for i, t in enumerate(terms))
    expected = []
    for _ in range(1500):
        expected.append(reduce(or_, [masks[t] for t in terms]))
        if (i := next((i for i in range(k)[::-1] if terms[i] < n - k + i), None)) is None:
            break
        terms[i:] = range(terms[i] + 1, terms[i] + 1 + k - i)
    assert walked(shape, k, start=rank, stop=rank + 1500) == expected


@pytest.mark.kernel
@pytest.mark.parametrize("k", [6, 43])
def test_shared_out_ranges_give_every_combination_once(k):
    total = math.comb(48, k)
    borders = [0, 1, total // 3, total // 3, total - 1, total + 5]
    ranges = [iter_unions([2, 3, 3], k, start=a, stop=b) for a, b in itertools.pairwise(borders)]
    unions = np.concatenate(list(itertools.chain(*ranges)))
    assert np.array_equal(np.bincount(unions), union_counts([2, 3, 3], k))


def test_union_counts_are_exact_or_refused():
    assert Counter(literal_unions([2, 3, 3], 3)) == Counter(
        dict(enumerate(union_counts([2, 3, 3], 3).tolist()))
    )
    for shape, n, k in ([2, 3, 3], 48, 24), ([2] * 4, 81, 20), ([2] * 4, 81, 61), ([2], 3, 4):
        assert sum(union_counts(shape, k).tolist()) == math.comb(n, k)
    with pytest.raises(LimitError, match="overflow int64"):
        union_counts([2] * 4, 21)


def test_k_above_the_number_of_conjunctions():
    assert count_dnf([2, 2], 10**30) == len(enumerate_dnf([2, 2], 10**30)) == 16
    assert count_dnf([2, 2], 10, exactly=True) == len(enumerate_dnf([2, 2], 10, exactly=True)) == 0
    assert dnf_census([2, 2], max_terms=99).at_most == (1, 10, 16)
    assert not union_counts([2, 2], 10**30).any()
    assert walked([2, 2], 10**30) == walked([2, 2], 2, start=99) == []


@pytest.mark.parametrize(
    ("shape", "dtype"), [([32], "u4"), ([33], "u8"), ([64], "u8"), ([65], "O")]
)
def test_masks_have_the_narrowest_dtype(shape, dtype):
    for k in 0, 1, 99:
        assert enumerate_dnf(shape, k, exactly=True).dtype == dtype
    assert next(iter_unions(shape, 2)).dtype == dtype


@pytest.mark.parametrize(
    "call",
    [
        lambda: count_dnf([3] * 60, 4**60),
        lambda: dnf_census([10**6]),
        lambda: enumerate_dnf([3, 3, 3, 3, 3, 2], 4),
        lambda: enumerate_dnf([4, 4, 4], 48, exactly=True),
        lambda: enumerate_dnf([3] * 60, 1),
        lambda: union_counts([6, 6], 2),
        lambda: union_counts([3] * 60, 2),
        lambda: iter_unions([3] * 60, 2),
    ],
)
def test_what_cannot_fit_is_refused_with_its_memory(call):
    with pytest.raises(LimitError, match=r"would need .* of memory"):
        call()


@pytest.mark.parametrize("function", [count_dnf, enumerate_dnf, iter_unions, union_counts])
def test_bad_k(function):
    with pytest.raises(InputError, match="k must be at least 0"):
        function([2, 2], -1)
    with pytest.raises(InputTypeError, match="k must be a whole number"):
        function([2, 2], 2.0)


def test_bad_ranges():
    with pytest.raises(InputError, match="start must be at least 0"):
        iter_unions([2, 2], 2, start=-1)
    with pytest.raises(InputError, match="stop must be at least 5"):
        iter_unions([2, 2], 2, start=5, stop=4)
    with pytest.raises(InputError, match="max_terms must be at least 0"):
        dnf_census([2, 2], max_terms=-1)


def test_a_census_is_a_value_that_prints_as_a_table():
    census = dnf_census({"a": ["x", "y"], "b": [True, False]})
    assert pickle.loads(pickle.dumps(census)) == census
    assert str(census).splitlines() == [
        "k  combinations  at most k",
        "0             1          1",
        "1             9         10",
        "2            36         16",
    ]
    assert list(census.to_frame()["at_most"]) == [1, 10, 16]
    frame = dnf_census([2] * 4).to_frame(exactly=True)
    assert frame.shape == (82, 4)
    assert frame["combinations"][40] == float(math.comb(81, 40))


@pytest.mark.parametrize(("exactly", "count"), [(np.True_, 651), (2, 651), (None, 652)])
def test_exactly_is_read_as_true_or_false(exactly, count):
    found = count_dnf([20, 30], 1, exactly=exactly)
    assert (type(found), found) == (int, count)
