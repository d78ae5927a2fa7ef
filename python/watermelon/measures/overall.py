"""Measures of predicted labels that judge all classes together."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import are_columns, same_index
from watermelon._base.errors import InputError, Refusal, relocated
from watermelon._base.labels import code_labels, listed_labels
from watermelon._base.machine import require_memory
from watermelon._base.options import one_of, switch
from watermelon._base.text import listing
from watermelon.measures import rates
from watermelon.measures.declaring import Data, declare
from watermelon.measures.measure import NOT_NEGATIVE, SHARE, Definition
from watermelon.measures.undefined import ONE_CLASS, ratio
from watermelon.summaries.counts import ClassCounts, Confusion, Counts

_CLASSES, _CELLS, _WHOLE_ROWS = Confusion(), Confusion(by_cell=True), Confusion(whole_rows=True)


def class_counts(summary: ClassCounts) -> Counts:
    if summary.is_multilabel:
        raise InputError("this measure needs one label per row, not multilabel input")
    return summary.counts


def n_rows(summary: ClassCounts) -> Any:
    return (summary.counts.tp + summary.counts.fn).sum(0)


def _share_of_rows(counts_right: bool, normalize: bool) -> Definition:
    rate, count = (rates.accuracy, "tp") if counts_right else (rates.error_rate, "fn")

    def direct(y_true: Any, y_pred: Any, sample_weight: Any, axis: int | None) -> float | None:
        """Integers are always labels, so they need no check and no table."""
        if sample_weight is None and axis is None and are_columns(y_true, y_pred, "biu"):
            n_right = int(np.count_nonzero(y_true == y_pred))
            return (n_right if counts_right else len(y_true) - n_right) / len(y_true)
        return None

    if not switch("normalize", normalize):
        return Definition(
            _WHOLE_ROWS, lambda s: getattr(s.counts, count).sum(0, float), NOT_NEGATIVE
        )
    share = Definition(_WHOLE_ROWS, lambda s: rate(s.counts), SHARE, trials=n_rows, direct=direct)
    return share._replace(is_row_mean=True)


@declare("accuracy", "accuracy", "labels", higher_is_better=True)
def accuracy_score(
    y_true: Data,
    y_pred: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The share of the rows that are predicted right (formula 2.5).

    It also takes multilabel tables of 0 and 1. A row is then right if all its labels are.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.accuracy_score(["cat", "dog", "dog", "owl"], ["cat", "dog", "cat", "owl"])
    0.75
    """
    return _share_of_rows(True, normalize)


