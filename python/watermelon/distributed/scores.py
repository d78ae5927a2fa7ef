"""The measures of scores."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_numeric
from watermelon._base.errors import InputError
from watermelon.distributed.passes.binary import Labels, read_truth
from watermelon.distributed.passes.partitions import partitions
from watermelon.distributed.passes.summaries import summarised
from watermelon.distributed.ranking.ranges import survey
from watermelon.distributed.ranking.sweeps import Plan, Swept, swept
from watermelon.measures.scores import areas
from watermelon.measures.scores.formulas import AVERAGE_PRECISION, BREAK_EVEN, ROC_AUC, Ranked
from watermelon.measures.scores.ordering import read_scored
from watermelon.measures.scores.thresholds import ThresholdSweep, at_thresholds, merged


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    sample_weight: Any = None,
    max_fpr: float | None = None,
    pos_label: Any = None,
) -> Any:
    """The exact `watermelon.roc_auc_score` of two classes, in two passes and one shuffle.

    Parameters
    ----------
    y_true, y_score, sample_weight : (rows,) Dask arrays, or columns of a Dask data frame
    max_fpr : take the area only this far, and rescale it so that chance is still 0.5
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    """
    measure = ROC_AUC
    if max_fpr is not None:
        areas.roc_auc_score([0, 1], [0, 1], max_fpr=max_fpr)  # checks it before any data is read
        measure = measure._replace(share=float(max_fpr))
    return ranked(measure, y_true, y_score, sample_weight, pos_label).value(measure)


def average_precision_score(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> Any:
    """The exact `watermelon.average_precision_score`, found as `roc_auc_score` is."""
    found = ranked(AVERAGE_PRECISION, y_true, y_score, sample_weight, pos_label)
    return found.value(AVERAGE_PRECISION)


def rank_loss(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> Any:
    """The exact `watermelon.rank_loss`, found as `roc_auc_score` is."""
    return 1 - roc_auc_score(y_true, y_score, pos_label=pos_label, sample_weight=sample_weight)


def break_even_point(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> Any:
    """The exact `watermelon.break_even_point`, found as `roc_auc_score` is."""
    return ranked(BREAK_EVEN, y_true, y_score, sample_weight, pos_label).value(BREAK_EVEN)


def ranked(
    measure: Ranked,
    y_true: Any,
    y_score: Any,
    weights: Any,
    pos_label: Any,
    *,
    with_placements: bool = False,
) -> Swept:
    parts = partitions(y_true, weights, y_score=y_score)
    (found,) = summarised(parts, ("y_score", partial(survey, pos_label)))
    plan = Plan("y_score", found.checked_borders(pos_label), [measure], with_placements)
    return swept(parts, [plan], found.total, pos_label)[0]


def threshold_sweep(
    y_true: Any,
    y_score: Any,
    *,
    thresholds: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
) -> ThresholdSweep:
    """`watermelon.threshold_sweep` at the given `thresholds`, in one pass."""
    if thresholds is None:
        raise InputError("give thresholds=; one for each distinct score would not fit in memory")
    count = partial(_count_at, thresholds, pos_label)
    count(np.ones(1), np.ones(1), None)  # bad thresholds are refused before any data is read
    parts = partitions(y_true, sample_weight, y_score=y_score)
    found: _Counted = summarised(parts, ("y_score", count))[0]
    found.labels.check(pos_label, against_rest=True)
    return found.sweep


@dataclass(frozen=True)
class _Counted:
    labels: Labels
    sweep: ThresholdSweep

    def __add__(self, other: "_Counted") -> "_Counted":
        return _Counted(self.labels + other.labels, merged(self.sweep, other.sweep))


def _count_at(
    thresholds: Any, pos_label: Any, y_true: Any, y_score: Any, weights: Array | None
) -> _Counted:
    positive, labels = read_truth(y_true, pos_label)
    scores = as_column("y_score", as_numeric("y_score", y_score))
    scored = read_scored(positive, scores, None, None, None)._replace(weights=weights)
    return _Counted(labels, at_thresholds(scored, thresholds))
