"""Occam's razor made exact: the fewest errors, then rules, then conditions."""

from __future__ import annotations

import math
from functools import cache, partial
from itertools import compress

import numpy as np

from watermelon._base.arrays import Array
from watermelon.concepts.examples.bitsets import Conjunction, minimal_rows, sizes, unpacked
from watermelon.concepts.rules.clock import Clock, CutShort, finished
from watermelon.concepts.rules.cover import cheapest_cover
from watermelon.concepts.rules.local_search import improved, pure_rules
from watermelon.concepts.rules.programs import Constraint, incidence, solve_in_turn
from watermelon.concepts.rules.sample import Sample, lengths_of
from wmcore.rules import best_union
from wmcore.versions import transposed

_FEW = 7  # up to this many rules, branch and bound beats the integer program
_HEAD_START = 500_000_000  # its steps before the integer program takes over
_DEEPEST = 64
_MOST_COVERED = 300_000  # pairs of a rule and a row; a larger program takes gigabytes
# A first try is kept short, since a simple concept in a wide table is proved by a lower bound.
_FIRST_STEPS = 30_000_000
_FIRST_RULES = 32
_TRIES = 32  # positives of each rule that the lower bound looks at
_MOST_PAIRS = 20_000  # of those, that it compares


def best_rule_set(
    sample: Sample, max_terms: int | None, max_literals: int, clock: Clock
) -> tuple[list[Conjunction], bool]:
    """The best rules found, and whether they are proved best."""
    is_few = max_terms is not None and max_terms <= _FEW
    can_fit = max_terms is None and max_literals >= len(sample.examples.attributes)
    with clock.share(0.9 if can_fit else 0.5):
        rules, is_exact, proved = exact_fit(sample, max_terms, max_literals, clock)
    if is_exact:
        return rules, proved
    with clock.share(0.9 if can_fit else 0.4):
        tries = (improved(sample, start, max_terms, max_literals, clock) for start in (rules, []))
        rules = min(tries, key=sample.cost)
    with clock.share(0.5):
        pool, complete = _pool(sample, rules, max_terms, max_literals, clock)
    most = min(max_terms or len(pool), len(pool))
    rules, proved = _by_branching(
        sample, pool, rules, most, clock, math.inf if is_few else _HEAD_START
    )
    if not proved and not is_few:
        rules, proved = _by_program(sample, pool, rules, most, clock)
    return rules, complete and proved


def _pool(
    sample: Sample, known: list[Conjunction], max_terms: int | None, max_literals: int, clock: Clock
) -> tuple[list[Conjunction], bool]:
    """The rules that a set better than `known` could need, and whether that is all of them."""
    errors, least_positive = sample.cost(known)[0], 1
    if max_terms == 2:  # one rule must make up what the other lacks at its very best
        with clock.share(0.3):
            best, proved = sample.best_rules(max_literals, clock)
        least_positive = max(1, proved * (sample.cost(best[:1])[0] - errors))
    rules, complete = sample.irredundant_rules(max_literals, clock, least_positive, errors)
    rules = sorted(rules + known, key=len)
    faults = sample.covers(rules)
    faults[:, : sample.split] ^= sample.rows[: sample.split]
    # A rule that makes all the errors of another, and is no shorter, is not needed.
    return [rules[i] for i in minimal_rows(faults, lengths_of(rules))], complete


def _by_branching(
    sample: Sample,
    pool: list[Conjunction],
    best: list[Conjunction],
    most: int,
    clock: Clock,
    steps: float,
) -> tuple[list[Conjunction], bool]:
    """Allow one more rule each time, so that each search starts with a tight bound."""
    spend = clock.allowing(steps)
    problem = sample.problem._replace(holds=sample.covers(pool), groups=lengths_of(pool))
    for depth in range(1, min(most, _DEEPEST) + 1):
        errors, n_rules, n_conditions = sample.cost(best)
        to_beat = sample.n_positive - errors, n_rules, n_conditions
        chosen: list[int] = []
        proved = finished(partial(best_union, problem, depth, to_beat, chosen, spend))
        best = [pool[i] for i in chosen] or best
        if not proved:
            return best, False
    return best, most <= _DEEPEST


