"""The conjunctions that agree with some examples, held by what rules the others out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import compress, groupby, repeat

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon._base.progress import progress
from watermelon._base.threads import in_threads, slices
from watermelon.concepts.examples.bitsets import (
    Conjunction,
    Literal,
    SearchSpace,
    full_set,
    holding,
    hypotheses_of,
    hypothesis_of,
    minimal_rows,
    packed,
    unpacked,
)
from watermelon.concepts.examples.table import CodedExamples
from watermelon.concepts.space import ANY, Hypothesis, HypothesisSpace
from wmcore.numbering import number_column
from wmcore.rules import irredundant_conjunctions
from wmcore.versions import HittingSets, meet_all, transposed

MOST_STEPS = 4_000_000_000  # of one count or one search; a few seconds
MOST_GENERAL = 100_000
_CODES_AT_ONCE = 2**22
_WORDS_AT_ONCE = 1024
_GLANCE = 4096  # rows
_STRIKES = 16
_LARGEST_TABLE = 2**25
_LARGEST_GRID = 2**27


class Allowance:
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
    literals: list[Literal]
    n_obstacles: int
    specific: tuple[Hypothesis, ...]

    @property
    @abstractmethod
    def holds(self) -> Array:
        """For each literal, the obstacles that it lets through."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def votes(self, table: CodedExamples) -> Array:
        """How many members cover each row: int64 where all fit, and Python ints otherwise."""

    @abstractmethod
    def some_cover(self, table: CodedExamples) -> Array:
        """Whether any member covers each row."""

    @cached_property
    def general(self) -> tuple[Hypothesis, ...]:
        """Unlike `boundary`, these take room for every attribute that they leave free."""
        general, width = self.boundary, len(self.space.names)
        require_memory(
            f"a general boundary of {len(general):,} hypotheses", 8 * len(general) * width
        )
        return self.first_general(MOST_GENERAL)

    def first_general(self, most: int) -> tuple[Hypothesis, ...]:
        return tuple(map(self.hypothesis, self.boundary[:most])) or self.specific

    @cached_property
    def boundary(self) -> list[Conjunction]:
        """The members but ∅ that lose no condition without covering a negative, shortest first."""
        allowance = Allowance("the general boundary")
        general: list[Conjunction] = []

        def spend(steps: int) -> None:
            allowance(steps)
            if len(general) > MOST_GENERAL:
                raise LimitError(
                    f"the general boundary has more than the limit of {MOST_GENERAL:,} hypotheses"
                )

        self.find_general(len(self.space.names), general, spend)
        spend(0)
        return sorted(general, key=lambda conjunction: (len(conjunction), conjunction))

    def find_general(
        self, max_literals: int, general: list[Conjunction], spend: Callable[[int], None]
    ) -> None:
        rows = full_set(self.n_obstacles)
        attributes = np.array([attribute for attribute, _ in self.literals], np.int64)
        problem = SearchSpace(self.holds, attributes, rows, 0, np.ones(len(rows), np.int64))
        depth = min(max_literals, self.n_obstacles, len(self.literals))
        irredundant_conjunctions(problem, depth, 0, 0, general, spend)

    def hypothesis(self, conjunction: Conjunction) -> Hypothesis:
        return hypothesis_of(self.space, (self.literals[i] for i in conjunction))

    def members(self, max_literals: int) -> Iterator[Hypothesis]:
        """Each member in turn, for each attribute a value before `*`."""
        yield from (hypothesis for hypothesis in self.specific if hypothesis.codes is None)
        for batch in self.member_codes(max_literals):
            yield from hypotheses_of(self.space, batch)

    def member_codes(self, max_literals: int) -> Iterator[Array]:
        """The same members but the empty one, as the rows of batches.

        The search is depth first, and gives a whole batch its choices for one attribute at a time.
        """
        obstacles = hopeless = full_set(self.n_obstacles)
        levels = []  # from the last attribute, with the obstacles that no later one can shut out
        for j, group in groupby(reversed(range(len(self.literals))), lambda i: self.literals[i][0]):
            own = sorted(group)
            choices = np.array([*(self.literals[i][1] for i in own), ANY])
            levels.append((j, choices, np.vstack([self.holds[own], obstacles]), hopeless))
            hopeless = hopeless & np.bitwise_and.reduce(self.holds[own])
        width = len(self.space.names)
        start = np.full((1, width), ANY, np.int32), obstacles[None], np.array([max_literals])
        stack = [] if hopeless.any() else [(len(levels), *start)]
        while stack:
            depth, codes, passing, spare = stack.pop()
            if not depth:
                yield codes
                continue
            j, choices, holds, hopeless = levels[depth - 1]
            n = 1 + _CODES_AT_ONCE // (len(levels) * len(choices) * (width + len(obstacles)))
            if len(codes) > n:
                stack.append((depth, codes[n:], passing[n:], spare[n:]))
            passing, spare = passing[:n, None] & holds, spare[:n, None] - (choices != ANY)
            is_lost = (passing & np.where(spare[..., None] > 0, hopeless, obstacles)).any(axis=2)
            parents, chosen = kept = (~is_lost & (spare >= 0)).nonzero()
            codes = codes[parents]
            codes[:, j] = choices[chosen]
            stack += [(depth - 1, codes, passing[kept], spare[kept])] * bool(len(codes))


