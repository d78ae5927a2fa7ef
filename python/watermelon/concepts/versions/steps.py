"""How each example in turn moved the boundaries."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, overload

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.frames import Frame, data_frame
from watermelon._base.results import Result
from watermelon._base.text import printable
from watermelon.concepts.counts import count_column
from watermelon.concepts.examples.bitsets import covered
from watermelon.concepts.examples.table import CodedExamples
from watermelon.concepts.space import Hypothesis
from watermelon.concepts.versions.consistent import Consistent, consistent_with
from watermelon.concepts.versions.wording import boundary_facts, boundary_lines, size_in_words

_MOVES_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Step(Result):
    """The version space after one more example.

    Attributes
    ----------
    row : int
        The position of the example, from 0.
    moved : bool
        Whether the example changed the version space.

    Examples
    --------
    >>> import watermelon as wm
    >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
    >>> step = melons.steps[2]
    >>> step.positive, step.moved, step.size
    (False, True, 3)
    """

    row: int
    moved: bool
    _steps: Steps
    _after: Consistent

    @property
    def example(self) -> dict[Hashable, Any]:
        """The example, as a dict of each attribute's value."""
        table = self._steps._table
        return dict(zip(table.space.names, table.instance(self.row), strict=True))

    @property
    def positive(self) -> bool:
        """Whether the example is of the positive class."""
        return bool(self._steps._positive[self.row])

    @property
    def size(self) -> int:
        """How many hypotheses agree with the examples so far."""
        return self._after.size

    @property
    def specific(self) -> tuple[Hypothesis, ...]:
        """The specific boundary after the examples so far."""
        return self._after.specific

    @property
    def general(self) -> tuple[Hypothesis, ...]:
        """The general boundary after the examples so far."""
        return self._after.general

    def _facts(self) -> dict[str, object]:
        own = {"row": self.row, "positive": self.positive, "moved": self.moved}
        return {**own, **boundary_facts(self._after)}

    def __repr__(self) -> str:
        return "\n".join(step_lines(self))


def members_after(step: Step) -> Consistent:
    return step._after


def step_lines(step: Step, noun: str = "Row", first: int = 0) -> Iterator[str]:
    """Rows are called `noun`, and numbered from `first`."""
    values = printable(", ".join(map(str, step.example.values())))
    heading = f"{noun} {first + step.row}, {'positive' if step.positive else 'negative'} ({values})"
    if not step.moved:
        yield f"{heading}: no change"
        return
    yield f"{heading}: {size_in_words(step._after)} left"
    yield from (f"  {line}" for line in boundary_lines(step._after))


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Result, Sequence[Step]):
    """How the version space shrinks: a sequence with one `Step` for each example.

    `VersionSpace.steps` gives it. A step is worked out when you ask for it.

    Examples
    --------
    >>> import watermelon as wm
    >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
    >>> [step.size for step in melons.steps]
    [8, 4, 3, 3]
    """

    _table: CodedExamples
    _positive: Array

    def __len__(self) -> int:
        return len(self._table)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        try:
            rows = range(len(self))[index]
        except IndexError:
            raise IndexError(f"there is no step {index}; there are {len(self):,}") from None
        if isinstance(rows, range):
            return [self[row] for row in rows]
        moved = bool(self._surprises(self._first(rows), slice(rows, rows + 1))[0])
        return Step(rows, moved, self, self._first(rows + 1))

    def __iter__(self) -> Iterator[Step]:
        row, current = 0, self._first(0)
        for move in self.moves():
            yield from (Step(i, False, self, current) for i in range(row, move.row))
            yield move
            row, current = move.row + 1, move._after
        yield from (Step(i, False, self, current) for i in range(row, len(self)))

    def moves(self) -> Iterator[Step]:
        """Give only the steps that changed the version space.

        Returns
        -------
        iterator of Step
            The steps whose example changed the version space.

        Examples
        --------
        >>> import watermelon as wm
        >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
        >>> [step.row for step in melons.steps.moves()]
        [0, 1, 2]
        """
        row, window, current = 0, 1, self._first(0)
        while row < len(self) and current.specific:
            surprises = self._surprises(current, slice(row, row + window))
            if surprises.any():
                row += int(surprises.argmax()) + 1
                window, current = 1, self._first(row)
                yield Step(row - 1, True, self, current)
            else:
                row, window = row + window, 4 * window

    def to_frame(self) -> Frame:
        """Give the steps as a table.

        Returns
        -------
        DataFrame
            A row for each example, with the columns `row`, `positive` and `moved`, and the `size`,
            `specific` and `general` after it.

        Examples
        --------
        >>> import watermelon as wm
        >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
        >>> melons.steps.to_frame()["size"].to_list()
        [8, 4, 3, 3]
        """
        moves, moved = list(self.moves()), np.zeros(len(self), bool)
        moved[[move.row for move in moves]] = True
        latest = moved.cumsum() - 1  # the first example always moves

        def texts(boundaries: Iterable[tuple[Hypothesis, ...]]) -> Array:
            return np.array([" ".join(map(str, each)) for each in boundaries], object)

        after = {
            "size": np.array(count_column([move.size for move in moves])),
            "specific": texts(move.specific for move in moves),
            "general": texts(move.general for move in moves),
        }
        own = {"row": np.arange(len(self)), "positive": self._positive.copy(), "moved": moved}
        return data_frame(own | {name: column[latest] for name, column in after.items()})

    def __repr__(self) -> str:
        if len(self) <= _MOVES_SHOWN:
            return "\n".join(map(repr, self))
        moves = list(islice(self.moves(), _MOVES_SHOWN))
        last = moves[-1].row + 1 if len(moves) == _MOVES_SHOWN else len(self)
        closing = f"Of the first {last:,} rows of {len(self):,}, the others changed nothing."
        return "\n".join([*map(repr, moves), closing])

    def _facts(self) -> dict[str, object]:
        return {"n_examples": len(self), "n_moves": sum(1 for _ in self.moves())}

    def _first(self, n_rows: int) -> Consistent:
        return consistent_with(self._table[:n_rows], self._positive[:n_rows])

    def _surprises(self, current: Consistent, rows: slice) -> Array:
        """Which of the rows some member gets wrong."""
        table, positive = self._table[rows], self._positive[rows]
        wrong = ~positive & current.some_cover(table)
        for hypothesis in current.specific:
            wrong |= positive & ~covered(table, hypothesis)
        return wrong
