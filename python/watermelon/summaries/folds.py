"""The three ways in which a measure folds a curve into one number.

Each can also work on stretches of one curve, far apart on other machines: `part` makes something
small of a stretch, and `joined` the same number from all the parts in order.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.threads import in_threads, slices
from watermelon.summaries.scores import Points, Sum
from wmcore.ranking import convex_hull, points_sum

_POINTS_PER_PIECE = 1 << 15


class Area(NamedTuple):
    """A sum that the kernel takes while it sorts, over a `share` of the negatives or positives."""

    kind: Sum
    share: float = 1.0

    def of(self, curves: Points) -> Any:
        return [points_sum(points, self.kind, self.share)[0] for points in _each(curves)]

    def part(self, points: Array, n_positive: float, n_negative: float) -> float:
        tp, fp, _ = points[:, -1]  # the kernel takes the share to be of this last point
        whole, reached = (n_negative, fp) if self.kind == Sum.ROC_AREA else (n_positive, tp)
        return points_sum(points, self.kind, self.share * whole / reached)[0] if reached else 0.0

    def joined(self, parts: Sequence[float]) -> float:
        return math.fsum(parts)


class Steps(NamedTuple):
    """The true and false positives before and after each group of tied scores, and in all."""

    tp_before: Array
    fp_before: Array
    tp: Array
    fp: Array
    n_positive: Any
    n_negative: Any


class Stepwise(NamedTuple):
    """The sum or the maximum of a term for each step. A step may be empty, or the first point."""

    term: Callable[[Steps], Array]
    combine: np.ufunc = np.add

    def of(self, curves: Points) -> Any:
        points, offsets = curves
        totals = points[:2, offsets[1:] - 1]
        if len(offsets) == 2:  # piece by piece, a term's temporaries stay in the cache
            pieces = slices(points.shape[1], _POINTS_PER_PIECE)
            stretches = [points[:, piece.start : piece.stop + 1] for piece in pieces]
            return [self.joined(in_threads(lambda own: self.part(own, *totals[:, 0]), stretches))]
        before = np.roll(points[:2], 1, axis=1)
        before[:, offsets[:-1]] = 0
        terms = self._terms(*before, *points[:2], *totals.repeat(np.diff(offsets), axis=1))
        return self.combine.reduceat(terms, offsets[:-1])

    def part(self, points: Array, n_positive: float, n_negative: float) -> Any:
        before = np.concatenate([points[:2, :1], points[:2, :-1]], axis=1)
        return self.combine.reduce(self._terms(*before, *points[:2], n_positive, n_negative))

    def joined(self, parts: Sequence[float]) -> Any:
        return self.combine.reduce(parts)

    def _terms(self, *steps: Any) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):  # where a class has no rows
            return self.term(Steps(*steps))


class Hull(NamedTuple):
    """A function of the true and false positives at the corners of the ROC curve's convex hull.

    It gets a table (curves, corners) of each, in which a curve may repeat its last corner.
    """

    function: Callable[[Array, Array], Any]

    def of(self, curves: Points) -> Any:
        hulls = [convex_hull(points) for points in _each(curves)]
        sizes = np.fromiter(map(len, hulls), int)
        # One table of all the hulls, in which the shorter ones repeat their last corner.
        columns = np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
        places = np.concatenate(hulls)[(sizes.cumsum() - sizes)[:, None] + columns]
        tp, fp = curves.points[:2, curves.offsets[:-1, None] + places]
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where((tp[:, -1] > 0) & (fp[:, -1] > 0), self.function(tp, fp).T, np.nan).T

    @staticmethod
    def part(points: Array, *totals: float) -> Array:
        """Its corners."""
        return points[:, convex_hull(as_contiguous(points))] if points.shape[1] > 2 else points

    def joined(self, parts: Sequence[Array]) -> Any:
        points = np.concatenate(parts, axis=1)
        return self.of(Points(points, np.array([0, points.shape[1]])))[0]


Fold: TypeAlias = Area | Stepwise | Hull


def _each(curves: Points) -> list[Array]:
    return [as_contiguous(curves.points[:, a:b]) for a, b in pairwise(curves.offsets.tolist())]
