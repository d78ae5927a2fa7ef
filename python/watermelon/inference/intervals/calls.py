"""`confidence_interval`, `compare` and `delong_test`."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from watermelon._base.arrays import as_array, refuse_lazy, same_index
from watermelon._base.batches import Shape, as_models
from watermelon._base.errors import InputError
from watermelon._base.options import number_between, one_of
from watermelon._base.positive import one_label
from watermelon.inference.intervals.delong import DELONG
from watermelon.inference.intervals.design import Options, count_rows, read_column, read_design
from watermelon.inference.intervals.estimates import BOOTSTRAP, Estimate
from watermelon.inference.intervals.joint import (
    Intervals,
    Key,
    Outputs,
    gather,
    gather_within,
    named,
)
from watermelon.inference.intervals.methods import PROPORTION
from watermelon.inference.intervals.results import COLUMNS, Alternative, Comparison, Interval
from watermelon.inference.results import as_alpha
from watermelon.measures.declaring import Data
from watermelon.measures.measure import Measure
from watermelon.measures.registry import Metric

PairedMethod: TypeAlias = Literal["delong", "delong_logit", "bca", "percentile"]
Method: TypeAlias = PairedMethod | Literal["wilson", "exact"]


class _Keywords(TypedDict, total=False):
    method: Method | None
    confidence_level: float
    n_resamples: int
    sample_weight: Data | None
    cluster: Data | None
    within: Data | None
    stratify: bool
    pos_label: Any
    rng: Any
    axis: int | None


@overload
def confidence_interval(
    metric: list[Any] | tuple[Metric, ...],
    y_true: Data | None,
    y_score: Any,
    **options: Unpack[_Keywords],
) -> Intervals: ...
@overload
def confidence_interval(  # type: ignore[overload-overlap]
    metric: Metric, y_true: Data | None, y_score: Mapping[Any, Any], **options: Unpack[_Keywords]
) -> Intervals: ...
@overload
def confidence_interval(
    metric: Metric, y_true: Data | None, y_score: Data, **options: Unpack[_Keywords]
) -> Interval: ...
def confidence_interval(
    metric: Any,
    y_true: Any,
    y_score: Any,
    *,
    method: Method | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    sample_weight: Data | None = None,
    cluster: Data | None = None,
    within: Data | None = None,
    stratify: bool = False,
    pos_label: Any = None,
    rng: Any = None,
    axis: int | None = None,
) -> Interval | Intervals:
    """A measure, and the interval in which its value on the whole population lies.

    Parameters
    ----------
    metric : a name such as "roc_auc" or "f1", one of this library's functions, a
        `functools.partial` of one, a `Measure`, or any `function(y_true, y_score)`; or a list
    y_true : (rows,) labels or values; None for "mean"
    y_score : what the metric judges: scores, probabilities or predictions; or {name: these}
    method : a textbook method in place of the default: "delong_logit" or "delong" for the AUC,
        "wilson" or "exact" for a proportion of rows, "bca" or "percentile" for anything
    confidence_level : how often such an interval should hold the true value
    n_resamples : for "bca", "percentile" and a plain function
    sample_weight : (rows,) sampling weights, which travel with their rows
    cluster : (rows,) the customer or patient of each row, where rows of one are not independent
    within : (rows,) groups; the measure is taken in each, and averaged over them
    stratify : take the size of each class as fixed, if the study fixed it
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
    options = Options(confidence_level, n_resamples, rng)
    shape: Shape = ()
    is_list, is_dict = isinstance(metric, list | tuple), isinstance(y_score, Mapping)
    models = y_score if is_dict else {"model": y_score}
    arguments = {f"y_score[{m!r}]" if len(models) > 1 else "y_score": x for m, x in models.items()}
    if axis is not None:
        if is_dict:
            raise InputError("axis= is for one array of several models, not for a dict of them")
        n_rows = None if y_true is None else len(as_array("y_true", y_true))
        rows, shape = as_models("y_score", as_array("y_score", y_score), axis, n_rows)
        models = dict(enumerate(rows))
        arguments = {"y_score": y_score if axis in (0, -getattr(y_score, "ndim", 0)) else rows[0]}
    if (paired := is_dict and len(models) > 1) and isinstance(sample_weight, np.ndarray):
        sample_weight = sample_weight.copy()  # the result keeps them, to compare the models later
    measures = named(metric if is_list else [metric], one_label(pos_label))
    sampling = sample_weight, cluster, within, stratify
    estimates = _estimates(measures, y_true, models, arguments, method, options, paired, *sampling)
    intervals = {key: estimate.interval(options.level) for key, estimate in estimates.items()}
    if is_list or is_dict:
        return Intervals(intervals, estimates)
    return _stacked(list(intervals.values()), shape)


