"""Measures that judge, row by row, the probabilities or scores that a model gives to classes."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, as_numeric, same_index
from watermelon._base.errors import InputError, LimitError, warn
from watermelon._base.options import one_of, switch, whole_number
from watermelon._base.positive import one_label
from watermelon.measures.declaring import Data, Label, as_labels, declare
from watermelon.measures.measure import NOT_NEGATIVE, SHARE, Definition
from watermelon.summaries.sums import Sums, absolute_error, error, squared_error
from watermelon.summaries.terms import Forecasts
from wmcore.ranking import thresholds_reached
from wmcore.sums import class_places

_MOST_BINS = 1_000_000


def _of_true_class(truth: Array, table: Array) -> Array:
    """(1, rows), from a table (1, classes, rows)."""
    return np.asarray(table[:, truth, np.arange(len(truth))])


def _by_class(table: Array) -> Array:
    """A copy. NumPy reduces over a few classes far faster if each one's rows lie together."""
    return np.array(table, float, order="C" if table.shape[1] < 32 else "K")


def _mean_or_sum(summariser: Forecasts, normalize: bool, range: tuple[float, float]) -> Definition:
    if switch("normalize", normalize):
        return Definition(
            summariser, lambda s: s.means()[0], range, is_row_mean=True, uses_positive_class=True
        )
    return Definition(summariser, lambda s: s.totals[0], NOT_NEGATIVE, uses_positive_class=True)


def _squared_errors(truth: Array, table: Array) -> Array:
    errors = table[0].T.astype(float)
    errors[np.arange(len(truth)), truth] -= 1
    return np.asarray(np.einsum("ij,ij->i", errors, errors)[None])


def _label_squared_errors(truth: Array, table: Array) -> Array:
    return np.asarray(squared_error(truth, table).sum(1))


@declare("brier", "Brier score", "probabilities", higher_is_better=False)
def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Label = None,
    labels: Data | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
    axis: int | None = None,
) -> Definition:
    """The Brier score: the mean squared error of probabilities, summed over the classes.

    Parameters
    ----------
    scale_by_half : bool or "auto", default "auto"
        Halve the sum, so that it is at most 1. "auto" does so for two classes.

    See Also
    --------
    brier_decomposition : How much of the score is due to miscalibration.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.brier_score_loss([0, 1], [0.5, 1.0])
    0.125
    """
    one_of("scale_by_half", scale_by_half, ("auto", True, False))

    def formula(sums: Sums) -> Array:
        is_halved = sums.n_classes <= 2 if scale_by_half == "auto" else scale_by_half
        # With one column, the other class has the same error.
        return np.asarray(sums.means()[0] * (1 if sums.n_classes else 2) / (2 if is_halved else 1))

    classes = one_label(pos_label), as_labels(labels)
    terms = Forecasts(squared_error, _squared_errors, *classes, of_labels=_label_squared_errors)
    return Definition(terms, formula, (0.0, 2.0), is_row_mean=True, uses_positive_class=True)


def _log_loss_terms(happened: Array, probability: Array) -> Array:
    """Minus the log of the probability given to what happened, kept finite as in scikit-learn."""
    least = float(np.finfo(probability.dtype).eps)
    given = absolute_error(~happened, probability)
    np.log(given.clip(least, 1 - least, out=given), out=given)
    return np.negative(given, out=given)


def _class_log_loss_terms(truth: Array, table: Array) -> Array:
    return _log_loss_terms(np.ones(1, bool), _of_true_class(truth, table))


def _label_log_loss_terms(truth: Array, table: Array) -> Array:
    return np.asarray((truth * _log_loss_terms(np.ones(1, bool), table)).sum(1))


@declare("log_loss", "log loss", "probabilities", higher_is_better=False)
def log_loss(
    y_true: Data,
    y_proba: Data,
    *,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Label = None,
    axis: int | None = None,
) -> Definition:
    """The log loss, or cross-entropy: the mean of `-log(probability of the true class)`.

    As in scikit-learn, a probability of 0 counts as the precision of its type, so the loss is
    always finite.

    Parameters
    ----------
    normalize : bool, default True
        False gives the sum instead of the mean.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    >>> round(wm.log_loss(["cat", "dog"], [[0.9, 0.1], [0.2, 0.8]]), 4)
    0.1643
    """
    terms = _log_loss_terms, _class_log_loss_terms
    summariser = Forecasts(
        *terms, one_label(pos_label), as_labels(labels), of_labels=_label_log_loss_terms
    )
    return _mean_or_sum(summariser, normalize, NOT_NEGATIVE)


def _in_top(k: int, truth: Array, table: Array) -> Array:
    """Of tied classes the later column comes first, as in scikit-learn."""
    scores = as_contiguous(table[0].T, np.promote_types(table.dtype, np.float32))
    places = class_places(scores, truth.astype(np.int64))
    return np.asarray((places <= k) + 0 * places)[None]


def _in_top_of_two(k: int, positive: Array, scores: Array) -> Array:
    if k == 1 and (scores.min() < 0 or scores.max() > 1):
        raise InputError("with k=1, one column of scores must hold probabilities, from 0 to 1")
    return np.where(scores == scores, ((scores > 0.5) == positive) | (k > 1), np.nan)


