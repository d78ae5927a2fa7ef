import itertools
import math
import subprocess
import sys
import time

import numpy as np
import pytest

from watermelon.concepts.space import HypothesisSpace
from watermelon.concepts.unions.census import count_dnf, dnf_census, enumerate_dnf
from watermelon.concepts.unions.walk import iter_unions, union_counts

DATA_SET_2_0 = [3, 3, 3, 3, 3, 2]


def equal(ours, theirs):
    assert np.array_equal(ours, theirs)


def conjunctions(shape):
    masks, width = [1], 1
    for count in reversed(shape):
        shifts = range(0, count * width, width)
        shifted = [[mask << shift for mask in masks] for shift in shifts]
        masks, width = [*map(sum, zip(*shifted)), *itertools.chain(*shifted)], count * width  # noqa: B905
    return masks


@pytest.mark.parametrize("shape", [[2, 3, 3], [3] * 7])
def test_masks(race, shape):
    race(
        f"HypothesisSpace({shape}).masks",
        lambda: HypothesisSpace(shape).masks,
        lambda: conjunctions(shape),
        against="shifts of Python ints",
        agree=lambda ours, theirs: equal(ours == tuple(theirs), True),
    )


@pytest.mark.parametrize("shape", [[2, 3, 3], [3] * 7])
def test_iteration(race, shape):
    def dictionaries():
        names = [f"x{i + 1}" for i in range(len(shape))]
        choices = itertools.product(*(range(-1, count) for count in shape))
        return [{n: v for n, v in zip(names, codes) if v >= 0} for codes in choices]  # noqa: B905

    race(
        f"list(HypothesisSpace({shape}))",
        lambda: list(HypothesisSpace(shape)),
        dictionaries,
        against="a dict for each",
        agree=lambda ours, theirs: equal([h.conditions for h in ours[:-1]], theirs),
    )


def frontier_search(shape, max_terms=math.inf):
    """Which concepts are reached, and how many after each k."""
    space = HypothesisSpace(shape)
    reached = np.zeros(2**space.n_instances, bool)
    reached[0] = True
    newest, at_most = np.zeros(1, np.intp), [1]
    while at_most[-1] < len(reached) and len(at_most) <= max_terms:
        before = reached.copy()
        for mask in space.masks:
            reached[newest | mask] = True
        newest = np.flatnonzero(reached != before)
        at_most.append(at_most[-1] + len(newest))
    return reached, at_most


@pytest.mark.parametrize(
    ("shape", "target", "rounds"),
    [
        ([2, 3, 3], 40, None),
        ([3, 3, 3], 40, 1),
        ([2] * 3, 2, None),
        ([2] * 4, 2, None),
        ([4, 6], 2, 1),
    ],
)
def test_census(race, request, is_brief, shape, target, rounds):
    levels = 6 if is_brief and rounds else math.inf
    race(
        f"dnf_census({shape})",
        lambda: dnf_census(shape).at_most,
        lambda: frontier_search(shape, levels)[1],
        against="NumPy frontier search" + f", only to k = {levels}" * (levels < math.inf),
        target=target,
        agree=lambda ours, theirs: equal(ours[: len(theirs)], theirs),
        rounds=rounds if request.node.callspec.params["race"] == "baseline" else None,
    )


@pytest.mark.parametrize(
    ("shape", "k"), [([2, 3, 3], 2), ([2, 3, 3], 7), ([2, 3, 3], 24), ([6, 6], 7)]
)
def test_walk(race, shape, k):
    masks = HypothesisSpace(shape).masks
    total = min(math.comb(len(masks), k), 10**8)
    sample = min(total, 200_000)

    def ours():
        chunks = iter_unions(shape, k, stop=total)
        first = next(chunks)
        assert len(first) + sum(map(len, chunks)) == total
        return first

    def loop():
        unions = []
        for combination in itertools.islice(itertools.combinations(masks, k), sample):
            union = 0
            for mask in combination:
                union |= mask
            unions.append(union)
        return unions

    race(
        f"iter_unions({shape}, {k}), {total:,} combinations",
        ours,
        loop,
        against="itertools loop",
        target=500 if (shape, k) == ([2, 3, 3], 7) else 2,
        agree=lambda first, unions: equal(first, unions[: len(first)]),
        scale=total / sample,
    )


