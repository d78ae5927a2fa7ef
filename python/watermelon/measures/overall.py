"""Measures of predicted labels that judge all classes together."""

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import same_index
from watermelon._base.errors import InputError, Refusal, relocated
from watermelon._base.labels import code_labels, listed_labels
from watermelon._base.machine import require_memory
from watermelon._base.options import one_of, switch
from watermelon._base.text import listing
from watermelon.measures import rates
from watermelon.measures.declaring import Data, declare, function_of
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


def _share_of_rows(counts_right: bool, normalize: bool = True) -> Definition:
    rate, side = (rates.accuracy, "tp") if counts_right else (rates.error_rate, "fn")
    if switch("normalize", normalize):
        return Definition(
            _WHOLE_ROWS, lambda s: rate(s.counts), SHARE, trials=n_rows, is_row_mean=True
        )
    return Definition(_WHOLE_ROWS, lambda s: getattr(s.counts, side).sum(0, float), NOT_NEGATIVE)


_accuracy, _error_rate = partial(_share_of_rows, True), partial(_share_of_rows, False)
ACCURACY = declare(_accuracy, "accuracy", "accuracy", "labels", higher_is_better=True)
ERROR_RATE = declare(_error_rate, "error_rate", "error rate", "labels", higher_is_better=False)


@function_of(ACCURACY)
def accuracy_score(
    y_true: Data,
    y_pred: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Any:
    """The share of rows predicted right (formula 2.5), or without `normalize` their number.

    A multilabel row is right when all its labels are. With `axis`, the axis of samples in
    `y_pred`, every other slice is one model.

    >>> accuracy_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.75
    """
    return ACCURACY(y_true, y_pred, normalize=normalize, sample_weight=sample_weight, axis=axis)


@function_of(ERROR_RATE)
def error_rate(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Any:
    """The share of rows predicted wrong (formula 2.4)."""
    return ERROR_RATE(y_true, y_pred, sample_weight=sample_weight, axis=axis)


@function_of(ERROR_RATE)
def zero_one_loss(
    y_true: Data,
    y_pred: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Any:
    """scikit-learn's name for `error_rate`. Without `normalize`, the number of wrong rows.

    >>> zero_one_loss([0, 1, 1, 1], [0, 1, 1, 0])
    0.25
    """
    return ERROR_RATE(y_true, y_pred, normalize=normalize, sample_weight=sample_weight, axis=axis)


def _hamming() -> Definition:
    def formula(summary: ClassCounts) -> Any:
        counts = summary.counts
        return (
            rates.cost(counts.pooled(), 1, 1) if summary.is_multilabel else rates.error_rate(counts)
        )

    return Definition(_CLASSES, formula, SHARE, is_row_mean=True)


HAMMING = declare(_hamming, "hamming_loss", "Hamming loss", "labels", higher_is_better=False)


@function_of(HAMMING)
def hamming_loss(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Any:
    """The share of labels predicted wrong; unlike `error_rate`, each multilabel column counts.

    >>> hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """
    return HAMMING(y_true, y_pred, sample_weight=sample_weight, axis=axis)


def _balanced_accuracy(adjusted: bool = False) -> Definition:
    def formula(summary: ClassCounts) -> Any:
        values = rates.balanced_accuracy(counts := class_counts(summary))
        if not adjusted:
            return values
        chance = ratio(1, np.count_nonzero(counts.tp + counts.fn, axis=0))
        return ratio(values - chance, 1 - chance)

    if switch("adjusted", adjusted):
        return Definition(_CLASSES, formula, (-1.0, 1.0), ONE_CLASS, among=ClassCounts.among)
    return Definition(_CLASSES, formula, SHARE, among=ClassCounts.among)


BALANCED_ACCURACY = declare(
    _balanced_accuracy, "balanced_accuracy", "balanced accuracy", "labels", higher_is_better=True
)


@function_of(BALANCED_ACCURACY)
def balanced_accuracy_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    adjusted: bool = False,
    axis: int | None = None,
) -> Any:
    """The mean recall of the classes in `y_true`; `adjusted` makes chance 0 and perfection 1."""
    return BALANCED_ACCURACY(
        y_true, y_pred, sample_weight=sample_weight, adjusted=adjusted, axis=axis
    )


def _mcc() -> Definition:
    formula, undefined, _ = rates.mcc
    return Definition(_CLASSES, lambda s: formula(class_counts(s)), (-1.0, 1.0), undefined, 0.0)


MCC = declare(_mcc, "mcc", "MCC", "labels", higher_is_better=True)


@function_of(MCC)
def matthews_corrcoef(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, axis: int | None = None
) -> Any:
    """The correlation of true and predicted classes, from -1 to 1."""
    return MCC(y_true, y_pred, sample_weight=sample_weight, axis=axis)


def _kappa(
    labels: Any = None, weights: str | None = None, replace_undefined_by: float = math.nan
) -> Definition:
    one_of("weights", weights, (None, "linear", "quadratic"))

    def of_cells(summary: ClassCounts) -> Any:
        class_counts(summary)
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
            return rates.kappa(
                Counts.of_tables(np.ascontiguousarray(chosen.tables.transpose(2, 0, 1)))
            )
        cells = chosen.tables.astype(float)
        # A class that only another model or group has must not widen the gaps.
        place = np.cumsum(chosen.present | (labels is not None), axis=0)
        gaps = np.abs(place[:, None] - place)
        gaps = gaps if weights == "linear" else gaps**2
        by_chance = cells.sum(1)[:, None] * cells.sum(0)
        total, missed, expected = (x.sum((0, 1)) for x in (cells, cells * gaps, by_chance * gaps))
        return 1 - ratio(missed * total, expected)

    is_plain = labels is None and weights is None
    return Definition(
        _CLASSES if is_plain else _CELLS,
        (lambda summary: rates.kappa(class_counts(summary))) if is_plain else of_cells,
        (-1.0, 1.0),
        rates.kappa.undefined,
        replace_undefined_by,
    )


KAPPA = declare(_kappa, "kappa", "kappa", "labels", higher_is_better=True)


@function_of(KAPPA)
def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = math.nan,
    axis: int | None = None,
) -> Any:
    """Agreement beyond chance.

    With `weights`, a miss costs more the further apart the classes are: in the order of `labels`,
    or of ordered categories, or else sorted.
    """
    options = {"labels": labels, "weights": weights, "replace_undefined_by": replace_undefined_by}
    try:
        return KAPPA(y1, y2, sample_weight=sample_weight, axis=axis, **options)
    except Refusal as error:
        same_index(y1=y1, y2=y2)  # these errors name both arguments
        first, second = code_labels(y1=y1, y2=y2).columns
        if axis is None and len(first) != len(second):
            raise InputError(
                f"has {len(second)} rows, but y1 has {len(first)}", argument="y2"
            ) from None
        raise relocated(error, {"y_true": "y1", "y_pred": "y2"}) from None
