from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import Bounds, milp

from watermelon.concepts.examples.bitsets import full_set, holding, packed
from watermelon.concepts.examples.table import CodedExamples
from watermelon.concepts.space import HypothesisSpace
from watermelon.concepts.versions import consistent
from wmcore.rules import (
    best_conjunctions,
    best_growth,
    best_union,
    irredundant_conjunctions,
    rows_covered,
    small_cover,
)
from wmcore.versions import (
    HittingSets,
    meet_all,
    minimal_sets,
    transposed,
)

pytestmark = pytest.mark.kernel


def ignore(steps):
    pass


def count(flags):
    return HittingSets(ignore).count(packed(flags), full_set(flags.shape[1]))


@pytest.mark.parametrize("shape", [(0, 5), (1, 1), (63, 65), (64, 64), (200, 130)])
def test_transposed(shape):
    flags = np.random.default_rng(0).random(shape) < 0.5
    np.testing.assert_array_equal(transposed(packed(flags), shape[1]), packed(flags.T))


@pytest.mark.parametrize("n_items", [6, 150])
def test_minimal_sets_and_meet_all(n_items):
    rng = np.random.default_rng(1)
    flags = np.zeros((60, n_items), bool)
    flags[:, rng.choice(n_items, 6, replace=False)] = rng.random((60, 6)) < 0.6
    sets, costs = [frozenset(np.flatnonzero(row)) for row in flags], np.sort(rng.integers(0, 3, 60))
    priced = set(zip(sets, costs, strict=True))
    expected = [
        a for a in priced if not any(a != b and b[0] <= a[0] and b[1] <= a[1] for b in priced)
    ]
    kept = minimal_sets(packed(flags), 60, costs)
    assert (len(kept), {(sets[i], costs[i]) for i in kept}) == (len(expected), set(expected))
    met = meet_all(packed(flags), packed(flags[:4]))
    assert met.tolist() == [all(a & b for b in sets[:4]) for a in sets]


@pytest.mark.parametrize("density", [0.004, 0.5, 0.996])
def test_minimal_sets_of_nearly_empty_and_nearly_full_sets(density):
    rng = np.random.default_rng(4)
    flags = rng.random((40, 700)) < density
    flags = np.unique(np.vstack([flags, flags[:20] | flags[20:], flags[:9] & flags[9:18]]), axis=0)
    flags = flags[flags.any(axis=1)]
    n_inside = (flags[:, None] >= flags).all(axis=2).sum(axis=1)
    assert sorted(minimal_sets(packed(flags), 100)) == np.flatnonzero(n_inside == 1).tolist()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32])
@pytest.mark.parametrize("n_rows", [0, 1, 64, 333])
def test_rows_in_which_literals_and_conjunctions_hold(dtype, n_rows):
    columns = np.random.default_rng(5).integers(0, [3, 256, 40], (n_rows, 3)).astype(dtype).T
    literals = [(0, 2), (0, 0), (1, 255), *((2, code) for code in range(30, 5, -1))]
    flags = np.array([columns[j] == code for j, code in literals])
    holds = holding(CodedExamples(HypothesisSpace([3, 256, 40]), columns), literals)
    np.testing.assert_array_equal(holds, packed(flags))
    rules = [(), (0,), (1, 4), (0, 1)]
    expected = np.array([flags[list(rule)].all(axis=0) for rule in rules])
    np.testing.assert_array_equal(rows_covered(holds, full_set(n_rows), rules), packed(expected))


@pytest.mark.parametrize(("n_sets", "n_items"), [(0, 0), (0, 3), (4, 5), (3, 6), (9, 10)])
def test_votes_against_every_pair_of_sets(n_sets, n_items):
    sets = packed(np.random.default_rng(n_items).random((n_sets, n_items)) < 0.6)
    every = np.arange(2**n_items, dtype=np.uint64)
    hitting = every[(every & sets).all(axis=0)]
    expected = (every[:, None] & hitting == hitting).sum(axis=1)
    space = HypothesisSpace([2] * (n_items + 1))
    members = consistent.WithPositives(space, [(j, 1) for j in range(n_items)], sets)
    table = CodedExamples(space, [every >> j & 1 for j in range(n_items + 1)])
    np.testing.assert_array_equal(members.votes(table), expected)


@pytest.mark.parametrize("seed", range(12))
def test_small_covers_against_the_integer_program(seed):
    rng = np.random.default_rng(seed)
    flags, costs = rng.random((14, 70)) < 0.1, rng.integers(1, 6, 128)
    most, prices = 4 + seed % 4, costs[:70]
    limits = [(flags, 1, np.inf), (np.ones(70), 0, most)]
    best = milp(prices, integrality=1, bounds=Bounds(0, 1), constraints=limits).fun
    chosen, proved = small_cover(packed(flags), costs, most, 1000, 10**9)
    assert (proved, chosen is None) == (True, best is None)
    if chosen is not None:
        assert flags[:, chosen].any(axis=1).all()
        assert (len(chosen) <= most, costs[chosen].sum()) == (True, round(best))
        assert small_cover(packed(flags), costs, most, round(best), 10**9) == (None, True)
        assert small_cover(packed(flags), costs, most, 1000, 0) == (None, False)


def test_minimal_sets_gives_up_on_wide_sets_that_differ_late():
    sets = np.full((1500, 400), 2**32 - 1, np.uint64)
    sets[:, -24:] = packed(np.eye(1500, dtype=bool))
    sets[[1, -1]] = sets[0]
    assert minimal_sets(sets, 1500).tolist() == [0, *range(2, 1500)]