@declare("top_{k}_accuracy", "top-{k} accuracy", "scores", higher_is_better=True)
def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Label = None,
    axis: int | None = None,
) -> Definition:
    """The share of the rows whose true class is among the `k` with the highest scores.

    Of classes with equal scores, the later column comes first, as in scikit-learn.

    Parameters
    ----------
    y_score : array-like of shape (rows, classes) or (rows,)
        A score for each class, such as logits; or the probability of the positive class.
    k : int, default 2
        How many of the top classes count as a hit.
    normalize : bool, default True
        False gives the number of rows instead of their share.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.top_k_accuracy_score([0, 1, 2, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2], [1, 2, 3]], k=2)
    0.75
    """
    k = whole_number("k", k, minimum=1)
    terms = partial(_in_top_of_two, k), partial(_in_top, k)
    summariser = Forecasts(*terms, one_label(pos_label), as_labels(labels), are_probabilities=False)
    definition = _mean_or_sum(summariser, normalize, SHARE)

    def formula(sums: Sums) -> Array:
        if k >= max(sums.n_classes, 2):
            warn(f"every class is among the top {k}, so the score is perfect and says nothing")
        return definition.formula(sums)

    def of_margins(y_true: Any, y_score: Any, sample_weight: Any, axis: int | None) -> Any:
        """As in scikit-learn, one column outside [0, 1] is a decision function."""
        scores = as_numeric("y_score", y_score)
        if axis is None and scores.shape[1:] <= (1,) and (scores.min() < 0 or scores.max() > 1):
            same_index(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
            return definition.of("top_1_accuracy", y_true, scores > 0, sample_weight, None)
        return None

    trials = (lambda sums: sums.weight) if normalize else None
    direct = of_margins if k == 1 else None
    return definition._replace(formula=formula, trials=trials, direct=direct)


def _hinge_terms(positive: Array, scores: Array) -> Array:
    return np.asarray((1 - np.where(positive, scores, -scores).astype(float)).clip(0))


def _class_hinge_terms(truth: Array, table: Array) -> Array:
    """Crammer and Singer's margin: over the best of the other classes."""
    others = _by_class(table)
    own = _of_true_class(truth, others)
    others[:, truth, np.arange(len(truth))] = -np.inf
    return np.asarray((1 - own + others.max(1)).clip(0))


@declare("hinge_loss", "hinge loss", "scores", higher_is_better=False)
def hinge_loss(
    y_true: Data,
    pred_decision: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    pos_label: Label = None,
    axis: int | None = None,
) -> Definition:
    """The mean amount by which the margins of a decision function fall short of 1.

    Parameters
    ----------
    pred_decision : array-like of shape (rows,) or (rows, classes)
        The output of `decision_function`. With several classes, a row's margin is its true
        class's score minus the highest other score.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    """
    terms = _hinge_terms, _class_hinge_terms
    summariser = Forecasts(*terms, one_label(pos_label), as_labels(labels), are_probabilities=False)
    return _mean_or_sum(summariser, True, NOT_NEGATIVE)


def equal_edges(n_bins: int) -> Array:
    """Between bins of equal width from 0 to 1."""
    if whole_number("n_bins", n_bins, minimum=1) > _MOST_BINS:
        raise LimitError(f"n_bins is {n_bins:,}; the limit is {_MOST_BINS:,}")
    return np.linspace(0, 1, n_bins + 1)[1:-1]


def bins_of(probabilities: Array, edges: Array) -> Array:
    """As in scikit-learn, a bin includes its upper edge."""
    bins = thresholds_reached(
        as_contiguous(probabilities, np.float64), np.append(np.nextafter(edges, 2), 2)
    )
    assert bins is not None
    return bins


def _gaps(edges: Array, happened: Array, probability: Array) -> tuple[Array, Array]:
    return error(happened, probability), bins_of(probability, edges)


def _top_class_gaps(edges: Array, truth: Array, table: Array) -> tuple[Array, Array]:
    """Of the likeliest class; those that tie for it share the row."""
    top = (table := _by_class(table)).max(1)
    is_right = (_of_true_class(truth, table) == top) / (table == top).sum(1)
    return _gaps(edges, is_right, top)


@declare("ece", "ECE", "probabilities", higher_is_better=False)
def expected_calibration_error(
    y_true: Data,
    y_proba: Data,
    *,
    n_bins: int = 10,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Label = None,
    axis: int | None = None,
) -> Definition:
    """The expected calibration error, ECE: how far probabilities are from the observed rates.

    The rows are put into bins by probability. ECE is the mean gap between a bin's probability and
    its share of positives, weighted by its rows. With a column for each class, it judges each
    row's likeliest class. On few rows it is too high, even for a perfect model.

    Parameters
    ----------
    n_bins : int, default 10
        The number of bins of equal width from 0 to 1.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.expected_calibration_error([0, 1, 1, 1], [0.5, 0.5, 0.75, 0.75])
    0.125
    """
    edges = equal_edges(n_bins)
    terms = partial(_gaps, edges), partial(_top_class_gaps, edges)
    return Definition(
        Forecasts(*terms, one_label(pos_label), as_labels(labels), n_bins),
        lambda sums: np.abs(sums.means()).sum(0),
        SHARE,
        is_biased=True,
        uses_positive_class=True,
    )
