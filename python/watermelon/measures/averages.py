"""From counts per class to the number that `average=` asks for (formulas 2.12 to 2.17)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon._base.labels import listed_labels
from watermelon._base.options import one_of
from watermelon._base.positive import one_label, positive_label
from watermelon._base.text import listing
from watermelon.measures import rates
from watermelon.measures.declaring import Average, ZeroDivision, as_labels
from watermelon.measures.measure import SHARE, Definition
from watermelon.measures.rates import Rate
from watermelon.measures.undefined import has_nan, mean_of_defined, ratio, warn_undefined
from watermelon.summaries.counts import ClassCounts, Confusion, Counts, row_counts
from watermelon.summaries.pairs import Pairs, read_pairs
from watermelon.summaries.sums import Means, Terms, error

_AVERAGES = ("binary", "micro", "macro", "macro_pr", "weighted", "samples", None)
_CONFUSION = Confusion()


def of_positive_class(summary: ClassCounts, pos_label: Any) -> Counts:
    present = summary.labels()
    if summary.is_multilabel or len(present) > 2:
        kind = "multilabel" if summary.is_multilabel else listing(present)
        raise InputError(
            f"average='binary' needs two classes, but the labels are {kind}; "
            "choose average='macro', 'macro_pr', 'micro', 'weighted' or None"
        )
    positive, classes = positive_label(present or [1], pos_label), summary.classes.tolist()
    if positive in classes:
        return summary.counts.at(classes.index(positive))
    return summary.among([positive]).counts.at(0)


def chosen_classes(summary: ClassCounts, labels: Any) -> ClassCounts:
    """The classes that an average runs over, in the order asked for."""
    if labels is None:
        return summary if summary.present.all() else summary.among(summary.labels())
    wanted = listed_labels(labels, present := summary.labels())
    if summary.is_multilabel and not set(wanted) <= set(present):
        raise InputError(f"labels must be column numbers below {len(present)}: {listing(wanted)}")
    chosen = summary.among(wanted)
    return replace(chosen, present=np.ones_like(chosen.present))


def averaged(name: str, rate: Rate, chosen: ClassCounts, average: Average, fill: Any) -> Array:
    """A class with no value counts as `fill`: "warn" is 0, and a mean leaves NaN or None out."""
    counts, present = chosen.counts, chosen.present
    if average == "micro":
        return np.asarray(rate(counts.pooled()))
    if average == "macro_pr" and name in ("f1", "fbeta"):
        precision, recall = (
            averaged(own, rates.BY_NAME[own], chosen, "macro", fill)
            for own in ("precision", "recall")
        )
        both = precision * recall  # counts that have just those two rates
        value = rate(Counts(both, recall - both, precision - both, 0))
        return np.where(precision + recall == 0, 0.0, value)
    values: Array = rate(counts)
    if has_nan(values):
        undefined = chosen.classes[(np.isnan(values) & present).any(1)]
        values = _filled(name, rate, values, undefined, "classes", fill)
    if average is None:
        return values
    if average != "weighted" and present.all() and not has_nan(values):
        return np.asarray(values.sum(0) / len(values))
    means = mean_of_defined(values, counts.tp + counts.fn if average == "weighted" else present)
    if has_nan(means):  # as scikit-learn: the classes count alike if none has rows
        means = np.where(np.isnan(means), mean_of_defined(values, present), means)
    return np.asarray(means)


def define_rate(
    name: str,
    rate: Rate,
    average: Average = "binary",
    labels: Any = None,
    pos_label: Any = None,
    zero_division: ZeroDivision = "warn",
) -> Definition:
    """The measure that a rate of one class becomes with scikit-learn's options."""
    one_of("average", average, _AVERAGES)
    if not (isinstance(zero_division, float) and zero_division != zero_division):
        one_of("zero_division", zero_division, ("warn", 0, 1, math.nan))
    is_ignored = average != "binary" and one_label(pos_label) not in (None, 1)

    def formula(summary: Any) -> Array:
        if is_ignored:
            warn(f"pos_label is not used with average={average!r}; try labels=", UserWarning)
        if average == "binary":
            values: Array = rate(of_positive_class(summary, pos_label))
        elif average == "samples":
            values = ratio(*summary.totals)
        else:
            values = averaged(name, rate, chosen_classes(summary, labels), average, zero_division)
        is_filled = zero_division != "warn" and has_nan(values)
        return np.where(np.isnan(values), zero_division, values) if is_filled else values

    if average == "samples":
        samples = _Samples(name, rate, as_labels(labels), zero_division)
        return Definition(samples, formula, SHARE, undefined="")

    def trials(summary: ClassCounts) -> Any:
        is_pooled = average == "micro"
        counts = summary.counts.pooled() if is_pooled else of_positive_class(summary, pos_label)
        return rate.trials(counts) if rate.trials else counts.tp + counts.fn

    def among(summary: ClassCounts, classes: list[Any]) -> ClassCounts:
        chosen = summary.among(classes)
        if rate not in (rates.specificity, rates.npv):
            return chosen
        # These are rates of the negative class, and an answer of no class is no hit for it.
        return replace(chosen, counts=Counts(*(count[::-1] for count in chosen.counts[::-1])))

    is_proportion = (average == "binary" and rate.trials) or (
        average == "micro" and labels is None and rate is not rates.jaccard
    )
    return Definition(
        _CONFUSION,
        formula,
        SHARE,
        *((rate.undefined, 0.0) if zero_division == "warn" else ("", math.nan)),
        trials=trials if is_proportion else None,
        uses_positive_class=average == "binary",
        among=among if average in ("binary", "macro", "macro_pr") else None,
    )


def rate_value(name: str, definition: Definition, pairs: Pairs, summary: ClassCounts) -> Any:
    """Of rows that were read and counted once for several rates."""
    if isinstance(samples := definition.summariser, _Samples):
        return definition.value(name, samples.reduce(samples.of_pairs(pairs)))
    return definition.value(name, summary, pairs.shape)


@dataclass(frozen=True)
class _Samples(Means):
    """The sums of each multilabel row's own rate, and of whether it has one."""

    name: str
    rate: Rate
    labels: tuple[Any, ...] | None
    fill: ZeroDivision

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        return self.of_pairs(read_pairs(y_true, output, sample_weight, axis))

    def of_pairs(self, pairs: Pairs) -> Terms:
        columns: Any = slice(None)
        if self.labels is not None and pairs.is_multilabel:
            columns = chosen_classes(_CONFUSION.reduce(pairs), self.labels).classes.astype(int)
        values = self.rate(row_counts(pairs, columns))
        undefined = np.flatnonzero(np.isnan(values))
        values = _filled(self.name, self.rate, values, undefined, "rows", self.fill)
        return defined_terms(values, pairs.weights)


def defined_terms(values: Array, weights: Array | None) -> Terms:
    """Two sums, whose ratio is the mean of those values that are not NaN."""
    lines = np.array([np.nan_to_num(values), values == values])
    return Terms(np.zeros(1), lines, weights, (), error)


def _filled(name: str, rate: Rate, values: Array, undefined: Array, kind: str, fill: Any) -> Array:
    if fill in ("warn", None) and len(undefined):
        outcome = "it counts as 0, which zero_division= changes" if fill else "means leave them out"
        where = f" for the {kind} {listing(undefined)}"
        warn_undefined(name, rate.undefined, fallback=outcome, where=where)
    fill = {"warn": 0, None: np.nan}.get(fill, fill)
    return np.where(np.isnan(values), fill, values)
