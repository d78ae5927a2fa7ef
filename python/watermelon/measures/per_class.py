"""Measures of one class against the rest, and their averages (formulas 2.8 to 2.17)."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from typing import Any

from watermelon._base.batches import unbatched
from watermelon._base.errors import InputError
from watermelon._base.options import is_listed, number_between, one_of
from watermelon._base.positive import implied_positive
from watermelon._base.text import listing
from watermelon.measures import rates
from watermelon.measures.averages import chosen_classes, define_rate, rate_value
from watermelon.measures.declaring import (
    MEASURES,
    Average,
    Data,
    Floats,
    Label,
    Value,
    ZeroDivision,
    as_labels,
    declare,
    named,
    variant,
)
from watermelon.measures.docstrings import documented
from watermelon.measures.measure import NOT_NEGATIVE, SHARE, Definition
from watermelon.summaries.counts import Confusion
from watermelon.summaries.pairs import read_pairs


@declare("precision", "precision", "labels", higher_is_better=True)
def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Definition:
    """The share of the rows predicted positive that are positive: TP / (TP + FP).

    This is formula 2.8. It is undefined if no row is predicted positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.precision_score([0, 1, 1, 1], [1, 1, 0, 0])
    0.5
    >>> wm.precision_score(["cat", "cat", "dog"], ["cat", "dog", "dog"], average=None)
    array([1. , 0.5])
    """
    return define_rate("precision", rates.precision, average, labels, pos_label, zero_division)


@declare("recall", "recall", "labels", higher_is_better=True)
def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Definition:
    """The share of the positive rows that are predicted positive: TP / (TP + FN).

    This is formula 2.9, also called sensitivity or the true positive rate. It is undefined if no
    row is positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.recall_score([0, 1, 1, 1, 1], [0, 1, 1, 1, 0])
    0.75
    >>> wm.recall_score(["ill", "ill", "well"], ["ill", "well", "well"], pos_label="ill")
    0.5
    """
    return define_rate("recall", rates.recall, average, labels, pos_label, zero_division)


@declare("f1", "F1", "labels", higher_is_better=True)
def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Definition:
    """The harmonic mean of precision and recall: 2 TP / (2 TP + FP + FN).

    This is formula 2.10. It runs from 0 to 1, and is high only if both precision and recall are.
    True negatives do not count, so it suits a rare positive class. It is undefined if no row is
    positive or predicted positive. With more than two classes, choose an `average`.

    See Also
    --------
    fbeta_score : Gives more weight to recall or to precision.
    confidence_interval : The error bar of this number.
    compare : Whether one model's F1 is really higher than another's.
    threshold_sweep : The threshold with the best F1.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.f1_score([0, 1, 1, 1], [0, 1, 1, 0])
    0.8

    Text labels need the name of the positive class:

    >>> wm.f1_score(["好瓜", "好瓜", "坏瓜"], ["好瓜", "好瓜", "好瓜"], pos_label="好瓜")
    0.8

    Several classes, one by one and averaged:

    >>> y_true, y_pred = ["cat", "cat", "dog", "dog", "owl"], ["cat", "dog", "dog", "cat", "owl"]
    >>> wm.f1_score(y_true, y_pred, average=None)
    array([0.5, 0.5, 1. ])
    >>> round(wm.f1_score(y_true, y_pred, average="macro"), 3)
    0.667

    Two models in one call:

    >>> wm.f1_score([0, 1, 1, 1], [[0, 1, 1, 0], [0, 1, 1, 1]], axis=1)
    array([0.8, 1. ])
    """
    return define_rate("f1", rates.f1, average, labels, pos_label, zero_division)


@declare("fbeta", "F-beta", "labels", higher_is_better=True, beta=1.0)
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Definition:
    """A weighted harmonic mean of precision P and recall R: (1 + β²) P R / (β² P + R).

    This is formula 2.11.

    Parameters
    ----------
    beta : float
        Recall counts this many times as much as precision. 1 gives F1.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.fbeta_score([0, 1, 1, 1], [0, 1, 1, 0], beta=2), 3)
    0.714
    """
    rate = rates.fbeta(number_between("beta", beta, 0))
    return define_rate("fbeta", rate, average, labels, pos_label, zero_division)


@declare("jaccard", "Jaccard index", "labels", higher_is_better=True)
def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Definition:
    """The intersection over the union (IoU) of true and predicted positives: TP / (TP + FP + FN).

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.jaccard_score([0, 1, 1, 1], [1, 1, 1, 0])
    0.5
    """
    return define_rate("jaccard", rates.jaccard, average, labels, pos_label, zero_division)


for _name in "precision", "recall", "f1", "jaccard":
    for _way in "macro", "micro", "weighted":
        variant(_name, f"{_name}_{_way}", f"{_way} {MEASURES[_name].title}", average=_way)
variant("f1", "f1_macro_pr", "macro-PR F1", average="macro_pr")


def _binary(name: str, range: tuple[float, float], pos_label: Label = None) -> Definition:
    definition = define_rate(name, rates.BY_NAME[name], pos_label=pos_label)
    return definition._replace(range=range, fallback=math.nan)


for _name, _title, _range, _direction in (
    ("specificity", "specificity", SHARE, True),
    ("npv", "NPV", SHARE, True),
    ("fpr", "FPR", SHARE, False),
    ("fnr", "FNR", SHARE, False),
    ("positive_likelihood_ratio", "LR+", NOT_NEGATIVE, True),
    ("negative_likelihood_ratio", "LR-", NOT_NEGATIVE, False),
):
    named(_name, _title, "labels", higher_is_better=_direction)(partial(_binary, _name, _range))


@documented("labels")
def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data | None = None,
    pos_label: Label = None,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> tuple[Value, Value, Value, Floats | None]:
    """Precision, recall, F-beta and the size of each class, from one count of the rows.

    Parameters
    ----------
    beta : float, default 1
        Recall counts this many times as much as precision.
    warn_for : collection of str
        Which of "precision", "recall" and "f-score" warn when they are undefined. By default, all.

    Returns
    -------
    precision, recall, fbeta : float or ndarray
        By default, a value for each class. With an `average`, one float.
    support : ndarray or None
        Each class's number of true rows. None with an `average`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.precision_recall_fscore_support([0, 1, 1, 1], [0, 1, 1, 0], average="binary")
    (1.0, 0.666..., 0.8, None)
    """
    keys = "precision", "recall", "f-score"
    listed = warn_for if is_listed(warn_for) else [warn_for]
    quiet = set(keys) - {one_of("warn_for", key, keys) for key in listed}
    fbeta = rates.fbeta(number_between("beta", beta, 0))
    pairs = read_pairs(y_true, y_pred, sample_weight, axis)
    summary = Confusion().reduce(pairs)

    def value(name: str, key: str) -> Any:
        fill = 0 if str(zero_division) == "warn" and key in quiet else zero_division
        rate = define_rate(name, rates.BY_NAME.get(name, fbeta), average, labels, pos_label, fill)
        return rate_value(name, rate, pairs, summary)

    precision, recall, fscore = map(value, ("precision", "recall", "fbeta"), keys)
    if average is not None:
        return precision, recall, fscore, None
    counts = chosen_classes(summary, labels).counts
    return precision, recall, fscore, unbatched((counts.tp + counts.fn).T, pairs.shape)


@documented("labels")
def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float | dict[str, float] = math.nan,
) -> tuple[float, float]:
    """How much a positive and a negative prediction each multiply the odds of being positive.

    Parameters
    ----------
    labels : array-like of two labels, optional
        The negative and the positive class. Bools, {0, 1} and {-1, +1} do not need it.
    replace_undefined_by : float or dict, default NaN
        What an undefined ratio becomes: NaN, 1, or `{"LR+": a, "LR-": b}` with b ≤ 1 ≤ a.

    Returns
    -------
    positive, negative : float
        LR+ is TPR / FPR, and LR- is FNR / specificity.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.class_likelihood_ratios([0, 0, 1, 1], [0, 1, 1, 1])
    (2.0, 0.0)
    """
    fills = replace_undefined_by
    fills = fills if isinstance(fills, dict) else {"LR+": fills, "LR-": fills}
    if fills.keys() != {"LR+", "LR-"}:
        raise InputError("a dict as replace_undefined_by must have the keys 'LR+' and 'LR-'")
    if len(classes := as_labels(labels) or (None, None)) != 2:
        raise InputError("labels must be the negative and the positive class")
    summary = Confusion().reduce(read_pairs(y_true, y_pred, sample_weight, None))
    present = summary.labels()
    if not (implied_positive(present) if labels is None else set(present) <= set(classes)):
        raise InputError(
            f"the labels are {listing(present)}; name the negative and the positive one by labels="
        )

    def value(name: str, fill: float, *span: float) -> float:
        if not (isinstance(fill, float) and math.isnan(fill)):
            fill = number_between("replace_undefined_by", fill, *span)
        definition = _binary(name, NOT_NEGATIVE, classes[1])._replace(fallback=fill)
        return float(definition.value(name, summary))

    positive = value("positive_likelihood_ratio", fills["LR+"], 1, math.inf)
    return positive, value("negative_likelihood_ratio", fills["LR-"], 0, 1)
