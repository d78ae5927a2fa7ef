"""DeLong's variance from small summaries of the ranges.

A row's placement is the share of the other class that scores higher, a tie counting half. The
variance sums powers of its distance from a mean that is known only when all ranges are swept.
So each range takes the powers about a centre of its own, from which they are moved in the end.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon.distributed.ranking.shards import Range
from watermelon.inference.intervals import Spread, rivals


class Placements(NamedTuple):
    """Of some rows of one class. With u a row's share of its class's weight and d the distance of
    its placement from `centre`, `squares[j]` sums u² dʲ and `fourths[j]` sums u⁴ dʲ.
    """

    n_rows: float  # that have weight
    centre: float
    squares: Sequence[float]
    fourths: Sequence[float]  # empty without weights


def on_border(rows: Range) -> list[Placements]:
    """Like the next two, of the positives and of the negatives."""
    placements = rows.marks[::-1, 1:3].mean(1) / rows.marks[::-1, -1]
    return [
        _of_groups(np.array([placement]), n_rows, np.array([squares]), np.array([fourths]))
        for placement, (n_rows, squares, fourths) in zip(placements, rows.ties, strict=True)
    ]


def of_steps(points: Array, totals: Sequence[float]) -> list[Placements]:
    """From a stretch of the curve of rows without weights."""

    def of_class(own: int) -> Placements:
        sizes, others = np.diff(points[own]), points[1 - own]
        placements = others[1:] + others[:-1]
        placements /= 2 * totals[1 - own]
        sizes /= totals[own] ** 2
        return _of_groups(placements, points[own, -1] - points[own, 0], sizes)

    return [of_class(0), of_class(1)]


def of_rows(rows: Range, weights: Array) -> list[Placements]:
    """From weighted rows, of which each counts by the square of its own weight."""
    above = rivals(rows.scores, rows.positive, weights)

    def of_class(own: int, chosen: Array) -> Placements:
        start, *_, total = rows.marks[1 - own]
        shares = weights.compress(chosen) / rows.marks[own, -1]
        placements, squares = (above.compress(chosen) + start) / total, shares * shares
        return _of_groups(placements, int(np.count_nonzero(shares)), squares, squares * squares)

    return [of_class(0, rows.positive), of_class(1, ~rows.positive)]


def _of_groups(
    placements: Array, n_rows: float, squares: Array, fourths: Array | None = None
) -> Placements:
    """From the sums of u² and u⁴ in each group of tied rows; the arrays are used up."""
    centre = float((squares * placements).sum() / (squares.sum() or 1))
    placements -= centre

    def power_sums(terms: Array, degree: int) -> list[float]:
        sums = [terms.sum()]
        return sums + [np.multiply(terms, placements, out=terms).sum() for _ in range(degree)]

    return Placements(
        n_rows, centre, power_sums(squares, 2), [] if fourths is None else power_sums(fourths, 4)
    )


def spread_and_sizes(
    pairs: Sequence[Sequence[Placements]], auc: float, n_rows: int, is_weighted: bool
) -> tuple[Spread, list[float]]:
    """From (positives, negatives) of each range. As how many equal rows each class counts, too."""
    if math.isnan(auc):
        return Spread(math.nan), [0, 0]
    variance = fourth = 0.0
    sizes = []
    for pieces, mean in zip(zip(*pairs, strict=True), (1 - auc, auc), strict=True):
        count = float(sum(piece.n_rows for piece in pieces))
        unbiased = count / (count - 1) if count > 1 else math.nan
        variance += unbiased * math.fsum(_moved(p.squares, p.centre - mean) for p in pieces)
        fourth += unbiased**2 * math.fsum(_moved(p.fourths, p.centre - mean) for p in pieces)
        sizes.append(1 / sum(p.squares[0] for p in pieces) if is_weighted else count)
    return Spread.from_sums(variance, fourth if is_weighted else None, n_rows), sizes


def _moved(sums: Sequence[Any], shift: float) -> float:
    """The sum of the highest power once `shift` is added to every distance."""
    degree = len(sums) - 1
    return sum(math.comb(degree, j) * sums[j] * shift ** (degree - j) for j in range(degree + 1))
