"""Measures of predicted numbers, and the mean of scores that were given item by item."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_numeric, as_weights
from watermelon._base.errors import InputError
from watermelon._base.options import number_between, one_of, switch
from watermelon.measures.declaring import Data, MultiOutput, declare, named
from watermelon.measures.measure import NOT_NEGATIVE, Definition
from watermelon.measures.undefined import ratio
from watermelon.summaries.curves import Ranking
from watermelon.summaries.folds import Area
from watermelon.summaries.groups import Groups
from watermelon.summaries.rows import Keeping, KeptRows, Rows
from watermelon.summaries.scores import Scored, Sum
from watermelon.summaries.sums import (
    Pinball,
    Sums,
    absolute_error,
    error,
    mean_of_few,
    relative_error,
    squared_error,
    true_value,
)
from watermelon.summaries.terms import Errors, Items

_POSITIVE, _PAST_MINUS_ONE = math.nextafter(0, 1), math.nextafter(-1, 0)


def _over_outputs(values: Array, multioutput: Any, axis: int | None) -> Array:
    """From (outputs, batch) to what `multioutput` asks for. With `axis`, a model has one output."""
    if isinstance(multioutput, str):
        one_of("multioutput", multioutput, ("uniform_average", "raw_values"))
        if multioutput == "raw_values" and axis is None:
            return values
        return values[0] if len(values) == 1 else np.asarray(values.sum(0) / len(values))
    if as_numeric("multioutput", multioutput).shape != values.shape[:1]:
        raise InputError("multioutput must have one weight for each column of y_true")
    return np.asarray(np.average(values, 0, as_weights(multioutput, len(values), "multioutput")))


def _one_output(values: Array) -> Array:
    if (n_outputs := len(values)) > 1:
        raise InputError(f"has {n_outputs} columns, but this measure takes one", argument="y_true")
    return np.asarray(values[0])


def _mean(errors: Errors, multioutput: Any, axis: int | None, root: bool = False) -> Definition:
    """The mean of a term that is never negative, or the root of each output's mean."""

    def formula(sums: Sums) -> Array:
        return _over_outputs(np.sqrt(sums.means()) if root else sums.means(), multioutput, axis)

    def direct(y_true: Any, y_pred: Any, sample_weight: Any, axis: int | None) -> float | None:
        is_usual = sample_weight is None and axis is None and str(multioutput) == "uniform_average"
        mean = mean_of_few(errors.term, y_true, y_pred) if is_usual else None
        return math.sqrt(mean) if mean and root else mean

    return Definition(errors, formula, NOT_NEGATIVE, is_row_mean=not root, direct=direct)


@named("mean", "mean", "values", higher_is_better=None)
def _mean_of_items() -> Definition:
    return Definition(Items(), lambda sums: sums.means()[0], is_row_mean=True)


@declare("mse", "MSE", "values", higher_is_better=False)
def mean_squared_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The mean squared error, MSE (formulas 2.2 and 2.3).

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_squared_error([1, 2], [1, 4])
    2.0
    >>> wm.mean_squared_error([[1, 0], [2, 0]], [[1, 1], [4, 1]], multioutput="raw_values")
    array([2., 1.])
    """
    return _mean(Errors(squared_error), multioutput, axis)


@declare("rmse", "RMSE", "values", higher_is_better=False)
def root_mean_squared_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The square root of each output's mean squared error, RMSE. It has the unit of the values.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.root_mean_squared_error([0, 0], [1, 7])
    5.0
    """
    return _mean(Errors(squared_error), multioutput, axis, root=True)


@declare("mae", "MAE", "values", higher_is_better=False)
def mean_absolute_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The mean absolute error, MAE. Outliers move it less than they move the RMSE.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_absolute_error([0, 0], [1, 7])
    4.0
    """
    return _mean(Errors(absolute_error), multioutput, axis)


@declare("mape", "MAPE", "values", higher_is_better=False)
def mean_absolute_percentage_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The mean of `abs(error / true value)`, MAPE. It is a share: 0.25 means 25%.

    As in scikit-learn, a true value of 0 counts as 2.2e-16, which makes the result huge.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_absolute_percentage_error([2, 4], [2, 6])
    0.25
    """
    return _mean(Errors(relative_error), multioutput, axis)


