"""Which model is best, and how sure that is, in words."""

import math
from collections.abc import Iterable

from watermelon._base.text import printable
from watermelon.report.analysis.claims import Difference, gain, starting_with
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.request import COST
from watermelon.report.inputs.segments import FEWEST_ROWS
from watermelon.report.text.wording import (
    Notation,
    grouped,
    joined,
    number,
    pvalue,
    the_segments,
    they_are,
    with_interval,
)

_MOST_PAIRS = 6  # that get a sentence of their own
_MOST_SEGMENTS = 20


def verdict(findings: Findings) -> list[str]:
    """Sentences, of which the first can stand alone."""
    sentences = _gate(findings)
    for metric in findings.deciding_metrics:
        if not (ranked := findings.ranked(metric)):
            sentences += [
                f"Nothing can be concluded: {findings.title(metric)} is undefined on these data."
            ]
            continue
        sentences += _standing(findings, metric, ranked)
        if metric == findings.metrics[0]:
            sentences += [*_reversals(findings), *_losses(findings)]
        sentences += _threshold(findings, ranked[0])
    return [printable(sentence) for sentence in sentences]


def _gate(findings: Findings) -> list[str]:
    if not findings.gate:
        return []
    baseline, margin = findings.request.baseline, findings.request.margin
    assert margin is not None
    name = findings.title(findings.metrics[0])
    failed = [model for model, d in findings.gate.items() if d is None or not d.no_worse]
    models = failed or list(findings.gate)
    by = f"than {baseline}{f' by more than {margin:g}' * bool(margin)} in {name}"
    if not failed:
        sentences = [f"Passed: {they_are(models)} {'no worse' if margin else 'better'} {by}."]
    elif len(failed) == 1 and _is_past_margin(findings.gate[failed[0]], margin):
        sentences = [f"Not passed: {they_are(models)} worse {by}."]
    else:
        doubt = f"may be {'worse' if margin else 'no better'}"
        sentences = [f"Not passed: {joined(failed)} {doubt} {by}."]
    for model in models[:_MOST_PAIRS]:
        if (d := findings.gate[model]) is None:
            sentences += [f"The {name} of {model} or of {baseline} is undefined."]
        else:
            gap = with_interval(findings, d.estimate, d.low, d.high)
            sentences += [f"{model} minus {baseline} is {gap}."]
            if d.warning:
                sentences[-1] += f" The gate takes it as too narrow, as {d.warning}."
            if failed and len(models) == 1:
                sentences += _rows_to_pass(findings, d, margin)
    if all(d is not None and d.equivalent for d in findings.gate.values()):
        sentences += [f"Within that margin, {they_are(models)} also equivalent to {baseline}."]
    return sentences


def _is_past_margin(difference: Difference | None, margin: float) -> bool:
    if difference is None or not difference.significant:
        return False
    return (-difference.high if difference.higher_is_better else difference.low) > margin


def _standing(findings: Findings, metric: str, ranked: list[str]) -> list[str]:
    (leader, *rivals), name, direction = ranked, findings.title(metric), findings.directions[metric]
    selection, picked = findings.selection(metric), findings.leader(metric)
    assert picked
    bounded = picked.estimate, picked.low, picked.high
    figure = with_interval(findings, *bounded)
    if not rivals:
        return [f"The {name} of {leader} is {figure}."]
    if bounded != findings.value(leader, metric) and not math.isnan(picked.low):
        figure = f"{figure[:-1]}, allowing for the choice among {len(selection.contenders):,})"
    top, better = ("lowest", "lower") if direction is False else ("highest", "higher")
    tied = [m for m in ranked if findings.value(m, metric).estimate == picked.estimate]
    lead = f"{joined(tied)} {'share' if tied[1:] else 'has'} the {top} {name}, {figure}."
    differences = [d for m in rivals if (d := findings.difference(leader, m, metric)) is not None]
    if not differences:
        return [lead, "The models were not compared, so the differences may be chance."]
    beaten = [d for d in differences if d.significant]
    close = [d for d in differences if not d.significant]
    if selection.best is not None:
        among = "" if len(ranked) == len(findings.request.models) else f" of those with {name}"
        return [
            f"{leader} is the best model{among}.",
            f"Its {name} is {figure}, which is {better} than that of {joined(rivals)} by more "
            f"than chance ({_evidence(beaten, is_corrected=False)}).",
        ]
    sentences = [lead]
    if direction is not None:
        sentences.insert(0, f"No clear winner between {joined(selection.contenders)}.")
    if close:
        nearest = max(close, key=lambda d: d.uncorrected_pvalue)
        sentences += _close_call(findings, nearest, len(close))
    if beaten:
        losers, evidence = joined([d.names[1] for d in beaten]), _evidence(beaten)
        sentences += [f"The lead of {leader} over {losers} is more than chance ({evidence})."]
    if direction is None:
        sentences += [f"No model is called best, as it is not known if a higher {name} is better."]
    return sentences


