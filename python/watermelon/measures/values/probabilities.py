"""Errors of predicted probabilities."""

from typing import Any, Literal, NamedTuple

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_numeric,
    as_weights,
    finite_range,
    plain,
    refuse_length,
    refuse_where,
    same_index,
)
from watermelon._base.batches import Shape, as_models, unbatched
from watermelon._base.errors import InputError, warn
from watermelon._base.labels import code_labels, column_numbers, one_hot
from watermelon._base.options import one_of, switch
from watermelon._base.positive import indicators, positive_label, positives
from watermelon.measures.values.losses import loss_sums, mean_loss, squared_error, surprise


class Forecast(NamedTuple):
    """Bools and (models, rows) probabilities, or column numbers and (rows, classes)."""

    truth: Array
    probabilities: Array
    weights: Array | None
    shape: Shape

    @property
    def is_binary(self) -> bool:
        return self.truth.dtype == np.bool_

    def brier_terms(self, scale_by_half: bool | str) -> tuple[Array, Array, float]:
        """Outcomes and probabilities, a line to a model or class, and their errors' factor."""
        n_classes = 2 if self.is_binary else self.probabilities.shape[1]
        factor = 0.5 if (n_classes == 2 if scale_by_half == "auto" else scale_by_half) else 1.0
        if self.is_binary:  # the other class has the same error
            return self.truth, self.probabilities, 2 * factor
        return one_hot(self.truth, n_classes), self.probabilities.T, factor

    def log_terms(self) -> tuple[Array, Array]:
        """Outcomes and (models, rows) probabilities; of several classes, only the true one's."""
        if self.is_binary:
            return self.truth, self.probabilities
        given = np.take_along_axis(self.probabilities, self.truth[:, None], 1)
        return np.ones(len(given), bool), given.T


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | Literal["auto"] = "auto",
    axis: int | None = None,
) -> Any:
    """The mean squared error of probabilities, summed over the classes.

    Parameters
    ----------
    y_true : (rows,) labels
    y_proba : (rows,) probabilities of the positive class, or (rows, classes)
    sample_weight : (rows,) sampling weights
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    labels : the sorted classes of the columns, if `y_true` lacks some
    scale_by_half : halve the sum, so that it is at most 1; by default for two classes
    axis : the axis of samples in `y_proba`; every other slice is one binary model
    """
    one_of("scale_by_half", scale_by_half, ("auto", True, False))
    forecast = read_forecast(y_true, y_proba, pos_label, labels, sample_weight, axis)
    happened, given, factor = forecast.brier_terms(scale_by_half)
    errors = factor * mean_loss(squared_error, happened, given, forecast.weights)
    return unbatched(errors if forecast.is_binary else errors.sum(keepdims=True), forecast.shape)


def log_loss(
    y_true: Any,
    y_proba: Any,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    pos_label: Any = None,
    axis: int | None = None,
) -> Any:
    """The mean of minus the log of the true class's probability; without `normalize` the sum.

    The other options are those of `brier_score_loss`.
    """
    forecast = read_forecast(y_true, y_proba, pos_label, labels, sample_weight, axis)
    total = mean_loss if switch("normalize", normalize) else loss_sums
    return unbatched(total(surprise, *forecast.log_terms(), forecast.weights), forecast.shape)


def read_forecast(
    y_true: Any, y_proba: Any, pos_label: Any, labels: Any, sample_weight: Any, axis: int | None
) -> Forecast:
    same_index(y_true=y_true, y_proba=y_proba, sample_weight=sample_weight)
    given = as_numeric("y_proba", y_proba)
    given = plain(given, None if given.dtype.char in "dfe" else np.float64)
    low, high = finite_range("y_proba", given if given.itemsize > 2 else given.astype(np.float32))
    if low < 0 or high > 1:
        refuse_where("y_proba", (given < 0) | (given > 1), "is not a probability, from 0 to 1,")
    shape: Shape = ()
    if axis is not None or given.ndim != 2 or given.shape[1] == 1:
        if labels is not None:
            _, classes = column_numbers(code_labels(y_true=y_true), labels, "a binary y_proba", 2)
            pos_label = positive_label(classes, pos_label)
        truth = positives("y_true", y_true, pos_label)
        given, shape = as_models("y_proba", given, axis, len(truth))
    else:
        truth, classes = _columns_of(y_true, labels, given.shape[1])
        if pos_label is not None:
            positive_label(classes, pos_label)
        if len(truth) != len(given):
            refuse_length("y_proba", len(given), len(truth))
        if classes != sorted(classes):  # scikit-learn would sort them, and leave the columns
            raise InputError("labels must be sorted, as the columns of predict_proba are")
        if np.abs(np.einsum("ij->i", given) - 1).max() > np.finfo(given.dtype).eps ** 0.5:
            warn("the rows of y_proba do not sum to one", UserWarning)
    return Forecast(truth, given, as_weights(sample_weight, len(truth)), shape)


def _columns_of(y_true: Any, labels: Any, n_columns: int) -> tuple[Array, list[Any]]:
    """Each row's true column, and the columns' classes. The labels may be given one-hot."""
    (codes,), low, classes = coded = code_labels(y_true=y_true)
    if codes.shape[1:] != (n_columns,):
        return column_numbers(coded, labels, "y_proba", n_columns)
    hot = indicators(codes, low, classes)
    refuse_where("y_true", hot.sum(1) != 1, "has several columns, but is not one-hot")
    return hot.argmax(1), list(range(n_columns))