@declare("pinball", "pinball loss", "values", higher_is_better=False)
def mean_pinball_loss(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    alpha: float = 0.5,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The mean loss of a predicted quantile.

    Parameters
    ----------
    alpha : float, default 0.5
        The quantile, from 0 to 1. Each unit too low costs `alpha`, and too high `1 - alpha`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_pinball_loss([4, 4], [2, 4], alpha=0.9)
    0.9
    """
    return _mean(Errors(Pinball(number_between("alpha", alpha, 0, 1))), multioutput, axis)


def _squared_log_error(truth: Array, predicted: Array) -> Array:
    return squared_error(np.log1p(truth, dtype=float), np.log1p(predicted, dtype=float))


_LOG_ERRORS = Errors(_squared_log_error, least=(_PAST_MINUS_ONE, _PAST_MINUS_ONE))


@declare("msle", "MSLE", "values", higher_is_better=False)
def mean_squared_log_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The mean squared error of `log(1 + value)`, MSLE. All values must be above -1.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.mean_squared_log_error([0, 3], [1, 3]), 4)
    0.2402
    """
    return _mean(_LOG_ERRORS, multioutput, axis)


@declare("rmsle", "RMSLE", "values", higher_is_better=False)
def root_mean_squared_log_error(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    axis: int | None = None,
) -> Definition:
    """The square root of each output's `mean_squared_log_error`, RMSLE.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.root_mean_squared_log_error([0, 3], [1, 3]), 4)
    0.4901
    """
    return _mean(_LOG_ERRORS, multioutput, axis, root=True)


def _explained(
    forgives_bias: bool, multioutput: Any, force_finite: bool, axis: int | None
) -> Definition:
    perfect, imperfect = (1, 0) if switch("force_finite", force_finite) else (math.nan, -math.inf)

    def filled(sums: Sums, otherwise: Any = None) -> Array:
        """Beside outputs that vary, a constant one counts as it does in scikit-learn."""
        mse, variances = sums.means(), sums.variances()
        if forgives_bias:
            variances, mse = np.split(variances, 2)
        values = 1 - ratio(mse, variances)
        if not variances.all():
            values = np.where(variances == 0, np.where(mse == 0, perfect, imperfect), values)
            values = values if otherwise is None else np.where(variances.any(0), values, otherwise)
        if not (isinstance(multioutput, str) and multioutput == "variance_weighted"):
            return _over_outputs(values, multioutput, axis)
        weights = np.where(variances.any(0), variances, 1)
        with np.errstate(invalid="ignore"):
            return np.asarray((values * weights).sum(0) / weights.sum(0))

    return Definition(
        Errors(squared_error, (true_value, error) if forgives_bias else (true_value,)),
        partial(filled, otherwise=np.nan),
        (-math.inf, 1.0),
        "the true values do not vary",
        lambda sums: np.where(sums.is_one_row and not forgives_bias, np.nan, filled(sums)),
    )


@declare("r2", "R²", "values", higher_is_better=True)
def r2_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    force_finite: bool = True,
    axis: int | None = None,
) -> Definition:
    """R²: one minus the mean squared error over the variance of the true values.

    A perfect model scores 1, always predicting the mean scores 0, and a worse model scores less.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    return _explained(False, multioutput, force_finite, axis)


@declare("explained_variance", "explained variance", "values", higher_is_better=True)
def explained_variance_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    multioutput: MultiOutput = "uniform_average",
    force_finite: bool = True,
    axis: int | None = None,
) -> Definition:
    """One minus the variance of the errors over that of the true values.

    Unlike `r2_score`, it ignores an error that is the same in every row.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.explained_variance_score([1, 2, 3], [2, 3, 4])
    1.0
    """
    return _explained(True, multioutput, force_finite, axis)


def _unit_deviance(power: float, truth: Array, predicted: Array) -> Array:
    y, mean = truth.astype(float, copy=False), predicted.astype(float, copy=False)
    if power == 1:
        halves = y * np.log(np.where(y > 0, y / mean, 1)) - y + mean
    elif power == 2:
        halves = y / mean - np.log(y / mean) - 1
    else:
        a, b = 1 - power, 2 - power
        halves = np.maximum(y, 0) ** b / (a * b) + mean**a * (mean / b - y / a)
    return np.asarray(2 * halves)


def _deviance(power: float) -> Definition:
    if 0 < number_between("power", power, ends=False) < 1:
        raise InputError(f"no Tweedie distribution has a power between 0 and 1, such as {power}")
    least = -math.inf if power < 0 else 0 if power < 2 else _POSITIVE, _POSITIVE
    errors = Errors(partial(_unit_deviance, power), (), least) if power else Errors(squared_error)
    return Definition(errors, lambda s: _one_output(s.means()), NOT_NEGATIVE, is_row_mean=True)


@declare("tweedie_deviance", "Tweedie deviance", "values", higher_is_better=False)
def mean_tweedie_deviance(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    power: float = 0,
    axis: int | None = None,
) -> Definition:
    """The mean deviance of a model whose variance grows as a power of its mean.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true numbers. From the power 1 they may not be negative, and from 2 not zero either.
    y_pred : array-like of shape (rows,)
        The predicted means. They must be positive, unless the power is 0.
    power : float, default 0
        0 gives the squared error, 1 Poisson and 2 gamma. It may not lie between 0 and 1.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_tweedie_deviance([0, 4], [1, 4], power=1.5)
    2.0
    """
    return _deviance(power)


@declare("poisson_deviance", "Poisson deviance", "values", higher_is_better=False)
def mean_poisson_deviance(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Definition:
    """The mean Poisson deviance, for predicted counts: the Tweedie deviance of power 1.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true counts. They may not be negative.
    y_pred : array-like of shape (rows,)
        The predicted means. They must be positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.mean_poisson_deviance([0, 4], [1, 4])
    1.0
    """
    return _deviance(1)


@declare("gamma_deviance", "gamma deviance", "values", higher_is_better=False)
def mean_gamma_deviance(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Definition:
    """The mean gamma deviance, in which only relative errors count: that of Tweedie's power 2.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true amounts. They must be positive.
    y_pred : array-like of shape (rows,)
        The predicted means. They must be positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.mean_gamma_deviance([2, 4], [1, 4]), 4)
    0.3069
    """
    return _deviance(2)


@dataclass(frozen=True)
class AbsoluteErrors(Keeping):
    """Keeps only each row's errors, as the output: (rows, outputs), or (models, rows)."""

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Rows:
        rows = Errors(absolute_error).read(y_true, output, sample_weight, axis)
        with np.errstate(invalid="ignore", over="ignore"):
            errors = absolute_error(rows.truth, rows.output)
        if not np.isfinite(errors.max()) and rows.check:
            rows.check()
        errors = errors if rows.shape else errors.T
        return Rows(np.empty((rows.output.shape[-1], 0)), errors, rows.weights, rows.shape)


