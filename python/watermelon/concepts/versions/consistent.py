"""The conjunctions that agree with some examples, held by what rules the others out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, groupby
from operator import and_

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon._base.progress import progress
from watermelon._base.threads import in_threads, slices
from watermelon.concepts.examples.bitsets import (
    Conjunction,
    Evidence,
    Literal,
    all_literals,
    attributes_of,
    full_set,
    holding,
    hypothesis_of,
    minimal_rows,
    packed,
    unpacked,
)
from watermelon.concepts.examples.table import Table
from watermelon.concepts.space import Hypothesis, HypothesisSpace
from wmcore.concepts.conjunctions import irredundant_conjunctions
from wmcore.concepts.families import meet_all, transposed
from wmcore.concepts.hitting import HittingSets

MOST_STEPS = 4_000_000_000  # of one count or one search; a few seconds
MOST_GENERAL = 100_000
_LARGEST_GRID = 2**27
_WORDS_AT_ONCE = 1024
_GLANCE = 4096  # rows
_STRIKES = 16


class _Allowance:
    """Raises once the kernel that reports to it has taken too many steps."""

    def __init__(self, work: str) -> None:
        self.work, self.left = work, MOST_STEPS

    def __call__(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise LimitError(
                f"{self.work} needs more than the limit of {MOST_STEPS:,} steps; "
                "the specific boundary, verdicts and iteration still work"
            )


class Consistent(ABC):
    """The conjunctions of `literals` that fail in every one of `n_obstacles` negative rows."""

    space: HypothesisSpace

    @property
    @abstractmethod
    def literals(self) -> list[Literal]: ...

    @property
    @abstractmethod
    def n_obstacles(self) -> int: ...

    @property
    @abstractmethod
    def holds(self) -> Array:
        """For each literal, the obstacles that it lets through."""

    @property
    @abstractmethod
    def specific(self) -> tuple[Hypothesis, ...]: ...

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def votes(self, table: Table) -> Array:
        """How many members cover each row, as Python ints."""

    @abstractmethod
    def some_cover(self, table: Table) -> Array:
        """Whether any member covers each row."""

    @cached_property
    def general(self) -> tuple[Hypothesis, ...]:
        """The members that lose no condition without covering a negative, shortest first."""
        allowance = _Allowance("the general boundary")
        found: list[Conjunction] = []

        def spend(steps: int) -> None:
            allowance(steps)
            if len(found) > MOST_GENERAL:
                raise LimitError(
                    f"the general boundary has more than the limit of {MOST_GENERAL:,} hypotheses"
                )

        self.find_general(len(self.space.names), found, spend)
        spend(0)
        found.sort(key=lambda conjunction: (len(conjunction), conjunction))
        return tuple(map(self.hypothesis, found)) or self.specific

    def find_general(
        self, max_literals: int, found: list[Conjunction], spend: Callable[[int], None]
    ) -> None:
        rows, attributes = full_set(self.n_obstacles), attributes_of(self.literals)
        evidence = Evidence(self.holds, attributes, rows, 0, np.ones(len(rows), np.int64))
        depth = min(max_literals, self.n_obstacles, len(self.literals))
        irredundant_conjunctions(evidence, depth, 0, 0, found, spend)

    def hypothesis(self, conjunction: Conjunction) -> Hypothesis:
        return hypothesis_of(self.space, (self.literals[i] for i in conjunction))

    def members(self, max_literals: int) -> Iterator[Hypothesis]:
        """Each member in turn, for each attribute a value before `*`."""
        passes = [int.from_bytes(rows.tobytes(), "little") for rows in self.holds]
        choices = [list(g) for _, g in groupby(range(len(passes)), lambda i: self.literals[i][0])]
        # Obstacles that pass whatever is asked of the attributes from each one on.
        always = (reduce(and_, (passes[i] for i in c)) for c in reversed(choices))
        hopeless = list(accumulate(always, and_, initial=-1))[::-1]
        waiting: list[tuple[int, int, Conjunction]] = [(0, (1 << self.n_obstacles) - 1, ())]
        while waiting:
            at, left, asked = waiting.pop()
            if left & hopeless[at]:
                continue
            if at < len(choices) and len(asked) < max_literals:
                waiting.append((at + 1, left, asked))
                waiting += [(at + 1, left & passes[i], (*asked, i)) for i in choices[at][::-1]]
            elif not left:
                yield self.hypothesis(asked)


@dataclass(frozen=True, eq=False)
class WithPositives(Consistent):
    """A member asks for some of the values that all positives `share`.

    Each of `clauses` is the set of those in which a negative differs, so a member is a set that
    meets every clause.
    """

    space: HypothesisSpace
    share: list[Literal]
    clauses: Array

    @property
    def literals(self) -> list[Literal]:
        return self.share

    @property
    def n_obstacles(self) -> int:
        return len(self.clauses)

    @cached_property
    def holds(self) -> Array:
        return transposed(~self.clauses, len(self.share))

    @cached_property
    def specific(self) -> tuple[Hypothesis, ...]:
        return (hypothesis_of(self.space, self.share),) if self.clauses.any(axis=1).all() else ()

    @cached_property
    def size(self) -> int:
        counter = HittingSets(_Allowance("counting this version space exactly"))
        return counter.count(self.clauses, full_set(len(self.share)))

    def votes(self, table: Table) -> Array:
        agreements, places = _distinct_sets(_agreements(table, self.share))
        return _count_each(lambda i: (self.clauses, agreements[i]), len(agreements))[places]

    def some_cover(self, table: Table) -> Array:
        agreements = _agreements(table, self.share)
        pieces = slices(len(table), max(1, 50_000_000 // (1 + self.clauses.size)))
        return np.concatenate(in_threads(lambda p: meet_all(agreements[p], self.clauses), pieces))


@dataclass(frozen=True, eq=False)
class WithoutPositives(Consistent):
    """A member is the empty hypothesis, or any conjunction that covers none of `negatives`."""

    space: HypothesisSpace
    negatives: Table

    @cached_property
    def literals(self) -> list[Literal]:
        return all_literals(self.space)

    @property
    def n_obstacles(self) -> int:
        return len(self._distinct)

    @cached_property
    def holds(self) -> Array:
        return holding(self._distinct, self.literals)

    @property
    def specific(self) -> tuple[Hypothesis, ...]:
        return (Hypothesis(self.space, None),)

    @cached_property
    def size(self) -> int:
        table = self._distinct
        if self.space.size <= min(_LARGEST_GRID, 1000 * len(table)):
            return self.space.size - _count_covering(table)
        # Each conjunction that is ruled out is counted at the first negative that it covers.
        allowance = _Allowance("counting this version space exactly")
        allowance(len(table) ** 2 * (8 + len(table.codes) // 4))
        counter = HittingSets(allowance)
        return self.space.size - sum(
            counter.count(*self._problem(table[:i], table.row(i))) for i in range(len(table))
        )

    def votes(self, table: Table) -> Array:
        table, places = table.distinct()
        return _count_each(lambda i: self._problem(self._distinct, table.row(i)), len(table))[
            places
        ]

    def some_cover(self, table: Table) -> Array:
        table, places = table.distinct()
        problems = (self._problem(self._distinct, table.row(i)) for i in range(len(table)))
        return np.array([clauses.any(axis=1).all() for clauses, _ in problems])[places]

    def members(self, max_literals: int) -> Iterator[Hypothesis]:
        yield from self.specific
        yield from super().members(max_literals)

    @cached_property
    def _distinct(self) -> Table:
        return self.negatives.distinct()[0]

    def _problem(self, negatives: Table, row: tuple[int, ...]) -> tuple[Array, Array]:
        """The members that cover `row`, as clauses to meet and the set to meet them from."""
        literals = _literals_in(self.space, row)
        everything = full_set(len(literals))
        return ~_agreements(negatives, literals) & everything, everything


def consistent_with(table: Table, positive: Array) -> Consistent:
    if not positive.any():
        return WithoutPositives(table.space, table)
    literals = _literals_in(table.space, table.row(int(positive.argmax())))
    early = np.flatnonzero(positive[:_GLANCE])  # these settle most attributes at little cost
    literals = [(j, code) for j, code in literals if (table.codes[j][early] == code).all()]
    differs, positives = ~holding(table, literals), packed(positive)
    shared = [i for i, rows in enumerate(differs) if not (rows & positives).any()]
    clauses = _clauses(differs[shared], packed(~positive))
    return WithPositives(table.space, [literals[i] for i in shared], clauses)


def _clauses(differs: Array, negatives: Array) -> Array:
    """For each negative, the literals in which it differs; those that others imply are dropped."""

    def clauses_in(words: Array) -> Array:
        wanted = unpacked(negatives[words], 64 * len(words))
        clauses = transposed(differs.take(words, axis=1), len(wanted)).compress(wanted, axis=0)
        return clauses[minimal_rows(clauses, comparisons=64 * len(clauses))]

    # The first few usually imply nearly all the others, which are struck out 64 at a time.
    first = clauses_in(np.flatnonzero(negatives)[: _GLANCE // 64])
    for clause in unpacked(first[:_STRIKES], len(differs)):
        negatives = negatives & ~np.bitwise_and.reduce(differs[clause])
    left = np.flatnonzero(negatives)
    others = in_threads(clauses_in, [left[piece] for piece in slices(len(left), _WORDS_AT_ONCE)])
    clauses, _ = _distinct_sets(np.concatenate([first, *others]))
    return clauses[minimal_rows(clauses)]


def _literals_in(space: HypothesisSpace, row: tuple[int, ...]) -> list[Literal]:
    return [(j, code) for j, code in enumerate(row) if max(code, 1) < space.shape[j]]


def _agreements(table: Table, literals: list[Literal]) -> Array:
    """For each row, the set of the literals that hold in it."""
    return transposed(holding(table, literals), len(table))


def _distinct_sets(sets: Array) -> tuple[Array, Array]:
    keys = sets if sets.shape[1] == 1 else sets.view(f"V{8 * sets.shape[1]}")
    found, places = np.unique(keys.ravel(), return_inverse=True)
    return found.view(np.uint64).reshape(-1, sets.shape[1]), places


def _count_each(problem: Callable[[int], tuple[Array, Array]], n: int) -> Array:
    allowance = _Allowance("counting the votes on one instance exactly")
    counter, counts = HittingSets(allowance), np.empty(n, object)
    with progress("Counting votes", n) as advance:
        for i in range(n):
            allowance.left = MOST_STEPS
            counts[i] = counter.count(*problem(i))
            advance(1)
    return counts


def _count_covering(table: Table) -> int:
    """How many conjunctions cover some row, from a grid with a cell for each."""
    axes = [j for j, count in enumerate(table.space.shape) if count > 1]
    grid = np.zeros([table.space.shape[j] for j in axes], bool)
    grid[tuple(table.codes[j] for j in axes)] = True
    for axis in reversed(range(grid.ndim)):
        grid = np.concatenate([grid, grid.any(axis, keepdims=True)], axis)
    return int(np.count_nonzero(grid))
