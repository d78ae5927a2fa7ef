"""The single conjunctions that fit a sample best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, compress, groupby, repeat

import numpy as np

from watermelon.concepts.conditions import ABOVE, AT_MOST, EQUAL, UNEQUAL
from watermelon.concepts.examples.bitsets import Conjunction, literals_of
from watermelon.concepts.rules.clock import Clock
from watermelon.concepts.rules.language import Literal, hypothesis_of
from watermelon.concepts.rules.local_search import improved
from watermelon.concepts.rules.sample import Sample
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace, unchecked_hypothesis
from watermelon.concepts.versions.consistent import WithoutPositives, WithPositives, clauses_of


@dataclass(frozen=True)
class Ties:
    """Equally good conjunctions: those that cover the rows that one of `leaders` does.

    So each leader stands for a version space, which may be far too large to list. None is ∅.
    """

    sample: Sample
    leaders: list[Conjunction | None]
    max_literals: int

    def __iter__(self) -> Iterator[Hypothesis]:
        for leader in self.leaders:
            yield from self.like(leader).members(self.max_literals)

    def like(self, leader: Conjunction | None) -> Wordings | WithoutPositives:
        sample = self.sample
        if leader is not None:
            return Wordings(sample, leader)
        counted = sample.instances[np.flatnonzero(sample.positives + sample.negatives)]
        return WithoutPositives(sample.examples.categories[counted])


def best_conjunctions(
    sample: Sample, max_literals: int, clock: Clock, *, precise: bool
) -> tuple[Ties, bool]:
    """The ties for the fewest errors or the best precision, and whether they are proved best."""
    # Among the thresholds of noisy measurements, a proof comes soon or is far out of reach.
    with clock.share(0.1 if sample.examples.has_measurements else 0.8):
        rules, proved = sample.best_rules(max_literals, clock, precise=precise)
    if not proved and not precise:
        with clock.share(0.5):
            tries = (improved(sample, start, 1, max_literals, clock) for start in (rules[:1], []))
            rules = min(tries, key=sample.cost)
    covers_nothing = not rules or (not precise and sample.cost(rules[:1])[0] == sample.n_positive)
    return Ties(sample, [*rules, *[None] * covers_nothing], max_literals), proved


class Wordings:
    """A version space over the tightest `literals` that hold in all of the rule's rows.

    Each of `clauses` is the set of those that shut out one of the other rows.
    """

    def __init__(self, sample: Sample, rule: Conjunction) -> None:
        (cover,) = sample.covers([rule])
        shared = np.flatnonzero(~(cover & ~sample.holds).any(axis=1)).tolist()
        places = {sample.literals[i]: i for i in shared}
        by_attribute = groupby(places, lambda literal: literal.attribute)
        self.literals = [
            literal
            for j, own in by_attribute
            for literal in _tightest(list(own), sample.examples.attributes[j].n_ordered)
        ]
        differs = ~sample.holds[[places[literal] for literal in self.literals]]
        self.clauses, self._examples = clauses_of(differs, sample.rows & ~cover), sample.examples

    def hypothesis(self, chosen: Conjunction) -> Hypothesis:
        return hypothesis_of(self._examples, (self.literals[i] for i in chosen))

    def members(self, max_literals: int) -> Iterator[Hypothesis]:
        flags = [(i, 1) for i in range(len(self.literals))]
        subsets = WithPositives(HypothesisSpace([2] * max(1, len(flags))), flags, self.clauses)
        alone = [self.hypothesis((i,)) for i in range(len(flags))]
        space, constraints = self._examples.space, [each.constraints for each in alone]
        for batch in subsets.member_codes(max_literals):
            is_chosen, codes = batch != ANY, np.full((len(batch), len(space.names)), ANY)
            for i, each in enumerate(alone):
                for attribute, code in literals_of(each):
                    codes[is_chosen[:, i], attribute] = code
            chosen = (tuple(chain(*compress(constraints, row))) for row in is_chosen.tolist())
            yield from map(unchecked_hypothesis, repeat(space), map(tuple, codes.tolist()), chosen)


def _tightest(literals: list[Literal], n_ordered: int) -> list[Literal]:
    """Of some literals on one attribute, those that no other implies."""
    equal, unequal, at_most, above = (
        sorted((each for each in literals if each.operator == operator), key=lambda x: x.code)
        for operator in (EQUAL, UNEQUAL, AT_MOST, ABOVE)
    )
    if at_most or above:
        low, high = above[-1].code if above else -1, at_most[0].code if at_most else n_ordered - 1
        unequal = [literal for literal in unequal if low < literal.code <= high]
    return equal or [*above[-1:], *unequal, *at_most[:1]]