def _medians(errors: Array, weights: Array | None, groups: Groups | None) -> Array:
    """Where exactly half of the weight lies above an error, the mean of it and the next."""
    if not len(errors):
        return np.array([np.nan])
    if groups is None and weights is None:  # np.median asks for several places, which is far slower
        parted = np.partition(errors, len(errors) // 2)
        return np.array([(parted[: (len(errors) + 1) // 2].max() + parted[len(errors) // 2]) / 2])
    rows = Scored(np.ones(len(errors), bool), errors, weights, (), errors)
    medians = []
    for (above, _, error_at), offsets in Ranking(Area(Sum.ROC_AREA)).reduce(rows, groups).points:
        half = above[offsets[1:] - 1].repeat(np.diff(offsets)) / 2
        is_reached = above > half * np.array([[1 - 1e-14], [1 + 1e-14]])
        middle = np.fmax.reduceat(np.where(is_reached, error_at, np.nan), offsets[:-1], axis=1)
        medians.append(middle.mean(0))
    return np.concatenate(medians)


@declare("median_absolute_error", "median error", "values", higher_is_better=False)
def median_absolute_error(
    y_true: Data,
    y_pred: Data,
    *,
    multioutput: MultiOutput = "uniform_average",
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The median of the absolute errors. Outliers do not move it.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.median_absolute_error([1, 2, 3], [1, 3, 30])
    1.0
    """

    def formula(kept: KeptRows) -> Array:
        _, errors, weights, shape = kept.rows
        medians = np.array(
            [_medians(e, weights, kept.groups) for e in (errors if shape else errors.T)]
        )
        return _over_outputs(medians.T if shape else medians, multioutput, axis)

    return Definition(AbsoluteErrors(), formula, NOT_NEGATIVE)


@dataclass(frozen=True, eq=False)
class _Largest:
    errors: Array  # (outputs, batch)

    def __add__(self, other: _Largest) -> _Largest:
        return _Largest(np.maximum(self.errors, other.errors))


@dataclass(frozen=True)
class _LargestErrors:
    """Among the rows that have weight."""

    read = AbsoluteErrors().read

    def reduce(self, rows: Rows, groups: Groups | None = None) -> _Largest:
        lines = rows.output if rows.shape else rows.output.T
        lines = lines if rows.weights is None else lines * (rows.weights > 0)
        if groups is None:
            return _Largest(lines.max(1)[None] if rows.shape else lines.max(1)[:, None])
        largest = np.zeros((len(lines), groups.size))
        for own, line in zip(largest, lines, strict=True):
            np.maximum.at(own, groups.numbers(), line)
        return _Largest(largest)


@declare("max_error", "largest error", "values", higher_is_better=False)
def max_error(y_true: Data, y_pred: Data, *, axis: int | None = None) -> Definition:
    """The largest absolute error.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true numbers. They must be finite.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.max_error([1, 2, 3], [1, 3, 30])
    27.0
    """
    return Definition(_LargestErrors(), lambda largest: _one_output(largest.errors), NOT_NEGATIVE)
