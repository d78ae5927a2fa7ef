"""The report's tables, for the terminal and the page to lay out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from watermelon._base.text import printable
from watermelon.report.analysis.findings import WHOLE, Findings, Segmentation, Trivial
from watermelon.report.text.wording import Cell, Notation, counted, pvalue


class Grid(NamedTuple):
    """The first `n_keys` columns say what a row is about."""

    caption: str
    header: list[str]
    rows: list[list[Cell]]
    n_keys: int = 1
    footnote: str = ""


def measures(findings: Findings, trivial: Trivial | None = None) -> Grid:
    models, footnote = findings.standing, ""
    columns = [_measured(findings, m, models, [WHOLE], trivial)[0] for m in findings.metrics]
    if trivial:
        models, footnote = (
            [*models, "(trivial)"],
            f"The trivial model always gives {trivial.answer}.",
        )
    header = ["model", *map(findings.title, findings.metrics)]
    return Grid("", header, _rows(_names(models), *columns), 1, printable(footnote))


def comparisons(findings: Findings, metrics: list[str], most: int) -> Grid:
    """Each model minus the baseline, or else the better of each pair minus the worse."""
    places = {model: place for place, model in enumerate(findings.standing)}
    pairs = {d.names for d in findings.differences if d.segment is None and d.metric in metrics}
    if findings.request.baseline is None:
        pairs = {(a, b) if places[a] < places[b] else (b, a) for a, b in pairs}
    shown = sorted(pairs, key=lambda pair: (places[pair[0]], places[pair[1]]))[:most]

    columns, doubts = [_names(f"{a} - {b}" for a, b in shown)], set[str]()
    for metric in metrics:
        tests = {pair: d for pair in shown if (d := findings.difference(*pair, metric)) is not None}
        write = Notation.of((d.estimate, d.low, d.high) for d in tests.values())
        cells = {
            pair: write.cell(d.estimate, d.low, d.high, d.significant, remark)
            for pair, d in tests.items()
            for remark in [pvalue(d.pvalue) + " ?" * bool(d.warning)]
        }
        columns.append([cells.get(pair, Cell("")) for pair in shown])
        doubts |= {d.warning for d in tests.values() if d.warning}
    footnote = f"? makes no claim, as {' or '.join(sorted(doubts))}. " * bool(doubts)
    footnote = (footnote + _rest(len(pairs) - most, "pair")).strip()
    return Grid("", ["difference", *map(findings.title, metrics)], _rows(*columns), 1, footnote)


def thresholds(findings: Findings) -> Grid:
    every = ((model, findings.thresholds.get(model)) for model in findings.standing)
    chosen = {model: t for model, t in every if t is not None and t.n_folds}
    write = Notation.of((t.cost, t.high) for t in chosen.values())
    rows = [
        [
            Cell(printable(model)),
            Cell("none" if math.isnan(t) else repr(t.rounded)),
            write.cell(t.cost, t.low, t.high),
            Cell(write.number(t.apparent_cost)),
        ]
        for model, t in chosen.items()
    ]
    return Grid("", ["model", "threshold", "cross-fitted cost", "apparent cost"], rows)


def segments(findings: Findings, segmentation: Segmentation, metric: str, most: int) -> Grid:
    sizes, places = findings.sizes, findings.segment_places(segmentation, most)
    assert sizes
    models = [model for model in findings.standing if (model, metric) in findings.numbers]
    rows = [
        [Cell(segment_name(findings, segmentation, p)), Cell(f"{sizes.n_rows[p]:,}"), *cells]
        for p, cells in zip(places, _measured(findings, metric, models, places), strict=True)
    ]
    header = [printable(name) for name in (segmentation.title, "rows", *models)]
    rest = _rest(len(segmentation.places) - most, "smaller segment")
    return Grid(f"{findings.title(metric)} by {header[0]}", header, rows, 2, rest)


def segment_name(findings: Findings, segmentation: Segmentation, place: int) -> str:
    """Under its segmentation's heading, a name need not repeat that."""
    prefix = f"{segmentation.title}: " * (len(findings.segmentations) > 1)
    is_small = findings.sizes is not None and bool(findings.sizes.is_small[place])
    return printable(findings.segments[place - 1].removeprefix(prefix)) + " *" * is_small


def _measured(
    findings: Findings,
    metric: str,
    models: Sequence[str],
    places: Sequence[int],
    trivial: Trivial | None = None,
) -> list[list[Cell]]:
    """For each place a cell for each model, where the best one stands out; then a trivial one."""
    judged, direction = findings.models_with(metric), findings.directions[metric]
    by_place = [{m: findings.value(m, metric, place) for m in judged} for place in places]
    write = Notation.of(value for values in by_place for value in values.values())
    rows = []
    for values in by_place:
        estimates = {v.estimate for v in values.values() if not math.isnan(v.estimate)}
        is_marked = direction is not None and len(estimates) > 1
        best = (max if direction else min)(estimates) if is_marked else math.nan
        cells = {model: write.cell(*v, v.estimate == best) for model, v in values.items()}
        rows.append([cells.get(model, Cell("")) for model in models])
    if trivial:
        rows[0] += [Cell(write.number(trivial.values[metric]) if metric in trivial.values else "")]
    return rows


def _names(names: Iterable[str]) -> list[Cell]:
    return [Cell(printable(name)) for name in names]


def _rows(*columns: list[Cell]) -> list[list[Cell]]:
    return list(map(list, zip(*columns, strict=True)))


def _rest(n: int, thing: str) -> str:
    return f"Not shown: {counted(n, thing)}, which the JSON output has." if n > 0 else ""
