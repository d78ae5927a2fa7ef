"""Rows that sum up the others: totals, subtotals, means, deviations, extremes and mean ranks.

Each statistic gives a target. A row is a summary if it meets a target in every column, to within
its rounding, and a row of data would hardly do so by chance. The order of the rows plays no part.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.threads import in_threads, slices
from watermelon.io.coincidence import chance_of_match, last_digits, rounding

# A row that meets a target is a summary below the first chance, and worth a remark below the next.
SURE, DOUBTFUL = 1e-3, 0.1
_EXTREME, _CENTRAL = 1000, 32  # the rows of a long table that may be summaries
_SHORTLISTED = 2 * _EXTREME + _CENTRAL
_ROWS_PER_PIECE = 1 << 15
_MATCHES_WEIGHED = 3
_SUBSETS = (np.arange(1 << 12)[:, None] >> np.arange(12)) & 1

Columns = Sequence[Array] | Array


class Whole(NamedTuple):
    """What is known of all the rows. It adds up over the parts of a table."""

    n_rows: int
    sums: Array

    @staticmethod
    def of(columns: Columns) -> "Whole":
        return Whole(len(columns[0]), np.array([own.sum(dtype=float) for own in columns]))


class _Targets(NamedTuple):
    """`values` is (targets, rows or 1, columns). Rounded data move them by `slack` last digits.

    A match counts for less the more targets there are, and the longer the `odds` of such a row.
    """

    values: Array
    slack: float = 0.0
    odds: float = 1.0


def shortlist(columns: Columns, whole: Whole) -> Array:
    """The positions of the largest, the smallest and the most central rows.

    The shortlists of the parts of a table hold that of the whole.
    """
    if len(columns[0]) <= _SHORTLISTED:
        return np.arange(len(columns[0]))
    centre, counts = row_sizes(whole.sums / whole.n_rows), (_EXTREME, _EXTREME, _CENTRAL)

    def keys(rows: slice | Array) -> Iterator[tuple[Array, int]]:
        sizes = row_sizes([own[rows] for own in columns])
        return zip((sizes, -sizes, np.abs(sizes - centre)), counts, strict=True)

    def passing(piece: slice) -> Array:
        is_out = [own > limit for (own, _), limit in zip(keys(piece), limits, strict=True)]
        return np.flatnonzero(~(is_out[0] & is_out[1] & is_out[2])) + int(piece.start)

    # A glance at some of the rows rules out most.
    step = len(columns[0]) // _ROWS_PER_PIECE + 1
    limits = [np.partition(own, n)[n] for own, n in keys(slice(0, None, step))]
    rows = np.concatenate(in_threads(passing, slices(len(columns[0]), _ROWS_PER_PIECE)))
    return np.unique(np.concatenate([rows[own.argpartition(n)[:n]] for own, n in keys(rows)]))


def summary_rows(
    columns: Columns,
    whole: Whole | None = None,
    *,
    results: bool = False,
    suspected: Sequence[int] = (),
) -> dict[int, float]:
    """The rows that meet a target, each with the chance that data would, the surest first.

    `columns` hold numbers in one unit: all the rows, or shortlists of the `whole`. A table of
    `results` may have other spreads, mean ranks and counts of wins too. A `suspected` row, such
    as one called "Total", has the chance 0 if it meets a target.
    """
    with np.errstate(all="ignore"):  # infinite cells meet no target
        places: Array = np.arange(min(len(columns[0]), _SHORTLISTED))
        if len(columns[0]) > _SHORTLISTED:
            whole = whole or Whole.of(columns)
            places = np.union1d(shortlist(columns, whole), suspected).astype(int)
            columns = [own[places] for own in columns]
        cells = np.asarray(columns, float).T
        order = np.argsort(sizes := cells @ _weights(len(columns)))
        places, cells, sizes = places[order], cells[order], sizes[order]
        whole = whole or Whole(len(cells), cells.sum(axis=0))
        if whole.n_rows < (3 if suspected or len(columns) > 4 else 4):
            return {}
        named = [int((places == row).argmax()) for row in suspected]
        unusual, rows = _candidates(sizes, whole, named)
        targets = [*_footers(cells[unusual], whole)]
        others = (whole.sums - cells[rows]) / (whole.n_rows - 1)
        targets.append(_Targets(np.array([100 * others, 1 - others]), odds=2))  # of shares
        if len(cells) == whole.n_rows:
            targets += _statistics(cells, rows)
            targets += (*_spreads(cells, rows), *_standings(cells, rows)) if results else ()
        chances = dict.fromkeys(_sums_of_few(cells, sizes), 0.0)
        found = [*_matches(cells, rows, targets, named), *_subtotals(cells, sizes, whole)]
        for row, chance in *found, *(_extremes(cells) if results else ()):
            chances[row] = min(chance, chances.get(row, 1.0))
    return {int(places[row]): chances[row] for row in sorted(chances, key=chances.__getitem__)}


def _weights(n_columns: int) -> Array:
    """A row's size is the sum of its cells, with weights so uneven that only equal rows tie."""
    return np.asarray(1 + np.log(np.arange(n_columns) + np.pi) / 1000)


