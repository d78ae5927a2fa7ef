"""The version space of a table of examples."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, LimitError
from watermelon._base.machine import require_memory
from watermelon._base.positive import positives
from watermelon._base.text import listing
from watermelon.concepts.counts import in_figures
from watermelon.concepts.examples.bitsets import covered, hypothesis_of
from watermelon.concepts.examples.columns import read_columns
from watermelon.concepts.examples.table import (
    CodedExamples,
    new_table,
    require_labels,
    training_table,
)
from watermelon.concepts.formula import EMPTY, hypotheses_frame
from watermelon.concepts.space import Hypothesis, HypothesisSpace, SpaceLike, restated
from watermelon.concepts.versions.consistent import Consistent, consistent_with
from watermelon.concepts.versions.lattice import draw_lattice
from watermelon.concepts.versions.steps import Steps
from watermelon.concepts.versions.wording import boundary_lines, conflict_lines, size_in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LISTED = 1_000_000


def version_space(
    X: Any, y: Any, *, pos_label: Any = None, space: SpaceLike | None = None
) -> VersionSpace:
    """Every conjunctive hypothesis that agrees with all the examples, without listing them.

    `X` is a data frame, `{name: column}`, or rows of categorical values; a missing value is a
    value of its own, None. `y` holds the labels, of which `pos_label` is the positive one.
    `space` declares each attribute's values, which otherwise are those seen in `X`.

    >>> X = {"root": ["curled", "curled", "stiff"], "sound": ["dull", "crisp", "crisp"]}
    >>> version_space(X, [True, True, False]).general
    ((root=curled; sound=*),)
    """
    table = training_table(*read_columns(X, y), space)
    positive = np.array(positives("y", y, pos_label, against_rest=True))
    require_labels(len(table), positive)
    members = consistent_with(table, positive)
    return VersionSpace(table.space, space is not None, table, positive, members)


@dataclass(frozen=True, eq=False, repr=False)
class VersionSpace:
    """The hypotheses of `space` that agree with the examples. It is false when there are none.

    `declared` says whether the value sets of `space` were declared, or came from the data.
    Rows are numbered by position, from 0.
    """

    space: HypothesisSpace
    declared: bool
    _table: CodedExamples
    _positive: Array
    _members: Consistent

    @property
    def size(self) -> int:
        """The exact number of members. Raises `LimitError` where counting would blow up."""
        return self._members.size

    @property
    def specific(self) -> tuple[Hypothesis, ...]:
        """The most specific member, alone; nothing if the version space is empty."""
        return self._members.specific

    @property
    def general(self) -> tuple[Hypothesis, ...]:
        """The most general members, shortest first. Raises `LimitError` past 100,000."""
        return self._members.general

    @property
    def steps(self) -> Steps:
        """The version space after each example, in the order of the rows."""
        return Steps(self._table, self._positive)

    @cached_property
    def emptied_by(self) -> int | None:
        """The first row after which no hypothesis was left, if there is one."""
        if self:
            return None
        stop = 1  # it is usually an early row, so start with short tables
        while self._after(stop).specific:
            stop *= 8
        return bisect_left(range(stop), True, stop // 8, key=lambda i: not self._after(i).specific)

    @cached_property
    def conflicts(self) -> tuple[tuple[int, ...], ...]:
        """For each instance that has both labels, its rows."""
        if self:
            return ()
        _, places = self._table.distinct()
        both = np.intersect1d(places[self._positive], places[~self._positive])
        groups: dict[int, list[int]] = {}
        rows = np.flatnonzero(np.isin(places, both))
        for place, row in zip(places[rows].tolist(), rows.tolist(), strict=True):
            groups.setdefault(place, []).append(row)
        return tuple(map(tuple, groups.values()))

    def votes(self, X: Any) -> Array:
        """For each row of `X`, how many members call it positive.

        The counts are int64 where all fit, and Python ints otherwise. A value that the examples
        did not have meets no condition; one outside declared value sets is an error.
        """
        return self._members.votes(new_table(X, self.space, strict=self.declared))

    def verdicts(self, X: Any) -> Array:
        """For each row of `X`: "yes" or "no" if all members say so, and else "undecided".

        An empty version space decides nothing.
        """
        table = new_table(X, self.space, strict=self.declared)
        kinds = np.ones(len(table), np.uint8)
        for hypothesis in self.specific:
            kinds = self._members.some_cover(table).view(np.uint8) + covered(table, hypothesis)
        return np.array(["no", "undecided", "yes"]).take(kinds)

    def to_frame(self) -> Any:
        """A row per member, with a column per attribute and one that marks the boundaries."""
        if self.size > MOST_LISTED:
            raise LimitError(
                f"the version space has {in_figures(self.size)} hypotheses, and a frame is "
                f"limited to {MOST_LISTED:,}; iterate over it, or use its boundaries"
            )
        width = len(self.space.names)
        require_memory(f"a frame of {self.size:,} x {width:,} cells", 32 * self.size * width)

        def codes_of(hypotheses: Iterable[Hypothesis]) -> Array:
            rows = [hypothesis.codes or (EMPTY,) * width for hypothesis in hypotheses]
            return np.array(rows, np.int32).reshape(-1, width)

        def keys(codes: Array) -> Array:
            """Bytes that sort as the members come, with `*` after the values."""
            return codes.astype(">u4").view(f"S{4 * width}")[:, 0]

        empty = codes_of(hypothesis for hypothesis in self.specific if hypothesis.codes is None)
        codes = np.concatenate([empty, *self._members.member_codes(width)])
        general = len(empty) + keys(codes[len(empty) :]).searchsorted(keys(codes_of(self.general)))
        marks = np.zeros(len(codes), np.int32)
        marks[np.minimum(general, len(codes) - 1)] = 1  # ∅ is general only where it is alone
        marks[:1] += 2
        kinds = "", "general", "specific", "both"
        return hypotheses_frame(self.space, codes, boundary=(kinds, marks))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the lattice, as in the book's figure 1.2; of a large one, only the boundaries."""
        return draw_lattice(self._members, ax)

    def __iter__(self) -> Iterator[Hypothesis]:
        """The members, one at a time, starting with the most specific."""
        return self._members.members(len(self.space.names))

    def __contains__(
        self, hypothesis: Hypothesis | Mapping[Any, Any] | Sequence[Any] | None
    ) -> bool:
        """It may also be written as `HypothesisSpace.hypothesis` takes it."""
        if not isinstance(hypothesis, Hypothesis):
            hypothesis = self.space.hypothesis(hypothesis)
        if hypothesis.constraints:
            return False
        try:
            rows = covered(self._table, restated(hypothesis, self.space))
        except InputError:
            return False
        return np.array_equal(rows, self._positive)

    def __bool__(self) -> bool:
        return bool(self.specific)

    def __repr__(self) -> str:
        n_rows, n_positive = len(self._positive), np.count_nonzero(self._positive)
        source = "as declared" if self.declared else "as seen in the data"
        heading = (
            f"Version space of {n_rows:,} example{'s' * (n_rows != 1)} ({n_positive:,} positive): "
            f"{size_in_words(self._members) if self else 'empty'}"
        )
        origin = (
            f"Out of {in_figures(self.space.size)} hypotheses, "
            f"with value counts ({listing(self.space.shape)}) {source}."
        )
        body = boundary_lines(self._members) if self else self._why_empty()
        return "\n".join([heading, *(f"  {line}" for line in body), origin])

    def _after(self, row: int) -> Consistent:
        return consistent_with(self._table[: row + 1], self._positive[: row + 1])

    def _why_empty(self) -> Iterator[str]:
        row = self.emptied_by or 0
        tightest = hypothesis_of(self.space, self._after(row).literals)
        negative = int((covered(self._table, tightest) & ~self._positive).argmax())
        yield f"Row {row} (counting from 0) emptied it: the positives until then need {tightest}"
        yield f"or something more general, which covers the negative in row {negative}."
        yield from conflict_lines(self.conflicts)


def members_of(versions: VersionSpace) -> Consistent:
    return versions._members
