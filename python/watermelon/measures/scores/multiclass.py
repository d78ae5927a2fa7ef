"""Ranking measures of one column of scores per class or label."""

from itertools import combinations
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from watermelon._base.arrays import Array, as_weights, refuse_length, same_index
from watermelon._base.errors import InputError
from watermelon._base.labels import code_labels, column_numbers, one_hot
from watermelon._base.options import one_of
from watermelon._base.positive import indicators
from watermelon._base.text import listing
from watermelon._base.threads import in_threads
from watermelon.measures.scores.formulas import ROC_AUC, Ranked
from watermelon.measures.scores.ordering import Scored, sums
from watermelon.measures.scores.stand_ins import as_rankable
from watermelon.measures.undefined import has_nan, mean_of_defined, told

ScoreAverage: TypeAlias = Literal["macro", "weighted", "micro", "samples"] | None
_ROWS_WORTH_A_THREAD = 10_000


class Columns(NamedTuple):
    truth: Array  # each row's column number, or for multilabel data bools like the scores
    scores: Array  # (rows, columns)
    weights: Array | None
    classes: list[Any]
    given: Array

    @property
    def is_multilabel(self) -> bool:
        return self.truth.ndim == 2


def read_columns(y_true: Any, given: Array, labels: Any, sample_weight: Any) -> Columns:
    same_index(y_true=y_true, sample_weight=sample_weight)
    coded = code_labels(y_true=y_true)
    (truth,) = coded.columns
    if len(truth) != len(given):
        refuse_length("y_score", len(given), len(truth))
    if truth.ndim == 2 and truth.shape[1] > 1:
        if truth.shape != given.shape:
            raise InputError(f"y_score has the shape {given.shape}, but y_true {truth.shape}")
        truth, classes = indicators(truth, coded.low, coded.classes), list(range(truth.shape[1]))
    else:
        truth, classes = column_numbers(coded, labels, "y_score", given.shape[1], numbered=True)
    weights = as_weights(sample_weight, len(truth))
    return Columns(truth, as_rankable(given)[0], weights, classes, given)


def against_rest(measure: Ranked, columns: Columns, average: ScoreAverage) -> Any:
    truth, scores, weights, classes, given = columns
    positive = truth.T if columns.is_multilabel else one_hot(truth, len(classes))
    if average == "micro":
        weights = None if weights is None else np.repeat(weights, len(classes))
        scored = Scored(positive.T.ravel(), scores.ravel(), weights, (), given)
    elif average == "samples":
        scored = Scored(positive.T, scores, None, (len(scores),), given)
    else:
        scored = Scored(positive, scores.T, weights, (len(classes),), given)
    total, n_positive, n_negative = sums(scored, measure.kind, measure.share)
    values = measure.of(total, n_positive, n_negative)
    if average == "micro":
        return told(measure.name, values)
    if has_nan(values):
        undefined = np.flatnonzero(np.isnan(values))
        which = f"rows {listing(undefined)}"
        if average != "samples":
            which = f"classes {listing(classes[i] for i in undefined)} of {listing(classes)}"
        told(measure.name, values, f" for the {which}", "means leave them out")
    if average is None:
        return values
    shares = n_positive if average == "weighted" else weights if average == "samples" else None
    return float(mean_of_defined(values, 1 if shares is None else shares))


def each_pair(columns: Columns, average: ScoreAverage) -> float:
    """Hand and Till's mean, over the pairs of classes, of each one's AUC against the other."""
    one_of("average for multi_class='ovo'", average, ("macro", "weighted"))
    truth, scores, weights, classes, given = columns
    run: Any = in_threads if len(truth) > _ROWS_WORTH_A_THREAD * len(classes) else map
    borders = np.cumsum(np.bincount(truth, minlength=len(classes)))[:-1]
    rows = np.split(np.argsort(truth, kind="stable"), borders)
    by_class = list(run(lambda own: scores.take(own, axis=0).T, rows))
    shares = None if weights is None else [weights[own] for own in rows]

    def auc_and_size(pair: tuple[int, int]) -> tuple[float, float]:
        first, second = (by_class[k] for k in pair)
        is_first = np.repeat([True, False], [first.shape[1], second.shape[1]])
        both = None if shares is None else np.concatenate([shares[k] for k in pair])
        area = 0.0
        for column, positive in zip(pair, (is_first, ~is_first), strict=True):
            values = np.concatenate([first[column], second[column]])
            found = sums(Scored(positive, values, both, (), given), ROC_AUC.kind)
            area += ROC_AUC.of(*found) / 2
        return area, found[1] + found[2]

    pairs = list(combinations(range(len(classes)), 2))
    areas, sizes = np.transpose(list(run(auc_and_size, pairs)))
    told("roc_auc", areas, " for some pairs of classes", "the mean leaves them out")
    return float(mean_of_defined(areas, sizes if average == "weighted" else 1))
