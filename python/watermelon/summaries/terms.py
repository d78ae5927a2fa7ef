"""From users' predicted numbers or probabilities to the rows whose terms are summed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_column,
    as_contiguous,
    as_floats,
    as_numeric,
    as_weights,
    finite_range,
    has_columns,
    refuse_length,
    refuse_nan,
    refuse_where,
    require_same_shape,
    same_index,
)
from watermelon._base.batches import as_models
from watermelon._base.errors import InputError, warn
from watermelon._base.labels import code_labels
from watermelon._base.names import column_numbers, in_order_of
from watermelon._base.positive import indicators, positive_label, positives
from watermelon.summaries.rows import Keeping
from watermelon.summaries.sums import Means, Term, Terms, error


@dataclass(frozen=True)
class Errors(Means):
    """Of predicted numbers. `term(truth, predicted)` works item by item, and keeps a NaN."""

    term: Term
    centred: tuple[Term, ...] = ()
    least: tuple[float, float] = (-math.inf, -math.inf)  # that the truth and a prediction may be

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        same_index(y_true=y_true, y_pred=output, sample_weight=sample_weight)
        output = in_order_of(y_true, output, "y_pred")
        truth, predicted = _numbers("y_true", y_true), _numbers("y_pred", output)
        weights = as_weights(sample_weight, len(truth))
        check = partial(_refuse_infinite, y_true=truth, y_pred=predicted)
        for (name, values), least in zip(check.keywords.items(), self.least, strict=True):
            if least > -math.inf and float(values.min()) < least:
                relation = "at least" if least == round(least) else "above"
                fault = f"must be {relation} {round(least)}, but is not"
                refuse_where(name, values < np.float64(least), fault)
        if axis is None and truth.ndim == 2 and truth.shape[1] > 1:
            require_same_shape("y_pred", predicted.shape, truth.shape)
            return Terms(truth.T, predicted.T, weights, (), self.term, check=check)
        predicted, shape = as_models("y_pred", predicted, axis, len(truth))
        return Terms(as_column("y_true", truth), predicted, weights, shape, self.term, check=check)


@dataclass(frozen=True)
class Items(Means):
    """Of a score for each item, which needs no truth."""

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        if y_true is not None:
            raise InputError("must be None: the mean is of the scores alone", argument="y_true")
        same_index(y_score=output, sample_weight=sample_weight)
        given = _numbers("y_score", output)
        scores, shape = as_models("y_score", given, axis)
        weights = as_weights(sample_weight, scores.shape[1])
        check = partial(_refuse_infinite, y_score=given)
        return Terms(np.zeros(1), scores, weights, shape, error, check=check)


@dataclass(frozen=True)
class Forecasts(Means):
    """Of the positive class's probability, or of a column for each class.

    `of_positive` gets bools and (models, rows) probabilities. `of_classes` gets each row's true
    column and a table (1, classes, rows). Both give (models, rows), and so does `of_labels`,
    which gets two such tables of multilabel data. The terms of other scores than probabilities
    must keep a NaN.
    """

    of_positive: Term
    of_classes: Term
    pos_label: Any = None
    labels: tuple[Any, ...] | None = None
    n_bins: int = 0
    are_probabilities: bool = True
    of_labels: Term | None = None

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        name, pos_label = "y_proba" if self.are_probabilities else "y_score", self.pos_label
        same_index(y_true=y_true, sample_weight=sample_weight, **{name: output})
        given = as_numeric(name, in_order_of(y_true, output, name))
        given = as_contiguous(given, None if given.dtype.char in "dfe" else np.float64)
        if self.are_probabilities:
            low, high = finite_range(
                name, given if given.itemsize > 2 else given.astype(np.float32)
            )
            if low < 0 or high > 1:
                refuse_where(name, (given < 0) | (given > 1), "is not a probability, from 0 to 1,")
        check = partial(refuse_nan, name, given)
        if axis is not None or given.ndim != 2 or given.shape[1] == 1:
            if self.labels is not None:
                _, classes = column_numbers(y_true, None, self.labels, f"a binary {name}", 2)
                pos_label = positive_label(classes, pos_label)
            truth = positives("y_true", y_true, pos_label)
            given, shape = as_models(name, given, axis, len(truth))
            weights = as_weights(sample_weight, len(truth))
            return Terms(truth, given, weights, shape, self.of_positive, 0, self.n_bins, check)
        truth, classes = self._true_columns(y_true, output, name, given.shape[1])
        if pos_label is not None:
            positive_label(classes, pos_label)
        if len(truth) != len(given):
            refuse_length(name, len(given), len(truth))
        if self.are_probabilities and not _sum_to_one(given):
            warn("the rows of y_proba do not sum to one", UserWarning)
        weights = as_weights(sample_weight, len(truth))
        term = self.of_labels if self.of_labels and truth.ndim > 1 else self.of_classes
        truth = truth.T[None] if truth.ndim > 1 else truth
        return Terms(truth, given.T[None], weights, (), term, len(classes), self.n_bins, check)

    def _true_columns(self, y_true: Any, table: Any, name: str, n: int) -> tuple[Array, list[Any]]:
        """Each row's true column, and the columns' classes. One-hot labels count as those."""
        if has_columns(y_true):
            (codes,), low, classes = code_labels(y_true=y_true)
            if codes.shape[1:] == (n,):
                hot = indicators(codes, low, classes)
                if self.of_labels and (hot.sum(1) != 1).any():
                    return hot, list(range(n))
                refuse_where("y_true", hot.sum(1) != 1, "has several columns, but is not one-hot")
                return hot.argmax(1), list(range(n))
        return column_numbers(y_true, table, self.labels, name, n)


@dataclass(frozen=True)
class Losses(Means):
    """Of a user's `loss(y_true, output)`, which sees the rows as they were given, in pieces."""

    loss: Callable[[Any, Any], Any]
    takes_labels: bool

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        truth, given, weights, shape = Keeping().read(y_true, output, sample_weight, axis)
        truth = _unless_one_column(truth)
        lines = given if shape else _unless_one_column(given).T[None]
        check = partial(_refuse_missing, y_true=truth, y_pred=given)
        truth = truth.T[None] if truth.ndim > 1 else truth
        return Terms(truth, lines, weights, shape, self._of_lines, check=check)

    def _of_lines(self, truth: Array, lines: Array) -> Array:
        truth = truth[0].T if truth.ndim > 1 else truth
        losses = [np.asarray(self.loss(_for_loss(truth), _for_loss(line.T))) for line in lines]
        if losses[0].shape != (len(truth),) or losses[0].dtype.kind not in "biuf":
            raise InputError(
                f"the loss must give one number for each row, but for {len(truth)} rows it gave "
                f"the shape {losses[0].shape} of {losses[0].dtype}"
            )
        if any(side.dtype.kind == "f" and np.isnan(side.max()) for side in (truth, lines)):
            return np.full((len(lines), len(truth)), np.nan)  # a comparison would have hidden it
        return losses[0][None] if len(losses) == 1 else np.stack(losses)