def count_votes(problems: Iterable[tuple[Array, Array]], n: int) -> Array:
    """For each of `n` instances, the ways to meet its clauses from its set of literals."""
    allowance = Allowance("counting the votes on one instance exactly")
    counter, counts = HittingSets(allowance), []
    with progress("Counting votes", n) as advance:
        for clauses, literals in problems:
            allowance.left = MOST_STEPS
            counts.append(counter.count(clauses, literals))
            advance(1)
    return np.array(counts, np.int64 if max(counts) < 2**63 else object)


class WithPositives(Consistent):
    """A member asks for some of the `literals` that all positives share.

    Each of `clauses` is the set of those in which a negative differs, so a member is a set that
    meets every clause.
    """

    def __init__(self, space: HypothesisSpace, literals: list[Literal], clauses: Array) -> None:
        self.space, self.literals, self.clauses = space, literals, clauses
        self.n_obstacles = len(clauses)
        self.specific = (hypothesis_of(space, literals),) if clauses.any(axis=1).all() else ()

    @cached_property
    def holds(self) -> Array:
        return transposed(~self.clauses, len(self.literals))

    @cached_property
    def size(self) -> int:
        counter = HittingSets(Allowance("counting this version space exactly"))
        return counter.count(self.clauses, full_set(len(self.literals)))

    def votes(self, table: CodedExamples) -> Array:
        agreements, width = _agreements(table, self.literals), len(self.literals)
        # A cell of the table of all subsets costs far less than a count for one row.
        if 1 << width <= min(64 * len(table), _LARGEST_TABLE):
            is_clause = np.bincount(self.clauses.view(np.int64)[:, 0], minlength=1 << width)
            is_member = _subset_sums(is_clause)[::-1] == 0  # no clause lies in the complement
            return _subset_sums(is_member)[agreements.view(np.int64)[:, 0]].astype(np.int64)
        agreements, places = _distinct_sets(agreements)
        return count_votes(zip(repeat(self.clauses), agreements), len(agreements))[places]

    def some_cover(self, table: CodedExamples) -> Array:
        agreements = _agreements(table, self.literals)
        pieces = slices(len(table), 50_000_000 // (400 + self.clauses.size))
        return np.concatenate(in_threads(lambda p: meet_all(agreements[p], self.clauses), pieces))


def consistent_with(table: CodedExamples, positive: Array) -> Consistent:
    if not positive.any():
        return WithoutPositives(table)
    first = enumerate(table.row(int(positive.argmax())))
    literals = [(j, code) for j, code in first if table.space.shape[j] > 1]
    if len(table) > _GLANCE:  # the first positives settle most attributes at little cost
        literals, _ = _shared(table[:_GLANCE], packed(positive[:_GLANCE]), literals)
    literals, differs = _shared(table, packed(positive), literals)
    return WithPositives(table.space, literals, clauses_of(differs, packed(~positive)))


def _shared(
    table: CodedExamples, positives: Array, literals: list[Literal]
) -> tuple[list[Literal], Array]:
    """The literals that hold in every positive, and for each the rows in which it does not."""
    differs = ~holding(table, literals)
    is_shared: Array = np.bitwise_or.reduce(differs & positives, axis=1) == 0
    return list(compress(literals, is_shared.tolist())), differs[is_shared]


def clauses_of(differs: Array, negatives: Array) -> Array:
    """For each negative, the literals in which it differs; those that others imply are dropped."""

    def clauses_in(words: Array) -> Array:
        wanted = unpacked(negatives[words], 64 * len(words))
        clauses = transposed(differs.take(words, axis=1), len(wanted)).compress(wanted, axis=0)
        return clauses[minimal_rows(clauses, comparisons=64 * len(clauses))]

    # The first few usually imply nearly all the others, which are struck out 64 at a time.
    first = clauses_in(negatives.nonzero()[0][: _GLANCE // 64])
    if len(negatives) <= _GLANCE // 64 and len(first) <= 64:  # so none was passed over
        return first
    for clause in unpacked(first[:_STRIKES], len(differs)):
        negatives = negatives & ~np.bitwise_and.reduce(differs[clause])
    left = np.flatnonzero(negatives)
    others = in_threads(clauses_in, [left[piece] for piece in slices(len(left), _WORDS_AT_ONCE)])
    clauses, _ = _distinct_sets(np.concatenate([first, *others]))
    return clauses[minimal_rows(clauses)]


def _subset_sums(table: Array) -> Array:
    sums = table.astype(np.int32)
    for bit in range(len(sums).bit_length() - 1):
        halves = sums.reshape(-1, 2, 1 << bit)
        halves[:, 1] += halves[:, 0]
    return sums


def _agreements(table: CodedExamples, literals: list[Literal]) -> Array:
    """For each row, the set of the literals that hold in it."""
    return transposed(holding(table, literals), len(table))


def _distinct_sets(sets: Array) -> tuple[Array, Array]:
    places, first_rows = number_column(
        sets.view(f"V{8 * sets.shape[1]}" if sets.shape[1] > 1 else "u8").ravel()
    )
    return sets[first_rows], places


class WithoutPositives(Consistent):
    """A member is the empty hypothesis, or any conjunction that covers none of `negatives`."""

    def __init__(self, negatives: CodedExamples) -> None:
        self.space = space = negatives.space
        self.specific, self._distinct = (Hypothesis(space, None),), negatives.distinct()[0]
        self.literals = [(j, code) for j, n in enumerate(space.shape) if n > 1 for code in range(n)]
        self.n_obstacles, self._rows = len(self._distinct), np.column_stack(self._distinct.codes)

    @cached_property
    def holds(self) -> Array:
        return holding(self._distinct, self.literals)

    @cached_property
    def size(self) -> int:
        table = self._distinct
        if self.space.size <= min(_LARGEST_GRID, 1000 * len(table)):
            return self.space.size - _count_covering(table)
        # Each conjunction that is ruled out is counted at the first negative that it covers.
        allowance = Allowance("counting this version space exactly")
        allowance(len(table) ** 2 * (8 + len(table.codes) // 4))
        counter, rows = HittingSets(allowance), self._rows
        return self.space.size - sum(
            counter.count(packed(rows[:i] != rows[i]), literals)
            for i, literals in enumerate(packed(_askable(self.space, rows)))
        )

    def votes(self, table: CodedExamples) -> Array:
        table, places = table.distinct()
        rows = np.column_stack(table.codes)
        clauses = (packed(self._rows != row) for row in rows)
        problems = zip(clauses, packed(_askable(self.space, rows)), strict=True)
        return count_votes(problems, len(rows))[places]

    def some_cover(self, table: CodedExamples) -> Array:
        """A row is covered unless a negative equals it in all that can be asked of it."""
        both = list(map(np.concatenate, zip(self._distinct.codes, table.codes, strict=True)))
        seen, places = np.split(CodedExamples(self.space, both).distinct()[1], [self.n_obstacles])
        is_covered, rows = ~np.isin(places, seen), np.column_stack(table.codes)
        odd = np.flatnonzero((rows == self.space.shape).any(axis=1))  # with an unseen value
        for i, askable in zip(odd, _askable(self.space, rows[odd]), strict=True):
            is_covered[i] = ((self._rows != rows[i]) @ askable).all()
        return is_covered


def _askable(space: HypothesisSpace, rows: Array) -> Array:
    """For each row and attribute, whether some hypothesis asks for that value."""
    return np.asarray(np.maximum(rows, 1) < space.shape)


def _count_covering(table: CodedExamples) -> int:
    """How many conjunctions cover some row, from a grid with a cell for each."""
    axes = [j for j, count in enumerate(table.space.shape) if count > 1]
    grid = np.zeros([table.space.shape[j] for j in axes], bool)
    grid[tuple(table.codes[j] for j in axes)] = True
    for axis in reversed(range(grid.ndim)):
        grid = np.concatenate([grid, grid.any(axis, keepdims=True)], axis)
    return int(np.count_nonzero(grid))
