"""Precision, recall and F-beta (formulas 2.8 to 2.17), under scikit-learn's names."""

from collections.abc import Collection
from typing import Any

from watermelon._base.arrays import Array
from watermelon._base.batches import unbatched
from watermelon._base.errors import warn
from watermelon._base.options import is_listed, number_between, one_of
from watermelon._base.positive import one_label
from watermelon.measures.labels.averages import (
    Average,
    ZeroDivision,
    averaged,
    check_options,
    chosen_classes,
)
from watermelon.measures.labels.counting import Pairs, Tally, read_pairs, row_counts, tally

_SKLEARN_NAMES = {"precision": "precision", "recall": "recall", "fbeta": "f-score"}


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = None,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and, without an average, each class's number of true rows.

    Parameters
    ----------
    y_true, y_pred : (rows,) labels, or (rows, labels) of 0 and 1 for multilabel data
    beta : how many times as much recall counts as precision
    labels : the classes to report or average over; by default all that occur, sorted
    pos_label : the positive class for "binary"; implied for bools, {0, 1} and {-1, +1}
    average : "binary" for the positive class, None for each class, "micro" from the summed
        counts, "macro" for the mean over classes, "weighted" for that mean by class size,
        "samples" for the mean over multilabel rows, and "macro_pr" for the book's macro-F:
        the F of macro-precision and macro-recall
    warn_for : the measures that warn when they are undefined
    sample_weight : (rows,) sampling weights
    zero_division : what an undefined value counts as: "warn" (0, with a warning), 0, 1 or NaN
    axis : the axis of samples in `y_pred`; every other slice is one model
    """
    beta = number_between("beta", beta, 0)
    names = warn_for if is_listed(warn_for) else [warn_for]
    warned = {one_of("warn_for", name, _SKLEARN_NAMES.values()) for name in names}
    pairs = read_pairs(y_true, y_pred, sample_weight, axis)
    counted, weights = _counted(pairs, average, labels, pos_label, zero_division)
    precision, recall, fbeta = (
        averaged(
            measure,
            counted,
            average,
            beta=beta,
            zero_division=zero_division,
            weights=weights,
            warns=name in warned,
        )
        for measure, name in _SKLEARN_NAMES.items()
    )
    support = unbatched((counted.counts.tp + counted.counts.fn).T, counted.shape)
    return precision, recall, fbeta, support if average is None else None


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = None,
    average: Average = "binary",
    sample_weight: Any = None,
    zero_division: ZeroDivision = "warn",
    axis: int | None = None,
) -> Any:
    """(1 + β²)PR / (β²P + R). The options are those of `precision_recall_fscore_support`."""
    beta = number_between("beta", beta, 0)
    pairs = read_pairs(y_true, y_pred, sample_weight, axis)
    return _score("fbeta", pairs, average, labels, pos_label, zero_division, beta)


def _named(name: str, measure: str, summary: str) -> Any:
    def score(
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        pos_label: Any = None,
        average: Average = "binary",
        sample_weight: Any = None,
        zero_division: ZeroDivision = "warn",
        axis: int | None = None,
    ) -> Any:
        pairs = read_pairs(y_true, y_pred, sample_weight, axis)
        return _score(measure, pairs, average, labels, pos_label, zero_division)

    score.__name__ = score.__qualname__ = name
    score.__doc__ = f"{summary} The options are those of `precision_recall_fscore_support`."
    return score


precision_score = _named(
    "precision_score", "precision", "The share of flagged rows that are positive."
)
recall_score = _named("recall_score", "recall", "The share of positive rows that are flagged.")
f1_score = _named("f1_score", "fbeta", "The harmonic mean of precision and recall.")


def _score(
    measure: str,
    pairs: Pairs,
    average: Average,
    labels: Any,
    pos_label: Any,
    zero_division: ZeroDivision,
    beta: float = 1.0,
) -> Any:
    counted, weights = _counted(pairs, average, labels, pos_label, zero_division)
    return averaged(
        measure, counted, average, beta=beta, zero_division=zero_division, weights=weights
    )


def _counted(
    pairs: Pairs, average: Average, labels: Any, pos_label: Any, zero_division: ZeroDivision
) -> tuple[Tally, Array | None]:
    """What the average runs over, and for rows their weights."""
    check_options(average, zero_division)
    if average != "binary" and one_label(pos_label) not in (None, 1):
        warn(f"pos_label is not used with average={average!r}; try labels=", UserWarning)
    if average != "samples":
        return chosen_classes(tally(pairs), average, labels, pos_label), None
    columns = None if labels is None else chosen_classes(tally(pairs), None, labels, None).classes
    rows = Tally.numbered(row_counts(pairs, columns))
    return rows, None if pairs.weights is None else pairs.weights[:, None]
