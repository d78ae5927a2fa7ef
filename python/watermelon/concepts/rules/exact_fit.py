"""The shortest set of rules that covers every positive and no negative."""

from __future__ import annotations

from functools import cache

import numpy as np

from watermelon._base.arrays import Array
from watermelon.concepts.examples.bitsets import Conjunction, minimal_rows, unpacked
from watermelon.concepts.rules.clock import Clock, CutShort
from watermelon.concepts.rules.cover import cheapest_cover
from watermelon.concepts.rules.local_search import pure_rules
from watermelon.concepts.rules.sample import Sample, lengths_of
from wmcore.versions import transposed

# A first try is kept short, since a simple concept in a wide table is proved by a lower bound.
_FIRST_STEPS = 30_000_000
_FIRST_RULES = 32
_TRIES = 32  # positives of each rule
_MOST_PAIRS = 20_000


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
