"""Inductive bias: which of several equally good conjunctions to prefer."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, InputTypeError, LimitError
from watermelon._base.options import one_of
from watermelon._base.text import listing
from watermelon.concepts.conditions import EQUAL
from watermelon.concepts.examples.bitsets import Conjunction, shortest_first
from watermelon.concepts.rules.clock import Clock, finished
from watermelon.concepts.rules.cover import cheapest_cover
from watermelon.concepts.rules.ties import Ties, Wordings
from watermelon.concepts.space import Hypothesis, HypothesisSpace
from watermelon.concepts.versions.consistent import MOST_GENERAL, Consistent

MOST_TIES = 100_000


class Bias:
    """An order of preference, and the quick way to the head of that order in a version space."""

    def __init__(self, bias: Any, space: HypothesisSpace) -> None:
        self._own_key: Callable[[Hypothesis], Any] | None = bias if callable(bias) else None
        self._is_specific, trusted = False, []
        self.is_default = isinstance(bias, str) and bias == "general"
        if isinstance(bias, str):
            self._is_specific = one_of("bias", bias, ["general", "specific"]) == "specific"
        elif isinstance(bias, Sequence) or getattr(bias, "ndim", None) == 1:
            trusted = list(dict.fromkeys(_position(name, space) for name in bias))
        elif not callable(bias):
            raise InputTypeError(
                f"bias must be 'general', 'specific', a list of attributes or a function, "
                f"not {bias!r}"
            )
        # Sums of these order by untrusted conditions, then all conditions, then rank of trust.
        condition = 1 + sum(range(len(trusted)))
        self._costs = np.full(len(space.names), condition * (len(trusted) + 2))
        self._costs[trusted] = condition + np.arange(len(trusted))
        self._costs //= np.gcd.reduce(self._costs)

    def key(self, hypothesis: Hypothesis) -> Any:
        """The lower, the more preferred. Among equals, = goes before the other operators."""
        length, *wording = shortest_first(hypothesis)
        if hypothesis.codes is None:  # which has no conditions for a user's function to look at
            return -1 if self._is_specific else 1, math.inf, wording
        if self._own_key:
            return 0, self._own_key(hypothesis), wording
        used = [hypothesis.space.names.index(each.attribute) for each in hypothesis.literals]
        return 0, -length if self._is_specific else int(self._costs[used].sum()), wording

    def favourite(self, ties: Ties, clock: Clock) -> tuple[Hypothesis, bool]:
        """The one that it prefers, and whether there was time to be sure."""
        favourites: list[Hypothesis] = []
        sure = True
        for leader in ties.leaders:
            if favourites and not clock.left:
                return min(favourites, key=self.key), False
            favourite, proved = self._among(ties.like(leader), ties.max_literals, clock)
            favourites.append(favourite or ties.sample.hypothesis(leader or ()))
            sure &= proved
        return min(favourites, key=self.key), sure

    def _among(
        self, members: Wordings | Consistent, max_literals: int, clock: Clock
    ) -> tuple[Hypothesis | None, bool]:
        """The preferred member within `max_literals`, and whether that is proved."""
        if self._own_key:
            return min(listed(members.members(max_literals)), key=self.key), True
        if isinstance(members, Consistent):  # these cover no example
            if self._is_specific:
                return members.specific[0], True
            return self._most_general_of_none(members, max_literals, clock)
        everything = tuple(range(len(members.literals)))
        if self._is_specific and len(everything) <= max_literals:
            return members.hypothesis(everything), True
        costs = self._costs[[literal.attribute for literal in members.literals]]
        is_equality = np.array([literal.operator == EQUAL for literal in members.literals], bool)
        costs = costs * (1 + np.count_nonzero(~is_equality)) + ~is_equality
        chosen, proved = cheapest_cover(members.clauses, costs, clock, max_literals)
        if chosen is None:
            return None, False
        rule = chosen.tolist()
        if self._is_specific:
            rule = list(dict.fromkeys([*rule, *everything]))[:max_literals]
        return members.hypothesis(tuple(rule)), proved

    def _most_general_of_none(
        self, members: Consistent, max_literals: int, clock: Clock
    ) -> tuple[Hypothesis, bool]:
        """Among those that cover no example: by length, until longer ones must cost more."""
        best = members.specific[0]
        general: list[Conjunction] = []
        spend = clock.allowing(math.inf, lambda: len(general) > MOST_GENERAL)
        cheapest = np.cumsum(np.sort(self._costs))
        for length in range(1, min(max_literals, len(cheapest)) + 1):
            if self.key(best)[1] < cheapest[length - 1]:
                break
            general.clear()
            proved = finished(partial(members.find_general, length, general, spend))
            best = min([best, *map(members.hypothesis, general)], key=self.key)
            if not proved:
                return best, False
        return best, True


def listed(ties: Iterator[Hypothesis]) -> list[Hypothesis]:
    first = list(islice(ties, MOST_TIES + 1))
    if len(first) > MOST_TIES:
        raise LimitError(
            f"more than {MOST_TIES:,} hypotheses tie, which is the limit for listing them; "
            "lower max_literals, or use fewer attributes"
        )
    return first


def _position(name: Any, space: HypothesisSpace) -> int:
    if not isinstance(name, np.void | np.ndarray) and name in space.names:
        return space.names.index(name)
    if isinstance(name, numbers.Integral) and 0 <= int(name) < len(space.names):
        return int(name)
    raise InputError(f"bias names {name!r}, but the attributes are {listing(space.names)}")
