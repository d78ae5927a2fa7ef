"""The rows of a footer that the statistics of all rows miss. Like them, they only stop a run."""

import numpy as np

from watermelon._base.arrays import Array
from watermelon.io.totals import SURE, Columns, Whole, chance_of_match, rounding

_LONGEST_FOOTER = 10  # pandas' `describe` has eight rows
_ROWS_COMPARED = 200
_FAR_ABOVE = 5  # times the ceiling
_FEWEST_AT_CEILING, _SHARE_AT_CEILING = 4, 0.1


def block_with_mean(columns: Columns, whole: Whole) -> list[int]:
    """The first or last few rows, if one of them is the mean of all the others."""
    for step in 1, -1:
        cells = np.array([own[::step][:_ROWS_COMPARED] for own in columns], float).T
        with np.errstate(all="ignore"):  # infinite cells meet no target
            tolerance, unit = rounding(cells)
            for size in range(2, min(_LONGEST_FOOTER, whole.n_rows // 2) + 1):
                n_data = whole.n_rows - size
                gaps = np.abs(cells[:size] - (whole.sums - cells[:size].sum(axis=0)) / n_data)
                is_met = (gaps < tolerance[:size] + unit / n_data**0.5).all(axis=1)
                for row in np.flatnonzero(is_met).tolist():
                    if 2 * size * chance_of_match(cells, row, gaps[row]) < SURE:
                        return [range(len(columns[0]))[::step][row]]
    return []


def rows_past_ceiling(columns: Columns) -> list[int]:
    """A few rows far above a mark that many reach and no other passes, as 57% is among 0 and 1."""
    if len(columns[0]) <= _LONGEST_FOOTER:
        return []
    cells = np.asarray(columns, float)
    ceilings = np.sort(cells, axis=1)[:, -1 - _LONGEST_FOOTER // 2, None]
    is_past, n_reaching = cells > ceilings, (cells == ceilings).sum(axis=1)
    rows: Array = np.flatnonzero(is_past.any(axis=0))
    is_ceiling = n_reaching >= max(_FEWEST_AT_CEILING, _SHARE_AT_CEILING * cells.shape[1])
    if (ceilings <= 0).any() or not is_ceiling.all():
        return []
    is_far = (cells[:, rows] >= _FAR_ABOVE * ceilings).mean(axis=0) > 0.5
    return list(rows) if is_far.all() else []
