"""Measures that judge all classes together."""

import math
import re
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import Array, as_floats, same_index
from watermelon._base.batches import unbatched
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.labels import listed_labels
from watermelon._base.machine import require_memory
from watermelon._base.options import number_between, one_of, switch
from watermelon._base.text import listing
from watermelon.measures.labels import formulas
from watermelon.measures.labels.agreement import comparable, right_and_wrong
from watermelon.measures.labels.averages import chosen_classes
from watermelon.measures.labels.counting import Pairs, class_counts, read_pairs, row_counts, tally
from watermelon.measures.labels.formulas import Counts
from watermelon.measures.labels.matrix import confusion_matrix
from watermelon.measures.undefined import ratio, told

_RATERS = {"y_true": "y1", "y_pred": "y2"}


def accuracy_score(
    y_true: Any,
    y_pred: Any,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    axis: int | None = None,
) -> Any:
    """The share of rows predicted right (formula 2.5), or without `normalize` their number.

    A multilabel row is right when all its labels are. With `axis`, the axis of samples in
    `y_pred`, every other slice is one model.
    """
    counts = _right_as_found(y_true, y_pred, sample_weight, axis)
    return formulas.recall(counts) if switch("normalize", normalize) else counts.tp * 1.0


def error_rate(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, axis: int | None = None
) -> Any:
    """The share of rows predicted wrong (formula 2.4)."""
    return formulas.fnr(_right_as_found(y_true, y_pred, sample_weight, axis))


def balanced_accuracy_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    adjusted: bool = False,
    axis: int | None = None,
) -> Any:
    """The mean recall of the classes in `y_true`; `adjusted` makes chance 0 and perfection 1."""
    pairs = _one_label_per_row(read_pairs(y_true, y_pred, sample_weight, axis))
    counts = class_counts(pairs)
    values = formulas.balanced_accuracy(counts)
    if switch("adjusted", adjusted):
        chance = 1 / np.count_nonzero(counts.tp + counts.fn, axis=0)
        values = told("adjusted balanced accuracy", ratio(values - chance, 1 - chance))
    return unbatched(values, pairs.shape)


def matthews_corrcoef(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, axis: int | None = None
) -> Any:
    """The correlation of true and predicted classes, from -1 to 1."""
    pairs = _one_label_per_row(read_pairs(y_true, y_pred, sample_weight, axis))
    return told("mcc", unbatched(formulas.mcc(class_counts(pairs)), pairs.shape))


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = np.nan,
    axis: int | None = None,
) -> Any:
    """Agreement beyond chance. With `weights`, a miss costs more the further apart the classes."""
    one_of("weights", weights, (None, "linear", "quadratic"))
    try:
        matrix = confusion_matrix(y1, y2, labels=labels, sample_weight=sample_weight, axis=axis)
    except (InputError, InputTypeError) as error:
        message = re.sub(r"(?<!')\by_(true|pred)\b", lambda name: _RATERS[name[0]], str(error))
        raise type(error)(message) from None
    if weights is None:
        values = formulas.kappa(matrix._per_class)
    else:
        require_memory("weighted kappa", 48 * math.prod(matrix.shape))
        cells = np.asarray(matrix, float)
        place = np.arange(len(matrix.labels))
        if labels is None and axis is not None:  # another model's classes must not widen the gaps
            held = np.asarray(confusion_matrix(y1, y2, axis=axis))
            place = np.cumsum(held.sum(-1) + held.sum(-2) > 0, axis=-1)
        gaps = np.abs(place[..., None] - place[..., None, :]) ** (1 if weights == "linear" else 2)
        values = formulas.weighted_kappa(cells, gaps)
    told("kappa", values, outcome=f"it counts as {replace_undefined_by}")
    if np.ndim(values) == 0:
        return float(values if values == values else replace_undefined_by)
    return np.where(np.isnan(values), replace_undefined_by, values)


