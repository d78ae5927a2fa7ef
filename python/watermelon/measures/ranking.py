"""Measures of the order of scores: AUC, average precision, the break-even point and KS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, as_numeric
from watermelon._base.errors import InputError
from watermelon._base.options import number_between, one_of
from watermelon._base.positive import one_label
from watermelon._base.text import listing
from watermelon.measures.averages import defined_terms
from watermelon.measures.declaring import Data, Label, as_labels, declare, named, variant
from watermelon.measures.measure import SHARE, Definition
from watermelon.measures.undefined import (
    NO_POSITIVE,
    ONE_CLASS,
    mean_of_defined,
    ratio,
    warn_undefined,
)
from watermelon.summaries.curves import Folded, Ranking
from watermelon.summaries.folds import Area, Fold, Hull, Steps, Stepwise
from watermelon.summaries.scores import Scored, ScoreTable, Sum, read_scored, sums
from watermelon.summaries.sums import Means, Terms

ROC_AREA, PRECISION_STEPS, TOP_HITS = map(Area, Sum)
_TINY = np.finfo(float).tiny
ScoreAverage: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
Scale: TypeAlias = Callable[[Any, Any, Any], Any]  # of a fold's total, the positives and negatives


def per_pair(total: Any, n_positive: Any, n_negative: Any) -> Any:
    return _at_most_one(ratio(total, n_positive * n_negative))


def per_positive(total: Any, n_positive: Any, n_negative: Any) -> Any:
    return _at_most_one(ratio(total, n_positive))


def _at_most_one(value: Any) -> Any:
    """Sums of weights may round a hair past 1."""
    return (1.0 if value > 1 else value) if type(value) is float else np.minimum(value, 1.0)


def of_two_classes(
    fold: Fold, scale: Scale | None, pos_label: Any, undefined: str = ONE_CLASS, **rest: Any
) -> Definition:
    """A measure of one column of scores. Without a `scale`, it is the fold's own number."""

    def formula(curves: Folded) -> Any:
        if curves.classes is not None:
            raise InputError(
                f"has {len(curves.classes)} columns",
                argument="y_score",
                advice="pass the positive class's column alone, or axis=0 for several models",
            )
        totals = curves.fold(fold)
        return (scale(*totals) if scale else totals.total)[0]

    def direct(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Any:
        """Straight to the kernel: on few rows, the general road costs ten sorts."""
        if axis is None and scale and type(fold) is Area and getattr(y_score, "ndim", 0) == 1:
            scored = read_scored(y_true, y_score, pos_label, sample_weight, None)
            if (value := scale(*sums(scored, *fold))) == value:
                return value
        return None

    definition = Definition(Ranking(fold, one_label(pos_label)), formula, SHARE, undefined)
    return definition._replace(uses_positive_class=True, direct=direct)._replace(**rest)


@dataclass(frozen=True)
class _Samples(Means):
    read: Callable[[Any, Any, Any, int | None], Terms]


def over_columns(
    name: str,
    binary: Definition,
    scale: Scale,
    check: Callable[[Folded], None],
    average: ScoreAverage,
    labels: Any,
    by_pairs: bool = False,
) -> Definition:
    """`binary` is the `scale` of an area. `check` raises for tables that the measure refuses."""
    one_of("average", average, ("macro", "weighted", "micro", "samples", None))
    split: Any = "cells" if average == "micro" else "pairs" if by_pairs else "rest"
    of_two: Any = binary.summariser
    ranking = Ranking(of_two.fold, of_two.pos_label, as_labels(labels), split)

    def filled(values: Array, describe: Callable[[Array], str]) -> Array:
        """With the fallback for single undefined lines. If all are, so is the measure itself."""
        fallback: Any = binary.fallback
        if (is_nan := np.isnan(values) & ~np.isnan(values).all(0)).any():
            outcome = "means leave them out" if np.isnan(fallback) else fallback
            where = f" for {describe(np.flatnonzero(is_nan.any(1)))}"
            warn_undefined(name, binary.undefined, fallback=outcome, where=where)
        return np.where(is_nan, fallback, values)

    def over_classes(curves: Folded) -> Any:
        if (classes := curves.classes) is None:
            return binary.formula(curves)
        check(curves)
        total, sizes, n_negative = curves.fold(of_two.fold)
        values = scale(total, sizes, n_negative)
        if average == "micro":
            return values[0]
        if by_pairs and not curves.is_multilabel:
            one_of("average for multi_class='ovo'", average, ("macro", "weighted"))
            values, sizes = filled(values, lambda _: "some pairs of classes"), sizes + n_negative
        else:
            own = np.array(classes, object)
            values = filled(values, lambda i: f"the classes {listing(own[i])} of {listing(own)}")
        if average is None:
            return values
        return mean_of_defined(values, sizes if average == "weighted" else 1)

    def of_each_row(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Terms:
        """Here a row's labels are ranked, and not a label's rows."""
        if not isinstance(table := ranking.read(y_true, y_score, sample_weight, axis), ScoreTable):
            raise InputError("measures per sample need a column of scores for each label")
        check(ranking.reduce(table))
        (batch,), n_rows = ranking.batches(table), len(table.given)
        rows = Scored(batch.positive.T, batch.scores.T, None, (n_rows,), table.given)
        values = scale(*sums(rows, *of_two.fold))[:, None]
        values = filled(values, lambda i: f"the rows {listing(i)}")
        return defined_terms(values[:, 0], table.weights)

    def of_one_column(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Any:
        """For two classes the average has no effect."""
        is_table = axis is None and as_numeric("y_score", y_score).shape[1:] > (1,)
        return None if is_table else binary.of(name, y_true, y_score, sample_weight, axis)

    if average != "samples":
        return binary._replace(summariser=ranking, formula=over_classes)
    samples: Any = _Samples(of_each_row)
    return binary._replace(
        summariser=samples, formula=lambda sums: ratio(*sums.totals), direct=of_one_column
    )


@declare("roc_auc", "AUC", "scores", higher_is_better=True)
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: ScoreAverage = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Data | None = None,
    pos_label: Label = None,
    axis: int | None = None,
) -> Definition:
    """The area under the ROC curve, AUC (formula 2.20).

    It is the chance that a random positive row scores above a random negative one; a tie counts
    half. Guessing scores 0.5. With only one class it is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        The true class of each row, or for multilabel data a table of 0 and 1.
    y_score : array-like of shape (rows,) or (rows, classes)
        The score of the positive class, or of each class. Only the order of scores counts.
    max_fpr : float, optional
        Take the area only up to this false positive rate, rescaled so that guessing scores 0.5.
    multi_class : {"raise", "ovr", "ovo"}, default "raise"
        For a column of scores for each class: "ovr" sets each class against the rest, and "ovo"
        each against each other.

    See Also
    --------
    roc_curve : The curve itself.
    confidence_interval : The error bar of this number.
    compare : Whether one model's AUC is really higher than another's.
    by_group : An AUC for each user or segment.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75

    Two models in one call:

    >>> wm.roc_auc_score([0, 0, 1, 1], [[0.1, 0.4, 0.35, 0.8], [1, 2, 3, 4]], axis=1)
    array([0.75, 1.  ])

    Three classes, with a column for each in sorted order:

    >>> scores = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.2, 0.5, 0.3]]
    >>> wm.roc_auc_score(["cat", "dog", "owl"], scores, multi_class="ovr", average=None)
    array([1. , 0.5, 0.5])
    """
    one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if (share := 1.0 if max_fpr is None else number_between("max_fpr", max_fpr, 0, 1)) == 0:
        raise InputError("max_fpr must be above 0")

    def standardised(*totals: Any) -> Any:
        """McClish's scale for a part of the area: chance is 0.5 and perfection 1."""
        chance = share**2 / 2
        return _at_most_one((1 + (per_pair(*totals) - chance) / (share - chance)) / 2)

    def check(curves: Folded) -> None:
        if multi_class == "raise" and not curves.is_multilabel:
            raise InputError(
                f"has {len(curves.classes or ())} columns",
                argument="y_score",
                advice="pass the positive class's column alone; or for classes choose "
                "multi_class='ovr' or 'ovo' (by name, 'roc_auc_ovr'), and for models axis=0",
            )
        if share != 1 and not curves.is_multilabel:
            raise InputError("max_fpr needs binary or multilabel labels")

    area, scale = Area(Sum.ROC_AREA, share), per_pair if share == 1 else standardised
    binary = of_two_classes(area, scale, pos_label, uses_positive_class=multi_class == "raise")
    return over_columns("roc_auc", binary, scale, check, average, labels, multi_class == "ovo")


variant("roc_auc", "roc_auc_ovr", "one-vs-rest AUC", multi_class="ovr")
variant("roc_auc", "roc_auc_ovo", "one-vs-one AUC", multi_class="ovo")


@declare("average_precision", "average precision", "scores", higher_is_better=True)
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: ScoreAverage = "macro",
    pos_label: Label = None,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The area under the precision-recall curve, taken in steps.

    It is the mean of the precision at each positive row's score. Guessing scores about the share
    of positive rows. With no positive row it counts as 0, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        The true class of each row, or for multilabel data a table of 0 and 1.
    y_score : array-like of shape (rows,) or (rows, classes)
        The score of the positive class, or of each class. Only the order of scores counts.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.average_precision_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.833
    """

    def check(curves: Folded) -> None:
        if not curves.is_multilabel and len(curves.classes or ()) == 2:
            raise InputError("for two classes, y_score must be the positive one's column alone")

    binary = of_two_classes(
        PRECISION_STEPS, per_positive, pos_label, NO_POSITIVE, fallback=0.0, is_biased=True
    )
    return over_columns("average_precision", binary, per_positive, check, average, labels)


@named("gauc", "group AUC", "scores", higher_is_better=True)
def _group_auc(pos_label: Label = None) -> Definition:
    return of_two_classes(ROC_AREA, per_pair, pos_label, weighs_groups=True)


@declare("rank_loss", "rank loss", "scores", higher_is_better=False)
def rank_loss(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The share of positive-negative pairs that are in the wrong order (formula 2.21), or 1 - AUC.

    A tie counts half.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.rank_loss([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.25
    """
    return of_two_classes(ROC_AREA, lambda *totals: 1 - per_pair(*totals), pos_label)


@declare("break_even_point", "break-even point", "scores", higher_is_better=True)
def break_even_point(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The precision where it equals recall: among as many top rows as there are positive ones.

    If that cut falls among tied scores, it is the mean over all their orders.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.break_even_point([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return of_two_classes(TOP_HITS, per_positive, pos_label, NO_POSITIVE)


def _rate_gaps(steps: Steps) -> Array:
    return np.asarray(np.abs(steps.tp / steps.n_positive - steps.fp / steps.n_negative))


@declare("ks", "KS", "scores", higher_is_better=True)
def ks_statistic(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The Kolmogorov-Smirnov statistic, KS: the largest gap between TPR and FPR at any threshold.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.ks_statistic([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return of_two_classes(Stepwise(_rate_gaps, np.maximum), None, pos_label, is_biased=True)


def envelope_area(tp: Array, fp: Array) -> Any:
    """The area under a cost curve, from the corners of the ROC hull along the last axis."""
    rise, run = np.diff(ratio(tp, tp[..., -1:])), np.diff(ratio(fp, fp[..., -1:]))
    # Each edge takes a triangle off the line of flagging nobody; this is what they leave.
    return (rise * run / np.maximum(rise + run, _TINY)).sum(-1) / 2


@named("cost_curve_area", "cost curve area", "scores", higher_is_better=False)
def _cost_curve_area(pos_label: Label = None) -> Definition:
    return of_two_classes(Hull(envelope_area), None, pos_label, range=(0.0, 0.25), is_biased=True)