@pytest.mark.parametrize("density", [0.12, 0.3, 0.6])
@pytest.mark.parametrize("n_sets", [1, 3, 8, 25, 300])
def test_hitting_sets_against_every_subset(density, n_sets):
    rng = np.random.default_rng(n_sets)
    flags = rng.random((n_sets, 18)) < density
    flags[np.arange(n_sets), rng.integers(0, 18, n_sets)] = True
    subsets = np.arange(2**18, dtype=np.uint64)
    for members in packed(flags):
        subsets = subsets[subsets & members != 0]
    spread = np.zeros((n_sets, 150), bool)
    spread[:, rng.choice(150, 18, replace=False)] = flags
    assert (count(flags), count(spread)) == (len(subsets), len(subsets) << 132)


def test_vertex_covers_of_a_ring_are_a_lucas_number():
    lucas = [2, 1]
    while len(lucas) <= 100:
        lucas.append(lucas[-1] + lucas[-2])
    ring = np.eye(100, dtype=bool)
    assert count(ring | np.roll(ring, 1, axis=1)) == lucas[100]


def test_sets_that_meet_all_triples_leave_out_at_most_two():
    flags = np.array([np.isin(range(30), triple) for triple in combinations(range(30), 3)])
    assert count(flags) == 1 + 30 + 435


@pytest.mark.parametrize(("n_obstacles", "most"), [(0, 0), (0, 9), (3, 2), (70, 3), (200, 9)])
@pytest.mark.parametrize("at_once", [0, 500, 10**6])
def test_members_against_every_conjunction(monkeypatch, n_obstacles, most, at_once):
    monkeypatch.setattr(consistent, "_CODES_AT_ONCE", at_once)
    values = [[0, 1, 4], [], [2], [0, 1], [0, 1], [7], []]
    literals = [(j, code) for j, own in enumerate(values) for code in own]
    holds = np.random.default_rng(n_obstacles).random((len(literals), n_obstacles)) < 0.25
    expected = []
    for codes in product(*([*own, -1] for own in values)):
        asked = [literals.index(pair) for pair in enumerate(codes) if pair[1] >= 0]
        if len(asked) <= most and not holds[asked].all(axis=0).any():
            expected.append(list(codes))
    members = consistent.WithPositives(HypothesisSpace([8] * 7), literals, packed(~holds.T))
    found = np.concatenate(list(members.member_codes(most))).tolist()
    assert found == expected != []


def test_best_union_against_every_choice():
    rng = np.random.default_rng(2)
    for _ in range(30):
        flags = rng.random((12, 192)) < np.repeat([0.3, 0.3, 0.1], 64)
        weights, lengths = rng.integers(1, 4, 3), rng.integers(1, 4, 12)

        def cost(rules, flags=flags, weights=weights, lengths=lengths):
            score = flags[list(rules)].any(axis=0) @ np.repeat(weights * [1, 1, -1], 64)
            return -score, len(rules), lengths[list(rules)].sum()

        best = []
        best_union((packed(flags), lengths, full_set(192), 2, weights), 4, (0, 0, 0), best, ignore)
        assert cost(best) == min(cost(c) for k in range(5) for c in combinations(range(12), k))


def test_a_beam_as_wide_as_the_literals_finds_the_best_pair():
    rng = np.random.default_rng(3)
    for _ in range(30):
        flags, weights = rng.random((8, 192)) < 0.5, rng.integers(1, 1000, 3)
        flags[:, 128:] &= rng.random((8, 64)) < 0.7

        def gain(rule, flags=flags, weights=weights):
            worth = np.repeat(weights * [1, 1, -5], 64)
            return flags[list(rule)].all(axis=0) @ worth - 2.5 * len(rule)

        problem = packed(flags), np.arange(8), full_set(192), 2, weights
        best = max(gain(rule) for k in range(3) for rule in combinations(range(8), k))
        rule, reported = best_growth(problem, [()], 2, 8, 5, 2.5, 0, ignore) or (None, None)
        assert reported == (None if best <= 0 else best)
        assert rule is None or gain(rule) == best


def test_bad_arguments_raise():
    sets, ones = np.zeros((2, 1), np.uint64), np.ones(1, np.int64)
    evidence = sets, np.zeros(2, np.int64), sets[0], 0, ones
    for call in [
        lambda: transposed(sets, 65),
        lambda: transposed(sets.astype(float), 1),
        lambda: minimal_sets(sets[:, :0], 1),
        lambda: minimal_sets(sets, 1, ones),
        lambda: meet_all(sets.T, sets),
        lambda: HittingSets(ignore).count(sets.T, sets[0]),
        lambda: irredundant_conjunctions(evidence, -1, 0, 0, [], ignore),
        lambda: best_conjunctions((*evidence[:3], 2, ones), 1, False, {}, ignore),
        lambda: best_conjunctions((sets, ones, *evidence[2:]), 1, False, {}, ignore),
        lambda: best_growth(evidence, [(2,)], 1, 1, 1, 0, 0, ignore),
        lambda: best_growth(evidence, [()], 1, 17, 1, 0, 0, ignore),
        lambda: rows_covered(sets, sets[0], [(2,)]),
        lambda: rows_covered(sets, sets[0], [(-1,)]),
        lambda: small_cover(sets, ones, 1, 1, 1),
        lambda: small_cover(sets, -np.ones(64, np.int64), 1, 1, 1),
        lambda: best_union(evidence, 0, (0, 0, 0), [], ignore),
    ]:
        with pytest.raises((ValueError, TypeError)):
            call()
