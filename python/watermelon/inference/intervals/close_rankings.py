"""The comparison of two models that rank the rows nearly alike.

A long curve is cut into cells, whose rows share one influence. That rounding would be most of the
variance of such a difference, so the rows are sorted again and each gets its own influence.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self, TypeGuard

import numpy as np

from watermelon._base.arrays import Array
from watermelon.inference.intervals.curves import CurveFeatures
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.features import Features, Part, tally
from watermelon.inference.intervals.influence import ByInfluence, Influence, slopes_of
from watermelon.inference.intervals.methods import Distribution, Spread
from watermelon.inference.intervals.resampling import ordering
from watermelon.inference.intervals.samples import Sample, features_for
from watermelon.measures.measure import Definition, Measure
from watermelon.summaries.folds import Area
from watermelon.summaries.scores import Scored, ScoreTable
from wmcore.resampling import power_sums

_CLOSE = 0.05  # of the standard error that the difference of independent models would have


@dataclass(frozen=True, eq=False)
class ByArea(ByInfluence):
    """`rows` are the user's own arrays, and no copy."""

    measure: Measure
    features: CurveFeatures
    rows: Scored | ScoreTable

    @staticmethod
    def if_suited(estimate: ByInfluence, measure: Measure, sample: Sample) -> ByInfluence:
        features = features_for(sample.features, measure.definition)
        if not is_area(features):
            return estimate
        return ByArea(**vars(estimate), measure=measure, features=features, rows=sample.rows)

    def spread_from(self, other: Self) -> Spread:
        rough = super().spread_from(other)
        is_close = are_close(self.known, other.known, rough)
        if not is_close or self._exact is None or other._exact is None:
            return rough
        return exact_spread(self.known, other.known, self._exact - other._exact)

    @cached_property
    def _exact(self) -> Array | None:
        """None if the user has changed the scores since."""
        for now, then in zip(self.features.parts(self.rows), self.influence.parts, strict=True):
            if not np.array_equal(np.asarray(now.codes), np.asarray(then.codes)):
                return None
        design = self.influence.design
        return exact_influences(self.measure.definition, self.features, self.rows, design)


def is_area(features: Features) -> TypeGuard[CurveFeatures]:
    return isinstance(features, CurveFeatures) and isinstance(features.ranking.fold, Area)


def are_close(first: Distribution, second: Distribution, rough: Spread) -> bool:
    """But not the same."""
    is_same = not rough.error and first.estimate == second.estimate
    apart = math.hypot(first.spread.error, second.spread.error)
    return not is_same and rough.error < _CLOSE * apart


def exact_influences(
    definition: Definition, features: CurveFeatures, rows: Scored | ScoreTable, design: Design
) -> Array:
    problems = features.ranking.problems(rows)
    cells, knots = zip(*map(_finest_cells, problems), strict=True)
    finest = replace(features, knots=list(knots))
    parts = [
        Part(start, stop - start, own, None, problem.rows)
        for (start, stop), own, problem in zip(
            pairwise(finest.offsets), cells, problems, strict=True
        )
    ]
    slopes = slopes_of(definition, finest, tally(parts, finest.size, design))
    return Influence(parts, slopes, design).by_unit[0]


def exact_spread(first: Distribution, second: Distribution, differences: Array) -> Spread:
    powers = power_sums(differences, first.common_scale(second))
    return first.spread_between(second, np.array(powers))


def _finest_cells(problem: Scored) -> tuple[Array, Array]:
    """Each row's cell, and the knots. Only tied rows, or a run of negatives, share one."""
    rows, points, positive = ordering(problem)
    hits, alarms = np.diff(points[:2]).astype(np.intp)
    is_knot = (hits[:-1] > 0) | (hits[1:] > 0)
    cells = np.empty(len(rows), np.uint32)
    cells[rows] = np.append(0, is_knot.cumsum()).repeat(hits + alarms)
    knots = points[2, 1:-1][is_knot]
    return cells + np.uint32(len(knots) + 1) * ~positive, knots
