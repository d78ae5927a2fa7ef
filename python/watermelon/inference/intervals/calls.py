"""`confidence_interval`, `compare` and `delong_test`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from watermelon._base.arrays import as_array, same_index
from watermelon._base.batches import Shape, as_models
from watermelon._base.errors import InputError
from watermelon._base.options import one_of
from watermelon.inference.intervals.design import Options
from watermelon.inference.intervals.joint import Intervals, gather
from watermelon.inference.intervals.methods.delong import DELONG
from watermelon.inference.intervals.methods.evidence import BOOTSTRAP, PROPORTION
from watermelon.inference.intervals.results import COLUMNS, Comparison, Interval
from watermelon.inference.results import as_alpha


def confidence_interval(
    metric: Any,
    y_true: Any,
    y_score: Any,
    *,
    method: str | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    sample_weight: Any = None,
    cluster: Any = None,
    stratify: bool = False,
    pos_label: Any = None,
    rng: Any = None,
    axis: int | None = None,
) -> Any:
    """A measure, and the interval in which its value on the whole population lies.

    Parameters
    ----------
    metric : a name such as "roc_auc" or "f1", one of this library's functions, a
        `functools.partial` of one, or any `function(y_true, y_score)`; or a list of these
    y_true : (rows,) labels or values
    y_score : what the metric judges: scores, probabilities or predictions; or {name: these}
    method : "delong_logit" or "delong" for the AUC, "wilson" or "exact" for a proportion of rows
        without weights or clusters, "bca" or "percentile" for anything; by default the first
        that applies
    confidence_level : how often such an interval should hold the true value
    n_resamples : for "bca" and "percentile"
    sample_weight : (rows,) sampling weights, which travel with their rows
    cluster : (rows,) the customer or patient of each row, where rows of one are not independent
    stratify : keep the size of each class in every resample, if the study fixed those sizes
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    rng : a seed or a NumPy generator
    axis : the axis of samples in `y_score`; every other slice is one model

    Returns
    -------
    An `Interval`, whose figures gain the other axes with `axis`. For a list of metrics or a dict
    of models, `Intervals`: one for each `[model, metric]`, and `.compare(a, b)`.

    >>> confidence_interval("accuracy", [1] * 8, [1] * 8, method="exact")
    Interval(estimate=1, low=0.6306, high=1)
    With 95% confidence, accuracy lies between 0.6306 and 1 (exact).
    """
    one_of("method", method, (None, *DELONG, *BOOTSTRAP, *PROPORTION))
    options = Options(
        confidence_level, n_resamples, sample_weight, cluster, stratify, pos_label, rng
    )
    shape: Shape = ()
    is_list, is_dict = isinstance(metric, list | tuple), isinstance(y_score, Mapping)
    models = y_score if is_dict else {"model": y_score}
    if axis is not None:
        if is_dict:
            raise InputError("axis= is for one array of several models, not for a dict of them")
        n_rows = len(as_array("y_true", y_true))
        rows, shape = as_models("y_score", as_array("y_score", y_score), axis, n_rows)
        indexed = y_score if axis in (0, -getattr(y_score, "ndim", 0)) else None
        same_index(y_true=y_true, y_score=indexed, sample_weight=sample_weight, cluster=cluster)
        models = dict(enumerate(rows))
    metrics = metric if is_list else [metric]
    evidence = gather(metrics, y_true, models, method, options, paired=is_dict and len(models) > 1)
    intervals = {key: known.interval() for key, known in evidence.items()}
    if is_list or is_dict:
        return Intervals(intervals, evidence)
    return _stacked(list(intervals.values()), shape)


def compare(
    metric: Any,
    y_true: Any,
    a: Any,
    b: Any,
    *,
    method: str | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    sample_weight: Any = None,
    cluster: Any = None,
    stratify: bool = False,
    pos_label: Any = None,
    rng: Any = None,
) -> Comparison:
    """Model `a`'s measure minus model `b`'s on the same rows, with its interval and p-value.

    `method` is "delong", the default for the AUC; "bca", the default otherwise; or "percentile".
    The p-value is the level at which the interval reaches zero. The other options are those of
    `confidence_interval`.
    """
    one_of("method", method, (None, *DELONG, *BOOTSTRAP))
    options = Options(
        confidence_level, n_resamples, sample_weight, cluster, stratify, pos_label, rng
    )
    first, second = gather([metric], y_true, {"a": a, "b": b}, method, options).values()
    return first.against(second, ("a", "b"))


def delong_test(
    y_true: Any,
    a: Any,
    b: Any,
    *,
    pos_label: Any = None,
    cluster: Any = None,
    sample_weight: Any = None,
    alpha: float = 0.05,
) -> Comparison:
    """DeLong's test of whether two models' scores on the same rows differ in AUC.

    `statistic` is z, for `a` minus `b`. The options are those of `confidence_interval`.

    >>> result = delong_test([1, 1, 1, 0, 0, 0], [3, 5, 6, 1, 3, 4], [2, 3, 6, 1, 4, 5])
    >>> round(result.statistic, 3), round(result.pvalue, 3)
    (1.118, 0.264)
    """
    return compare(
        "roc_auc",
        y_true,
        a,
        b,
        method="delong",
        confidence_level=1 - as_alpha(alpha),
        sample_weight=sample_weight,
        cluster=cluster,
        pos_label=pos_label,
        rng=0,
    )


def _stacked(intervals: list[Interval], shape: Shape) -> Interval:
    if not shape:
        return intervals[0]
    arrays: dict[str, Any] = {
        name: np.reshape([getattr(interval, name) for interval in intervals], shape)
        for name in COLUMNS[1:]
    }
    if len(methods := {interval.method for interval in intervals}) == 1:
        arrays["method"] = methods.pop()
    return replace(intervals[0], **arrays)
