"""The curves of each kind of task."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from watermelon._base.arrays import Array
from watermelon.inference.intervals import Outputs
from watermelon.measures.calibration import calibration_curve
from watermelon.measures.curves import cost_curve, precision_recall_curve, roc_curve
from watermelon.measures.groups import measured
from watermelon.measures.registry import as_measure
from watermelon.measures.thresholds import threshold_sweep
from watermelon.report.inputs.request import Costs
from watermelon.report.inputs.sample import Sample
from watermelon.report.page.drawing import GUIDE, Pen, Picture, new_axes, picture

_N_BINS = 20
_EDGES_PER_CLASS = 1500


class Binned(NamedTuple):
    """Scores in bins that are finer than a picture shows, so that the page sorts no rows.

    Each class in each bin is one weighted row, whose score is the bin's lower edge.
    """

    truth: Array
    scores: Array
    weights: Array

    def break_even(self) -> float:
        """The threshold that flags about as many rows as there are positives."""
        flagged = self.weights.reshape(2, -1).sum(0).cumsum()
        return float(self.scores[np.abs(flagged - self.weights[self.truth].sum()).argmin()])


def binned(sample: Sample, scores: Array) -> Binned:
    """Some rows of each class set the edges. If that is all of a class, the curves are exact."""
    classes = (np.flatnonzero(rows) for rows in (sample.truth, ~sample.truth))
    some = np.concatenate([scores[rows[:: 1 + len(rows) // _EDGES_PER_CLASS]] for rows in classes])
    edges = np.unique(np.concatenate([some, np.nextafter(some, np.inf), [scores.min()]]))[::-1]
    sweep = threshold_sweep(sample.truth, scores, thresholds=edges, sample_weight=sample.weights)
    weights = np.diff([sweep.tp, sweep.fp], prepend=0).clip(0).ravel().astype(np.float64)
    return Binned(np.repeat([True, False], len(edges)), np.tile(edges, 2), weights)


def of_scores(
    sample: Sample, scores: dict[Pen, Array], binned: dict[Pen, Binned], costs: Costs | None
) -> list[Picture]:
    def drawn(curve_of: Callable[..., Any]) -> Axes:
        ax = new_axes()
        for pen, rows in binned.items():
            curve_of(rows.truth, rows.scores, sample_weight=rows.weights).plot(pen.on(ax))
        return ax

    if not scores or not 0 < (share := float(np.average(sample.truth, weights=sample.weights))) < 1:
        return []
    pictures = [picture(drawn(roc_curve), "ROC curve", "Higher is better.")]
    (ax := drawn(precision_recall_curve)).axhline(share, **GUIDE)
    remark = f"The level line is the share of positives, {100 * share:.3g}%."
    pictures += [picture(ax, "Precision-recall curve", remark)]
    chances = {pen: own for pen, own in scores.items() if 0 <= own.min() < own.max() <= 1}
    if chances:
        ax = _calibration({pen: (sample.truth, own) for pen, own in chances.items()}, sample)
        pictures += [picture(ax, "Calibration", "True probabilities lie on the diagonal.")]
    if costs:  # formula 2.24
        of_misses = share * costs.fn_cost
        ax = drawn(cost_curve)
        ax.axvline(of_misses / (of_misses + (1 - share) * costs.fp_cost), **GUIDE)
        pictures += [picture(ax, "Cost curve", "The upright line marks your costs.")]
    return pictures


def of_probabilities(sample: Sample, models: dict[Pen, Outputs]) -> list[Picture]:
    """With a column for each class."""
    if not models:
        return []
    top = {pen: (own.predictions == sample.truth, own.scores.max(1)) for pen, own in models.items()}
    ax = _calibration(top, sample)
    ax.set(xlabel="Probability of the likeliest class", ylabel="Share of rows where it is right")
    pictures = [picture(ax, "Calibration", "Below the diagonal, a model is too sure.")]
    if (n_classes := len(sample.classes)) > 3:
        ax, ks = new_axes(), [k for k in (1, 2, 3, 5, 10) if k < n_classes]
        tops = [as_measure(f"top_{k}_accuracy").with_classes(None, range(n_classes)) for k in ks]
        for pen, own in models.items():
            shares = measured(tops, sample.truth, own.scores, sample.weights)
            pen.on(ax).plot(ks, np.ravel(shares), marker="o", markersize=4)
        ax.set(xlabel="k", ylabel="Top-k accuracy", xticks=ks)
        pictures += [picture(ax, "Near misses", "The true class is among the k likeliest.")]
    return pictures


def of_items(sample: Sample, models: dict[Pen, Array]) -> list[Picture]:
    """Right or wrong needs no picture."""
    if all(((own == own.min()) | (own == own.max())).all() for own in models.values()):
        return []
    ax = new_axes()
    for pen, values in models.items():
        _cumulative(pen.on(ax), values, sample.weights, 1)
    ax.set(xlabel="Score", ylabel="Share of rows up to it")
    return [picture(ax, "The scores", "A line further right has higher scores.")]


def of_values(sample: Sample, models: dict[Pen, Array]) -> list[Picture]:
    truth, weights, means, errors = sample.truth, sample.weights, new_axes(), new_axes()
    for pen, predicted in models.items():
        edges = np.quantile(predicted, np.linspace(0, 1, _N_BINS + 1)[1:-1])
        bins = edges.searchsorted(predicted)
        sizes = np.bincount(bins, weights)
        x, y = (
            np.bincount(bins, values if weights is None else values * weights)[sizes > 0]
            / sizes[sizes > 0]
            for values in (predicted, truth)
        )
        pen.on(means).plot(x, y, marker="o", markersize=3)
        _cumulative(pen.on(errors), np.abs(predicted - truth), weights, 0.99)
    means.axline((x[0], x[0]), slope=1, **GUIDE)
    means.set(xlabel="Mean prediction", ylabel="Mean true value")
    errors.set(xlabel="Absolute error", ylabel="Share of rows within it")
    return [
        picture(means, "Truth against prediction", f"In {_N_BINS} bins of predictions."),
        picture(errors, "Size of the errors", "Higher is better."),
    ]


def _calibration(models: dict[Pen, tuple[Array, Array]], sample: Sample) -> Axes:
    ax = new_axes()
    for pen, (outcomes, chances) in models.items():
        curve = calibration_curve(outcomes, chances, n_bins=10, sample_weight=sample.weights)
        curve.plot(pen.on(ax))
    return ax


def _cumulative(ax: Axes, values: Array, weights: Array | None, up_to: float) -> None:
    shares = np.linspace(0, up_to, 200)
    ax.plot(np.quantile(values, shares, method="inverted_cdf", weights=weights), shares)
    ax.set_ylim(0, 1.01)
