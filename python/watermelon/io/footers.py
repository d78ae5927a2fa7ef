"""The rows of a footer that the statistics of all rows miss. Like them, they only stop a run."""

import numpy as np

from watermelon.io.coincidence import chance_of_match, rounding
from watermelon.io.totals import SURE, Columns, Whole

_LONGEST_FOOTER = 10  # pandas' `describe` has eight rows
_ROWS_COMPARED = 200
_FAR_ABOVE = 5  # times the ceiling
_SHARE_AT_CEILING = 0.1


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


def block_past_ceiling(columns: Columns) -> list[int]:
    """The first or last few rows, if they are far above a mark that many others reach and none
    passes, as 57% is among 0 and 1.
    """
    for step in 1, -1:
        cells = np.array([own[::step][:_ROWS_COMPARED] for own in columns], float).T
        if len(rest := cells[_LONGEST_FOOTER // 2 :]) < _LONGEST_FOOTER:
            continue
        ceilings, first = rest.max(axis=0), cells[: _LONGEST_FOOTER // 2]
        is_reached = np.mean(rest == ceilings, axis=0) >= max(_SHARE_AT_CEILING, 3 / len(rest))
        is_past = (first > ceilings).any(axis=1)
        is_far = np.mean(first >= _FAR_ABOVE * ceilings, axis=1) > 0.5
        if (is_reached & (ceilings > 0)).all() and is_past[0] and is_far[is_past].all():
            return [range(len(columns[0]))[::step][row] for row in np.flatnonzero(is_past)]
    return []
