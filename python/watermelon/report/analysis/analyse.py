"""The steps from checked rows to `Findings`."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.measures.measure import Measure
from watermelon.report.analysis.estimates import estimates, keys_of
from watermelon.report.analysis.findings import Findings, Segmentation, scales_of
from watermelon.report.analysis.thresholds import decide
from watermelon.report.analysis.trivial import trivial
from watermelon.report.analysis.uncertainty import (
    add_uncertainty,
    comes_with_interval,
    refuse_too_many,
)
from watermelon.report.inputs.request import COST, Request, Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segments, sizes_of


def analyse(
    sample: Sample, request: Request, measures: dict[str, Measure], segmentations: list[Segments]
) -> Findings:
    check_gate(request, measures, sample)
    names = [name for own in segmentations for name in own.names]
    if request.confidence_level:
        refuse_too_many(request, measures, len(names))
    sample, thresholds, of_halves = decide(sample, request, segmentations)
    groups = [own.groups for own in segmentations]
    starts = accumulate((len(own.names) for own in segmentations), initial=1)
    findings = Findings(
        request=request,
        scales=scales_of(measures),
        numbers={key: np.full((3, 1 + len(names)), np.nan) for key in keys_of(sample, measures)},
        thresholds=thresholds,
        segments=names,
        segmentations=[
            Segmentation(own.title, range(start, start + len(own.names)), own.is_ordered)
            for own, start in zip(segmentations, starts, strict=False)
        ],
        sizes=sizes_of(sample, groups),
        sample=sample,
    )
    apart = {k: m for k, m in measures.items() if not comes_with_interval(m, request)}
    for key, values in estimates(sample.as_measures_see_it(), apart, groups).items():
        findings.numbers[key][0] = values
    if request.confidence_level:
        add_uncertainty(findings, sample, measures, segmentations, of_halves)
    for model in thresholds.keys() & findings.models_with(COST):
        cost, low, high = findings.value(model, COST)
        thresholds[model] = replace(thresholds[model], cost=cost, low=low, high=high)
    return replace(findings, trivial=trivial(findings, sample, measures))


def check_gate(
    request: Request, measures: dict[str, Measure], sample: Sample | None = None
) -> None:
    """A gate that cannot be decided is refused, so that it never passes or fails by default."""
    baseline, (metric, measure) = request.baseline, next(iter(measures.items()))
    if baseline is None:
        if request.margin is not None:
            raise InputError(remedy="{margin} is a distance from a model; name that by {baseline}")
        return
    if baseline not in request.models:
        raise InputError(f"the baseline names no model; the models are {listing(request.models)}")
    if len(request.models) < 2:
        raise InputError("the baseline needs another model to compare with it")
    if not request.confidence_level:
        raise InputError(remedy="{baseline} needs intervals, which {confidence_level:None} omits")
    if left_out := sorted({*request.models} - {*request.judged_by(measure)}):
        raise InputError(
            f"all models are compared with the baseline in the first measure, but {metric} does "
            f"not apply to {listing(left_out)}"
        )
    if request.margin is None:
        return
    if measure.higher_is_better is None:
        raise InputError(
            f"a margin needs to know whether a higher {metric} is better or worse",
            "say so by {higher_is_better}" if request.label is None else "",
        )
    least, most = measure.definition.range
    if sample is not None and sample.task == Task.ITEMS:
        columns = [outputs.predictions for outputs in sample.models.values()]
        least, most = min(own.min() for own in columns), max(own.max() for own in columns)
    if 0 < most - least <= request.margin:
        raise InputError(
            f"any model would pass margin {request.margin:g}, as {metric} lies from {least:g} to "
            f"{most:g}; give it in those units, such as 0.02 for 2 points of a share"
        )
