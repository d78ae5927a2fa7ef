"""The slopes of a fold that rests on one point of a curve, by Woodruff's (1952) method.

Such a fold jumps from row to row, as a quantile does. Its slope shows only over a wide move, so
each class's rate goes to the ends of its own interval.
"""

import numpy as np

from watermelon._base.arrays import Array
from watermelon.measures.rates import wilson_bounds
from watermelon.summaries.folds import Fold, Steps, Stepwise
from watermelon.summaries.scores import Points

_LEVEL, _NORMAL = 0.95, 1.96
_MOST_MOVED = 100  # rows beyond the point count as no more, so that their interval spans many knots
_NUDGE = 1e-7  # of a rate
_RESIZE = 0.2  # of a class, to find the slope of its size
_RESIZED = 1 + _RESIZE * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])[..., None]


def point_slopes(fold: Stepwise, points: Array, squares: Array, jumps: bool) -> tuple[Array, Array]:
    """How the fold moves with the positives and the negatives of each cell; and what the variance
    from those slopes lacks, downwards and upwards. Unless the fold `jumps`, the moves are tiny.
    """
    whole, place, cells = points[:, -1:], _place_of(fold, points), np.arange(squares.shape[1])
    rates, squares = points / whole, squares / whole**2
    value, *resized = fold_each(fold, points * _RESIZED)
    by_size = np.subtract(resized[::2], resized[1::2])[:, None] / (2 * _RESIZE)
    if not jumps:
        # A rate of 0 or 1 can move only one way, so the larger move gives the slope.
        nudged = _with_rates(points, (rates[:, None] + np.c_[[-_NUDGE, _NUDGE]]).clip(0, 1))
        down, up = (fold_each(fold, nudged).reshape(2, 2) - value).T / _NUDGE
        by_rate = np.where(np.abs(down) > np.abs(up), -down, up)[:, None]
        return (by_rate * ((cells < place) - rates[:, [place]]) + by_size) / whole, np.zeros(2)

    # Past a class's last row, that row stands for the doubt.
    places = np.clip(place, (rates <= 0).sum(1), (rates < 1).sum(1) - 1)[:, None]
    before, rate, after = np.take_along_axis(rates, places + np.arange(-1, 2), 1).T
    residuals = (cells < places) - rate[:, None]
    binomial, variance, row = rate * (1 - rate), (squares * residuals**2).sum(1), squares.sum(1)
    n_rows = (binomial + row) / (variance + row**2)  # as if there were one more, of a usual weight
    trials = np.fmin(n_rows, _MOST_MOVED / binomial)
    # Where tied scores make the whole move one jump, there is no slope to scale down.
    tied = np.fmin(np.maximum(rate - before, after - rate) ** 2 * trials / (4 * binomial), 1)
    trials = trials * (n_rows / trials) ** tied
    moves = fold_each(fold, with_rates_at_bounds(points, trials, _LEVEL)).reshape(2, 2) - value

    shrink = np.sqrt(trials / n_rows)
    sides = np.abs([moves.min(1, initial=0), moves.max(1, initial=0)]) * shrink / _NORMAL
    error = sides.mean(0)
    # The true value may lie past a jump, so a bound must do more than reach it.
    sides = error + (sides - error) * shrink * (1 + 2 * tied * (sides > error))
    by_rate = np.where(variance > 0, np.copysign(error, moves[:, 1] - moves[:, 0]), 0)
    slopes = np.nan_to_num(by_rate / variance**0.5)[:, None] * residuals + by_size
    return slopes / whole, (sides**2 - by_rate**2).sum(1)


def with_rates_at_bounds(points: Array, trials: Array, level: float) -> Array:
    """Four curves: with either class's rate at either end of its Wilson interval."""
    each = zip(points / points[:, -1:], trials, strict=True)
    return _with_rates(points, np.array([wilson_bounds(line, n, level) for line, n in each]))


def _with_rates(points: Array, rates: Array) -> Array:
    """`rates` is (classes, 2, points), and gives four curves in which one class has moved."""
    curves = np.empty((2, 2, 2, points.shape[1] + 2))
    curves[:] = np.hstack([points[:, :1], points, points[:, -1:]])  # the two ends stay
    curves[[0, 1], :, [0, 1], 1:-1] = rates * points[:, -1:, None]
    return np.maximum.accumulate(curves.reshape(4, 2, -1), -1)


def fold_each(fold: Fold, points: Array) -> Array:
    """The fold of each of the curves (batch, 2, points)."""
    lines = np.zeros((3, len(points), points.shape[2]))
    lines[:2] = points.swapaxes(0, 1)
    offsets = np.arange(len(points) + 1) * points.shape[2]
    return np.asarray(fold.of(Points(lines.reshape(3, -1), offsets)))


def _place_of(fold: Stepwise, points: Array) -> int:
    """The point with the largest term; or of a sum, the last at which a positive row counts."""
    if fold.combine is np.add:
        points = points.sum(0) * [[1], [0]]
    terms = np.nan_to_num(fold.term(Steps(*points[:, :-1], *points[:, 1:], *points[:, -1])))
    return 1 + int(fold.combine.accumulate(terms).argmax())