def cost_sensitive_error(
    y_true: Any,
    y_pred: Any,
    *,
    fn_cost: float | None = None,
    fp_cost: float | None = None,
    cost_matrix: Any = None,
    labels: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    axis: int | None = None,
) -> Any:
    """The mean cost per row (formula 2.23).

    For two classes give `fn_cost`, the cost of missing a positive, and `fp_cost`, that of a false
    alarm; each is 1 unless given. For any classes give `cost_matrix`, whose rows are the true
    and columns the predicted classes, in the order of `labels` or else sorted. A pandas frame
    brings its own labels.
    """
    if cost_matrix is None:
        pairs = read_pairs(y_true, y_pred, sample_weight, axis)
        counted = tally(_one_label_per_row(pairs))
        if np.count_nonzero(counted.held.any(1)) > 2:
            raise InputError("there are more than two classes; give their costs as cost_matrix")
        counts = chosen_classes(counted, "binary", None, pos_label).counts.at(0)
        return unbatched(formulas.cost(counts, *error_costs(fn_cost, fp_cost)), pairs.shape)
    if fn_cost is not None or fp_cost is not None:
        raise InputError("give either cost_matrix, or fn_cost and fp_cost")
    matrix = confusion_matrix(y_true, y_pred, sample_weight=sample_weight, axis=axis)
    cells = np.asarray(matrix)
    total = (cells * _costs_of(matrix.labels.tolist(), cost_matrix, labels)).sum((-2, -1))
    values = total / cells.sum((-2, -1))
    return values if values.ndim else float(values)


def error_costs(fn_cost: float | None, fp_cost: float | None) -> tuple[float, float]:
    largest = float(np.finfo(np.float32).max)
    return (
        1.0 if fn_cost is None else number_between("fn_cost", fn_cost, 0, largest),
        1.0 if fp_cost is None else number_between("fp_cost", fp_cost, 0, largest),
    )


def _costs_of(found: list[Any], cost_matrix: Any, labels: Any) -> Array:
    """The costs among the classes found, in their order."""
    costs = as_floats("cost_matrix", cost_matrix)
    rows = columns = found if labels is None else listed_labels(labels, found)
    if hasattr(cost_matrix, "loc"):
        rows, columns = list(cost_matrix.index), list(cost_matrix.columns)
    elif labels is None and costs.shape == (2, 2) and set(found) <= {0, 1}:
        rows = columns = [0, 1]
    if costs.shape != (len(set(rows)), len(set(columns))):
        raise InputError(
            f"cost_matrix has the shape {costs.shape}, but the classes are {listing(rows)}; "
            "name its classes by labels="
        )
    row_of, column_of = ({label: i for i, label in enumerate(side)} for side in (rows, columns))
    if unpriced := [label for label in found if label not in row_of or label not in column_of]:
        raise InputError(f"cost_matrix has no costs for the labels {listing(unpriced)}")
    if rows == columns == found:
        return costs
    return costs[np.ix_([row_of[label] for label in found], [column_of[label] for label in found])]


def _one_label_per_row(pairs: Pairs) -> Pairs:
    if pairs.is_multilabel:
        raise InputError("this measure needs one label per row, not multilabel input")
    return pairs


def _right_as_found(y_true: Any, y_pred: Any, sample_weight: Any, axis: int | None) -> Counts:
    """The right rows as `tp` and the wrong ones as `fn`, in the caller's shape."""
    if axis is None and getattr(y_true, "ndim", 1) == 1:
        same_index(y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
        truth, predicted = columns = comparable(inputs := {"y_true": y_true, "y_pred": y_pred})
        if type(truth) is not np.ndarray or truth.ndim == predicted.ndim == 1:
            ((right, wrong),) = right_and_wrong(inputs, columns, sample_weight)[0].tolist()
            return Counts(right, 0, wrong, 0)
    pairs = read_pairs(y_true, y_pred, sample_weight, axis)
    if pairs.is_multilabel and type(pairs.truth) is np.ndarray:
        # Each row's labels are compared as one item, once every True is the same byte.
        rows = (np.logical_or(t.T, t.T, order="C").view(f"S{len(t)}")[:, 0] for t in pairs[:2])
        return _right_as_found(next(rows), next(rows), pairs.weights, None)
    if pairs.is_multilabel:
        counts = row_counts(pairs, None)
        right = (counts.fp + counts.fn == 0)[:, 0]
        pairs = pairs._replace(truth=np.ones_like(right), predicted=right[None])
    tp, _, fn, _ = class_counts(pairs)
    return Counts(unbatched(tp.sum(0), pairs.shape), 0, unbatched(fn.sum(0), pairs.shape), 0)