@pytest.mark.parametrize(("shape", "k"), [([2, 3, 3], 2), ([2, 3, 3], 6), ([3, 3, 3], 5)])
def test_enumerate(race, shape, k):
    race(
        f"enumerate_dnf({shape}, {k})",
        lambda: enumerate_dnf(shape, k),
        lambda: np.flatnonzero(frontier_search(shape, k)[0]),
        against="NumPy frontier search",
        agree=equal,
    )


def sort_each_level(shape, k):
    dtype = np.uint32 if math.prod(shape) <= 32 else np.uint64
    unions = masks = np.array([0, *conjunctions(shape)], dtype)
    for _ in range(k - 1):
        unions = np.sort(np.bitwise_or.outer(masks, unions), axis=None)
        unions = unions[np.append(True, unions[1:] != unions[:-1])]
    return unions


@pytest.mark.parametrize(
    ("shape", "k"), [([2, 3, 3], 2), ([3, 3, 3], 3), ([2] * 5, 3), ([6, 6], 5), ([4, 4, 4], 4)]
)
def test_enumerate_few_terms(race, shape, k):
    race(
        f"enumerate_dnf({shape}, {k}), by sorting",
        lambda: enumerate_dnf(shape, k),
        lambda: sort_each_level(shape, k),
        against="np.sort at each k",
        agree=equal,
    )


@pytest.mark.parametrize(("shape", "k"), [([2, 3, 3], 3), ([3, 3, 3], 4), ([4, 4, 4], 3)])
def test_count(race, shape, k):
    race(
        f"count_dnf({shape}, {k})",
        lambda: count_dnf(shape, k),
        lambda: len(sort_each_level(shape, k)),
        against="np.sort at each k",
        agree=equal,
    )


def test_exactly_two(race):
    race(
        "count_dnf([2, 3, 3], 2, exactly=True)",
        lambda: count_dnf([2, 3, 3], 2, exactly=True),
        lambda: len({a | b for a, b in itertools.combinations(conjunctions([2, 3, 3]), 2)}),
        against="Python set",
        agree=equal,
    )


def test_exactly_seven(race):
    race(
        "enumerate_dnf([2, 3, 3], 7, exactly=True)",
        lambda: enumerate_dnf([2, 3, 3], 7, exactly=True),
        lambda: np.flatnonzero(moebius([2, 3, 3], 7)),
        against="Möbius inversion in NumPy",
        agree=equal,
    )


def test_listing_keeps_up_with_counting(race):
    race(
        "enumerate_dnf([2, 4, 4], 70, exactly=True)",
        lambda: enumerate_dnf([2, 4, 4], 70, exactly=True),
        lambda: count_dnf([2, 4, 4], 70, exactly=True),
        against="our count_dnf",
        target=0.5,
        agree=lambda masks, count: equal(len(masks), count),
    )


@pytest.mark.parametrize(
    ("shape", "k", "last"),
    [
        ([4, 4, 4], None, (2**64 - 576, 2**64)),
        ([2, 2, 2, 2, 3], None, (2**48 - 1014, 2**48)),
        ([3, 5, 5], None, (2**75,)),
        (DATA_SET_2_0, 4, (4503399289, 3231561885301)),
        ([2] * 6, 5, (3364611620, 209608852220)),
    ],
    ids=["4x4x4", "2x2x2x2x3", "3x5x5", "data_set_2_0", "six_booleans"],
)
def test_large_census(note, shape, k, last):
    """No library counts these, so there is nothing to race."""
    started, used = time.perf_counter(), time.process_time()
    at_most = dnf_census(shape, max_terms=k).at_most
    seconds, used = time.perf_counter() - started, time.process_time() - used
    assert at_most[-len(last) :] == last
    note(f"dnf_census({shape}, max_terms={k}): {seconds:.2f} s ({used:.2f} s of processor time)")


