"""The conditions that a search may use, the rows in which they hold, and how they are written."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon._base.threads import slices
from watermelon.concepts.conditions import ABOVE, AT_MOST, COMPARISONS, EQUAL, UNEQUAL, Condition
from watermelon.concepts.examples.bitsets import n_words, packed
from watermelon.concepts.rules.attributes import Attribute, Examples
from watermelon.concepts.space import ANY, Hypothesis, unchecked_hypothesis

MOST_THRESHOLDS = 32  # of one attribute, for each of ≤ and >
_MOST_NEGATED = 32  # values of one attribute; else a rule could list the IDs of the negatives
_FLAGS_AT_ONCE = 2**22


class Literal(NamedTuple):
    """A condition in codes. That of a threshold is the last code on its low side."""

    attribute: int
    operator: str
    code: int
    threshold: Any = None  # as it is written, if that is settled


def candidates(examples: Examples, *, equality_only: bool) -> tuple[list[Literal], bool]:
    """The literals to search among, and whether no other threshold could do better."""
    literals, is_complete = [], True
    all_weights = np.add(examples.positives, examples.negatives, dtype=float)
    for j, attribute in enumerate(examples.attributes):
        n_codes = len(attribute.values) + attribute.is_measured
        if equality_only:
            literals += [Literal(j, EQUAL, code) for code in range(n_codes) if n_codes > 1]
            continue
        weights = np.bincount(attribute.codes, all_weights, n_codes)
        literals += [Literal(j, *test) for test in _equalities(attribute, weights)]
        if not attribute.n_ordered:
            continue
        positives = np.bincount(attribute.codes, examples.positives, n_codes)
        for operator, cuts in _boundaries(attribute, positives, weights - positives):
            is_complete &= len(cuts) <= MOST_THRESHOLDS
            if len(cuts) > MOST_THRESHOLDS:
                cuts = cuts[np.linspace(0, len(cuts) - 1, MOST_THRESHOLDS).round().astype(int)]
            literals += (Literal(j, operator, code) for code in cuts.tolist())
    return literals, is_complete


def _equalities(attribute: Attribute, weights: Array) -> Iterator[tuple[str, int]]:
    """No test with ≠ is listed that one with = or a threshold can stand for."""
    if attribute.is_measured:
        if weights[-1]:
            yield from ((operator, len(weights) - 1) for operator in (EQUAL, UNEQUAL))
        return
    seen = np.flatnonzero(weights).tolist()
    yield from ((EQUAL, code) for code in seen if len(weights) > 1)
    if len(seen) > _MOST_NEGATED:
        negated = np.flatnonzero(_MOST_NEGATED * weights >= weights.sum()).tolist()
    else:
        negated = seen[1:-1] if seen[-1] < attribute.n_ordered else seen
    yield from ((UNEQUAL, code) for code in negated if len(seen) > 2)


def _boundaries(
    attribute: Attribute, positives: Array, negatives: Array
) -> Iterator[tuple[str, Array]]:
    """The cuts with a positive just inside and a negative just outside; others gain by moving."""
    seen = np.flatnonzero((positives + negatives)[: attribute.n_ordered])
    low, high = seen[:-1], seen[1:]
    at_most = (positives[low] > 0) & (negatives[high] > 0)
    above = (negatives[low] > 0) & (positives[high] > 0)
    if not attribute.is_measured:  # a single value is asked for with =
        at_most[:1] = above[-1:] = False
    yield from [(AT_MOST, low[at_most]), (ABOVE, low[above])]


def _holds(operator: str, code: int | Array, codes: Array, n_ordered: int) -> Array:
    if operator == ABOVE:
        return np.asarray((codes > code) & (codes < n_ordered))
    return np.asarray(COMPARISONS[operator](codes, code))


def binned(
    examples: Examples, literals: Sequence[Literal]
) -> tuple[list[Attribute], list[Literal]]:
    """The same, with one code for all the measurements that no literal tells apart."""
    attributes, rebinned = examples.attributes.copy(), []
    by_attribute = {j: list(own) for j, own in groupby(literals, lambda each: each.attribute)}
    for j, attribute in enumerate(examples.attributes):
        own = by_attribute.get(j, [])
        if attribute.is_measured:
            last = attribute.n_ordered - 1
            tops = sorted({last, last + 1, *(literal.code for literal in own)})
            bins = np.arange(len(tops), dtype=np.min_scalar_type(len(tops)))
            codes = np.repeat(bins, np.diff([-1, *tops]))[attribute.codes]
            attributes[j] = Attribute(codes, tops, len(tops) - 1)
            own = [Literal(j, literal.operator, tops.index(literal.code)) for literal in own]
        rebinned += own
    return attributes, rebinned


def rows_meeting(attributes: list[Attribute], literals: Sequence[Literal], rows: Array) -> Array:
    """For each literal, the set of `rows` in which it holds. Those of an attribute are adjacent."""
    n_literals, n_rows = len(literals), len(rows)
    require_memory(f"{n_literals:,} conditions over {n_rows:,} rows", n_literals * n_rows // 4)
    holds, start = np.empty((n_literals, n_words(n_rows)), np.uint64), 0
    for j, own in groupby(literals, itemgetter(0)):
        codes, n_ordered = attributes[j].codes[rows], attributes[j].n_ordered
        for operator, run in groupby(own, itemgetter(1)):
            asked = np.array([literal.code for literal in run], codes.dtype)[:, None]
            for piece in slices(len(asked), _FLAGS_AT_ONCE // (n_rows + 1)):
                flags = _holds(operator, asked[piece], codes, n_ordered)
                holds[start : (start := start + len(flags))] = packed(flags)
    return holds


def hypothesis_of(examples: Examples, rule: Iterable[Literal]) -> Hypothesis:
    space = examples.space
    codes, constraints = [ANY] * len(space.names), []
    for j, operator, code, threshold in sorted(rule, key=itemgetter(0, 1, 2)):
        attribute = examples.attributes[j]
        if operator == EQUAL and not attribute.is_measured:
            codes[j] = code
            continue
        if threshold is not None or code == len(attribute.values):
            value = threshold
        elif attribute.is_measured:
            value = round_number_between(np.asarray(attribute.values[code : code + 2]))
        else:
            value = attribute.values[code]
        constraints.append(Condition(space.names[j], operator, value, attribute.order))
    return unchecked_hypothesis(space, tuple(codes), tuple(constraints))


def round_number_between(pair: Array) -> Any:
    """The number with the fewest digits in the middle half of a gap; or else its low end."""
    low, high = pair if pair.dtype.kind == "M" else pair.tolist()
    if not (isinstance(low, int | float) and isinstance(high, int | float)):
        return low
    gap, are_whole = high - low, not (low % 1 or high % 1)
    if not math.isfinite(gap) or (are_whole and gap == 1):
        return int(low) if are_whole else low
    middle = (int(low) + int(high)) // 2 if are_whole else low + gap / 2
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 18):
        number = round(middle, digits)
        # NumPy compares in the column's own precision, as `predict` will.
        if low + gap / 4 <= number <= high - gap / 4 and pair[0] <= number < pair[1]:
            return int(number) if digits <= 0 and abs(number) < 1e15 else number
    return low


def settled(examples: Examples, rules: list[list[Literal]]) -> list[list[Literal]]:
    """Rules with no more errors, whose thresholds lie midway between the examples that decide them.

    A ≠ gives way to an = that does as well.
    """
    attributes, gains = examples.attributes, examples.positives - examples.negatives

    def cover(rule: list[Literal]) -> Array:
        flags = np.ones(len(gains), bool)
        for j, operator, code, _ in rule:
            flags &= _holds(operator, code, attributes[j].codes, attributes[j].n_ordered)
        return flags

    rules = [rule.copy() for rule in rules]
    times_covered = sum(map(cover, rules), np.zeros(len(gains), np.int32))
    for rule in rules:
        times_covered -= cover(rule)
        is_open = times_covered == 0
        for i, literal in enumerate(rule):
            attribute = attributes[literal.attribute]
            is_threshold = literal.operator in (AT_MOST, ABOVE)
            if is_threshold:
                is_movable = attribute.is_measured or attribute.n_ordered > MOST_THRESHOLDS
            else:
                is_movable = literal.operator == UNEQUAL and not attribute.is_measured
            if is_movable:
                rows = np.flatnonzero(is_open & cover(rule[:i] + rule[i + 1 :]))
                by_value = np.bincount(attribute.codes[rows], gains[rows], len(attribute.values))
                move = _centred if is_threshold else _affirmed
                rule[i] = move(literal, attribute, by_value[: len(attribute.values)])
        times_covered += cover(rule)
    return rules


def _affirmed(literal: Literal, attribute: Attribute, gains: Array) -> Literal:
    best = int(gains.argmax())
    is_as_good = best != literal.code and gains[best] >= gains.sum() - gains[literal.code]
    return Literal(literal.attribute, EQUAL, best) if is_as_good else literal


def _centred(literal: Literal, attribute: Attribute, gains: Array) -> Literal:
    """Of the runs of equally good cuts, take the middle of the nearest."""
    merits = np.cumsum(gains[: attribute.n_ordered - 1]) * (
        1 if literal.operator == AT_MOST else -1
    )
    best = np.flatnonzero(merits == merits.max())
    runs = np.cumsum(np.diff(best, prepend=best[0]) > 1)
    run = best[runs == runs[np.abs(best - literal.code).argmin()]]
    if not attribute.is_measured:
        return literal._replace(code=int(run[len(run) // 2]))
    threshold = round_number_between(np.asarray(attribute.values)[[run[0], run[-1] + 1]])
    code = bisect_right(attribute.values, threshold) - 1
    return literal._replace(code=code, threshold=threshold)
