"""`confidence_interval`, `compare` and `delong_test`."""

from __future__ import annotations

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
from watermelon._base.seeds import Seed
from watermelon.inference.intervals.bootstrap import BOOTSTRAP
from watermelon.inference.intervals.delong import DELONG
from watermelon.inference.intervals.design import Options, count_rows, read_column, read_design
from watermelon.inference.intervals.joint import (
    Intervals,
    Key,
    Outputs,
    gather,
    gather_within,
    named,
)
from watermelon.inference.intervals.methods import PROPORTION, Estimate
from watermelon.inference.intervals.results import COLUMNS, Alternative, Comparison, Interval
from watermelon.inference.results import as_alpha
from watermelon.measures.declaring import Data, Floats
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
    pos_label: object
    rng: Seed


@overload
def confidence_interval(
    metric: list[Any] | tuple[Metric, ...],
    y_true: Data | None,
    y_score: Any,
    *,
    axis: int | None = None,
    **options: Unpack[_Keywords],
) -> Intervals: ...
@overload
def confidence_interval(  # type: ignore[overload-overlap]
    metric: Metric, y_true: Data | None, y_score: Mapping[Any, Any], **options: Unpack[_Keywords]
) -> Intervals: ...
@overload
def confidence_interval(
    metric: Metric,
    y_true: Data | None,
    y_score: Data,
    *,
    axis: None = None,
    **options: Unpack[_Keywords],
) -> Interval[float]: ...
@overload
def confidence_interval(
    metric: Metric, y_true: Data | None, y_score: Data, *, axis: int, **options: Unpack[_Keywords]
) -> Interval[Floats]: ...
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
    pos_label: object = None,
    rng: Seed = None,
    axis: int | None = None,
) -> Interval[Any] | Intervals:
    """A measure, and the interval in which its value on the whole population lies.

    Parameters
    ----------
    metric : str, function, Measure, or a list of these
        A name such as "roc_auc" or "f1", one of this library's functions, a `functools.partial` of
        one, or any `function(y_true, y_score)` that gives a number.
    y_true : array of shape (rows,)
        The true labels or values; None for "mean".
    y_score : array, or dict of arrays
        What the metric judges: scores, probabilities or predictions. A dict holds several models.
    method : str, optional
        A textbook method in place of the default: "delong_logit" or "delong" for the AUC, "wilson"
        or "exact" for a proportion of rows, "bca" or "percentile" for anything.
    confidence_level : float, default 0.95
        How often such an interval should hold the true value.
    n_resamples : int, default 2000
        For "bca", "percentile" and a plain function.
    sample_weight : array of shape (rows,), optional
        Sampling weights: a row of weight 10 is one observation that stands for ten.
    cluster : array of shape (rows,), optional
        The customer or patient of each row, where the rows of one are not independent.
    within : array of shape (rows,), optional
        The query or user of each row. The measure is taken in each group, and averaged.
    stratify : bool, default False
        Take the size of each class as fixed. Use it if the study fixed those sizes.
    pos_label : label, optional
        The positive class. It is implied for bools, {0, 1} and {-1, +1}.
    rng : int or Generator, optional
        The seed of the resamples, where there are any.
    axis : int, optional
        The axis of the rows in `y_score`. Every other slice is one model.

    Returns
    -------
    Interval or Intervals
        With `axis`, the interval's figures are arrays. A list of metrics or a dict of models gives
        `Intervals`, in which any two models can be compared.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.confidence_interval("accuracy", [1] * 200, [1] * 160 + [0] * 40)
    Interval(estimate=0.8, low=0.7391, high=0.8495)
    With 95% confidence, accuracy lies between 0.7391 and 0.8495 (wilson).
    """
    one_of("method", method, (None, *DELONG, *BOOTSTRAP, *PROPORTION))
    shape: Shape = ()
    is_list, is_dict = isinstance(metric, list | tuple), isinstance(y_score, Mapping)
    models = y_score if is_dict else {"model": y_score}
    options = Options(confidence_level, n_resamples, rng, method, paired=len(models) > 1)
    arguments = {f"y_score[{m!r}]" if len(models) > 1 else "y_score": x for m, x in models.items()}
    if axis is not None:
        if is_dict:
            raise InputError("axis= is for one array of several models, not for a dict of them")
        n_rows = None if y_true is None else len(as_array("y_true", y_true))
        rows, shape = as_models("y_score", as_array("y_score", y_score), axis, n_rows)
        models = dict(enumerate(rows))
        arguments = {"y_score": y_score if axis in (0, -getattr(y_score, "ndim", 0)) else rows[0]}
    if options.paired and isinstance(sample_weight, np.ndarray):
        sample_weight = sample_weight.copy()  # the result keeps them, to compare the models later
    measures = named(metric if is_list else [metric], one_label(pos_label))
    sampling = sample_weight, cluster, within, stratify
    estimates = _estimates(measures, y_true, models, arguments, options, *sampling)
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
    pos_label: object = None,
    rng: Seed = None,
) -> Comparison:
    """Model `a`'s measure minus model `b`'s on the same rows, with its interval and p-value.

    Parameters
    ----------
    metric : str, function or Measure
        As for `confidence_interval`.
    y_true : array of shape (rows,)
        The true labels or values; None for "mean".
    a, b : array
        What the metric judges, of each model.
    method : {"delong", "bca", "percentile"}, optional
        A textbook method in place of the default.
    alternative : {"two-sided", "greater", "less"}, default "two-sided"
        "greater" tests only whether `a`'s measure is greater. The interval then has one open end.
    margin : float, optional
        The largest difference that does not matter, for `.no_worse` and `.equivalent`.
    higher_is_better : bool, optional
        For `.no_worse`, where the measure does not declare its direction.
    sample_weight, cluster, within, stratify : optional
        How the rows were sampled, as for `confidence_interval`.
    confidence_level, n_resamples, pos_label, rng : optional
        As for `confidence_interval`.

    Returns
    -------
    Comparison
        With `.estimate`, `.low`, `.high`, `.pvalue` and `.significant`.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.compare("mean", None, [7, 5, 8, 6, 9, 7], [6, 5, 6, 5, 7, 6], margin=2.5)
    >>> result.significant, result.equivalent
    (True, True)
    """
    one_of("method", method, (None, *DELONG, *BOOTSTRAP))
    one_of("alternative", alternative, ("two-sided", "greater", "less"))
    one_of("higher_is_better", higher_is_better, (None, True, False))
    margin = None if margin is None else number_between("margin", margin, 0)
    options, models = Options(confidence_level, n_resamples, rng, method), {"a": a, "b": b}
    measures, sampling = (
        named([metric], one_label(pos_label)),
        (sample_weight, cluster, within, stratify),
    )
    first, second = _estimates(measures, y_true, models, models, options, *sampling).values()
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
    pos_label: object = None,
    cluster: Data | None = None,
    sample_weight: Data | None = None,
    alpha: float = 0.05,
) -> Comparison:
    """DeLong's test of whether two models' scores on the same rows differ in AUC.

    This is the published test. `compare` gives the same p-value where each class has 100 rows or
    more, unless a few of them decide. Otherwise this test finds too many differences.

    Parameters
    ----------
    y_true : array of shape (rows,)
        Labels of two classes.
    a, b : array of shape (rows,)
        Each model's scores for the positive class.
    pos_label, cluster, sample_weight : optional
        As for `confidence_interval`.
    alpha : float, default 0.05
        The level of the test.

    Returns
    -------
    Comparison
        Of `a` minus `b`. Its `statistic` is z.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.delong_test([1, 1, 1, 0, 0, 0], [3, 5, 6, 1, 3, 4], [2, 3, 6, 1, 4, 5])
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
    options: Options,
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
        return gather(measures, y_true, models, design, options)
    if cluster is not None or stratify or options.method in (*DELONG, *PROPORTION):
        raise InputError(
            "the groups of within= are what is sampled, so it takes no cluster= or stratify=, "
            "and no method= but 'bca' or 'percentile'"
        )
    groups = read_column("within", within, n_rows)
    return gather_within(measures, y_true, models, groups, sample_weight, options)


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


def _stacked(intervals: list[Interval], shape: Shape) -> Interval[Any]:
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