def test_enumerate_81_instances(race):
    def python_set():
        pairs = itertools.combinations_with_replacement(conjunctions([3] * 4), 2)
        return sorted({0, *(a | b for a, b in pairs)})

    race(
        "enumerate_dnf([3, 3, 3, 3], 2)",
        lambda: enumerate_dnf([3] * 4, 2),
        python_set,
        against="Python set",
        agree=equal,
    )


def test_count_486_instances(race):
    def python_set():
        pairs = itertools.combinations_with_replacement(HypothesisSpace(DATA_SET_2_0).masks, 2)
        # Bytes hash far better than sparse integers do.
        return 1 + len({(a | b).to_bytes(61) for a, b in pairs})

    race(
        f"count_dnf({DATA_SET_2_0}, 2)",
        lambda: count_dnf(DATA_SET_2_0, 2),
        python_set,
        against="Python set",
        agree=equal,
        rounds=3,
    )


def moebius(shape, k):
    masks, n_instances = conjunctions(shape), math.prod(shape)
    inside = np.zeros(2**n_instances, np.uint8)
    inside[masks] = 1
    for bit in range(n_instances):
        halves = inside.reshape(-1, 2, 2**bit)
        halves[:, 1] += halves[:, 0]
    counts = np.array([math.comb(n, k) for n in range(len(masks) + 1)])[inside]
    for bit in range(n_instances):
        halves = counts.reshape(-1, 2, 2**bit)
        halves[:, 1] -= halves[:, 0]
    return counts


@pytest.mark.parametrize("shape", [[2, 2, 2], [2, 3, 3], [2, 3, 4]])
def test_union_counts(race, shape):
    race(
        f"union_counts({shape}, 7)",
        lambda: union_counts(shape, 7),
        lambda: moebius(shape, 7),
        against="Möbius inversion in NumPy",
        agree=equal,
    )


def test_union_counts_of_pairs(race):
    def count_each():
        unions = [a | b for a, b in itertools.combinations(conjunctions([2, 3, 3]), 2)]
        return np.bincount(unions, minlength=2**18)

    race(
        "union_counts([2, 3, 3], 2)",
        lambda: union_counts([2, 3, 3], 2),
        count_each,
        against="itertools and np.bincount",
        agree=equal,
    )


def test_five_boolean_attributes_cost_no_more_per_concept(note):
    def cost(shape):
        seconds = []
        for _ in range(9):
            started = time.perf_counter()
            at_most = dnf_census(shape).at_most
            seconds.append(time.perf_counter() - started)
        return np.median(seconds), np.median(seconds) / (at_most[-1] * (len(at_most) - 1))

    (seconds, large), (_, small) = cost([2] * 5), cost([3] * 3)
    note(
        f"dnf_census([2, 2, 2, 2, 2]): {seconds * 1e3:.0f} ms, and {large / small:.2f} times the "
        "cost per concept and level of [3, 3, 3] (target: at most 3)"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("shape", "target"), [("3 3 3", "200 MB"), ("2 2 2 2 2", "2 GiB")])
def test_peak_memory(note, shape, target):
    program = (
        "import atexit, watermelon.cli\n"
        "atexit.register(lambda: print(open('/proc/self/status').read()))\n"
        "watermelon.cli.main()"
    )
    output = subprocess.check_output([sys.executable, "-c", program, "dnf", *shape.split()])
    kibibytes = int(output.split(b"VmHWM:")[1].split()[0])
    note(f"watermelon dnf {shape}: peak {kibibytes * 1024 / 1e6:.0f} MB (target: under {target})")
