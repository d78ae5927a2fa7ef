"""The ways of counting unions: against a literal count, each other, and known figures."""

import math
import re
from functools import partial
from itertools import accumulate

import numpy as np
import pytest

import watermelon as wm
from watermelon.concepts.unions import columns, counting, powers, rows, slices
from watermelon.concepts.unions.shapes import Shape

DATA_SET_2_0 = [3, 3, 3, 3, 3, 2]


def shape_of(*counts):
    return Shape.of(wm.HypothesisSpace(counts))


def literal_tallies(counts):
    """The concepts by fewest terms and by conjunctions inside, from a table of all of them."""
    space = wm.HypothesisSpace(counts)
    concepts = np.arange(2**space.n_instances)
    fewest = np.where(concepts, space.size, 0)
    for mask in space.masks:
        np.minimum.at(fewest, concepts | mask, fewest + 1)
    inside = sum(concepts & mask == mask for mask in space.masks)
    return np.bincount(fewest).tolist(), np.bincount(inside).tolist()


@pytest.mark.kernel
@pytest.mark.parametrize(
    "counts", [(2,), (9,), (2, 2), (3, 3), (5, 3), (2, 2, 2), (3, 2, 2), (3, 3, 2), (2, 2, 2, 2)]
)
def test_each_method_gives_the_literal_count(counts):
    shape, (fewest, inside) = shape_of(*counts), literal_tallies(counts)
    assert len(fewest) == shape.most_terms + 1
    assert max(j for j, count in enumerate(inside[:-1]) if count) == shape.most_inside
    for methods, expected in (counting._BY_FEWEST, fewest), (counting._BY_INSIDE, inside):
        for method in methods:
            for k in {min(k, len(expected) - 1) for k in (1, 2, 5, 99)}:
                if method.seconds(shape, k) < 0.05:
                    assert method.tally(shape, k) == expected[: k + 1]


@pytest.mark.parametrize("counts", [(3, 3, 3), (3, 2, 2, 2), (4, 3, 2), (6, 2, 2)])
def test_slices_agree_with_rows(counts):
    shape = shape_of(*counts)
    assert slices.by_fewest(shape, shape.most_terms) == rows.by_fewest(shape, shape.most_terms)


@pytest.mark.parametrize("counts", [(4, 3, 2), (3, 2, 2, 2)])
def test_powers_agree_with_the_concepts_that_hold_k_conjunctions(counts):
    space, shape = wm.HypothesisSpace(counts), shape_of(*counts)
    by_inside = powers.by_inside(shape, shape.n_conjunctions)
    for k in 25, 35, 45:
        assert sum(by_inside[k:]) == len(rows.holding(space, k, 0))


@pytest.mark.parametrize(
    ("counts", "k"),
    [
        ((4, 3, 2), 7),
        ((3, 3, 2, 2), 5),
        ((4, 4, 3), 6),
        ((6, 5, 2), 6),
        ((900, 3, 3), 6),
        ((2, 2, 2, 2, 2), 5),
        ((7, 6), 7),
        ((10**9, 10**6), 5),
    ],
)
def test_columns_agree_with_the_other_methods(counts, k):
    shape = shape_of(*counts)
    for methods in counting._BY_FEWEST, counting._BY_INSIDE:
        *others, by_columns = methods
        other = min(others, key=lambda method: method.seconds(shape, k))
        assert by_columns.tally(shape, k) == other.tally(shape, k)


@pytest.mark.kernel
def test_shares_of_the_columns_add_up(monkeypatch):
    monkeypatch.setattr(columns, "_SHARE", 100)
    assert columns.by_fewest(shape_of(2, 2, 2, 2), 5) == [1, 81, 1804, 13472, 28904, 17032]


@pytest.mark.kernel
def test_one_more_attribute_than_the_exercise():
    census = wm.dnf_census([2, 2, 3, 3])
    assert census.at_most[:7] == (1, 145, 8476, 273238, 5342413, 66316744, 537027364)
    assert census.at_most[17:] == (68719460722, 2**36)


@pytest.mark.parametrize(
    ("counts", "hardest"), [((6, 6), 720), ((17, 17), math.factorial(17)), ((3, 3, 3), 12)]
)
def test_the_hardest_concepts_are_permutations_and_latin_squares(counts, hardest):
    *_, all_but_hardest, every_concept = wm.dnf_census(counts).at_most
    assert (every_concept, every_concept - all_but_hardest) == (2 ** math.prod(counts), hardest)