def _unless_one_column(table: Array) -> Array:
    """Beside an array of one axis, a table of one column would broadcast."""
    return table[:, 0] if table.shape[1:] == (1,) else table


def _for_loss(values: Array) -> Array:
    """Read-only, and wide enough for a difference: in the uint8 of an image, 1 - 2 is 255."""
    is_narrow = values.dtype.kind in "iu" or values.dtype == np.float16
    values = np.asarray(values, np.promote_types(values.dtype, int) if is_narrow else None).view()
    values.flags.writeable = False
    return values


def _numbers(name: str, values: Any) -> Array:
    array = as_numeric(name, values)
    return array.astype(float) if array.dtype.kind == "O" or array.itemsize > 8 else array


def _refuse_infinite(**inputs: Array) -> NoReturn:
    for name, values in inputs.items():
        as_floats(name, values)
    raise InputError(f"the errors are too large for float64; rescale {' and '.join(inputs)}")


def _refuse_missing(**inputs: Array) -> None:
    for name, values in inputs.items():
        refuse_nan(name, values)


def _sum_to_one(table: Array) -> bool:
    """To the precision in which the table was computed. A tensor of 16 bits is read as float32."""
    gap = np.abs(np.einsum("ij->i", table) - 1).max()
    if gap <= float(np.finfo(table.dtype).eps) ** 0.5:
        return True
    was_narrow = table.dtype == np.float32 and not (table.view(np.uint32) & (2**13 - 1)).any()
    return bool(was_narrow and gap <= 2**-3.5)
