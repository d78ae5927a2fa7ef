"""Rows laid out for the kernels, and their sums in a block of resamples."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon.inference.intervals.design import Design
from wmcore.inference.resampled import run_sums


class Runs(NamedTuple):
    """The arguments of the `resampled` kernels: rows in runs, each with its unit and amount."""

    units: Array
    amounts: Array | None
    borders: Array

    @staticmethod
    def of(design: Design, rows: Array, borders: Array) -> "Runs":
        amounts = None if design.weights is None else design.weights.take(rows)
        return Runs(design.units_of(rows), amounts, borders)


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows sorted into cells, where a measure needs only the weight of each cell."""

    design: Design
    codes: Array
    sizes: Array  # in rows

    @property
    def size(self) -> int:
        return len(self.sizes)

    @staticmethod
    def in_use(design: Design, numbers: Array, size: int) -> tuple[Array, "Cells"]:
        """Of the rows' cell numbers below `size`, those that occur, and their cells."""
        used, codes, sizes = tallied(numbers, size)
        return used, Cells(design, codes, sizes)

    @cached_property
    def runs(self) -> Runs:
        design, n_units = self.design, self.design.n_units
        if design.is_clustered and self.size * n_units < 2 * design.n_rows:
            # The rows of one cluster in one cell always move together.
            places = np.multiply(self.codes, n_units, dtype=np.intp) + design.units
            table = np.bincount(places, design.weights, self.size * n_units)
            used = np.flatnonzero(table != 0)
            borders = used.searchsorted(np.arange(self.size + 1) * n_units)
            return Runs((used % n_units).astype(np.uint32), table[used].astype(float), borders)
        return Runs.of(design, self.codes.argsort(kind="stable"), np.append(0, self.sizes.cumsum()))


@dataclass(eq=False)
class Resamples:
    """A block of resamples. Their `counts` are a table of wmcore/inference/draws.pxd.

    With `patterns`, rows alike in weight and in every model's cell are counted together: `counts`
    is (patterns, resamples), and `patterns` holds one row of each.
    """

    counts: Array
    patterns: Array | None = None
    _found: dict[Any, Any] = field(default_factory=dict)

    def shared(self, sums: Callable[["Resamples"], Any]) -> Any:
        """`sums(self)`, computed once for all the measures that ask."""
        if sums not in self._found:
            self._found[sums] = sums(self)
        return self._found[sums]

    def of_cells(self, cells: Cells) -> Array:
        """The weight of each cell, as (cells, resamples)."""
        if self.patterns is None:
            return run_sums(self.counts, *cells.runs)
        weights = cells.design.weights
        amounts = self.counts if weights is None else self.counts * weights[self.patterns, None]
        return group_sums(amounts, cells.codes.take(self.patterns), cells.size)

    def of_units(self, amounts: Array) -> Array:
        """The sum of an amount per unit."""
        units, borders = np.arange(len(amounts), dtype=np.uint32), np.array([0, len(amounts)])
        return np.asarray(run_sums(self.counts, units, amounts, borders)[0])


class Stretches(Resamples):
    """The rows between `borders`, in the place of a block of resamples."""

    def __init__(self, borders: Array) -> None:
        super().__init__(np.empty(0))
        self._borders = borders

    def of_cells(self, cells: Cells) -> Array:
        rows, n = slice(self._borders[0], self._borders[-1]), len(self._borders) - 1
        places = np.arange(0, n * cells.size, cells.size).repeat(np.diff(self._borders))
        places += cells.codes[rows]
        weights = None if cells.design.weights is None else cells.design.weights[rows]
        return np.bincount(places, weights, n * cells.size).reshape(n, -1).T.astype(float)

    def of_units(self, amounts: Array) -> Array:
        return np.add.reduceat(amounts[: self._borders[-1]], self._borders[:-1])


class Statistic(NamedTuple):
    """One measure of one model, ready for intervals."""

    of: Callable[[Resamples], Array]  # its value in each resample
    size: float  # the independent rows behind it
    span: tuple[float, float] | None  # the values that it can take, if known
    cells: Cells | None = None  # if it depends on nothing else
    is_proportion: bool = False
    is_slow: bool = False  # it calls a Python function for each resample
    is_optimistic: bool = False  # it judges thresholds on the rows that chose them


def group_sums(values: Array, groups: Array, n_groups: int) -> Array:
    """Add up the lines of `values` by group."""
    width = values.shape[1]
    places = groups.astype(np.intp)[:, None] * width + np.arange(width)
    sums = np.bincount(places.ravel(), values.ravel(), n_groups * width)
    return sums.astype(float, copy=False).reshape(n_groups, width)


def tallied(numbers: Array, size: int) -> tuple[Array, Array, Array]:
    """Of numbers below `size`, those that occur, the place of each among them, and their counts."""
    if size > max(len(numbers), 1024):
        used, places, counts = np.unique(numbers, return_inverse=True, return_counts=True)
        return used, places.astype(np.min_scalar_type(len(used))), counts
    counts = np.bincount(numbers, minlength=size)
    used = np.flatnonzero(counts)
    dtype = np.min_scalar_type(len(used))
    if len(used) == size:
        return used, numbers.astype(dtype, copy=False), counts
    places = np.zeros(size, dtype)
    places[used] = np.arange(len(used))
    return used, places.take(numbers), counts[used]
