"""Fill the template. Jinja escapes every value, so users' text stays text."""

import platform
from importlib.metadata import distributions
from itertools import islice
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from watermelon._base.text import printable
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.request import Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.page import classes, figures
from watermelon.report.page.drawing import Bar, Pen, bars, pens, styled
from watermelon.report.page.segments import panel
from watermelon.report.text import tables
from watermelon.report.text.notes import methods, notes
from watermelon.report.text.tables import Grid
from watermelon.report.text.verdict import verdict
from watermelon.report.text.wording import Cell, joined, level

_MOST_ROWS = 200
_MOST_MODELS_BY_CLASS = 3


def page(findings: Findings, template: str = "page.html") -> str:
    loader = PackageLoader(__package__, ".")
    jinja = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    metrics, drawn, sample = findings.metrics, pens(findings), findings.sample
    with styled():
        details = _details(findings, sample, drawn) if sample else {}
        panels = [panel(findings, own, drawn) for own in findings.segmentations]
    segmentations = [
        (*drawing, [tables.segments(findings, own, metric, _MOST_ROWS) for metric in metrics])
        for drawing, own in zip(panels, findings.segmentations, strict=True)
    ]
    return jinja.get_template(template).render(
        findings=findings,
        source=joined([path.name for path in findings.sources]),
        verdict=verdict(findings),
        standing=_standing(findings, drawn),
        level=level(findings) if findings.methods else "",
        notes=notes(findings),
        measures=tables.measures(findings, findings.trivial),
        comparisons=tables.comparisons(findings, metrics, _MOST_ROWS),
        thresholds=tables.thresholds(findings),
        segmentations=segmentations,
        pens=drawn,
        methods=methods(findings),
        versions=_versions(),
        details=details,
    )


def _details(findings: Findings, sample: Sample, drawn: dict[str, Pen]) -> dict[str, Any]:
    """The parts that need the rows themselves. `pens` are those of the models in the pictures."""
    outputs = {pen: sample.models[model] for model, pen in drawn.items()}
    values = {pen: own.predictions for pen, own in outputs.items()}
    scores = {pen: own.scores for pen, own in outputs.items() if own.scores is not None}
    if sample.task == Task.ITEMS:
        by_item = _item_by_item(findings, sample, list(drawn))
        return {"pictures": figures.of_items(sample, values), "pens": values, "by_item": by_item}
    if sample.task == Task.REGRESSION:  # scores there rank graded labels, and have no picture
        return {} if scores else {"pictures": figures.of_values(sample, values), "pens": values}
    bins, by_class, is_few = {}, [], len(sample.classes) <= classes.MOST_CLASSES
    if sample.task == Task.BINARY:
        bins = {pen: figures.binned(sample, own) for pen, own in scores.items()}
        pictures = figures.of_scores(sample, scores, bins, findings.request.costs)
    else:
        pictures = figures.of_probabilities(sample, {pen: outputs[pen] for pen in scores})
        for model in list(drawn)[:_MOST_MODELS_BY_CLASS]:
            by_class += [classes.by_class(findings, sample, model)]
            by_class += [] if is_few else [classes.confusions(sample, model)]
    matrices = [classes.matrix(findings, sample, m, bins.get(drawn[m])) for m in drawn if is_few]
    return {"pictures": pictures, "pens": scores, "matrices": matrices, "by_class": by_class}


def _item_by_item(findings: Findings, sample: Sample, models: list[str]) -> Grid | None:
    """A small difference in the mean may hide many changes, in both directions."""
    baseline = findings.request.baseline
    others = [model for model in models if model != (baseline or models[0])]

    def row(a: str, b: str) -> list[Cell]:
        first, second = (sample.models[model].predictions for model in (a, b))
        kinds = first > second, first == second, first < second
        shares = (f"{np.average(kind, weights=sample.weights):.1%}" for kind in kinds)
        return list(map(Cell, (printable(f"{a} against {b}"), *shares)))

    rows = [row(other, baseline) if baseline else row(models[0], other) for other in others]
    return Grid("", ["share of the rows", "higher", "equal", "lower"], rows) if rows else None


def _standing(findings: Findings, drawn: dict[str, Pen]) -> Any:
    """The differences that the gate judges, or else the models in the first measure."""
    metric, request = findings.metrics[0], findings.request
    if findings.gate and request.margin is not None:
        rows = [
            Bar(pen.name, pen.colour, (d.estimate, d.low, d.high))
            for model, pen in drawn.items()
            if (d := findings.gate.get(model)) is not None
        ]
        heading = f"{findings.title(metric)} minus that of {printable(request.baseline)}"
        limit = -request.margin if findings.directions[metric] else request.margin
        return bars(heading, rows, limit, "The upright line marks the margin.")
    ranked = [model for model in findings.ranked(metric) if model in drawn]
    if len(ranked) < 2 or not findings.methods:
        return None
    rows = [Bar(drawn[m].name, drawn[m].colour, findings.value(m, metric)) for m in ranked]
    return bars(f"{findings.title(metric)}, with {level(findings)} intervals", rows)


def _versions() -> list[str]:
    names = "watermelon-ml", "numpy", "scipy", "polars", "matplotlib"
    found = (f"{n} {known.version}" for n in names for known in islice(distributions(name=n), 1))
    return [*found, f"Python {platform.python_version()}"]
