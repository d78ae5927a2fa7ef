"""The single conjunctions that fit a sample best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from watermelon.concepts.examples.bitsets import covered
from watermelon.concepts.examples.table import Table
from watermelon.concepts.rules.bias import Bias
from watermelon.concepts.rules.clock import Clock
from watermelon.concepts.rules.sample import Sample
from watermelon.concepts.space import Hypothesis
from watermelon.concepts.versions.consistent import Consistent
from watermelon.concepts.versions.with_positives import consistent_with


@dataclass(frozen=True)
class Ties:
    """Equally good conjunctions: those that label `table` as one of `leaders` does.

    So each leader stands for a version space, which may be far too large to list.
    """

    table: Table
    leaders: list[Hypothesis]
    max_literals: int

    def __iter__(self) -> Iterator[Hypothesis]:
        for leader in self.leaders:
            yield from self._like(leader).members(self.max_literals)

    def favourite(self, bias: Bias, clock: Clock) -> tuple[Hypothesis, bool]:
        """The one that the bias prefers, and whether there was time to be sure."""
        favourites: list[Hypothesis] = []
        sure = True
        for leader in self.leaders:
            if favourites and not clock.left:
                return min(favourites, key=bias.key), False
            favourite, proved = bias.favourite(self._like(leader), self.max_literals, clock)
            favourites.append(favourite or leader)
            sure &= proved
        return min(favourites, key=bias.key), sure

    def _like(self, leader: Hypothesis) -> Consistent:
        return consistent_with(self.table, covered(self.table, leader))


def best_conjunctions(
    sample: Sample, max_literals: int, clock: Clock, *, precise: bool
) -> tuple[Ties, bool]:
    """The ties for the fewest errors or the best precision, and whether they are proved best."""
    with clock.share(0.9):
        rules, proved = sample.best_rules(max_literals, clock, precise=precise)
    leaders = [sample.hypothesis(rule) for rule in rules]
    if not rules or (not precise and sample.cost(rules[:1])[0] == sample.positives.sum()):
        leaders.append(Hypothesis(sample.table.space, None))
    return Ties(counted_rows(sample), leaders, max_literals), proved


def counted_rows(sample: Sample) -> Table:
    """The instances whose label makes a difference to the errors."""
    return sample.table[np.flatnonzero(sample.positives + sample.negatives)]