def row_sizes(columns: Columns) -> Array:
    return np.asarray(sum(map(np.multiply, columns, _weights(len(columns)))))


def _candidates(sizes: Array, whole: Whole, named: list[int]) -> tuple[list[int], Array]:
    """Among rows in order of size: the few where a footer's rows lie, and all that are tested."""
    n, centre = len(sizes), whole.sums @ _weights(len(whole.sums)) / whole.n_rows
    central = np.abs(sizes - centre).argsort()[:_CENTRAL].tolist()
    unusual = sorted({row % n for row in (-3, -2, -1, 0, 1, 2, central[0])})
    near_median = range(max(n // 2 - 5, 0), min(n // 2 + 5, n))
    return unusual, np.array(sorted({*unusual, *central, *near_median, *named}))


def _footers(unusual: Array, whole: Whole) -> Iterator[_Targets]:
    """Means and totals, without each set of the unusual rows: a footer may have several statistics.

    A mean is also that of the rows with it. A total is half of all, or a third or a quarter with
    subtotals, or a little under half with a mean.
    """
    n, sums = whole
    yield _Targets((sums / n)[None, None], n**-0.5)
    yield _Targets(
        (sums / np.c_[[2, 3 if n > 6 else 2]])[:, None], n**0.5 / 2, odds=0.25
    )  # it does most harm
    footers = _SUBSETS[: 1 << len(unusual), : len(unusual)]
    footers = footers[footers.sum(axis=1) <= n - 5]
    left, rest = n - footers.sum(axis=1)[:, None], sums - footers @ unusual
    yield _Targets((rest / left)[:, None], n**-0.5)
    yield _Targets(
        np.vstack([rest / 2, rest / 4, rest / (2 + 1 / (left - 2))])[:, None], n**0.5 / 2
    )
    counts = np.arange(max(n - 9, 5), n)  # pandas' `describe` counts the rows of data
    yield _Targets(np.tile(counts[:, None, None], len(sums)))


def _statistics(cells: Array, rows: Array) -> Iterator[_Targets]:
    n, ordered = len(cells), np.sort(cells, axis=0)
    # A median lies midway between its neighbours, and an extreme is there twice.
    pairs = ordered[[[n // 2 - 1, (n + 1) // 2], [0, 1], [-1, -2]]]
    is_possible = (pairs[:, 0] == pairs[:, 1]).all(axis=1) | [n % 2 == 1, False, False]
    # The geometric mean of the other rows is that of all; NaN if a cell is negative.
    geometric = np.exp(np.log(cells).mean(axis=0))
    yield _Targets(pairs[is_possible].mean(axis=1)[:, None], odds=4)
    yield _Targets(geometric[None, None], n**-0.5, odds=4)
    yield _Targets(np.sqrt(variances := _variances(cells, rows)), n**-0.5)
    yield _Targets(variances[:2], n**-0.5, odds=2)


def _variances(cells: Array, rows: Array) -> Array:
    """Of the other rows, with each divisor that is in use."""
    n, centred = len(cells), cells - cells.mean(axis=0)
    squares = (centred**2).sum(axis=0) - centred[rows] ** 2 * n / (n - 1)
    return np.asarray(squares / (n - np.arange(1, 4))[:, None, None])


def _spreads(cells: Array, rows: Array) -> Iterator[_Targets]:
    """The standard error, its 95% margin, and the range."""
    errors, ordered = np.sqrt(_variances(cells, rows)[1] / (len(cells) - 1)), np.sort(cells, axis=0)
    lowest = np.where(cells[rows] == ordered[0], ordered[1], ordered[0])
    highest = np.where(cells[rows] == ordered[-1], ordered[-2], ordered[-1])
    yield _Targets(np.array([errors, 1.96 * errors, highest - lowest]))


def _standings(cells: Array, rows: Array) -> Iterator[_Targets]:
    """Counts of wins, mean ranks and the ranks of the means, in either direction."""
    (n, k), own = cells.shape, cells[rows]
    if np.count_nonzero((cells % 1 == 0).all(axis=1)) == 1:
        wins = np.array([cells == best[:, None] for best in (cells.max(1), cells.min(1))])
        yield _Targets(wins.sum(axis=1, keepdims=True) - wins[:, rows])
    if 0 < np.count_nonzero(np.abs(cells.mean(axis=1) - (k + 1) / 2) <= 0.05) < n / 2:
        from scipy.stats import rankdata

        # Scores that tie here may have been ranked before they were rounded.
        bounds = np.array([rankdata(cells, tie, axis=1) for tie in ("min", "max")])
        low, high = (bounds.sum(axis=1, keepdims=True) - bounds[:, rows]) / (n - 1)
        yield _Targets(np.array([own.clip(low, high), own.clip(k + 1 - high, k + 1 - low)]))
        places = rankdata(cells.sum(axis=0) - own, axis=1)
        yield _Targets(np.array([places, k + 1 - places]))


def _extremes(cells: Array) -> Iterator[tuple[int, float]]:
    """A minimum or maximum copies a cell in each column. Those ties are the match, and no habit."""
    for row, order in (0, cells.argsort(axis=0)), (len(cells) - 1, (-cells).argsort(axis=0)):
        ordered = np.take_along_axis(cells, order, axis=0)
        if (ordered[:2] == cells[row]).all() and np.mean(ordered[2] == cells[row]) < 0.3:
            rest = cells[~(cells == cells[row]).any(axis=1)]
            if len(np.unique(rest, axis=0)) == len(rest) >= 3:
                yield row, 8 * chance_of_match(np.vstack([cells[row], rest]), 0, 0 * cells[row])


def _subtotals(cells: Array, sizes: Array, whole: Whole) -> Iterator[tuple[int, float]]:
    """They make half of all, and are the largest rows but for a few near the border."""
    half = whole.sums @ _weights(len(whole.sums)) / 2
    order = np.arange(len(cells))[:: 1 if half < 0 else -1]
    n_large = int(np.abs(sizes[order[:_EXTREME]].cumsum() - half).argmin()) + 1
    if 1 < n_large <= whole.n_rows / 3 + 1 and whole.n_rows > 5:
        near = np.abs(np.arange(len(cells)) - n_large + 0.6).argsort()[:12]
        flips = _SUBSETS[: 1 << len(near), : len(near)]
        changes = cells[order[near]] * np.where(near < n_large, 1, -1)[:, None]
        last = order[[n_large - 1]]
        rests = (whole.sums / 2 - cells[order[: n_large - 1]].sum(axis=0) + flips @ changes)[
            :, None
        ]
        targets = [_Targets(rests[: 1 << size]) for size in (4, 8, 12)]
        targets.append(_Targets(rests[:1], whole.n_rows**0.5, 2))
        yield from ((order[0], chance) for _, chance in _matches(cells, last, targets))


def _sums_of_few(cells: Array, sizes: Array) -> list[int]:
    """The subtotals of groups of two or three, if they are too many for chance.

    How often sums agree by chance shows in the pairs of rows that have the sum of another pair.
    """
    rows = np.flatnonzero((cells > 0).all(axis=1) & (np.diff(sizes, prepend=0) > 0))[:200]
    own, n = sizes[rows], len(rows)
    if n < 9 or own[-1] < 3 * own[0]:
        return []
    pairs, room = np.sort((own + own[:, None])[np.tri(n, k=-1, dtype=bool)]), own[-1] * 1e-14
    n_equal = np.count_nonzero(np.diff(pairs) < room) + 1
    for rest, by_chance in (own[:, None], 12 * n_equal / n), (own[:, None] - own, n_equal):
        if (needed := max(3 + 4 * by_chance, n / 10)) <= n / 3:
            nearest = pairs[pairs.searchsorted(rest - room).clip(max=len(pairs) - 1)]
            is_sum = (np.abs(nearest - rest) < room).any(axis=1)
            if is_sum.sum() >= needed:
                return list(rows[is_sum])
    return []


def _matches(
    cells: Array, rows: Array, targets: list[_Targets], named: Sequence[int] = ()
) -> Iterator[tuple[int, float]]:
    """Those of the `rows` that meet a target best, each with its chance."""
    tolerance, usual = rounding(own := cells[rows])
    usual = usual if len(own) > 1 else last_digits(cells).min(axis=0)
    for values, slack, odds in targets:
        room = tolerance + slack * usual
        which, met = np.nonzero(np.abs(own[:, 0] - values[..., 0]) < room[:, 0])
        if not len(met):
            continue
        gaps = np.abs(own[met] - values[which, met % values.shape[1]])
        is_met = (gaps < room[met]).all(axis=1)
        met, gaps = met[is_met], gaps[is_met]
        for i in gaps.sum(axis=1).argsort()[:_MATCHES_WEIGHED]:
            row, n_tried = rows[met[i]], len(values) * odds
            is_sure = row in named and (n_tried <= 6 or not gaps[i].any())
            yield row, 0.0 if is_sure else n_tried * chance_of_match(cells, row, gaps[i])
