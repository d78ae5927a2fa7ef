"""Errors of predicted numbers."""

from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_column,
    as_floats,
    as_numeric,
    as_weights,
    same_index,
)
from watermelon._base.batches import Shape, as_models, unbatched
from watermelon._base.errors import InputError
from watermelon._base.options import one_of, switch
from watermelon.measures.undefined import ratio, told
from watermelon.measures.values.losses import Loss, absolute_error, error, mean_loss, squared_error


class Values(NamedTuple):
    """`predicted` is (models, rows) against one `truth`, or both are (outputs, rows)."""

    truth: Array
    predicted: Array
    weights: Array | None
    shape: Shape | None  # None: the first axis is outputs, to be averaged
    given: tuple[Array, Array]


def mean_squared_error(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    axis: int | None = None,
) -> Any:
    """The mean squared error (formulas 2.2 and 2.3).

    Parameters
    ----------
    y_true, y_pred : (rows,) or (rows, outputs) finite numbers
    sample_weight : (rows,) sampling weights
    multioutput : "uniform_average", "raw_values" for each output, or a weight for each
    axis : the axis of samples in `y_pred`; every other slice is one model
    """
    values = read_values(y_true, y_pred, sample_weight, axis)
    return over_outputs(checked_mean(squared_error, values), values.shape, multioutput)


def root_mean_squared_error(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    axis: int | None = None,
) -> Any:
    """The root of each output's mean squared error. The options are `mean_squared_error`'s."""
    values = read_values(y_true, y_pred, sample_weight, axis)
    return over_outputs(np.sqrt(checked_mean(squared_error, values)), values.shape, multioutput)


def mean_absolute_error(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    axis: int | None = None,
) -> Any:
    """The mean absolute error. The options are those of `mean_squared_error`."""
    values = read_values(y_true, y_pred, sample_weight, axis)
    return over_outputs(checked_mean(absolute_error, values), values.shape, multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
    axis: int | None = None,
) -> Any:
    """The share of the variance that is explained. The options are `mean_squared_error`'s.

    `multioutput` may also be "variance_weighted". If the true values are constant, `force_finite`
    gives 1 to a perfect prediction and 0 to any other, in place of NaN and -inf.
    """
    values = read_values(y_true, y_pred, sample_weight, axis)
    mse = checked_mean(squared_error, values)
    _, variance = mean_and_variance(np.atleast_2d(values.truth), values.weights)
    n_rows = values.truth.shape[-1]
    return r2_over_outputs(mse, variance, n_rows, values.shape, multioutput, force_finite)


def r2_over_outputs(
    mse: Array,
    variance: Array,
    n_rows: int,
    shape: Shape | None,
    multioutput: Any,
    force_finite: bool,
) -> Any:
    scores = r2(mse, variance, switch("force_finite", force_finite)) if n_rows > 1 else mse * np.nan
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        multioutput = variance if shape is None and variance.any() else "uniform_average"
    return over_outputs(told("r2", scores), shape, multioutput)


def r2(mse: Any, variance: Any, force_finite: bool) -> Any:
    perfect, imperfect = (1.0, 0.0) if force_finite else (np.nan, -np.inf)
    return np.where(variance == 0, np.where(mse == 0, perfect, imperfect), 1 - ratio(mse, variance))


def mean_and_variance(truth: Array, weights: Array | None) -> tuple[Array, Array]:
    """Of each row of `truth`."""
    # Measured from one of the values, a constant has a variance of exactly zero.
    origin = truth[:, 0 if weights is None else int(weights.argmax()), None]
    mean = origin + mean_loss(error, origin, truth, weights)[:, None]
    return mean[:, 0], mean_loss(squared_error, mean, truth, weights)


def read_values(y_true: Any, y_pred: Any, sample_weight: Any, axis: int | None) -> Values:
    same_index(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
    arrays = as_numeric("y_true", y_true), as_numeric("y_pred", y_pred)
    truth, predicted = (
        a.astype(float) if a.dtype.kind == "O" or a.itemsize > 8 else a for a in arrays
    )
    weights = as_weights(sample_weight, len(truth))
    if axis is None and truth.ndim == 2 and truth.shape[1] > 1:
        if predicted.shape != truth.shape:
            raise InputError(f"y_pred has the shape {predicted.shape}, but y_true {truth.shape}")
        return Values(truth.T, predicted.T, weights, None, arrays)
    predicted, shape = as_models("y_pred", predicted, axis, len(truth))
    return Values(as_column("y_true", truth), predicted, weights, shape or None, arrays)


def checked_mean(loss: Loss, values: Values) -> Array:
    """The mean loss. A NaN or infinity in the input shows in it, and only then is searched for."""
    means = mean_loss(loss, values.truth, values.predicted, values.weights)
    if not np.isfinite(means).all():
        as_floats("y_true", values.given[0])
        as_floats("y_pred", values.given[1])
        raise InputError("the errors are too large for float64; rescale y_true and y_pred")
    return means


def over_outputs(scores: Array, shape: Shape | None, multioutput: Any) -> Any:
    if isinstance(multioutput, str):
        one_of("multioutput", multioutput, ("uniform_average", "raw_values"))
        if shape is not None:
            return unbatched(scores, shape)
        return scores if multioutput == "raw_values" else float(scores.sum() / len(scores))
    if shape is not None or as_numeric("multioutput", multioutput).shape != scores.shape:
        raise InputError("multioutput must have one weight for each column of y_true")
    return float(np.average(scores, weights=as_weights(multioutput, len(scores), "multioutput")))