def _close_call(findings: Findings, difference: Difference, n_close: int) -> list[str]:
    if findings.gate and findings.request.baseline in difference.names:  # the gate gave the figures
        return [f"That may be chance ({_evidence([difference])})."]
    gap = f"the difference{f' from {difference.names[1]}' * (n_close > 1)}"
    if (baseline := findings.request.baseline) is not None:
        difference = starting_with(difference.names[difference.names[0] == baseline], difference)
        gap = " minus ".join(difference.names)
    figures = estimate, _, _ = difference.estimate, difference.low, difference.high
    size, interval, *_ = Notation.of([figures]).cell(*figures)
    if difference.warning:
        return [f"That may be chance: {gap} is {size}, but {difference.warning}."]
    gap += f" is {size}" + f", with the interval {interval}" * bool(interval)
    sentences = [f"That may be chance: {gap} ({_evidence([difference])})."]
    # A gate asks another question, and has said how many rows that takes.
    if findings.gate or not _has_power(difference):
        return sentences
    units, least = _units(findings), difference.detectable_difference()
    lowest, highest = findings.scales[difference.metric].range
    if least >= highest - lowest:
        return sentences
    power = f"These {difference.n_units:,} {units} would show a true difference of {_rough(least)}"
    power += " four times in five"
    if 0 < abs(estimate) < least:
        power += f"; one of {_rough(abs(estimate))} would take about"
        power += f" {_rough(difference.rows_needed(estimate))} {units}"
    return [*sentences, f"{power}."]


def _rows_to_pass(findings: Findings, difference: Difference, margin: float) -> list[str]:
    room = margin + gain(difference)
    if room <= 0 or not _has_power(difference):
        return []
    needed = f"{_rough(difference.rows_needed(room))} {_units(findings)}"
    return [f"If that is the true difference, about {needed} would pass four times in five."]


def _has_power(difference: Difference) -> bool:
    is_known = 0 < difference.standard_error < math.inf and not difference.warning
    return is_known and difference.n_units >= FEWEST_ROWS


def _units(findings: Findings) -> str:
    if findings.request.within:
        return "groups"
    if findings.request.label is None and findings.request.cluster is None:
        return "items"
    return "rows" if findings.sample is None or findings.sample.clusters is None else "clusters"


def _rough(value: float) -> str:
    """Two digits, which is all that a standard error is good for."""
    return f"{float(f'{value:.2g}'):,.12g}"


def _evidence(differences: list[Difference], is_corrected: bool = True) -> str:
    largest, n = max(d.pvalue for d in differences), differences[0].n_comparisons
    if math.isnan(largest):
        return "too few rows for a test"
    shown = pvalue(largest).replace("=", "at most" if differences[1:] else "=")
    return shown + f", corrected for {n:,} comparisons" * (is_corrected and n > 1)


def _reversals(findings: Findings) -> list[str]:
    lost = [] if (best := findings.best) is None else findings.reversals(best)
    return [
        f"In {joined(titles)}, however, {winner} is better than {best}."
        for winner, titles in grouped((d.names[0], findings.title(d.metric)) for d in lost).items()
    ][:_MOST_PAIRS]


def _losses(findings: Findings) -> list[str]:
    pairs = list(grouped((d.names, d) for d in findings.losses).items())

    def where(losses: Iterable[Difference]) -> str:
        return the_segments(list(dict.fromkeys(d.segment for d in losses)), _MOST_SEGMENTS)

    sentences = [f"In {where(own)}, {a} is better than {b}." for (a, b), own in pairs[:_MOST_PAIRS]]
    if pairs:
        first, *others = pairs[0][1]
        gap = f"{number(abs(first.estimate))} in {findings.title(first.metric)}"
        sentences[0] += f" The gap{f' in {first.segment}' if others else ' there'} is {gap}."
    if rest := [d for _, own in pairs[_MOST_PAIRS:] for d in own]:
        losers = joined(list(dict.fromkeys(d.names[1] for d in rest)))
        sentences += [f"There are more losses, of {losers}, in {where(rest)}."]
    return sentences


def _threshold(findings: Findings, model: str) -> list[str]:
    costs, threshold = findings.request.costs, findings.thresholds.get(model)
    if costs is None or threshold is None or not threshold.n_folds:
        return []
    action = f"flag the rows where {model} is at least {threshold.rounded!r}"
    if math.isnan(threshold):
        action = "flag no row"
    elif threshold == math.inf:
        action = "flag no row with a finite score"
    return [
        f"When a miss costs {costs.fn_cost:g} and a false alarm {costs.fp_cost:g}, {action}; "
        f"expect a {findings.title(COST)} of {number(threshold.cost)} on new data."
    ]
