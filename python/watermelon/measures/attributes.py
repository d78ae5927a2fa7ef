"""The measures as attributes, for every result that holds confusion counts."""

from typing import Any, Generic, TypeVar

import numpy as np

from watermelon._base.arrays import read_only
from watermelon._base.errors import silenced
from watermelon._base.options import number_between
from watermelon._base.results import Result
from watermelon.measures import rates
from watermelon.measures.undefined import warn_undefined
from watermelon.summaries.counts import Counts

C = TypeVar("C")  # the type of a count
V = TypeVar("V")  # and that of a measure
OF_ALL_CLASSES = "accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa"


def _count(name: str, doc: str) -> Any:
    def value(self: "CountMeasures[Any, Any]") -> Any:
        return _unboxed(read_only(np.asarray(getattr(self._counts, name))))

    return property(value, doc=doc)


def _measure(name: str, doc: str) -> Any:
    def value(self: "CountMeasures[Any, Any]") -> Any:
        counts = self._counts if name in rates.BY_NAME else self._per_class
        return _rated(name, getattr(rates, name), counts)

    return property(value, doc=doc)


def _rated(name: str, rate: rates.Rate, counts: Counts) -> Any:
    warn_undefined(name, rate.undefined, values := rate(counts))
    return _unboxed(values)


def _unboxed(values: Any) -> Any:
    return values if np.ndim(values) else np.asarray(values).item()


class CountMeasures(Result, Generic[C, V]):
    """A measure that is undefined is NaN, with a warning."""

    @property
    def _counts(self) -> Counts:
        raise NotImplementedError

    @property
    def _per_class(self) -> Counts:
        return self._counts.per_class()

    tp: C = _count("tp", "Positive rows predicted positive.")
    fp: C = _count("fp", "Negative rows predicted positive.")
    fn: C = _count("fn", "Positive rows predicted negative.")
    tn: C = _count("tn", "Negative rows predicted negative.")

    precision: V = _measure("precision", "TP / (TP + FP), formula 2.8.")
    recall: V = _measure("recall", "TP / (TP + FN), formula 2.9.")
    tpr: V = _measure("recall", "The true positive rate, which is the recall; formula 2.18.")
    sensitivity: V = _measure("recall", "Another name for the recall.")
    f1: V = _measure("f1", "The harmonic mean of precision and recall, formula 2.10.")
    specificity: V = _measure("specificity", "TN / (TN + FP).")
    npv: V = _measure("npv", "The negative predictive value, TN / (TN + FN).")
    fpr: V = _measure("fpr", "FP / (TN + FP), formula 2.19.")
    fnr: V = _measure("fnr", "FN / (TP + FN).")
    positive_likelihood_ratio: V = _measure("positive_likelihood_ratio", "TPR / FPR.")
    negative_likelihood_ratio: V = _measure("negative_likelihood_ratio", "FNR / specificity.")

    accuracy: V = _measure("accuracy", "The share of rows predicted right, formula 2.5.")
    error_rate: V = _measure("error_rate", "The share of rows predicted wrong, formula 2.4.")
    balanced_accuracy: V = _measure("balanced_accuracy", "The mean recall of the true classes.")
    mcc: V = _measure("mcc", "Matthews' correlation coefficient.")
    kappa: V = _measure("kappa", "Cohen's kappa.")

    def fbeta(self, beta: float) -> V:
        """The weighted harmonic mean of precision and recall (formula 2.11).

        Parameters
        ----------
        beta : float
            Recall counts this many times as much as precision.

        Returns
        -------
        float or ndarray
            Of the same shape as `f1`.

        Examples
        --------
        >>> import watermelon as wm
        >>> round(wm.confusion_matrix([0, 1, 1, 1], [0, 1, 1, 0]).fbeta(2), 3)
        0.714
        """
        value: V = _rated("fbeta", rates.fbeta(number_between("beta", beta, 0)), self._counts)
        return value

    def _facts(self) -> dict[Any, Any]:
        with silenced():
            names = *Counts._fields, "precision", "recall", "f1", *OF_ALL_CLASSES
            return {**super()._facts(), **{name: getattr(self, name) for name in names}}
