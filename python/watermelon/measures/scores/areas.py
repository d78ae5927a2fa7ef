"""AUC, average precision, rank loss and the break-even point."""

from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import as_numeric, same_index
from watermelon._base.errors import InputError
from watermelon._base.options import number_between, one_of
from watermelon._base.positive import one_label
from watermelon.measures.scores import formulas
from watermelon.measures.scores.multiclass import (
    ScoreAverage,
    against_rest,
    each_pair,
    read_columns,
)
from watermelon.measures.scores.ordering import read_scored, sums
from watermelon.measures.undefined import told


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: ScoreAverage = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Any = None,
    pos_label: Any = None,
    axis: int | None = None,
) -> Any:
    """The area under the ROC curve (formula 2.20).

    It is the chance that a positive row scores above a negative one; a tie counts half.

    Parameters
    ----------
    y_true : (rows,) labels, or (rows, labels) of 0 and 1 for multilabel data
    y_score : (rows,) scores of the positive class, or (rows, classes); only their order counts
    average : over classes or labels: "macro", "weighted", "micro", "samples", or None for each
    sample_weight : (rows,) sampling weights
    max_fpr : take the area only this far, and rescale it so that chance is still 0.5
    multi_class : "ovr" for each class against the rest, "ovo" for each pair of classes
    labels : the classes of the columns of `y_score`; by default those of `y_true`, sorted
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    axis : the axis of samples in `y_score`; every other slice is one binary model

    >>> roc_auc_score([1, 0, 1, 0], [0.7, 0.7, 0.7, 0.2])
    0.75
    """
    measure = formulas.ROC_AUC
    if max_fpr is not None:
        if number_between("max_fpr", max_fpr, 0, 1) == 0:
            raise InputError("max_fpr must be above 0")
        measure = measure._replace(share=float(max_fpr))
    if type(multi_class) is not str or multi_class != "raise":
        one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    return _ranked(
        measure, y_true, y_score, pos_label, sample_weight, axis, average, labels, multi_class
    )


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: ScoreAverage = "macro",
    pos_label: Any = None,
    sample_weight: Any = None,
    labels: Any = None,
    axis: int | None = None,
) -> Any:
    """The area under the P-R curve, as steps. The options are those of `roc_auc_score`."""
    measure = formulas.AVERAGE_PRECISION
    return _ranked(measure, y_true, y_score, pos_label, sample_weight, axis, average, labels)


def rank_loss(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    axis: int | None = None,
) -> Any:
    """The share of positive-negative pairs in the wrong order, ties as half (formula 2.21)."""
    return 1 - _binary(formulas.ROC_AUC, y_true, y_score, pos_label, sample_weight, axis)


def break_even_point(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    axis: int | None = None,
) -> Any:
    """Precision where it equals recall: among as many top rows as there are positives.

    Where that cut falls among tied scores, it is the mean over all their orders.
    """
    return _binary(formulas.BREAK_EVEN, y_true, y_score, pos_label, sample_weight, axis)


def _binary(
    measure: formulas.Ranked,
    y_true: Any,
    y_score: Any,
    pos_label: Any,
    weights: Any,
    axis: int | None,
) -> Any:
    scored = read_scored(y_true, y_score, pos_label, weights, axis)
    return told(measure.name, measure.of(*sums(scored, measure.kind, measure.share)))


def _ranked(
    measure: formulas.Ranked,
    y_true: Any,
    y_score: Any,
    pos_label: Any,
    weights: Any,
    axis: int | None,
    average: ScoreAverage,
    labels: Any,
    multi_class: str | None = None,
) -> Any:
    if type(average) is not str or average != "macro":
        one_of("average", average, ("macro", "weighted", "micro", "samples", None))
    scores = y_score
    if type(y_score) is not np.ndarray:
        same_index(y_true=y_true, y_score=y_score, sample_weight=weights)
        scores = as_numeric("y_score", y_score)
    if axis is not None or scores.ndim != 2 or scores.shape[1] == 1:
        return _binary(measure, y_true, scores, pos_label, weights, axis)
    if one_label(pos_label) not in (None, 1):
        raise InputError("with pos_label, y_score must be that class's one column of scores")
    columns = read_columns(y_true, as_numeric("y_score", scores), labels, weights)
    if not columns.is_multilabel:
        if multi_class is None and len(columns.classes) == 2:
            raise InputError("for two classes, y_score must be the positive one's column alone")
        if multi_class == "raise":
            raise InputError(
                f"y_score has {scores.shape[1]} columns; for classes choose multi_class='ovr' or "
                "'ovo', for several models pass axis=0, or pass the positive class's column alone"
            )
        if measure.share != 1:
            raise InputError("max_fpr needs binary or multilabel labels")
        if multi_class == "ovo":
            return each_pair(columns, average)
    return against_rest(measure, columns, average)
