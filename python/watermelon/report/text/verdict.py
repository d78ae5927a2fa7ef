"""Which model is best, and how sure that is, in words."""

import math

from watermelon._base.text import printable
from watermelon.report.analysis.differences import Difference
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.request import COST
from watermelon.report.text.wording import joined, level, number, pvalue, span, title


def verdict(findings: Findings) -> list[str]:
    """Sentences, of which the first can stand alone."""
    sentences = []
    for metric in findings.deciding_metrics:
        if ranked := findings.ranked(metric):
            sentences += _standing(findings, metric, ranked)
            sentences += _exceptions(findings, metric, ranked[0])
            sentences += _threshold(findings, ranked[0])
        else:
            sentences += [f"Nothing can be concluded: {title(metric)} is undefined on these data."]
    return [printable(sentence) for sentence in sentences]


def _standing(findings: Findings, metric: str, ranked: list[str]) -> list[str]:
    best, *rivals = ranked
    value, name, direction = (
        findings.value(best, metric),
        title(metric),
        findings.directions[metric],
    )
    figure = number(value.estimate)
    if interval := span(value.low, value.high):
        figure += f" ({level(findings)} interval {interval})"
    if not rivals:
        return [f"The {name} of {best} is {figure}."]
    top, better = ("lowest", "lower") if direction is False else ("highest", "higher")
    differences = [d for rival in rivals if (d := findings.difference(best, rival, metric))]
    tied = [m for m in ranked if findings.value(m, metric).estimate == value.estimate]
    lead = f"{joined(tied)} {'share' if tied[1:] else 'has'} the {top} {name}, {figure}."
    if not differences:
        return [lead, "The models were not compared, so the differences may be chance."]
    beaten = [d for d in differences if d.significant]
    close = [d for d in differences if not d.significant]
    if not close:
        among = "" if len(ranked) == len(findings.request.models) else f" of those with {name}"
        headline = f"{best} is the best model{among}."
        if direction is None:
            headline = f"{best} has the highest {name}."
        return [
            headline,
            f"Its {name} is {figure}, which is {better} than that of {joined(rivals)} by more "
            f"than chance {_evidence(beaten)}.",
        ]
    nearest, others = close[0], [d.names[1] for d in close]
    gap = f"the difference{f' from {others[0]}' * (len(close) > 1)} is {number(nearest.estimate)}"
    if interval := span(nearest.low, nearest.high):
        gap += f", with the interval {interval}"
    sentences = [
        f"No clear winner between {joined([best, *others])}.",
        lead,
        f"That may be chance: {gap} {_evidence([nearest])}.",
    ]
    if beaten:
        losers = joined([d.names[1] for d in beaten])
        sentences += [f"The lead of {best} over {losers} is more than chance {_evidence(beaten)}."]
    return sentences


def _evidence(differences: list[Difference]) -> str:
    largest, n = max(d.pvalue for d in differences), differences[0].n_comparisons
    if math.isnan(largest):
        return "(too few rows for a test)"
    shown = pvalue(largest).replace("=", "at most" if differences[1:] else "=")
    return f"({shown}{f', corrected for {n:,} comparisons' * (n > 1)})"


def _exceptions(findings: Findings, metric: str, best: str) -> list[str]:
    """Where the leader loses by more than chance: in other measures, and in segments."""
    measures: dict[str, list[str]] = {}
    segments: dict[str, list[str]] = {}
    for found in findings.differences:
        if found.significant and findings.directions[found.metric] is not None:
            winner, loser = findings.better_first(found).names
            if loser == best and found.segment is None:
                measures.setdefault(winner, []).append(title(found.metric))
            elif loser == best and found.metric == metric:
                segments.setdefault(winner, []).append(str(found.segment))
    return [
        f"In {joined(names)}, however, {winner} is better than {best}."
        for winner, names in list(measures.items())[:3]
    ] + [
        f"In the segment{'s' * (len(names) > 1)} {joined(names)}, {winner} is better than {best}."
        for winner, names in list(segments.items())[:3]
    ]


def _threshold(findings: Findings, model: str) -> list[str]:
    costs, found = findings.request.costs, findings.thresholds.get(model)
    if costs is None or found is None or not found.n_folds:
        return []
    action = f"flag the rows where {model} is at least {found.rounded!r}"
    if math.isnan(found):
        action = "flag no row"
    elif found == math.inf:
        action = "flag no row with a finite score"
    return [
        f"When a miss costs {costs.fn_cost:g} and a false alarm {costs.fp_cost:g}, {action}; "
        f"expect a {title(COST)} of {number(found.cost)} on new data."
    ]
