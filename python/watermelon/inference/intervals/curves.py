"""A curve as totals: the weight of each class between some thresholds."""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.threads import in_threads, slices
from watermelon.inference.intervals.features import (
    ROWS_PER_PIECE,
    Part,
    Slopes,
    gradient,
    unseen_weights,
    usual_weights,
)
from watermelon.inference.intervals.methods import Kind
from watermelon.measures.measure import Definition
from watermelon.measures.rates import wilson_bounds
from watermelon.summaries.curves import Ranking, Totals
from watermelon.summaries.folds import Area, Fold, Hull, Steps, Stepwise
from watermelon.summaries.scores import Points, Scored, ScoreTable, Sum
from watermelon.summaries.sort_keys import as_edges
from wmcore.resampling import curve_cells, running_totals

# Shares of a class, 0.2% apart in the middle and ever closer towards both ends. Up to about 500
# rows of a class, every row passes one.
_MARKS = 1 / (1 + np.exp(-np.sinh(np.linspace(-3.7, 3.7, 1024))))
_MOST_MOVED = 100  # rows beyond a point count as no more, so that their interval spans many knots
_RESIZE = 0.2  # of a class, to find the slope of its size


def knots_of(points: Array, n_positive: float, n_negative: float) -> Array:
    """The thresholds at which a class passes a mark, in a curve or in a stretch of one."""
    lines = zip(points[:2], (n_positive, n_negative), strict=True)
    places = np.concatenate([[0], *(line.searchsorted(_MARKS * total) for line, total in lines)])
    places.sort()
    is_new = (places[1:] > places[:-1]) & (places[1:] < points.shape[1])
    return np.asarray(points[2, places[1:][is_new]])


class Folding(NamedTuple):
    """Stands for curves in a formula. `totals` are (3, binary problems, batch)."""

    totals: Array
    classes: list[object] | None = None
    is_multilabel: bool = False

    def fold(self, fold: Fold) -> Totals:
        return Totals(*self.totals)


