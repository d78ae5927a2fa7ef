"""The report's tables, for the terminal and the page to lay out."""

import math
from itertools import combinations
from typing import NamedTuple

from watermelon._base.text import printable
from watermelon.report.analysis.findings import WHOLE, Findings
from watermelon.report.text.wording import counted, joined, number, pvalue, span, title


class Cell(NamedTuple):
    text: str
    interval: str = ""
    stands_out: bool = False
    remark: str = ""


class Grid(NamedTuple):
    """The first `n_keys` columns say what a row is about."""

    caption: str
    header: list[str]
    rows: list[list[Cell]]
    n_keys: int = 1
    footnote: str = ""


def measures(findings: Findings) -> Grid:
    rows = [
        [Cell(printable(model)), *(_measured(findings, model, m, WHOLE) for m in findings.metrics)]
        for model in findings.standing
    ]
    return Grid("", ["model", *map(title, findings.metrics)], rows)


def comparisons(findings: Findings, metrics: list[str], most: int) -> Grid:
    """The pairs of the best model come first."""

    def cell(a: str, b: str, metric: str) -> Cell:
        if (d := findings.difference(a, b, metric)) is None:
            return Cell("")
        return Cell(number(d.estimate), span(d.low, d.high), d.significant, pvalue(d.pvalue))

    pairs = [
        pair
        for pair in combinations(findings.standing, 2)
        if any(findings.difference(*pair, metric) for metric in metrics)
    ]
    rows = [
        [Cell(printable(f"{a} - {b}")), *(cell(a, b, metric) for metric in metrics)]
        for a, b in pairs[:most]
    ]
    return Grid("", ["difference", *map(title, metrics)], rows, 1, _rest(len(pairs) - most, "pair"))


def thresholds(findings: Findings) -> Grid:
    rows = [
        [
            Cell(printable(model)),
            Cell(repr(found.rounded) if not math.isnan(found) else "none"),
            Cell(number(found.cost), span(found.low, found.high)),
            Cell(number(found.apparent_cost)),
        ]
        for model in findings.standing
        if (found := findings.thresholds.get(model)) is not None and found.n_folds
    ]
    return Grid("", ["model", "threshold", "cross-fitted cost", "apparent cost"], rows)


def segments(findings: Findings, metric: str, most: int) -> Grid:
    sizes, by = findings.sizes, findings.request.by
    models = [model for model in findings.standing if (model, metric) in findings.numbers]
    rows = [
        [
            Cell(printable(findings.segments[place - 1]) + " *" * bool(sizes.is_small[place])),
            Cell(f"{sizes.n_rows[place]:,}"),
            *(_measured(findings, model, metric, place) for model in models),
        ]
        for place in findings.segment_places(most)
        if sizes
    ]
    header = [printable(name) for name in (" / ".join(by), "rows", *models)]
    rest = _rest(len(findings.segments) - most, "smaller segment")
    return Grid(f"{title(metric)} by {joined(by)}", header, rows, 2, rest)


def _measured(findings: Findings, model: str, metric: str, place: int) -> Cell:
    if (model, metric) not in findings.numbers:
        return Cell("")
    value, direction = findings.value(model, metric, place), findings.directions[metric]
    rivals = [findings.value(m, metric, place).estimate for m in findings.models_with(metric)]
    rivals = [rival for rival in rivals if not math.isnan(rival)]
    is_best = len(set(rivals)) > 1 and value.estimate == (max if direction else min)(rivals)
    return Cell(
        number(value.estimate), span(value.low, value.high), is_best and direction is not None
    )


def _rest(n: int, thing: str) -> str:
    return f"Not shown: {counted(n, thing)}, which the JSON output has." if n > 0 else ""