@pytest.mark.kernel
@pytest.mark.parametrize("counts", [(3, 3, 30), (2, 2, 150), (2, 2, 2, 33), (40, 5)])
def test_counts_are_exact_past_128_bits(counts):
    census, n = wm.dnf_census(counts), math.prod(counts)
    assert census.at_most[-1] == 2**n
    assert census.at_most[:5] == tuple(accumulate(columns.by_fewest(shape_of(*counts), 4)))
    assert wm.dnf_census(counts, max_terms=20).at_most == census.at_most[:21]
    assert census.exactly[-(2 ** len(counts)) - 1 :] == (1 + n,) + (1,) * 2 ** len(counts)


def test_small_k_in_large_spaces():
    """The figures are from a separate program, which walked every column of every attribute."""
    assert wm.dnf_census(DATA_SET_2_0, max_terms=4).at_most[3:] == (4503399289, 3231561885301)
    assert wm.count_dnf([2] * 6, 4) == 3364611620
    assert wm.count_dnf([2] * 10, 3) - wm.count_dnf([2] * 10, 2) == 31591488976256


@pytest.mark.parametrize(("counts", "k"), [([3, 3, 3, 2], 3), ([3] * 4, 2)])
@pytest.mark.parametrize("exactly", [False, True])
def test_counts_are_as_long_as_the_lists(counts, k, exactly):
    assert wm.count_dnf(counts, k, exactly=exactly) == len(
        wm.enumerate_dnf(counts, k, exactly=exactly)
    )


@pytest.mark.parametrize("counts", [(3, 2), (2, 2, 2), (9, 3, 2, 2), (5, 4, 3), (2,) * 200])
def test_the_closed_form_for_two_terms(counts):
    by_columns = columns.by_fewest(shape_of(*counts), 2)
    assert wm.dnf_census(counts, max_terms=2).at_most == tuple(accumulate(by_columns))


def test_a_k_that_reaches_every_concept_needs_no_counting():
    assert wm.count_dnf(DATA_SET_2_0, 243) == wm.count_dnf(DATA_SET_2_0, 10**30) == 2**486
    assert wm.count_dnf([3] * 60, 4**60, exactly=True) == 1


@pytest.mark.parametrize(
    ("call", "largest"),
    [
        (lambda: wm.dnf_census(DATA_SET_2_0), 5),
        (lambda: wm.count_dnf(DATA_SET_2_0, 6), 5),
        (lambda: wm.count_dnf(DATA_SET_2_0, 242), 5),
        (lambda: wm.count_dnf(DATA_SET_2_0, 243, exactly=True), 5),
        (lambda: wm.dnf_census([2] * 6), 6),
        (lambda: wm.dnf_census([5, 5, 5]), 7),
        (lambda: wm.dnf_census([3] * 60), 3),
    ],
)
def test_what_would_take_hours_is_refused(call, largest):
    with pytest.raises(wm.LimitError, match=rf"would take .*(hours|days|years).* is {largest}$"):
        call()


@pytest.mark.parametrize("counts", [(4, 4, 500), (1000, 1000)])
def test_the_largest_k_is_the_last_within_the_limit(counts):
    with pytest.raises(wm.LimitError) as refusal:
        wm.dnf_census(counts)
    k = int(re.search(r"that works is ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert min(m.seconds(shape_of(*counts), k) for m in counting._BY_FEWEST) <= counting._LIMIT
    with pytest.raises(wm.LimitError):
        wm.count_dnf(counts, k + 1)


@pytest.mark.parametrize(
    ("call", "counts", "k"),
    [
        (wm.count_dnf, (2, 2, 300), 500),
        (wm.count_dnf, (3, 900), 1500),
        (wm.enumerate_dnf, (3, 3, 3), 9),
        (wm.enumerate_dnf, (6, 6), 20),
        (partial(wm.enumerate_dnf, exactly=True), (3, 3, 3), 20),
    ],
)
def test_a_refusal_for_memory_names_the_largest_k_that_works(monkeypatch, call, counts, k):
    monkeypatch.setattr("watermelon._base.machine._total_memory", lambda: 2**19)
    with pytest.raises(wm.LimitError, match="of memory") as refusal:
        call(counts, k)
    largest = int(str(refusal.value).split()[-1].replace(",", ""))
    call(counts, largest)
    with pytest.raises(wm.LimitError, match="of memory"):
        call(counts, largest + 1)


def test_the_plot_shows_counts_too_large_for_floats():
    from matplotlib.figure import Figure

    census = wm.dnf_census([2, 600])
    ax = census.plot(Figure().add_subplot(), exactly=True)
    lines = {line.get_label(): line.get_ydata() for line in ax.lines}
    assert list(lines) == ["combinations", "at most k", "exactly k", "all $2^{1200}$ concepts"]
    assert lines["at most k"][-1] == pytest.approx(1200 * math.log10(2))
    assert lines["exactly k"][1] == pytest.approx(math.log10(1803))
