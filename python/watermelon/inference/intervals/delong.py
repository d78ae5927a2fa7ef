"""DeLong's variance of the AUC, which Obuchowski sums by cluster, and its normal intervals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon.inference.intervals.curves import Folding
from watermelon.inference.intervals.design import effective_size
from watermelon.inference.intervals.methods import (
    ROUNDING,
    Distribution,
    Estimate,
    Names,
    Spread,
    boundary_bounds,
    comparison,
)
from watermelon.inference.intervals.resampling import ordering
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.intervals.samples import Sample, estimated
from watermelon.inference.pvalues import critical_value
from watermelon.measures.measure import SHARE, Definition
from watermelon.summaries.folds import Area
from watermelon.summaries.scores import Scored, Sum
from wmcore.ranking import points_sum
from wmcore.resampling import placements

DELONG = ("delong_logit", "delong")
WHOLE_AUC = Area(Sum.ROC_AREA)


def refuse_unless_auc(name: str, definition: Definition, method: str, is_binary: bool) -> None:
    is_auc = getattr(definition.summariser, "fold", None) == WHOLE_AUC
    if not (is_auc and is_binary):
        other = "several columns of scores" if is_auc else name
        raise InputError(f"method={method!r} is for the whole AUC of two classes, not for {other}")


@dataclass(frozen=True, eq=False)
class ByDeLong(Estimate):
    """`influences` are the units' shares of the AUC's error: their squares sum to its variance."""

    influences: Array

    @staticmethod
    def of(name: str, method: str, definition: Definition, sample: Sample) -> "ByDeLong":
        refuse_unless_auc(name, definition, method, isinstance(sample.rows, Scored))
        totals, influences, size = _placements(sample)
        known = estimated(name, definition, Folding(totals), sample.design)
        return ByDeLong(
            known._replace(kind="ranks", size=size, gap=0.5 / (size or 1)), method, influences
        )

    def interval(self, level: float) -> Interval:
        known, error = self.known, _error(self.influences)
        return delong_interval(known.metric, known.estimate, error, known.size, level, self.method)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        spread = Spread(_error(self.influences - other.influences))
        return comparison(self.known, other.known, spread, level, names, is_delong=True)


def _placements(sample: Sample) -> tuple[Array, Array, float]:
    """The fold's totals, the units' influences, and the size of the smaller class."""
    design, (rows, points, positive) = sample.design, ordering(sample.rows)
    if design.weights is None:
        totals = np.reshape(points_sum(points, *WHOLE_AUC), (3, 1, 1))
    else:
        totals = np.array(sample.summary.fold(WHOLE_AUC))
    area, n_positive, n_negative = totals.ravel().tolist()
    counts = sizes = [n_negative, n_positive]
    if design.is_clustered or design.weights is not None:
        amounts = [design.by_unit(own) for own in (~positive, positive)]
        counts, sizes = (list(map(count, amounts)) for count in (np.count_nonzero, effective_size))
    if min(counts) < 2:
        return totals, np.full(1, np.nan), min(sizes)
    scales = [math.sqrt(n / (n - 1)) / (n_positive * n_negative) for n in counts]
    means = area / n_negative, n_negative - area / n_positive
    values = placements(rows, points, positive, design.weights, means, (scales[0], -scales[1]))
    return totals, design.by_unit(values), min(sizes)


def _error(influences: Array) -> float:
    error = math.sqrt(np.einsum("i,i->", influences, influences))
    return 0.0 if error <= ROUNDING else error


def delong_interval(
    metric: str, auc: float, error: float, size: float, level: float, method: str | None
) -> Interval:
    """`size` is that of the smaller class, in equal and independent rows."""
    if math.isnan(auc):
        low = high = math.nan
    elif not (error > ROUNDING and 0 < auc < 1):
        method, (low, high) = "boundary", boundary_bounds(auc, SHARE, size, level)
    elif (margin := critical_value(level) * error) and method == "delong":
        low, high = max(auc - margin, 0.0), min(auc + margin, 1.0)
    else:
        shrink = math.exp(-margin / (auc * (1 - auc)))
        low, high = auc * shrink / (auc * shrink + 1 - auc), auc / (auc + (1 - auc) * shrink)
    return Distribution(metric, auc, SHARE).within(
        (low, high), str(method), level, standard_error=error
    )
