"""Resamples of units of which the statistics tell only a few kinds apart: one multinomial draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.threads import slices
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.resampling.sums import Cells, Groups, Resamples, group_sums
from watermelon.inference.numbering import tallied
from wmcore.columns.grouping import grouped

_UNITS_PER_PATTERN = 400  # that cost as much to resample as one pattern
_MOST_PATTERNS = 2048
_COUNTS_PER_BLOCK = 1 << 18
_SMOOTH = 0.01  # the most kurtosis per row; it moves a 95% end by under 0.001 standard errors


class Patterns(NamedTuple):
    """Some `rows` stand for all: each is held as often as the pattern that is its owner."""

    groups: Groups  # the patterns, by stratum
    rows: Array | None = None  # None if the patterns are the cells themselves
    owners: Array | slice = slice(None)
    weights: Array | None = None

    def blocks(
        self, n_resamples: int, rng: np.random.Generator, jackknife: bool
    ) -> Iterator["_Block"]:
        repeats, n_patterns = self.groups.repeats, len(self.groups.repeats)
        strata = np.split(repeats, np.flatnonzero(np.diff(self.groups.strata)) + 1)
        step = _COUNTS_PER_BLOCK // (n_patterns if self.rows is None else len(self.rows))
        for piece in slices(n_resamples, step):
            n = piece.stop - piece.start
            drawn = [rng.multinomial(round(s.sum()), s / s.sum(), n).T for s in strata]
            yield _Block(np.vstack(drawn), self)
        for piece in slices(jackknife * n_patterns, step):
            left_out = np.eye(n_patterns, piece.stop - piece.start, -piece.start)
            yield _Block(repeats[:, None] - left_out, self)


@dataclass(eq=False)
class _Block(Resamples):
    """Its `counts` are (patterns, resamples)."""

    patterns: Patterns

    def of_cells(self, cells: Cells) -> Array:
        _, rows, owners, weights = self.patterns
        if rows is None:
            return self.counts.astype(float)
        amounts = self.counts[owners] if weights is None else self.counts * weights[:, None]
        return group_sums(amounts, cells.codes.take(rows), cells.size)


def find_patterns(all_cells: list[Cells | None], design: Design) -> Patterns | None:
    """None if drawing each unit costs less."""
    most, sizes = min(design.n_units // _UNITS_PER_PATTERN, _MOST_PATTERNS), np.diff(design.strata)
    known = [cells for cells in all_cells if cells and cells.size <= most]
    if len(known) < len(all_cells) or (design.is_clustered and design.weights is not None):
        return None
    repeats = known[0].sizes
    if len(known) == 1 and design.units is None and design.weights is None:
        return Patterns(Groups(repeats, np.zeros(len(repeats), np.intp), sizes))
    kinds = known[0].codes
    for cells in known[1:]:
        kinds, repeats = _split(kinds, len(repeats), cells.codes, cells.size)
        if len(repeats) > most:
            return None
    if design.is_clustered:
        if (found := _kinds_of_clusters(kinds, len(repeats), design, most)) is None:
            return None
        kinds, repeats = found
    strata = np.zeros(1, np.intp)
    if len(sizes) > 1:
        strata = np.arange(len(sizes)).repeat(sizes)
        strata = strata if design.is_clustered else strata.take(design.units_of(slice(None)))
        kinds, repeats = _split(kinds, len(repeats), strata, len(sizes))
    chosen, weights = np.zeros(len(repeats), np.intp), None
    chosen[kinds] = np.arange(len(kinds))
    if design.weights is not None:
        parts, repeats, weights = _two_weights_each(kinds, repeats, design.weights)
        chosen = chosen.repeat(parts)
    if len(repeats) > most:
        return None
    groups = Groups(repeats, strata.take(chosen, mode="clip"), sizes)
    if not design.is_clustered:
        return Patterns(groups, chosen, weights=weights)
    rows = np.flatnonzero(np.isin(design.units_of(slice(None)), chosen, kind="table"))
    return Patterns(groups, rows, kinds.take(design.units_of(rows)))


def _split(kinds: Array, n_kinds: int, column: Array, size: int) -> tuple[Array, Array]:
    """Finer kinds, sorted by the `column` of numbers below `size`, and how many each has."""
    return tallied(np.multiply(column, n_kinds, dtype=np.intp) + kinds, size * n_kinds)[1:]


def _kinds_of_clusters(
    kinds: Array, n_kinds: int, design: Design, most: int
) -> tuple[Array, Array] | None:
    """Clusters are alike if they hold as many rows of each kind."""
    usual = design.n_rows // design.n_units
    if math.comb(usual + n_kinds - 1, usual) > most:  # the ways to fill a cluster of usual size
        return None
    base = int(np.bincount(design.units_of(slice(None))).max()) + 1
    if base**n_kinds > 2**53:
        return None
    digits = np.array([float(base**kind) for kind in range(n_kinds)])
    return tallied(design.by_unit(digits.take(kinds)).astype(np.int64), base**n_kinds)[1:]


def _two_weights_each(kinds: Array, repeats: Array, weights: Array) -> tuple[Array, Array, Array]:
    """How many patterns each kind becomes, their repeats and their weights. A large kind has two.

    Those have the mean, variance and skewness of the kind's own (Gauss's quadrature), so the
    resampled sums differ only in kurtosis, and beyond. Where that could show, rows stay apart.
    """
    weights, starts = grouped(weights, kinds, 0, repeats), repeats.cumsum() - repeats
    mean = np.add.reduceat(weights, starts) / repeats
    excess = weights / np.maximum(mean, np.finfo(float).tiny).repeat(repeats) - 1
    squares = excess * excess
    second, third, fourth = (
        np.add.reduceat(power, starts) / repeats
        for power in (squares, squares * excess, squares * squares)
    )
    second += 1e-24  # weights that are equal but for rounding are smooth
    is_smooth = fourth <= _SMOOTH * repeats * second**2
    middle = third / (2 * second)
    reach = np.sqrt(second + middle**2) * [[-1], [1]]
    shares = (1 - middle / reach) / 2
    sizes = np.where(is_smooth, 2, repeats)
    is_pair = is_smooth.repeat(sizes)
    counts, kept = np.ones((2, len(is_pair)))
    counts[is_pair] = (repeats * shares).T[is_smooth].ravel()
    kept[is_pair] = (mean * (1 + middle + reach)).T[is_smooth].ravel().clip(0)
    kept[~is_pair] = weights[~is_smooth.repeat(repeats)]
    return sizes, counts, kept