def compare(
    metric: Metric,
    y_true: Data | None,
    a: Data,
    b: Data,
    *,
    method: PairedMethod | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    margin: float | None = None,
    higher_is_better: bool | None = None,
    n_resamples: int = 2000,
    sample_weight: Data | None = None,
    cluster: Data | None = None,
    within: Data | None = None,
    stratify: bool = False,
    pos_label: Any = None,
    rng: Any = None,
) -> Comparison:
    """Model `a`'s measure minus model `b`'s on the same rows, with its interval and p-value.

    Parameters
    ----------
    metric, y_true : as for `confidence_interval`, like the options that are not listed here
    a, b : what the metric judges, of each model
    method : a textbook method in place of the default: "delong", "bca" or "percentile"
    alternative : "greater" or "less" tests only whether `a`'s measure is that; the interval then
        has one open end
    margin : the largest difference that does not matter, for `.no_worse` and `.equivalent`
    higher_is_better : for `.no_worse`, where the measure does not declare its direction

    Returns
    -------
    Comparison : `.estimate`, `.low`, `.high`, `.pvalue`, `.significant` and `.rows_needed()`

    >>> result = compare("mean", None, [7, 5, 8, 6, 9, 7], [6, 5, 6, 5, 7, 6], margin=2.5)
    >>> result.significant, result.equivalent
    (True, True)
    """
    one_of("method", method, (None, *DELONG, *BOOTSTRAP))
    one_of("alternative", alternative, ("two-sided", "greater", "less"))
    one_of("higher_is_better", higher_is_better, (None, True, False))
    margin = None if margin is None else number_between("margin", margin, 0)
    options, models = Options(confidence_level, n_resamples, rng), {"a": a, "b": b}
    measures, sampling = named([metric], one_label(pos_label)), (sample_weight, cluster, within)
    estimates = _estimates(
        measures, y_true, models, models, method, options, True, *sampling, stratify
    )
    first, second = estimates.values()
    if alternative == "two-sided":
        result = first.against(second, options.level, ("a", "b"))
    else:
        level = number_between("confidence_level of one side", options.level, 0.5, 1, ends=False)
        result = _one_sided(first.against(second, 2 * level - 1, ("a", "b")), alternative)
    if higher_is_better is None:
        higher_is_better = next(iter(measures.values())).higher_is_better
    return replace(result, margin=margin, higher_is_better=higher_is_better)


def delong_test(
    y_true: Data,
    a: Data,
    b: Data,
    *,
    pos_label: Any = None,
    cluster: Data | None = None,
    sample_weight: Data | None = None,
    alpha: float = 0.05,
) -> Comparison:
    """DeLong's test of whether two models' scores on the same rows differ in AUC.

    It is the published test, which with few rows of a class finds too many differences; `compare`
    allows for that. `statistic` is z, for `a` minus `b`. The options are those of `compare`.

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
    )


def _estimates(
    measures: Mapping[str, Measure],
    y_true: Any,
    models: Mapping[Any, Any],
    arguments: Mapping[str, Any],
    method: str | None,
    options: Options,
    paired: bool,
    sample_weight: Any,
    cluster: Any,
    within: Any,
    stratify: bool,
) -> dict[Key, Estimate]:
    """`arguments` are the models' outputs, by the names that errors give them."""
    name, counted = "y_true", y_true
    if y_true is None and arguments:
        name, counted = next(iter(arguments)), next(iter(models.values()))
        counted = counted.predictions if isinstance(counted, Outputs) else counted
    refuse_lazy(name, counted)
    columns = {"sample_weight": sample_weight, "cluster": cluster, "within": within}
    same_index(y_true=y_true, **columns, **arguments)
    n_rows = count_rows(name, counted)
    if within is None:
        design = read_design(n_rows, sample_weight, cluster, stratify, y_true)
        return gather(measures, y_true, models, design, method, options, paired)
    if cluster is not None or stratify or method in (*DELONG, *PROPORTION):
        raise InputError(
            "the groups of within= are what is sampled, so it takes no cluster= or stratify=, "
            "and no method= but 'bca' or 'percentile'"
        )
    groups = read_column("within", within, n_rows)
    return gather_within(measures, y_true, models, groups, sample_weight, method, options)


def _one_sided(result: Comparison, alternative: Alternative) -> Comparison:
    """From the two-sided comparison at twice the `alpha`."""
    is_greater = alternative == "greater"
    agrees = result.estimate > 0 if is_greater else result.estimate < 0
    return replace(
        result,
        alternative=alternative,
        alpha=result.alpha / 2,
        pvalue=result.pvalue / 2 if agrees else 1 - result.pvalue / 2,
        pvalue_is_bound=result.pvalue_is_bound and agrees,
        low=result.low if is_greater else -math.inf,
        high=math.inf if is_greater else result.high,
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
    if all(interval.warning is None for interval in intervals):
        arrays["warning"] = None
    return replace(intervals[0], **arrays)