@declare("error_rate", "error rate", "labels", higher_is_better=False)
def zero_one_loss(
    y_true: Data,
    y_pred: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The share of the rows that are predicted wrong: scikit-learn's name for `error_rate`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.zero_one_loss([0, 1, 1, 1], [0, 1, 0, 0], normalize=False)
    2.0
    """
    return _share_of_rows(False, normalize)


@declare("error_rate", "error rate", "labels", higher_is_better=False)
def error_rate(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Definition:
    """The share of the rows that are predicted wrong (formula 2.4), or 1 - accuracy.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.error_rate([0, 1, 1, 1], [0, 1, 1, 0])
    0.25
    """
    return _share_of_rows(False, normalize=True)


@declare("hamming_loss", "Hamming loss", "labels", higher_is_better=False)
def hamming_loss(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Definition:
    """The share of the labels that are predicted wrong.

    In multilabel tables of 0 and 1, each cell counts. With one label in a row, it is `error_rate`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """

    def formula(summary: ClassCounts) -> Any:
        if summary.is_multilabel:
            return rates.cost(summary.counts.pooled(), 1, 1)
        return rates.error_rate(summary.counts)

    return Definition(_CLASSES, formula, SHARE, is_row_mean=True)


@declare("balanced_accuracy", "balanced accuracy", "labels", higher_is_better=True)
def balanced_accuracy_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    adjusted: bool = False,
    axis: int | None = None,
) -> Definition:
    """The mean recall of the classes in `y_true`. A rare class counts as much as a common one.

    Parameters
    ----------
    adjusted : bool, default False
        Rescale it so that guessing scores 0 and a perfect model 1.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """

    def formula(summary: ClassCounts) -> Any:
        values = rates.balanced_accuracy(counts := class_counts(summary))
        if not adjusted:
            return values
        chance = ratio(1, np.count_nonzero(counts.tp + counts.fn, axis=0))
        return ratio(values - chance, 1 - chance)

    if switch("adjusted", adjusted):
        return Definition(_CLASSES, formula, (-1.0, 1.0), ONE_CLASS, among=ClassCounts.among)
    return Definition(_CLASSES, formula, SHARE, among=ClassCounts.among)


@declare("mcc", "MCC", "labels", higher_is_better=True)
def matthews_corrcoef(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Definition:
    """Matthews' correlation (MCC) of true and predicted classes: 1 is perfect, and 0 is guessing.

    If either side has only one class it is undefined, and counts as 0 with a warning.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.matthews_corrcoef([0, 0, 1, 1], [0, 1, 1, 1]), 3)
    0.577
    """
    formula, undefined, _ = rates.mcc
    return Definition(_CLASSES, lambda s: formula(class_counts(s)), (-1.0, 1.0), undefined, 0.0)


@declare("kappa", "kappa", "labels", higher_is_better=True)
def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = math.nan,
    axis: int | None = None,
) -> Definition:
    """Cohen's kappa: how well two sets of labels agree. 1 is perfect, and 0 is chance.

    Parameters
    ----------
    y1 : array-like of shape (rows,)
        The true labels, or those of one annotator.
    y2 : array-like of shape (rows,)
        The predicted labels, or those of another annotator.
    weights : {"linear", "quadratic"}, optional
        Make a miss cost the distance between the two classes, or its square. The classes stand
        in the order of `labels`, or of ordered categories, or else sorted.
    replace_undefined_by : float, default NaN
        The result if all labels are of one class.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    one_of("weights", weights, (None, "linear", "quadratic"))
    is_plain = labels is None and weights is None

    def formula(summary: ClassCounts) -> Any:
        counts = class_counts(summary)
        return rates.kappa(counts) if is_plain else _kappa_of_cells(summary, labels, weights)

    def with_own_names(y1: Any, y2: Any, sample_weight: Any, axis: int | None) -> Any:
        try:
            return kappa.of("kappa", y1, y2, sample_weight, axis)
        except Refusal as error:
            same_index(y1=y1, y2=y2)  # these errors name both arguments
            first, second = map(len, code_labels(y1=y1, y2=y2).columns)
            if axis is None and first != second:
                raise InputError(f"has {second} rows, but y1 has {first}", argument="y2") from None
            raise relocated(error, {"y_true": "y1", "y_pred": "y2"}) from None

    summariser, undefined = _CLASSES if is_plain else _CELLS, rates.kappa.undefined
    kappa = Definition(summariser, formula, (-1.0, 1.0), undefined, replace_undefined_by)
    return kappa._replace(direct=with_own_names)


def _kappa_of_cells(summary: ClassCounts, labels: Any, weights: str | None) -> Any:
    present = summary.labels()
    wanted = (summary.order or present) if labels is None else listed_labels(labels, present)
    if set(wanted).isdisjoint(present):
        raise InputError(f"none of labels occurs in the data, which has {listing(present)}")
    if labels is None and (unordered := set(present) - set(wanted)):
        raise InputError(f"the ordered categories do not include {listing(unordered)}")
    chosen = summary.among(wanted)
    assert chosen.tables is not None
    require_memory("weighted kappa", 48 * chosen.tables.size)
    if weights is None:
        return rates.kappa(Counts.of_tables(np.ascontiguousarray(chosen.tables.transpose(2, 0, 1))))
    cells = chosen.tables.astype(float)
    # A class that only another model or group has must not widen the gaps.
    place = np.cumsum(chosen.present | (labels is not None), axis=0)
    gaps = np.abs(place[:, None] - place)
    gaps = gaps if weights == "linear" else gaps**2
    by_chance = cells.sum(1)[:, None] * cells.sum(0)
    total, missed, expected = (x.sum((0, 1)) for x in (cells, cells * gaps, by_chance * gaps))
    return 1 - ratio(missed * total, expected)