@dataclass(frozen=True, eq=False)
class CurveFeatures:
    """For each binary problem, the positives and then the negatives in the cells between knots."""

    ranking: Ranking
    knots: list[Array]
    classes: list[object] | None = None
    is_multilabel: bool = False

    @property
    def offsets(self) -> list[int]:
        return [0, *accumulate(2 * len(knots) + 2 for knots in self.knots)]

    @property
    def size(self) -> int:
        return self.offsets[-1]

    def kind(self, definition: Definition) -> Kind:
        is_sum = getattr(self.ranking.fold, "combine", None) is np.add
        return "top" if is_sum else "quantile" if definition.is_stepped else "ranks"

    def parts(self, rows: Scored | ScoreTable) -> list[Part]:
        def part(problem: Scored, knots: Array, start: int) -> Part:
            cells = np.empty(len(problem.scores), np.uint16)
            rising = as_edges(problem.scale, knots[::-1])

            def fill(rows: slice) -> None:
                scores = as_contiguous(problem.scores[rows], np.float64)
                curve_cells(scores, as_contiguous(problem.positive[rows]), rising, cells[rows])

            in_threads(fill, slices(len(cells), 2 * ROWS_PER_PIECE))
            return Part(start, 2 * len(knots) + 2, cells, None, problem.rows)

        return list(map(part, self.ranking.problems(rows), self.knots, self.offsets))

    def points(self, totals: Array) -> list[Array]:
        """Of each problem, the running totals as (batch, 2, points)."""

        def of_problem(own: Array) -> Array:
            n_points = len(own) // 2 + 1
            places = np.arange(2 * n_points).reshape(2, -1)[:, 1:].ravel()
            return running_totals(as_contiguous(own), places, n_points)

        return list(map(of_problem, np.split(totals, self.offsets[1:-1])))

    def summary(self, totals: Array) -> Folding:
        folded = [(fold_each(self.ranking.fold, p), *p[..., -1].T) for p in self.points(totals)]
        return Folding(np.array(folded).swapaxes(0, 1), self.classes, self.is_multilabel)

    def slopes(
        self, definition: Definition, totals: Array, squares: Array, n_rows: Array
    ) -> Slopes:
        """The chain rule, from each cell to its problem's fold and from there to the formula."""
        folded = self.summary(totals[:, None])
        inputs, n_problems = folded.totals.ravel(), len(self.knots)

        def formula(table: Array) -> Array:
            return definition.formula(folded._replace(totals=table.reshape(3, n_problems, -1)))

        # A smaller fold and larger classes cannot take a share past one.
        scales = np.where(inputs, inputs * np.repeat([-1, 1, 1], n_problems), 1)
        outer = gradient(formula, inputs, scales).reshape(3, -1)
        slopes, exposures, moves = np.zeros(self.size), np.zeros(self.size), [0.0]
        lopsided = np.zeros(2)
        for start, stop, chain in zip(self.offsets, self.offsets[1:], outer.T, strict=False):
            cells, own_squares, own_rows, own_slopes, own_exposures = (
                line[start:stop].reshape(2, -1)
                for line in (totals, squares, n_rows, slopes, exposures)
            )
            points = np.concatenate([np.zeros((2, 1)), cells.cumsum(1)], 1)
            if not (sizes := points[:, -1]).all() and (n_problems > 1 or not sizes.any()):
                continue  # a mean over classes leaves this one out
            usual = usual_weights(sizes, own_squares.sum(1))
            fold = self.ranking.fold
            if isinstance(fold, Stepwise):
                inner, excess = _point_slopes(
                    fold, points, own_squares, self.kind(definition) != "ranks"
                )
                lopsided += np.nan_to_num(chain[0] ** 2 * excess)
            elif isinstance(fold, Hull):
                inner = _hull_slopes(fold, points)
            else:
                inner = _area_slopes(fold, points, max(sizes[0] / usual[0], 1))
            own_slopes[:] = np.nan_to_num(chain[0] * inner + chain[1:, None], posinf=0, neginf=0)
            own_exposures[:] = np.where(sizes, usual / sizes**2, 0)[:, None]
            # The new row is one that the model takes for a random row of the other class.
            split = np.array([0, np.argmax(np.subtract(*(points[:, :-1] / sizes[:, None])))])
            unseen = unseen_weights(
                *(np.add.reduceat(own, split, 1) for own in (cells, own_squares, own_rows))
            )
            moves.extend(np.nan_to_num(unseen * (own_slopes * cells[::-1]).sum(1) / sizes[::-1]))
            if self.kind(definition) == "top":  # there a hit takes the place of a miss
                moves.append(chain[0] * usual[0])
            n = np.maximum(sizes / usual, 2)  # Bessel's correction, as in DeLong's variance
            own_slopes *= np.sqrt(n / (n - 1))[:, None]
        sides = np.sqrt(np.maximum(1 + lopsided / ((slopes**2 * squares).sum() or np.inf), 0))
        return Slopes(
            slopes, exposures, (-min(moves), max(moves)), max(map(abs, moves)), (*sides.tolist(),)
        )


def fold_each(fold: Fold, points: Array) -> Array:
    """The fold of each of the curves (batch, 2, points)."""
    lines = np.zeros((3, len(points), points.shape[2]))
    lines[:2] = points.swapaxes(0, 1)
    offsets = np.arange(len(points) + 1) * points.shape[2]
    return np.asarray(fold.of(Points(lines.reshape(3, -1), offsets)))


def _area_slopes(area: Area, points: Array, n_positive: float) -> Array:
    (tp, fp), (hits, alarms) = points[:, 1:], (points[:, 1:] + points[:, :-1]) / 2
    if area.kind == Sum.ROC_AREA:
        limit = area.share * fp[-1]
        height = np.interp(limit, points[1], points[0])
        lost = np.maximum(height - hits, 0)
        return np.array([np.maximum(limit - alarms, 0), area.share * height - lost])
    flagged = tp + fp
    if area.kind == Sum.PRECISION_STEPS:
        gains = np.nan_to_num(np.diff(points[0]) / flagged**2)
        return np.array(
            [np.nan_to_num(tp / flagged) + _from_end(gains * fp), -_from_end(gains * tp)]
        )
    limit = area.share * tp[-1]
    before = points[:, :-1].sum(0)
    inside = np.clip(np.nan_to_num((limit - before) / (flagged - before)), 0, 1)
    precision = _local_precision(points, limit, n_positive)
    return np.array([inside * (1 - precision) + area.share * precision, -inside * precision])


