"""From examples to rules: choose the candidate conditions, search, and word the result."""

from __future__ import annotations

import sys
from itertools import chain
from typing import NamedTuple

from watermelon.concepts.examples.bitsets import Conjunction
from watermelon.concepts.formula import Formula, formula_of
from watermelon.concepts.rules.attributes import Examples
from watermelon.concepts.rules.bias import Bias
from watermelon.concepts.rules.clock import Clock
from watermelon.concepts.rules.language import candidates, hypothesis_of, settled
from watermelon.concepts.rules.local_search import Occam
from watermelon.concepts.rules.rule_sets import best_rule_set
from watermelon.concepts.rules.sample import Sample
from watermelon.concepts.rules.ties import Ties, best_conjunctions


class Goal(NamedTuple):
    max_terms: int | None
    max_literals: int | None
    is_auto: bool
    by_precision: bool
    equality_only: bool


def search(examples: Examples, goal: Goal, bias: Bias, clock: Clock) -> tuple[Formula, Ties | None]:
    """The rules; and if a single one is sought, those that are as good."""
    literals, is_complete = candidates(examples, equality_only=goal.equality_only)
    sample = Sample(examples, literals, net=not goal.by_precision)
    max_literals = min(goal.max_literals or sys.maxsize, sys.maxsize)
    limits = goal.max_terms, max_literals, clock
    if goal.is_auto or not is_complete:
        with clock.share(0.9 if goal.is_auto else 0.3):
            rules = Occam(sample, *limits).best_rules()
        if not is_complete:  # the thresholds that these rules need may lie between the candidates
            sample, starts = _with_settled(sample, rules, net=not goal.by_precision)

    if goal.max_terms == 1:
        ties, proved = best_conjunctions(sample, max_literals, clock, precise=goal.by_precision)
        favourite, sure = bias.favourite(ties, clock)
        return formula_of(examples.space, [favourite], optimal=proved and sure), ties
    if goal.is_auto:
        rules, proved = rules if is_complete else Occam(sample, *limits).best_from(starts), False
    else:
        rules, proved = best_rule_set(sample, *limits)
    if bias.is_default:
        worded = settled(examples, [[sample.literals[i] for i in rule] for rule in rules])
        terms = [hypothesis_of(examples, rule) for rule in worded]
    else:  # what is left to the bias is the wording: as long, and covering the same rows
        terms = [bias.favourite(Ties(sample, [rule], len(rule)), clock)[0] for rule in rules]
    return formula_of(examples.space, terms, optimal=proved), None


def _with_settled(
    sample: Sample, rules: list[Conjunction], *, net: bool
) -> tuple[Sample, list[list[Conjunction]]]:
    """The rules with their best thresholds, together and each alone; and a sample that has those.

    Alone, two rules that patch each other's coarse thresholds become one.
    """
    examples, coarse = sample.examples, [[sample.literals[i] for i in rule] for rule in rules]
    moved = settled(examples, coarse), [settled(examples, [rule])[0] for rule in coarse]
    by_test = {each[:3]: each for each in chain(sample.literals, *chain(*moved))}
    places = {test: i for i, test in enumerate(sorted(by_test))}
    wider = Sample(examples, [by_test[test] for test in places], net=net)
    return wider, [[tuple(sorted({places[x[:3]] for x in rule})) for rule in own] for own in moved]
