"""Whether probabilities mean what they say: the reliability curve, and CORP."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, relocated
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import number_between, one_of
from watermelon._base.results import Result
from watermelon._base.threads import in_threads, slices
from watermelon.measures.curves import Chart, Curve
from watermelon.measures.declaring import MEASURES, Data, Floats, Label
from watermelon.measures.docstrings import documented
from watermelon.measures.probabilities import bins_of, equal_edges
from watermelon.measures.rates import guarded_wilson_bounds
from watermelon.summaries.scores import Scored, curves
from watermelon.summaries.sums import Terms
from wmcore.ranking import convex_hull
from wmcore.sums import count_pairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS_PER_PIECE = 1 << 17


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationCurve(Curve):
    """The result of `calibration_curve`. It unpacks as `prob_true, prob_pred`.

    Attributes
    ----------
    prob_true : ndarray
        The share of positives in each bin that has rows.
    prob_pred : ndarray
        Each bin's mean probability.
    low, high : ndarray
        The confidence interval of each share, as `class_table` gives it for a proportion.
    n_rows : ndarray
        Each bin's number of rows.
    ece : float
        The mean gap between `prob_true` and `prob_pred`, weighted by the bins' rows.

    Examples
    --------
    >>> import watermelon as wm
    >>> curve = wm.calibration_curve([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], n_bins=2)
    >>> curve.ece, curve.to_frame()["n_rows"].to_list()
    (0.25, [2, 2])
    >>> ax = curve.plot(label="forest")
    """

    prob_true: Floats
    prob_pred: Floats
    low: Floats
    high: Floats
    n_rows: Array
    ece: float
    _n_unpacked = 2
    _chart = Chart("Predicted probability", "Observed share of positives", "upper left")

    def __repr__(self) -> str:
        return f"CalibrationCurve({len(self.n_rows)} bins, ece={self.ece:.4f})"

    def to_frame(self) -> Frame:
        """One row for each bin, with the arrays as columns.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.
        """
        return data_frame({name: own for name, own in vars(self).items() if name != "ece"})

    def _caption(self) -> str:
        return f"ECE {self.ece:.3f}"

    def _draw(self, ax: Axes, label: str) -> None:
        (line,) = ax.plot(self.prob_pred, self.prob_true, "o-", ms=4, label=label)
        ax.fill_between(self.prob_pred, self.low, self.high, fc=line.get_color(), alpha=0.15, lw=0)


@documented("probabilities")
def calibration_curve(
    y_true: Data,
    y_prob: Data,
    *,
    pos_label: Label = None,
    n_bins: int = 5,
    strategy: Literal["uniform", "quantile"] = "uniform",
    sample_weight: Data | None = None,
    confidence_level: float = 0.95,
) -> CalibrationCurve:
    """The reliability curve: how often rows with about the same probability are positive.

    Parameters
    ----------
    n_bins : int, default 5
        The number of bins. Those with no rows are left out.
    strategy : {"uniform", "quantile"}, default "uniform"
        Bins of equal width, or of about equally many rows, counted by their weights.

    Returns
    -------
    CalibrationCurve
        It unpacks as `prob_true, prob_pred`, and has a band, `.ece` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.calibration_curve([0, 1, 1, 1], [0.25, 0.25, 0.75, 0.75], n_bins=2).prob_true
    array([0.5, 1. ])
    """
    level = number_between("confidence_level", confidence_level, 0, 1, ends=False)
    one_of("strategy", strategy, ("uniform", "quantile"))
    edges = equal_edges(n_bins)
    rows = _read(y_true, y_prob, pos_label, sample_weight)
    if strategy == "quantile":
        edges = _quantiles(rows.output.ravel(), edges, rows.weights)
    parts = in_threads(partial(_bin_sums, rows, edges), slices(len(rows.truth), _ROWS_PER_PIECE))
    sums = np.sum(parts, 0)
    n_rows, weights, positives, probabilities, squares = sums[:, sums[1] > 0]
    shares, ece = positives / weights, float(abs(positives - probabilities).sum() / weights.sum())
    low, high = guarded_wilson_bounds(shares, weights**2 / squares, level)
    return CalibrationCurve(shares, probabilities / weights, low, high, n_rows.astype(int), ece)


def _quantiles(values: Array, shares: Array, weights: Array | None) -> Array:
    if weights is None or (weights == weights[0]).all():
        return np.asarray(np.percentile(values, shares * 100))  # rounded as scikit-learn's are
    return np.asarray(np.quantile(values, shares, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class BrierDecomposition(Result):
    """The result of `brier_decomposition`.

    Attributes
    ----------
    score : float
        The Brier score, which is `miscalibration - discrimination + uncertainty`.
    miscalibration : float
        What recalibrating the probabilities would gain.
    discrimination : float
        What the recalibrated model gains over `uncertainty`.
    uncertainty : float
        The score of always predicting the share of positives.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.brier_decomposition([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75]).miscalibration
    0.0625
    """

    score: float
    miscalibration: float
    discrimination: float
    uncertainty: float


@documented("probabilities")
def brier_decomposition(
    y_true: Data, y_prob: Data, *, pos_label: Label = None, sample_weight: Data | None = None
) -> BrierDecomposition:
    """Split the Brier score into miscalibration, discrimination and uncertainty.

    It needs no bins: it recalibrates by isotonic regression. This is the CORP method of
    Dimitriadis, Gneiting and Jordan (2021).

    Returns
    -------
    BrierDecomposition
        The score and its three parts.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.brier_decomposition([0, 0, 1, 1], [0.25, 0.25, 0.75, 0.75])
    BrierDecomposition(score=0.0625, miscalibration=0.0625, discrimination=0.25, uncertainty=0.25)
    """
    rows, definition = _read(y_true, y_prob, pos_label, sample_weight), MEASURES["brier"].definition
    score = definition.formula(definition.summariser.reduce(rows)).item()
    given = rows.output[0].astype(np.promote_types(rows.output.dtype, np.float32), copy=False)
    (points,) = curves(Scored(rows.truth, given, rows.weights, (), given))
    # Isotonic regression pools the rows along each edge of the ROC curve's convex hull.
    recalibrated = _pooled_score(*points[:2, convex_hull(points)])
    uncertainty = _pooled_score(*points[:2, [0, -1]])
    gains = max(score - recalibrated, 0.0), max(uncertainty - recalibrated, 0.0)
    return BrierDecomposition(score, *gains, uncertainty)


def _pooled_score(tp: Array, fp: Array) -> float:
    """The Brier score if the rows between each two points get their own share of positives."""
    positives, negatives = np.diff(tp), np.diff(fp)
    return float((positives * negatives / (positives + negatives)).sum() / (tp[-1] + fp[-1]))


def _read(y_true: Any, y_prob: Any, pos_label: Any, sample_weight: Any) -> Terms:
    summariser = MEASURES["brier"].with_classes(pos_label).definition.summariser
    try:
        rows: Terms = summariser.read(y_true, y_prob, sample_weight, None)
    except InputError as error:
        raise relocated(error, {"y_proba": "y_prob"}) from None
    if rows.n_classes:
        raise InputError("must be the positive class's column alone", argument="y_prob")
    return rows


def _bin_sums(rows: Terms, edges: Array, piece: slice) -> Array:
    """Each bin's rows, weight, positive weight, weighted probabilities and squared weights."""
    truth, probabilities = rows.truth[piece], rows.output[0, piece].astype(float, copy=False)
    bins = bins_of(probabilities, edges)

    def table(amounts: Array | None) -> Any:
        return count_pairs(bins, truth[None], amounts, (0, len(edges) + 1), (0, 2))[0]

    counts = sums = squares = table(None)
    if rows.weights is not None:
        weights = rows.weights[piece]
        sums, squares, probabilities = table(weights), table(weights**2), probabilities * weights
    sums = sums.sum(1), sums[:, 1], table(probabilities).sum(1), squares.sum(1)
    return np.array([counts.sum(1), *sums])
