"""Good rules found quickly: they bound the exact searches, and fit noisy tables."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from watermelon.concepts.examples.bitsets import Conjunction
from watermelon.concepts.rules.clock import Clock, CutShort
from watermelon.concepts.rules.sample import Sample
from wmcore.rules import best_growth

_BEAM_WIDTH = 4
_TIE_BREAK = 2**-13  # a price at which no rule's conditions outweigh an error
_LEAST_GAIN = 2**-16  # more than rounding can bring
# Each search starts with rules that are the purer, the more a false alarm costs. One loose rule
# would otherwise hide several exact ones.
_PENALTIES = 1, 3, 9
_FIRST_ERROR_RATE = 0.1  # that sets the price at the start, divided by the penalty
_LEAST_SHARE = 0.005  # of the positives, as the price at the start: small rules can wait
_HIGHEST_ERROR_RATE = 0.2  # near one half, the price would forbid the first step to a good rule


def improved(
    sample: Sample,
    rules: list[Conjunction],
    max_terms: int | None,
    max_literals: int,
    clock: Clock,
    *,
    price: float = _TIE_BREAK,
    penalty: int = 1,
) -> list[Conjunction]:
    """Revise, replace or drop each rule in turn, and add others, until no such step gains.

    A missed positive costs 1, a covered negative `penalty`, and a condition `price`.
    """
    rules, covers = rules.copy(), sample.covers(rules)
    spend, search = clock.allowing(math.inf), (max_literals, _BEAM_WIDTH, penalty, price)
    place = unchanged = 0
    with suppress(CutShort):
        while unchanged <= len(rules) and (clock.left or not rules):
            old = rules[place : place + 1]
            rows = sample.rows & ~np.bitwise_or.reduce(covers[:place])
            rows &= ~np.bitwise_or.reduce(covers[place + 1 :])
            problem = sample.problem._replace(rows=rows, groups=sample.attributes)
            new, gain = [], 0.0
            for starts in _starts(old) if old or len(rules) != max_terms else ():
                if better := best_growth(problem, starts, *search, gain + _LEAST_GAIN, spend):
                    new, gain = [better[0]], better[1]
            unchanged = unchanged + 1 if new == old else 0
            if new != old:
                rules[place : place + 1] = new
                covers = np.concatenate([covers[:place], sample.covers(new), covers[place + 1 :]])
            place = (place + max(len(new), not old)) % (len(rules) + 1)
    return rules


def pure_rules(
    sample: Sample, rules: list[Conjunction], max_terms: int | None, max_literals: int, clock: Clock
) -> list[Conjunction]:
    """Rules that cover no negative, for as many positives as they can."""
    return improved(sample, rules, max_terms, max_literals, clock, penalty=sample.n_positive + 1)


def _starts(old: list[Conjunction]) -> list[list[Conjunction]]:
    """The beams to grow from: the rule, with and without each condition; and nothing."""
    revisions = [[rule, *(rule[:i] + rule[i + 1 :] for i in range(len(rule)))] for rule in old]
    return [*revisions, [()]]


class Occam:
    """Occam's razor for noisy data: the rules that describe the labels in the fewest bits.

    A description names each condition, and then the rows that are wrong.
    """

    def __init__(
        self, sample: Sample, max_terms: int | None, max_literals: int, clock: Clock
    ) -> None:
        self._sample, self._limits = sample, (max_terms, max_literals, clock)
        examples = sample.examples
        self._unit = examples.unit
        self._n_rows = int(examples.positives.sum() + examples.negatives.sum()) / self._unit
        # The labels of a tiny table hold so few bits that no condition could pay in full.
        self._bits = min(math.log2(len(sample.literals) + 1), self._n_rows / 4)

    def best_rules(self) -> list[Conjunction]:
        """The best of a few local searches, or else the more common class."""
        sample = self._sample
        best: list[Conjunction] = min([], [()], key=sample.cost)
        for penalty in _PENALTIES:
            price = self._price(min(self._errors(best), self._n_rows * _FIRST_ERROR_RATE / penalty))
            price = max(price, _LEAST_SHARE * sample.n_positive)
            rules = self._revised(improved(sample, [], *self._limits, price=price, penalty=penalty))
            if penalty > 1 and rules and self._length(rules) == self._length(best):
                break  # two searches agree
            best = min(best, rules, key=self._length)
        return best

    def best_from(self, starts: list[list[Conjunction]]) -> list[Conjunction]:
        return min(map(self._revised, starts), key=self._length)

    def _revised(self, rules: list[Conjunction]) -> list[Conjunction]:
        """The errors set the price, and the price the rules, until the length stops falling."""
        while True:
            price = self._price(self._errors(rules))
            revised = improved(self._sample, rules, *self._limits, price=price)
            if self._length(revised) >= self._length(rules):
                return rules
            rules = revised

    def _errors(self, rules: list[Conjunction]) -> float:
        return (self._sample.cost(rules)[0] + self._sample.unavoidable) / self._unit

    def _length(self, rules: list[Conjunction]) -> float:
        n, errors = self._n_rows, self._errors(rules)
        wrong = min(errors, n / 2)  # to be wrong in most rows saves nothing
        ways = math.lgamma(n + 1) - math.lgamma(wrong + 1) - math.lgamma(n - wrong + 1)
        return ways / math.log(2) + errors - wrong + self._bits * sum(map(len, rules))

    def _price(self, errors: float) -> float:
        """The weight of as many errors as cost the bits of one condition."""
        rate = min((errors + 0.5) / (self._n_rows + 1), _HIGHEST_ERROR_RATE)
        return self._unit * self._bits / math.log2((1 - rate) / rate)
