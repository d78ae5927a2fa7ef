"""The version space of a table of examples."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, LimitError
from watermelon._base.frames import Frame
from watermelon._base.machine import require_memory
from watermelon._base.positive import positives
from watermelon._base.results import Result, html_table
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
from watermelon.concepts.versions.lattice import MOST_DRAWN, draw_lattice
from watermelon.concepts.versions.steps import Steps
from watermelon.concepts.versions.wording import (
    boundary_facts,
    boundary_lines,
    conflict_lines,
    size_in_words,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LISTED = 1_000_000


def version_space(
    X: Any, y: ArrayLike, *, pos_label: Hashable | None = None, space: SpaceLike | None = None
) -> VersionSpace:
    """Find every conjunction that agrees with all the examples (section 1.3 of the book).

    The hypotheses are not listed to be found or counted, so there may be very many.

    Parameters
    ----------
    X : data frame, dict of columns, or rows
        The examples. Every value is a category. A missing value is a category of its own, None.
    y : array-like
        The label of each row.
    pos_label : label, optional
        The positive class. Needed unless the labels are bools, 0/1 or -1/+1.
    space : HypothesisSpace, dict or list, optional
        The values that each attribute can have. By default, those that occur in `X`.

    Returns
    -------
    VersionSpace
        The hypotheses that agree with every example.

    Examples
    --------
    >>> import watermelon as wm
    >>> X = {"root": ["curled", "curled", "stiff"], "sound": ["dull", "crisp", "crisp"]}
    >>> wm.version_space(X, [True, True, False]).general
    ((root=curled; sound=*),)
    """
    table = training_table(*read_columns(X, y), space)
    positive = np.array(positives("y", y, pos_label, against_rest=True))
    require_labels(len(table), positive)
    members = consistent_with(table, positive)
    return VersionSpace(table.space, space is not None, table, positive, members)


@dataclass(frozen=True, eq=False, repr=False)
class VersionSpace(Result):
    """The hypotheses that agree with some examples. `version_space` makes one.

    Iterate over it to get its members, or ask `hypothesis in versions`. It is false when it has
    no members. Rows are numbered by position, from 0.

    Attributes
    ----------
    space : HypothesisSpace
        The space that the members come from.
    declared : bool
        Whether the values of the attributes were declared, rather than taken from the data.

    Examples
    --------
    >>> import watermelon as wm
    >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
    >>> melons.size, melons.specific
    (3, ((色泽=*; 根蒂=蜷缩; 敲声=浊响),))
    >>> ("*", "蜷缩", "*") in melons
    True
    """

    space: HypothesisSpace
    declared: bool
    _table: CodedExamples
    _positive: Array
    _members: Consistent

    @property
    def size(self) -> int:
        """The exact number of members. Raises `LimitError` if they are too hard to count."""
        return self._members.size

    @property
    def specific(self) -> tuple[Hypothesis, ...]:
        """The specific boundary, as a tuple of one hypothesis; empty if nothing fits."""
        return self._members.specific

    @property
    def general(self) -> tuple[Hypothesis, ...]:
        """The general boundary, shortest first. Raises `LimitError` past 100,000 hypotheses."""
        return self._members.general

    @property
    def steps(self) -> Steps:
        """The version space after each example, in the order of the rows."""
        return Steps(self._table, self._positive)

    @cached_property
    def emptied_by(self) -> int | None:
        """The first row after which no hypothesis was left; None if some are left."""
        if self:
            return None
        stop = 1  # it is usually an early row, so start with short tables
        while self._after(stop).specific:
            stop *= 8
        return bisect_left(range(stop), True, stop // 8, key=lambda i: not self._after(i).specific)

    @cached_property
    def conflicts(self) -> tuple[tuple[int, ...], ...]:
        """For each instance that occurs with both labels, the rows in which it occurs."""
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
        """Count the members that call each new example positive.

        A value that the training examples did not have meets no condition. If the values were
        declared, any other value is an error.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            A count for each row: int64 where all fit, and Python ints otherwise.

        Examples
        --------
        >>> import watermelon as wm
        >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
        >>> melons.votes([("青绿", "蜷缩", "沉闷"), ("乌黑", "蜷缩", "浊响")]).tolist()
        [1, 3]
        """
        return self._members.votes(new_table(X, self.space, strict=self.declared))

    def verdicts(self, X: Any) -> Array:
        """Say for each new example whether all the members agree on it.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            "yes" or "no" where every member says so, and "undecided" elsewhere. An empty version
            space decides nothing.

        Examples
        --------
        >>> import watermelon as wm
        >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
        >>> melons.verdicts([("青绿", "蜷缩", "沉闷"), ("乌黑", "蜷缩", "浊响")]).tolist()
        ['undecided', 'yes']
        """
        table = new_table(X, self.space, strict=self.declared)
        kinds = np.ones(len(table), np.uint8)
        for hypothesis in self.specific:
            kinds = self._members.some_cover(table).view(np.uint8) + covered(table, hypothesis)
        return np.array(["no", "undecided", "yes"]).take(kinds)

    def to_frame(self) -> Frame:
        """List the members as a table, if there are at most 1,000,000.

        Returns
        -------
        DataFrame
            A row for each member and a column for each attribute. The last column, `boundary`,
            holds "specific", "general", "both" or "".

        Examples
        --------
        >>> import watermelon as wm
        >>> melons = wm.version_space(*wm.datasets.load_table_1_1(), pos_label="是")
        >>> melons.to_frame()["boundary"].to_list()
        ['specific', 'general', 'general']
        """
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
        """Draw the members, as in the book's figure 1.2. Past 40, draw only the boundaries.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that hold the figure.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.version_space([["a", "c"], ["b", "d"]], [1, 0]).plot().get_title()
        'Version space: 3 hypotheses'
        """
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

    def _facts(self) -> dict[str, object]:
        facts = {"n_examples": len(self._positive), "n_positive": self._positive.sum()}
        return facts | boundary_facts(self._members) | {"emptied_by": self.emptied_by}

    def _repr_html_(self) -> str | None:
        """Of a large version space, the printed boundaries say more than a few members."""
        is_small = 0 < len(list(islice(self, MOST_DRAWN + 1))) <= MOST_DRAWN
        return html_table(self.to_frame(), repr(self).partition("\n")[0]) if is_small else None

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
