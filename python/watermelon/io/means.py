"""Rows that are a weighted mean of the others, or the mean of only some."""

from functools import cache
from itertools import combinations
from math import comb, prod

import numpy as np

from watermelon._base.arrays import Array
from watermelon.io.coincidence import chance_of_match, rounding
from watermelon.io.totals import DOUBTFUL, SURE

_MOST_SETS = 2000  # of one size
_MOST_ROWS_IN_RUNS = 70
_MATCHES_WEIGHED = 3
_GLANCE = 6  # columns, which mostly rule out every set


def weighted_means(cells: Array, weights: Array) -> list[int]:
    """A row's own weight does not count: it is mostly a total, or empty."""
    with np.errstate(all="ignore"):  # infinite cells meet no target
        tolerance, unit = rounding(cells)
        gaps = np.abs(cells - weights @ cells / weights.sum())
        gaps /= 1 - weights[:, None] / weights.sum()
        met = np.flatnonzero((gaps < tolerance + unit / 2).all(axis=1))[:_MATCHES_WEIGHED]
        return [row for row in met.tolist() if chance_of_match(cells, row, gaps[row]) < SURE]


def means_of_some(cells: Array) -> list[int]:
    return _means_of(cells, _sets(len(cells)))


def means_of_runs(cells: Array) -> list[int]:
    """Of rows that stand together, as the groups do whose means are listed under a table."""
    return _means_of(cells, _runs(len(cells))) if len(cells) <= _MOST_ROWS_IN_RUNS else []


def _means_of(cells: Array, sets: Array) -> list[int]:
    """Along a smooth curve each point lies between its neighbours, and so does one of near twins.

    So a match counts only if its rows differ, and no other row comes nearly as close to a mean.
    """
    if not len(sets) or not np.isfinite(cells).all():
        return []
    centred, (tolerance, unit) = cells - cells.mean(axis=0), rounding(cells)
    room, sizes, is_near = tolerance + unit / 2, np.count_nonzero(sets, axis=1)[:, None], ~sets
    for own, reach in zip(centred.T[:_GLANCE], room.T, strict=False):
        is_near &= np.abs(np.einsum("ij,j->i", sets, own)[:, None] / sizes - own) < reach
    if not is_near.any():
        return []
    means = sets @ centred / sizes
    closeness = centred @ means.T
    closeness -= np.einsum("ij,ij->i", means, means) / 2
    np.putmask(closeness, sets.T, -np.inf)
    nearest = closeness.argmax(axis=1)
    gaps = np.abs(means[nearest] - centred)
    is_met = (gaps < room).all(axis=1)
    if is_met.sum() > len(cells) / 3:
        return []

    def chance(row: int) -> float:
        offsets = cells[sets[nearest[row]]] - cells[row]
        spread = np.median(np.abs(offsets - offsets.mean(axis=1, keepdims=True)))
        miss = np.maximum(tolerance[row], gaps[row]).mean()
        usual = max(min(spread, gaps[~is_met].mean(axis=1).min() / 2), miss)
        by_neighbours = (miss / usual) ** (cells.shape[1] - 1)
        return float(max(by_neighbours, len(sets) * chance_of_match(cells, row, gaps[row])))

    chances = {row: chance(row) for row in np.flatnonzero(is_met).tolist()}
    rows = [row for row in chances if chances[row] < DOUBTFUL]
    return rows if prod(map(chances.__getitem__, rows)) < SURE else []


@cache
def _runs(n_rows: int) -> Array:
    starts, stops = (own[:, None] for own in np.triu_indices(n_rows + 1, 2))
    masks = (starts <= np.arange(n_rows)) & (np.arange(n_rows) < stops)
    return np.asarray(masks[masks.sum(axis=1) < n_rows - 1])


@cache
def _sets(n_rows: int) -> Array:
    """Masks of two or more rows, but not of all the others: of the sizes that have few sets."""
    sizes = (size for size in range(2, n_rows - 1) if comb(n_rows, size) <= _MOST_SETS)
    sets = [own for size in sizes for own in combinations(range(n_rows), size)]
    return np.array([np.bincount(own, minlength=n_rows) for own in sets], bool)