def _point_slopes(
    fold: Stepwise, points: Array, squares: Array, jumps: bool
) -> tuple[Array, Array]:
    """Of a fold that rests on one point of the curve, by Woodruff's (1952) method for quantiles.

    If the fold `jumps`, its slope shows only when a class's rate goes to the ends of its interval.
    Also gives what the variance lacks, or has too much, downwards and upwards.
    """
    whole = points[:, -1:]
    rates, squares = points / whole, squares / whole**2
    # Past a class's last row, that row stands for the doubt.
    stops = np.clip(_place_of(fold, points), (rates <= 0).sum(1), (rates < 1).sum(1) - 1)[:, None]
    before, rate, after = np.take_along_axis(rates, stops + np.arange(-1, 2), 1).T
    residuals = (np.arange(squares.shape[1]) < stops) - rate[:, None]
    variance, row = (squares * residuals**2).sum(1), squares.sum(1)
    n_rows = (rate * (1 - rate) + row) / (variance + row**2)  # with one more of a usual weight
    trials = np.fmin(n_rows, _MOST_MOVED / (rate * (1 - rate)))
    # How far tied scores make the whole move one jump.
    jump = np.fmin(
        np.maximum(rate - before, after - rate) ** 2 / (4 * rate * (1 - rate) / trials), 1
    )
    trials = trials * (n_rows / trials) ** jump if jumps else np.full(2, 1e12)
    resized = points * (1 + _RESIZE * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])[..., None])
    value, *sized = fold_each(fold, np.array([points, *resized]))
    moves = fold_each(fold, with_rates_at_bounds(points, trials, 0.95)).reshape(2, 2) - value
    shrink = np.sqrt(trials / n_rows)
    errors = np.abs([moves.min(1, initial=0), moves.max(1, initial=0)]) * shrink / 1.96
    error = errors.mean(0)
    errors = error + (errors - error) * shrink * (1 + 2 * jump * (errors > error))
    by_rate = np.nan_to_num(
        np.copysign(error, moves[:, 1] - moves[:, 0]) / variance**0.5, posinf=0, neginf=0
    )
    by_size = np.subtract(sized[::2], sized[1::2]) / (2 * _RESIZE)
    slopes = (by_rate[:, None] * residuals + by_size[:, None]) / whole
    return slopes, (errors**2 - by_rate**2 * variance).sum(1) * jumps


def _place_of(fold: Stepwise, points: Array) -> int:
    """The point with the largest term; or of a sum, the last at which a positive row counts."""
    if fold.combine is np.add:
        points = points.sum(0) * [[1], [0]]
    terms = np.nan_to_num(fold.term(Steps(*points[:, :-1], *points[:, 1:], *points[:, -1])))
    return 1 + int(fold.combine.accumulate(terms).argmax())


def with_rates_at_bounds(points: Array, trials: Array, level: float) -> Array:
    """Four curves: with either class's rate at either end of its Wilson interval."""
    curves = np.empty((2, 2, 2, points.shape[1] + 2))
    curves[:] = np.hstack([points[:, :1], points, points[:, -1:]])
    for own, (line, n) in enumerate(zip(points, trials, strict=True)):
        curves[own, :, own, 1:-1] = np.multiply(wilson_bounds(line / line[-1], n, level), line[-1])
    return np.maximum.accumulate(curves.reshape(4, 2, -1), -1)


def _hull_slopes(hull: Hull, points: Array) -> Array:
    *corners, places = hull.part(np.vstack([points, np.arange(points.shape[1])]))
    inputs = np.ravel(corners)

    def formula(table: Array) -> Array:
        return np.asarray(hull.function(*np.split(table.T, 2, axis=1)))

    partials = np.zeros(points.shape)
    scales = points[:, -1].repeat(len(places)) * 1e-3
    partials[:, places.astype(np.intp)] = gradient(formula, inputs, scales).reshape(2, -1)
    partials[:, -1] = partials[:, int(places[-1])]  # empty cells may follow the last corner
    partials[:, int(places[-1]) : -1] = 0
    return _from_end(partials[:, 1:])


def _local_precision(points: Array, flagged: Array | float, n_positive: float) -> Array:
    """The share of positives among the rows near a place in the ranking."""
    reach = flagged * n_positive ** (-1 / 3)
    low, high = flagged - reach, np.minimum(flagged + reach, points[:, -1].sum())
    hits = partial(np.interp, xp=points.sum(0), fp=points[0])
    return np.asarray(np.nan_to_num((hits(high) - hits(low)) / (high - low)))


def _from_end(values: Array) -> Array:
    return values[..., ::-1].cumsum(-1)[..., ::-1]