def _by_program(
    sample: Sample, pool: list[Conjunction], best: list[Conjunction], most: int, clock: Clock
) -> tuple[list[Conjunction], bool]:
    """The unknowns are a flag for each rule chosen, and then one for each row that is wrong."""
    from scipy.sparse import eye_array, hstack

    covers = sample.covers(pool)
    useful = np.flatnonzero(sample.counts(covers)[1] <= sample.cost(best)[0])
    pool, covers = [pool[i] for i in useful], covers[useful]
    if not clock.left or sizes(covers).sum() > _MOST_COVERED:
        return best, False
    is_row = unpacked(sample.rows, 64 * len(sample.rows))
    weights, n_positive = np.repeat(sample.weights, 64)[is_row], is_row[: 64 * sample.split].sum()
    covering = incidence(covers, len(is_row)).T.tocsr()[np.flatnonzero(is_row)]
    is_chosen, is_wrong = (eye_array(n, format="csr") for n in (len(pool), len(weights)))
    negatives, rules = covering[n_positive:].nonzero()
    objectives = [
        np.pad(weights, (len(pool), 0)),
        np.pad(np.ones(len(pool)), (0, len(weights))),
        np.pad(lengths_of(pool), (0, len(weights))),
    ]
    constraints: list[Constraint] = [
        (hstack([covering[:n_positive], is_wrong[:n_positive]]), 1, np.inf),
        (hstack([-is_chosen[rules], is_wrong[n_positive + negatives]]), 0, 1),
        (objectives[1], 0, most),
    ]
    flags, proved = solve_in_turn(np.array(objectives), constraints, sample.cost(best), clock)
    return best if flags is None else list(compress(pool, flags)), proved


def exact_fit(
    sample: Sample, max_terms: int | None, max_literals: int, clock: Clock
) -> tuple[list[Conjunction], bool, bool]:
    """The fewest rules, then the fewest conditions; whether they fit; and whether that is proved.

    Rules that do not fit cover no negative, but only some of the positives.
    """
    if not sample.positives.any() or not sample.negatives.any():
        return [()] if sample.positives.any() else [], True, True
    with clock.share(0.3):
        pool, complete = sample.irredundant_rules(max_literals, clock, steps=_FIRST_STEPS)
    grown: list[Conjunction] = []
    if not complete:
        few = min(max_terms or _FIRST_RULES, _FIRST_RULES)
        with clock.share(0.4):
            grown = pure_rules(sample, [], few, max_literals, clock)
            first, _ = _shortest_cover(sample, pool + grown, few, clock)
            if first and meets_lower_bound(sample, first, clock):
                return first, True, True
        with clock.share(0.5):
            more, complete = sample.irredundant_rules(max_literals, clock)
        if not complete:
            with clock.share(0.7):
                grown = first or pure_rules(sample, grown, max_terms, max_literals, clock)
        pool = grown + max(pool, more, key=len)
    rules, proved = _shortest_cover(sample, pool, max_terms, clock)
    rules = min(filter(None, [rules, grown]), key=sample.cost, default=[])
    return rules, sample.cost(rules)[0] == 0, complete and proved


def _shortest_cover(
    sample: Sample, rules: list[Conjunction], max_terms: int | None, clock: Clock
) -> tuple[list[Conjunction] | None, bool]:
    rules = sorted(rules, key=len)
    lengths = lengths_of(rules)
    covers = np.ascontiguousarray(sample.covers(rules)[:, : sample.split])
    if not np.array_equal(np.bitwise_or.reduce(covers), sample.rows[: sample.split]):
        return None, True
    kept = minimal_rows(~covers, lengths)
    is_row = unpacked(sample.rows, 64 * sample.split)
    options, lengths = transposed(covers[kept], len(is_row))[is_row], lengths[kept]
    chosen, proved = cheapest_cover(options, lengths, clock, max_terms, fewest=True)
    return None if chosen is None else [rules[i] for i in kept[chosen]], proved


def meets_lower_bound(sample: Sample, rules: list[Conjunction], clock: Clock) -> bool:
    """Look for a positive in each rule that no shorter rule covers, no two of which one rule can.

    Any set of rules without errors then needs a rule for each, and one that is as long. This
    proves a set shortest in a table with too many rules to list.
    """
    spend, negatives = clock.allowing(_MOST_PAIRS), sample.holds[:, sample.split :]

    @cache
    def literals(row: int) -> Array:
        return np.asarray(sample.holds[:, row // 64] >> (row % 64) & 1, bool)

    @cache
    def needs(row: int, length: int) -> bool:
        return sample.needs(length, np.flatnonzero(literals(row)), clock)

    def are_apart(row: int, other: int) -> bool:
        spend(1)
        return bool(np.bitwise_and.reduce(negatives[literals(row) & literals(other)]).any())

    def can_choose(options: list[tuple[int, list[int]]]) -> bool:
        """For each rule that is left: its length, and its rows that are apart from those chosen."""
        if not options:
            return True
        (length, rows), *rest = sorted(options, key=lambda option: len(option[1]))
        return any(
            can_choose([(n, [i for i in own if are_apart(row, i)]) for n, own in rest])
            for row in rows
            if needs(row, length)
        )

    try:
        return can_choose([(len(rule), _own_positives(sample, rule, rules)) for rule in rules])
    except CutShort:
        return False


def _own_positives(sample: Sample, rule: Conjunction, rules: list[Conjunction]) -> list[int]:
    """A few of the positives that only this rule covers."""
    own = sample.union([rule]) & ~sample.union([other for other in rules if other != rule])
    rows = np.flatnonzero(unpacked(own, 64 * sample.split))
    return list(rows[:: len(rows) // _TRIES + 1].tolist())
