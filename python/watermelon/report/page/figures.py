"""The page's figures. Their legends are HTML, so that names need no font on this machine."""

import base64
import io
import threading
from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from watermelon._base.arrays import Array
from watermelon._base.errors import silenced
from watermelon._base.text import printable
from watermelon.measures.scores.costs import cost_curve
from watermelon.measures.scores.curves import precision_recall_curve, roc_curve
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.request import Costs, Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.text.wording import number

# Told apart by colour-blind readers, and by their dashes on a grey print.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#7a5195"
_DASHES = (), (4, 1.5), (1, 1.2), (4, 1.2, 1, 1.2)
_STYLING = threading.Lock()  # Matplotlib's settings are the whole process's
_STYLE = {
    "font.size": 10,
    "lines.linewidth": 1.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9490",
    "axes.formatter.limits": (-3, 4),  # longer numbers would run into each other
    "axes.formatter.use_mathtext": True,
    "svg.hashsalt": "watermelon",
}
_N_BINS = 20


class Pen(NamedTuple):
    name: str
    colour: str
    dashes: tuple[float, ...]


class Picture(NamedTuple):
    title: str
    remark: str
    address: str
    legend: list[tuple[Pen, str]]


def pens(findings: Findings) -> dict[str, Pen]:
    """For the best models, as many as one figure can tell apart."""
    styles = zip(findings.standing, _COLOURS, cycle(_DASHES), strict=False)
    return {model: Pen(printable(model), colour, dashes) for model, colour, dashes in styles}


def figures(findings: Findings, drawn: dict[str, Pen]) -> list[Picture]:
    if (sample := findings.sample) is None:
        return []
    with _STYLING, matplotlib.style.context(["default", _STYLE]), silenced():
        if sample.task == Task.REGRESSION:
            outputs = {pen: sample.models[model].predictions for model, pen in drawn.items()}
            return _of_values(sample, outputs)
        outputs = {
            pen: sample.models[m].scores for m, pen in drawn.items() if m in findings.request.scores
        }
        return _of_scores(sample, outputs, findings.request.costs) if outputs else []


def _of_scores(sample: Sample, outputs: dict[Pen, Array], costs: Costs | None) -> list[Picture]:
    def plotting(curve_of: Callable[..., Any], area: str) -> Callable[[Axes, Array], str]:
        def draw(ax: Axes, scores: Array) -> str:
            curve = curve_of(sample.truth, scores, sample_weight=sample.weights)
            curve.plot(ax)
            return f"{area} {number(curve.area)}"

        return draw

    share = float(np.average(sample.truth, weights=sample.weights))
    if not 0 < share < 1:
        return []
    guide, remark = None, "Lower is better."
    if costs:  # formula 2.24
        guide = share * costs.fn_cost / (share * costs.fn_cost + (1 - share) * costs.fp_cost)
        remark = "The upright line marks your costs."
    return [
        _picture("ROC curve", "Higher is better.", plotting(roc_curve, "AUC"), outputs),
        _picture(
            "Precision-recall curve",
            "A dot marks the break-even point.",
            plotting(precision_recall_curve, "AP"),
            outputs,
        ),
        _picture("Cost curve", remark, plotting(cost_curve, "area"), outputs, guide),
    ]


def _of_values(sample: Sample, outputs: dict[Pen, Array]) -> list[Picture]:
    truth, weights = sample.truth, sample.weights

    def means(ax: Axes, predicted: Array) -> str:
        edges = np.quantile(predicted, np.linspace(0, 1, _N_BINS + 1)[1:-1])
        bins = edges.searchsorted(predicted)
        sizes = np.bincount(bins, weights)
        x, y = (
            np.bincount(bins, values if weights is None else values * weights)[sizes > 0]
            / sizes[sizes > 0]
            for values in (predicted, truth)
        )
        if not ax.lines:
            ax.axline((x[0], x[0]), slope=1, color="0.75", lw=0.8, ls="--", gid="guide")
        ax.plot(x, y, marker="o", markersize=3)
        ax.set(xlabel="Mean prediction", ylabel="Mean true value")
        return ""

    def errors(ax: Axes, predicted: Array) -> str:
        shares = np.linspace(0, 0.99, 199)
        sizes = np.quantile(
            np.abs(predicted - truth), shares, method="inverted_cdf", weights=weights
        )
        ax.plot(sizes, shares)
        ax.set(xlabel="Absolute error", ylabel="Share of rows within it", ylim=(0, 1))
        return f"median {number(sizes[100])}"

    return [
        _picture("Truth against prediction", f"In {_N_BINS} bins of predictions.", means, outputs),
        _picture("Size of the errors", "Higher is better.", errors, outputs),
    ]


def _picture(
    title: str,
    remark: str,
    draw: Callable[[Axes, Array], str],
    outputs: dict[Pen, Array],
    guide: float | None = None,
) -> Picture:
    figure = Figure(figsize=(3.6, 3.4), layout="constrained")
    ax, legend = figure.subplots(), []
    for pen, output in outputs.items():
        ax.set_prop_cycle(color=[pen.colour], dashes=[pen.dashes])
        legend.append((pen, draw(ax, output)))
    if own_legend := ax.get_legend():
        own_legend.remove()
    if guide is not None:
        ax.axvline(guide, color="0.4", linewidth=0.8, dashes=())
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    address = "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
    return Picture(title, remark, address, legend)
