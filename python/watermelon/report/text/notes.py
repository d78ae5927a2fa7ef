"""What a reader must know beside the verdict, and how the numbers were made."""

import numpy as np

from watermelon._base.text import printable
from watermelon.report.analysis.findings import WHOLE, Findings
from watermelon.report.inputs.segments import FEWEST_OF_A_CLASS, FEWEST_ROWS
from watermelon.report.text.wording import (
    counted,
    grouped,
    joined,
    level,
    number,
    the_segments,
    they_are,
)

_METHODS = {
    "wilson": "Wilson's method",
    "adjusted_wilson": "Wilson's method with this library's own adjustment",
    "adjusted_student": "Student's t with this library's own adjustment",
    "woodruff": "Woodruff's method",
    "adjusted_woodruff": "Woodruff's method with this library's own adjustment",
    "adjusted_bca": "the BCa bootstrap with this library's own adjustment",
    "boundary": "an exact bound where the rows show no variation",
}


def notes(findings: Findings) -> list[str]:
    kinds = _small, _doubtful, _against_trivial, undefined_measures
    return [printable(note) for kind in kinds for note in kind(findings)]


def undefined_measures(findings: Findings) -> list[str]:
    messages = []
    for metric in findings.metrics:
        models = findings.models_with(metric)
        undefined = np.isnan([findings.numbers[model, metric][0] for model in models])
        if not undefined.any():
            continue
        some = [model for model, row in zip(models, undefined, strict=True) if row.any()]
        places = np.flatnonzero(undefined.any(0))
        where = f" for {joined(some)}" * (some != models)
        if places[0] != WHOLE:
            where += f" in {the_segments(sorted(findings.segments[p - 1] for p in places))}"
        causes = list(filter(None, [findings.scales[metric].undefined]))
        if findings.request.weight is not None and places[0] != WHOLE:
            causes += ["no row has weight"]
        because = f", because {' or '.join(dict.fromkeys(causes))}" * bool(causes)
        messages.append(f"The {findings.title(metric)} is undefined{where}{because}.")
    return messages


def _small(findings: Findings) -> list[str]:
    if findings.sizes is None or not findings.sizes.is_small.any():
        return []
    request, is_small = findings.request, findings.sizes.is_small
    unit = "clusters" if request.cluster is not None else "groups" if request.within else "rows"
    rule = f"under {FEWEST_ROWS} {unit}"
    rule += f", or under {FEWEST_OF_A_CLASS} of a class" * (findings.sizes.n_positive is not None)
    rule += ", allowing for uneven weights" * (request.weight is not None)
    if is_small[WHOLE]:
        mark = " Small segments are marked *." * bool(is_small[1:].any())
        return [f"The data are small ({rule}), so every figure is rough.{mark}"]
    segments = counted(int(is_small.sum()), "small segment")
    return [f"Figures are rough in {segments} ({rule}), marked *."]


def _doubtful(findings: Findings) -> list[str]:
    return [
        f"The intervals of {joined([*dict.fromkeys(findings.title(m) for _, m in keys)])} for "
        f"{joined([*dict.fromkeys(model for model, _ in keys)])} may be too narrow: {reason}."
        for reason, keys in grouped((why, key) for key, why in findings.warnings.items()).items()
    ]


def _against_trivial(findings: Findings) -> list[str]:
    if not (trivial := findings.trivial):
        return []
    metric = findings.metrics[0]
    sign, value = 1 if findings.directions[metric] else -1, trivial.values.get(metric, np.nan)

    def verb(model: str) -> str:
        estimate, *bounds = (sign * (x - value) for x in findings.value(model, metric))
        return (
            "no better" if estimate == 0 else "worse" if max(bounds) < 0 else "not clearly better"
        )

    sentences = [
        f"{they_are(models)} {worse} than a trivial model that always gives {trivial.answer}, "
        f"with the {findings.title(metric)} {number(value)}."
        for worse, models in grouped((verb(model), model) for model in trivial.unbeaten).items()
    ]
    if trivial.reversed:
        sentences += [
            f"The scores of {joined(trivial.reversed)} are worse than chance: check the positive "
            "class, and that higher scores stand for it."
        ]
    return sentences


def methods(findings: Findings) -> list[str]:
    request = findings.request
    used = (
        (how, metric)
        for metric in findings.metrics
        for how in sorted(findings.methods.get(metric, ()))
    )
    by_method = grouped((_METHODS.get(how, how), findings.title(metric)) for how, metric in used)
    phrases = [f"{method} for {joined(names, 50)}" for method, names in by_method.items()]
    sentences = [
        f"{level(findings)} intervals: {'; '.join(phrases)}." if phrases else "No intervals."
    ]
    if phrases and findings.sample:
        unit = "rows" if request.cluster is None else f"whole clusters of {request.cluster}"
        unit = f"groups of {request.within}" if request.within else unit
        drawn = f", and a bootstrap draws {request.n_resamples:,} resamples of them"
        drawn *= _METHODS["adjusted_bca"] in by_method
        sentences += [
            f"The {unit} are taken as an independent sample{drawn}. The intervals cover the luck "
            "of this sample, and not that of the models' training."
        ]
    if findings.differences:
        sentences += [
            "Models are compared on the same rows. A model is the best if it beats each rival in "
            "an uncorrected test (Gutmann and Maymin, 1987). Any other difference has Holm's "
            "correction for all pairs, and in segments for all pairs in all segments; until a "
            "best model is shown, segments get a quarter of the error rate. The tables' intervals "
            "have no correction, and the verdict's allows for having picked the leader."
        ]
    if n_folds := max((t.n_folds for t in findings.thresholds.values()), default=0):
        sentences += [
            f"Each threshold has the least cost on all rows. Its cost and other measures are "
            f"cross-fitted: each of {n_folds} folds is judged at the threshold chosen on the "
            "others. Segments share those thresholds. Intervals and tests are widened for the "
            "luck of that choice, by a method of this library's own."
        ]
    elif findings.thresholds:
        sentences += ["Scores at or above a model's threshold are predicted positive."]
    if request.weight is not None:
        sentences += [f"Every measure is weighted by {request.weight}, as sampling weights."]
    return [printable(sentence) for sentence in sentences]
