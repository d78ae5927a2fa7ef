"""The intervals that need no resampling."""

import math
from typing import Any

import numpy as np

from watermelon._base.errors import InputError
from watermelon._base.options import one_of
from watermelon._base.positive import positive_label
from watermelon.distributed.labels import CellRows
from watermelon.distributed.ranking.placements import spread_and_sizes
from watermelon.distributed.ranking.sweeps import Swept
from watermelon.distributed.scores import ranked
from watermelon.inference.intervals import DELONG, Interval, auc_interval, wilson_ends
from watermelon.inference.intervals.statistics.labels import SHARE_OF
from watermelon.inference.pvalues import as_level
from watermelon.measures.catalogue import as_measure
from watermelon.measures.scores.formulas import ROC_AUC

OF_AUC = ("roc_auc", "rank_loss")
_OF_ALL_ROWS = ("accuracy", "error_rate", "precision_micro", "recall_micro", "f1_micro")


def confidence_interval(
    metric: Any,
    y_true: Any,
    y_score: Any,
    *,
    method: str | None = None,
    confidence_level: float = 0.95,
    sample_weight: Any = None,
    pos_label: Any = None,
) -> Interval:
    """`watermelon.confidence_interval` of "roc_auc" or "rank_loss", by DeLong's exact variance.

    `method` is "delong_logit", the default, or "delong". It takes the two passes and the one
    shuffle of `roc_auc_score`.
    """
    measure, level = as_measure(metric), as_level(confidence_level)
    if measure.name not in OF_AUC or measure.options:
        raise InputError(
            "over Dask collections there is an interval for 'roc_auc' and 'rank_loss' only, "
            f"with no options of their own; not for {metric!r}"
        )
    one_of("method", method, (None, *DELONG))
    found = ranked(ROC_AUC, y_true, y_score, sample_weight, pos_label, with_placements=True)
    return delong_interval(measure.name, found, sample_weight is not None, level, method)


def delong_interval(
    metric: str, found: Swept, is_weighted: bool, level: float, method: str | None = None
) -> Interval:
    auc = found.value(ROC_AUC)
    spread, sizes = spread_and_sizes(found.placements, auc, found.n_rows, is_weighted)
    estimate = 1 - auc if metric == "rank_loss" else auc
    return auc_interval(
        estimate, spread, min(sizes), level, method=method or DELONG[0], metric=metric
    )


def proportion_ends(
    metric: str, estimate: float, cells: CellRows, pos_label: Any, level: float
) -> tuple[float, float]:
    """Wilson's interval if the measure is a share of some rows, which have no weights; or NaN."""
    size = cells.amounts.sum() if metric in _OF_ALL_ROWS else 0
    if metric in SHARE_OF:
        side, is_positive = SHARE_OF[metric]
        positive = positive_label(np.unique(cells.truth).tolist(), pos_label)
        size = cells.amounts[(getattr(cells, side) == positive) == is_positive].sum()
    return wilson_ends(estimate, size, level) if size else (math.nan, math.nan)
