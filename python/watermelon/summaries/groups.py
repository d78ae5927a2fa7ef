"""Rows in numbered groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    as_contiguous,
    is_missing,
    refuse_where,
)
from watermelon._base.distinct import distinct, distinct_items, is_coded_in_place, translated
from watermelon._base.labels import label_array, sorted_labels
from watermelon._base.threads import in_threads, slices
from watermelon.summaries.pairs import count_tables
from wmcore.columns import extremes, group_sizes, scatter_rows

_ROWS_PER_PIECE = 1 << 19


@dataclass(frozen=True, eq=False)
class Groups:
    """Row i is in the group `codes[i] - low`, of `size` groups. A group may have no rows."""

    codes: Array
    low: int
    size: int

    @cached_property
    def _pieces(self) -> list[tuple[slice, Array]]:
        """The rows of each piece of work, and how many of them each group has."""
        pieces = slices(len(self.codes), max(_ROWS_PER_PIECE, 4 * self.size)) or [slice(0)]
        sizes = in_threads(lambda rows: group_sizes(self.codes[rows], self.low, self.size), pieces)
        return list(zip(pieces, sizes, strict=True))

    @cached_property
    def n_rows(self) -> Array:
        return reduce(np.add, (sizes for _, sizes in self._pieces))

    @cached_property
    def offsets(self) -> Array:
        """Where each group starts among the `arranged` rows, and where the last one ends."""
        return np.append(0, self.n_rows.cumsum())

    def arranged(self, *columns: Array | None) -> list[Any]:
        """Columns of numbers, group by group and otherwise in order; None stays None."""
        if any(column is not None and column.ndim > 1 for column in columns):
            (order,) = self.arranged(np.arange(len(self.codes)))  # the kernel moves single numbers
            return [None if column is None else column[order] for column in columns]
        if all((own[1:] >= own[:-1]).all() for own in (self.codes[:1000], self.codes)):
            return [None if column is None else as_contiguous(column) for column in columns]
        given = [as_contiguous(column) for column in columns if column is not None]
        outs = tuple(map(np.empty_like, given))
        pieces, sizes = zip(*self._pieces, strict=True)
        cursors = list(accumulate(sizes[:-1], initial=self.offsets[:-1].copy()))

        def scatter(piece: int) -> None:
            parts = tuple(column[pieces[piece]] for column in given)
            scatter_rows(self.codes[pieces[piece]], self.low, cursors[piece], parts, outs)

        in_threads(scatter, range(len(pieces)))
        moved = iter(outs)
        return [None if column is None else next(moved) for column in columns]

    def sums(self, weights: Array | None) -> Array:
        """Of each group's weights; a row without one counts 1."""
        if weights is None:
            return self.n_rows
        nothing = np.zeros((1, len(weights)), bool)
        return count_tables(self.codes, nothing, weights, (self.low, self.size), (0, 1)).ravel()

    def members(self) -> list[Array]:
        """The row numbers of each group."""
        (rows,) = self.arranged(np.arange(len(self.codes)))
        return np.split(rows, self.offsets[1:-1])

    def runs(self, n_rows: int) -> Iterator[Array]:
        """The offsets, cut into runs of whole groups that have about `n_rows` rows."""
        stops = np.arange(n_rows, len(self.codes), n_rows)
        cuts = dict.fromkeys([0, *self.offsets.searchsorted(stops).tolist(), self.size])
        return (self.offsets[first : last + 1] for first, last in pairwise(cuts))

    def numbers(self) -> Array:
        """Each row's group, counted from 0."""
        return np.subtract(self.codes, self.low, dtype=np.int64, casting="unsafe")

    def of_rows(self, rows: Array | None) -> "Groups":
        return self if rows is None else Groups(self.codes[rows], self.low, self.size)


def read_groups(name: str, column: Any) -> tuple[Groups, Array]:
    """The groups that a column names, and their names in sorted order."""
    if not is_coded_in_place(column):
        column = as_column(name, as_array(name, column))
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
        low, high, _ = extremes(column := as_contiguous(column))
        if high - low < len(column) and max(-low, high) < 2**53:  # they are their own codes
            names = np.arange(int(low), int(high) + 1, dtype=column.dtype)
            return Groups(column, int(low), len(names)), names
        codes, values = distinct_items(name, column)
    else:
        codes, listed = distinct(name, column)
        if not set(map(type, listed)) <= {int, str}:
            refuse_where(name, np.array(list(map(is_missing, listed)))[codes], "is missing")
        if (values := label_array(listed)).dtype == object:
            sorted_labels({name: listed})  # which refuses kinds that have no common order
    names, places = np.unique(values, return_inverse=True)
    return Groups(translated(codes, places.astype(codes.dtype)), 0, len(names)), names
