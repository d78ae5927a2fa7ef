"""Several confusion matrices at once: one for each label, class, fold or data set."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

import numpy as np

from watermelon._base.batches import unbatched
from watermelon._base.errors import InputTypeError
from watermelon._base.options import is_listed, number_between, one_of, switch
from watermelon.measures import rates
from watermelon.measures.averages import averaged, chosen_classes
from watermelon.measures.declaring import Data, Value
from watermelon.measures.docstrings import documented
from watermelon.measures.matrix import ConfusionMatrix
from watermelon.measures.undefined import warn_undefined
from watermelon.summaries.counts import ClassCounts, Confusion, Counts, row_counts
from watermelon.summaries.pairs import read_pairs


@documented("labels")
def multilabel_confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    samplewise: bool = False,
) -> ConfusionMatrix:
    """One 2 x 2 confusion matrix for each label or class, against the rest.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        The true classes, or for multilabel data a dense or sparse table of 0 and 1.
    y_pred : array-like of the same shape
        The predictions.
    samplewise : bool, default False
        For multilabel data, give a matrix for each row instead.

    Returns
    -------
    ConfusionMatrix
        A batch of the shape (labels, 2, 2). Each matrix is `[[tn, fp], [fn, tp]]`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.multilabel_confusion_matrix([[1, 0], [1, 1]], [[1, 0], [0, 1]]).recall
    array([0.5, 1. ])
    """
    pairs = read_pairs(y_true, y_pred, sample_weight, None)
    chosen = chosen_classes(Confusion().reduce(pairs), labels)
    counts = chosen.counts
    if switch("samplewise", samplewise):
        counts = row_counts(pairs, chosen.classes.astype(int) if pairs.is_multilabel else None)
        if pairs.weights is not None:
            counts = Counts(*(count * pairs.weights for count in counts))
    tables = np.column_stack([counts.tn, counts.fp, counts.fn, counts.tp]).reshape(-1, 2, 2)
    return ConfusionMatrix(tables, np.array([False, True]))


def average_measure(
    measure: str,
    matrices: ConfusionMatrix | Iterable[ConfusionMatrix],
    *,
    average: Literal["micro", "macro", "macro_pr", "weighted"],
    beta: float = 1.0,
) -> Value:
    """Average a measure over several confusion matrices (formulas 2.12 to 2.17).

    Parameters
    ----------
    measure : str
        A measure of one class, such as "precision", "recall", "f1", "fbeta" or "specificity".
    matrices : ConfusionMatrix or a list of them
        One for each fold or data set. A single matrix is averaged over its classes or labels.
    average : {"micro", "macro", "macro_pr", "weighted"}
        From the summed counts; the mean of the values; the book's macro-F, which is the F of
        macro-precision and macro-recall; or the mean weighted by the positive rows.
    beta : float, default 1
        For "fbeta": recall counts this many times as much as precision.

    Returns
    -------
    float or ndarray
        The average; for a batch of models, one for each.

    Examples
    --------
    >>> import watermelon as wm
    >>> folds = [wm.confusion_matrix([1, 1, 0], [1, 0, 0]), wm.confusion_matrix([1, 0], [1, 1])]
    >>> wm.average_measure("f1", folds, average="macro_pr")
    0.75
    """
    one_of("measure", measure, [*rates.BY_NAME, "fbeta"])
    one_of("average", average, ("micro", "macro", "macro_pr", "weighted"))
    if isinstance(matrices, ConfusionMatrix):
        is_batch = len(matrices.shape) > 2 and matrices.pos_label is not None
        counts = matrices._counts if is_batch else matrices._per_class
    else:
        listed = list(matrices) if is_listed(matrices) else []
        if not listed or not all(
            isinstance(m, ConfusionMatrix) and len(m.shape) == 2 for m in listed
        ):
            raise InputTypeError("matrices must be one or more results of confusion_matrix")
        # A fold that lacks some classes may look binary, though the problem is not.
        by_class = any(matrix.pos_label is None for matrix in listed)
        parts = (
            m._per_class if by_class and m._named_positive is None else m._counts for m in listed
        )
        counts = Counts(*map(np.hstack, zip(*parts, strict=True)))
    shape = counts.tp.shape[1:]
    counts = Counts(*(count.reshape(len(count), -1) for count in counts))
    rate = rates.BY_NAME.get(measure) or rates.fbeta(number_between("beta", beta, 0))
    values = averaged(measure, rate, ClassCounts.numbered(counts), average, None)
    if average == "micro":
        warn_undefined(measure, rate.undefined, values)
    result: Value = unbatched(values, shape)
    return result
