"""A curve as totals: the weight of each class between some thresholds."""

from dataclasses import dataclass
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
from watermelon.inference.intervals.woodruff import fold_each, point_slopes
from watermelon.measures.measure import Definition
from watermelon.summaries.curves import Ranking, Totals
from watermelon.summaries.folds import Area, Fold, Hull, Stepwise
from watermelon.summaries.scores import Scored, ScoreTable, Sum
from watermelon.summaries.sort_keys import as_edges
from wmcore.resampling import curve_cells, running_totals

# Shares of a class, 0.2% apart in the middle and ever closer towards both ends. Up to about 500
# rows of a class, every row passes one.
_MARKS = 1 / (1 + np.exp(-np.sinh(np.linspace(-3.7, 3.7, 1024))))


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
        swap = 0.0
        fold, kind, lopsided = self.ranking.fold, self.kind(definition), np.zeros(2)
        for start, stop, chain in zip(self.offsets, self.offsets[1:], outer.T, strict=False):
            cells, own_squares, own_rows, own_slopes, own_exposures = (
                line[start:stop].reshape(2, -1)
                for line in (totals, squares, n_rows, slopes, exposures)
            )
            points = np.concatenate([np.zeros((2, 1)), cells.cumsum(1)], 1)
            if not (sizes := points[:, -1]).all() and (n_problems > 1 or not sizes.any()):
                continue  # a mean over classes leaves this one out
            usual = usual_weights(sizes, own_squares.sum(1))
            if isinstance(fold, Stepwise):
                inner, excess = point_slopes(fold, points, own_squares, jumps=kind != "ranks")
                lopsided += np.nan_to_num(chain[0] ** 2 * excess)
            elif isinstance(fold, Hull):
                inner = _hull_slopes(fold, points)
            else:
                inner = _area_slopes(fold, points, usual)
            own_slopes[:] = np.nan_to_num(chain[0] * inner + chain[1:, None], posinf=0, neginf=0)
            own_exposures[:] = np.where(sizes, usual / sizes**2, 0)[:, None]
            # The new row is one that the model takes for a random row of the other class.
            split = np.array([0, np.argmax(np.subtract(*(points[:, :-1] / sizes[:, None])))])
            unseen = unseen_weights(
                *(np.add.reduceat(own, split, 1) for own in (cells, own_squares, own_rows))
            )
            moves.extend(np.nan_to_num(unseen * (own_slopes * cells[::-1]).sum(1) / sizes[::-1]))
            swap = chain[0] * usual[0]  # among the top rows, a hit takes the place of a miss
            if kind == "top":
                moves.append(swap)
            n = np.maximum(sizes / usual, 2)  # Bessel's correction, as in DeLong's variance
            own_slopes *= np.sqrt(n / (n - 1))[:, None]
        down, up = np.sqrt(np.maximum(1 + lopsided / ((slopes**2 * squares).sum() or np.inf), 0))
        steps, gap = (-min(moves), max(moves)), max(map(abs, moves))
        jump = gap if isinstance(fold, Stepwise) else swap * (fold == Area(Sum.TOP_HITS))
        return Slopes(slopes, exposures, steps, gap, (down, up), jump)


def _area_slopes(area: Area, points: Array, usual: Array) -> Array:
    (tp, fp), (hits, alarms) = points[:, 1:], (points[:, 1:] + points[:, :-1]) / 2
    if area.kind == Sum.ROC_AREA:
        limit = area.share * fp[-1]
        height = np.interp(limit, points[1], points[0])
        lost = np.maximum(height - hits, 0)
        return np.array([np.maximum(limit - alarms, 0), area.share * height - lost])
    flagged = tp + fp
    if area.kind == Sum.PRECISION_STEPS:
        gains = np.nan_to_num(np.diff(points[0]) / flagged**2)
        # Leaving out a heavy negative among the top rows does more than its slope says.
        losses = np.nan_to_num(gains * flagged / (flagged - np.minimum(usual[1], fp)))
        return np.array(
            [np.nan_to_num(tp / flagged) + _from_end(gains * fp), -_from_end(losses * tp)]
        )
    limit = area.share * tp[-1]
    before = points[:, :-1].sum(0)
    inside = np.clip(np.nan_to_num((limit - before) / (flagged - before)), 0, 1)
    # Precision at the limit is taken in the rows around it, which must have room for negatives.
    reach = min(max(limit * (usual[0] / tp[-1]) ** (1 / 3), 3 * usual[1]), limit)
    ends = np.minimum([limit - reach, limit + reach], flagged[-1])
    precision = np.nan_to_num(np.ptp(np.interp(ends, points.sum(0), points[0])) / np.ptp(ends))
    return np.array([inside * (1 - precision) + area.share * precision, -inside * precision])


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


def _from_end(values: Array) -> Array:
    return values[..., ::-1].cumsum(-1)[..., ::-1]
