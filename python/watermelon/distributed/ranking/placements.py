"""DeLong's variance from small summaries of the ranges.

A row's placement is the share of the other class that scores higher, a tie counting half. The
variance sums the squares of its distance from a mean that is known only when all ranges are swept.
So each range takes the squares about a centre of its own, from which they are moved in the end.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon.distributed.ranking.shards import Range
from watermelon.inference.intervals.resampling import ordering
from watermelon.summaries.folds import Area
from watermelon.summaries.scores import Scored, Sum
from wmcore.resampling import placements


class Placements(NamedTuple):
    """Of some rows of one class. With u a row's share of its class's weight and d the distance of
    its placement from `centre`, `squares` sums u² and `spread` sums u² d².
    """

    n_rows: float  # that have weight
    centre: float
    squares: float
    spread: float = 0.0


def on_border(rows: Range) -> list[Placements]:
    """Of the positives and of the negatives that tie with the range's border."""
    centres = rows.marks[::-1, 1:3].mean(1) / rows.marks[::-1, -1]
    return [Placements(n, c, squares) for c, (n, squares) in zip(centres, rows.ties, strict=True)]


def in_range(rows: Scored, marks: Array) -> list[Placements]:
    """Of the positives and of the negatives. A row counts by the square of its own weight."""
    weights = np.ones(len(rows.scores)) if rows.weights is None else rows.weights
    above = placements(*ordering(rows), weights)

    def of_class(own: int, chosen: Array) -> Placements:
        start, *_, total = marks[1 - own]
        shares = weights.compress(chosen) / marks[own, -1]
        places, squares = (above.compress(chosen) + start) / total, shares * shares
        centre = (squares * places).sum() / (squares.sum() or 1)
        spread = (squares * (places - centre) ** 2).sum()
        return Placements(int(np.count_nonzero(shares)), centre, squares.sum(), spread)

    return [of_class(0, rows.positive), of_class(1, ~rows.positive)]


def error_and_size(curves: Any) -> tuple[float, float]:
    """Of swept curves: DeLong's standard error, and as how many rows the smaller class counts."""
    if not curves.placements:
        return math.nan, 0
    area, n_positive, n_negative = np.ravel(curves.fold(Area(Sum.ROC_AREA)))
    auc, variance, sizes = area / n_positive / n_negative, 0.0, []
    for pieces, mean in zip(zip(*curves.placements, strict=True), (1 - auc, auc), strict=True):
        n_rows, centres, squares, spreads = np.transpose(pieces)
        unbiased = count / (count - 1) if (count := n_rows.sum()) > 1 else math.nan
        variance += unbiased * math.fsum(spreads + squares * (centres - mean) ** 2)
        sizes.append(1 / squares.sum())
    return math.sqrt(variance), min(sizes)
