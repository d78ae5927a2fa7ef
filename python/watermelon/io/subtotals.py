"""Rows that sum up a group of rows: as its total or its mean.

The groups are runs of rows, or the rows that share a cell. One match may be an accident, so the
chances of the groups multiply. What is found can only stop a run; it changes no estimate.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, product

import numpy as np

from watermelon._base.arrays import Array
from watermelon.io.coincidence import chance_of_match, rounding
from watermelon.io.totals import SURE, Columns, row_sizes

END_ROWS = 1000  # at each end of a table, in which runs are sought
_NEARBY = 20  # rows on each side, which show what is usual there
_MATCHES_WEIGHED = 3
_MOST_GROUPS = 100
_USUAL_STEPS = 4
_WEAK = 0.2  # a chance that is no evidence: it is only an estimate, and many would multiply
_HOPELESS = 100
_AT_END = 0.25  # a mean is far more often the last row than any other


def summaries_of_runs(columns: Columns) -> list[int]:
    """The rows that each sum up those since the last such row, counted from either end."""
    n = len(columns[0])
    for step in 1, -1:
        cells = np.array([own[::step][:END_ROWS] for own in columns], float).T
        with np.errstate(all="ignore"):  # infinite cells meet no target
            rooms = rounding(cells)
            for are_means in True, False:
                if rows := _if_sure(_runs(cells, *rooms, are_means, n)):
                    return sorted(range(n)[::step][row] for row in rows)
    return []


def summaries_of_groups(columns: Columns, groupings: Iterable[Array]) -> list[int]:
    """The rows that each sum up the others with their code, in one of the `groupings`."""
    if not (groupings := list(groupings)):
        return []
    with np.errstate(all="ignore"):
        order = row_sizes(columns).argsort()  # so that the rows' own order decides no tie
        cells = np.array([own[order] for own in columns], float).T
        rooms = rounding(cells)
        for codes, are_means in product(groupings, (True, False)):
            if rows := _if_sure(_groups(cells, *rooms, are_means, codes[order])):
                return sorted(order[rows])
    return []


def marked_subtotals(columns: Columns, marks: Callable[[int], Iterable[Array]]) -> list[int]:
    """The rows that are marked as the largest one is, if they are few and make half of all.

    `marks` gives masks of the rows that have something in common with a row, such as a word.
    """
    sizes, most = np.abs(row_sizes(columns)), len(columns[0]) // 3 + 1
    if np.sort(sizes)[-most:].sum() > 0.49 * sizes.sum():
        for rows in map(np.flatnonzero, marks(int(sizes.argmax()))):
            halves = ((own[rows].sum(), own.sum() / 2) for own in columns)
            if 1 < len(rows) <= most and all(np.isclose(*pair, rtol=1e-4) for pair in halves):
                marked, rest = sizes[rows], np.delete(sizes, rows)
                if marked.max() > rest.max() and np.median(marked) > np.median(rest):
                    return list(rows)
    return []


def _if_sure(matches: Iterator[tuple[int, float]]) -> list[int]:
    """The rows, if at some point their chances together rule out an accident."""
    rows, together = [], 1.0
    matches = islice(matches, _MOST_GROUPS)
    for row, chance in matches:
        rows.append(row)
        if (together := together * (chance if chance < _WEAK else max(chance, 1.2))) < SURE:
            return [*rows, *(row for row, _ in matches)]
        if together > _HOPELESS:
            break
    return []


def _runs(
    cells: Array, tolerance: Array, unit: Array, are_means: bool, n_rows: int
) -> Iterator[tuple[int, float]]:
    # Among ratings many rows meet a target, but a mean has more digits and a total is larger.
    is_near = np.abs(cells - np.median(cells, axis=0)) <= _USUAL_STEPS * unit
    is_usual, start, last_length = (is_near & (tolerance >= unit / 2)).all(axis=1), 0, 0
    while start < len(cells) - 1:
        lengths = np.arange(1, len(cells) - start)[:, None]
        divisors = lengths if are_means else 1
        gaps = np.abs(cells[start + 1 :] - (targets := cells[start:-1].cumsum(axis=0) / divisors))
        room = tolerance[start + 1 :] + unit * _slack(lengths) / divisors
        chances = {}
        met = np.flatnonzero((gaps < room).all(axis=1))
        met = met[is_usual[start + 1 + met].argsort(kind="stable")]
        for i in met[:_MATCHES_WEIGHED].tolist():
            row, length = start + i + 1, i + 1
            nearby = np.arange(max(row - _NEARBY, 0), min(row + _NEARBY, len(cells)))
            misses = _misses(cells, nearby[(nearby > 0) & (nearby != row)], length, are_means)
            chance = max(
                _chance(cells[nearby], row - nearby[0], targets[i], room[i]),
                _chance_of_no_miss(misses / np.maximum(gaps[i], tolerance[row])),
            )
            # A run may end anywhere, but the table's end and the last run's length are foreseen.
            n_tried = _AT_END if row == n_rows - 1 else 3 if length == last_length else 4 * length
            chances[row] = n_tried * chance if length > 1 else 1.5  # data, too, may be there twice
        if not chances:
            return
        row = min(chances, key=chances.__getitem__)
        yield row, chances[row]
        start, last_length = row + 1, row - start


def _misses(cells: Array, rows: Array, length: int, are_means: bool) -> Array:
    """How far each of the `rows` is from summing up so many rows above it."""
    sums = np.vstack([np.zeros_like(cells[:1]), cells[: rows.max(initial=0)].cumsum(axis=0)])
    lengths = np.minimum(rows, length)
    runs = sums[rows] - sums[rows - lengths]
    return np.asarray(cells[rows] - (runs / lengths[:, None] if are_means else runs))


def _chance_of_no_miss(misses: Array) -> float:
    """That a miss is under 1 in each column. In a sorted table or a time series, misses are small.

    Along each of their principal axes, they are taken to follow a Cauchy distribution.
    """
    if not (misses.size and np.isfinite(misses).all()):
        return 1.0
    along, sizes, _ = np.linalg.svd(misses, full_matrices=False)
    return float(np.prod(np.arctan2(1, np.median(np.abs(along), axis=0) * sizes) * 2 / np.pi))


def _groups(
    cells: Array, tolerance: Array, unit: Array, are_means: bool, codes: Array
) -> Iterator[tuple[int, float]]:
    """A mean is also that of the group with it, and a total is half of that group's."""
    sizes = np.bincount(codes)
    sums = np.array([np.bincount(codes, own) for own in cells.T]).T
    targets = sums / (sizes[:, None] if are_means else 2)
    gaps = np.abs(cells - targets[codes])
    room = tolerance + unit * (_slack(sizes) / (sizes if are_means else 2))[codes, None]
    met = np.flatnonzero((gaps < room).all(axis=1) & (sizes[codes] > 2))
    met = met[gaps[met].sum(axis=1).argsort(kind="stable")]
    groups, best = np.unique(codes[met], return_index=True)
    if len(groups) < max(2, 0.8 * np.count_nonzero(sizes > 2)):
        return
    for group, row in zip(groups, met[best].tolist(), strict=True):
        own, match = codes == group, (targets[group], room[row])
        in_group = _chance(cells[own], int(own[:row].sum()), *match)
        yield row, 2 * sizes[group] * max(in_group, _chance(cells, row, *match))


def _slack(n_rows: Array) -> Array:
    """How many last digits the sum of so many rounded numbers may be off."""
    return np.asarray(np.minimum(n_rows / 2, np.sqrt(n_rows)))


def _chance(cells: Array, row: int, target: Array, room: Array) -> float:
    """That one given row of data comes as near to the target, to judge by the `cells`."""
    gaps = np.abs(cells - target)
    n_as_near = int((gaps <= gaps[row] + 1e-6 * room).all(axis=1).sum()) - 1
    return max(chance_of_match(cells, row, gaps[row]), n_as_near) / len(cells)
