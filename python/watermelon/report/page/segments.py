"""Where the models differ: each segment's paired difference, and time as a line."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from watermelon._base.text import printable
from watermelon.report.analysis.claims import Difference, gain
from watermelon.report.analysis.findings import WHOLE, Findings, Segmentation
from watermelon.report.page.drawing import GUIDE, Bar, Pen, Picture, bars, new_axes, picture
from watermelon.report.text.tables import segment_name
from watermelon.report.text.wording import counted

WORSE, BETTER, CHANCE = "#c0362c", "#17694a", "#7d8883"
_MOST_PAIRS = 4
_FEWEST_BARS, _MOST_BARS = 12, 40
_MOST_POINTS = 400
_LONGEST_TICK = 19


def panel(findings: Findings, segmentation: Segmentation, drawn: dict[str, Pen]) -> tuple[Any, ...]:
    """Its heading, its pictures and its bars."""
    metric, pairs = findings.metrics[0], _pairs(findings, segmentation)
    heading = f"{findings.title(metric)} by {printable(segmentation.title)}"
    if not segmentation.is_ordered or len(segmentation.places) < 3:
        return heading, [], [_bars(findings, segmentation, *pair) for pair in pairs]
    places = findings.segment_places(segmentation, _MOST_POINTS)
    names = [segment_name(findings, segmentation, place) for place in places]
    ax = _timeline(names)
    for model, pen in drawn.items():
        if (model, metric) in findings.numbers:
            _line(pen.on(ax), findings.numbers[model, metric][:, places], pen.colour)
    rest = len(segmentation.places) - len(places)
    remark = f"Without {counted(rest, 'smaller segment')}." if rest else "In order."
    lines = [_difference_line(findings, _timeline(names), places, *pair) for pair in pairs]
    return heading, [picture(ax, "Each model", remark), *lines], []


def _pairs(findings: Findings, segmentation: Segmentation) -> list[tuple[str, str]]:
    """Models against the baseline, or else the leader against them; pairs with losses first."""
    metric, baseline = findings.metrics[0], findings.request.baseline
    if not (findings.uncorrected and (ranked := findings.ranked(metric))):
        return []
    names = {findings.segments[place - 1] for place in segmentation.places}
    losing = [d.names for d in findings.losses if d.segment in names]
    usual = [(baseline or ranked[0], model) for model in ranked]
    order = {model: (model == baseline, place) for place, model in enumerate(findings.standing)}
    pairs = [(a, b) if order[a] < order[b] else (b, a) for a, b in (*losing, *usual) if a != b]
    return list(dict.fromkeys(pairs))[:_MOST_PAIRS]


def _differences(
    findings: Findings, places: Sequence[int], a: str, b: str
) -> dict[int, Difference]:
    names, metric = [None, *findings.segments], findings.metrics[0]
    every = {place: findings.difference(a, b, metric, names[place]) for place in places}
    return {place: d for place, d in every.items() if d is not None and math.isfinite(d.estimate)}


def _colour(d: Difference) -> str:
    if not d.significant:
        return CHANCE
    return "#1c2622" if d.higher_is_better is None else BETTER if gain(d) > 0 else WORSE


def _bars(findings: Findings, segmentation: Segmentation, a: str, b: str) -> Any:
    """The real losses, the real gains, and then the rest from the worst to the best."""
    differences = _differences(findings, segmentation.places, a, b)

    def urgency(place: int) -> tuple[bool, bool, float]:
        lead = gain(d := differences[place])
        return not d.significant, bool(d.warning) or lead > 0, -abs(lead) if d.significant else lead

    n_real = sum(d.significant for d in differences.values())
    shown = sorted(differences, key=urgency)[: min(max(n_real, _FEWEST_BARS), _MOST_BARS)]
    rest = len(differences) - len(shown)
    differences |= (whole := _differences(findings, [WHOLE], a, b))
    rows = [
        Bar(
            segment_name(findings, segmentation, place) if place else "all rows",
            _colour(d := differences[place]),
            (d.estimate, d.low, d.high),
            is_total=place == WHOLE,
        )
        for place in (*shown, *whole)
    ]
    footnote = f"Not drawn: {counted(rest, 'more segment')}." * bool(rest)
    return bars(printable(f"{a} - {b}"), rows, guide=0.0, footnote=footnote)


def _difference_line(findings: Findings, ax: Axes, places: list[int], a: str, b: str) -> Picture:
    differences = _differences(findings, places, a, b)
    values = np.full((3, len(places)), np.nan)
    for x, place in enumerate(places):
        if (d := differences.get(place)) is not None:
            values[:, x] = d.estimate, d.low, d.high
            if d.significant:
                ax.plot(x, d.estimate, "o", color=_colour(d), markersize=5, zorder=3)
    ax.axhline(0, **GUIDE)
    _line(ax, values, CHANCE)
    remark = "A dot marks a difference that is more than chance."
    return picture(ax, printable(f"{a} - {b}"), remark)


def _timeline(names: list[str]) -> Axes:
    ax, ticks = new_axes(4.6, 2.7), range(0, len(names), -(-len(names) // 6))
    labels = [names[x][:_LONGEST_TICK] for x in ticks]
    ax.set_xticks(ticks, labels, rotation=25, ha="right", rotation_mode="anchor", size="small")
    return ax


def _line(ax: Axes, values: np.ndarray, colour: str) -> None:
    estimates, lows, highs = np.where(np.isfinite(values), values, np.nan)
    ax.plot(estimates, color=colour, marker="." if np.isnan(estimates).any() else "")
    ax.fill_between(range(len(estimates)), lows, highs, color=colour, alpha=0.15, linewidth=0)
