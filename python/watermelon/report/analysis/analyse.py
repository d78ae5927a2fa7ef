"""The steps from checked rows to `Findings`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from watermelon._base.errors import InputError, silenced
from watermelon._base.progress import progress
from watermelon._base.text import listing
from watermelon.measures.measure import Measure
from watermelon.report.analysis.choice import at_other_thresholds
from watermelon.report.analysis.estimates import estimates
from watermelon.report.analysis.findings import WHOLE, Findings, Scale, Segmentation
from watermelon.report.analysis.thresholds import decide
from watermelon.report.analysis.trivial import trivial
from watermelon.report.analysis.uncertainty import (
    Uncertainty,
    comes_with_interval,
    refuse_too_many,
    uncertainty,
)
from watermelon.report.inputs.request import COST, Request, Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segments, sizes_of


def analyse(
    sample: Sample,
    request: Request,
    measures: dict[str, Measure],
    segmentations: Sequence[Segments],
    sources: Sequence[Path],
) -> Findings:
    check_gate(request, measures, sample)
    names = [name for own in segmentations for name in own.names]
    if request.confidence_level:
        refuse_too_many(request, measures, len(names))
    decisions = decide(sample, request, segmentations)
    sample, thresholds = decisions.sample, decisions.thresholds
    groups = [own.groups for own in segmentations]
    numbers = {
        (model, metric): np.full((3, 1 + len(names)), np.nan)
        for model in sample.models
        for metric, measure in measures.items()
        if sample.output_for(measure, model) is not None
    }
    apart = {k: m for k, m in measures.items() if not comes_with_interval(m, request)}
    for key, values in estimates(sample.as_measures_see_it(), apart, groups).items():
        numbers[key][0] = values
    inferred = Uncertainty({}, [], {})
    if request.confidence_level:
        of_labels = {name: m for name, m in measures.items() if m.takes == "labels"}
        rechosen = at_other_thresholds(decisions, of_labels, groups)
        with silenced():
            places = _places(sample, segmentations)
            inferred = uncertainty(places, request, measures, numbers, thresholds, rechosen)
    for model in thresholds.keys() & {model for model, metric in numbers if metric == COST}:
        cost, low, high = numbers[model, COST][:, WHOLE].tolist()
        thresholds[model] = replace(thresholds[model], cost=cost, low=low, high=high)
    if not sources:  # the page is drawn later, when the frame may have changed
        sample = sample.mapped(lambda column: column if column.flags.owndata else column.copy())
    starts = accumulate((len(own.names) for own in segmentations), initial=1)
    return Findings(
        request=request,
        scales={name: Scale.of(name, measure) for name, measure in measures.items()},
        numbers=numbers,
        methods=inferred.methods,
        uncorrected=inferred.differences,
        warnings=inferred.warnings,
        thresholds=thresholds,
        segments=names,
        segmentations=[
            Segmentation(own.title, range(start, start + len(own.names)), own.is_ordered)
            for own, start in zip(segmentations, starts, strict=False)
        ],
        trivial=trivial(sample, request, measures, numbers),
        sizes=sizes_of(sample, groups),
        sample=sample,
        sources=sources,
    )


def _places(
    sample: Sample, segmentations: Sequence[Segments]
) -> Iterator[tuple[str | None, Sample]]:
    """All the rows, and then each segment's name and rows."""
    with progress("intervals", len(sample) * (1 + len(segmentations))) as advance:
        of_segments = (zip(own.names, own.samples(sample), strict=True) for own in segmentations)
        for name, rows in chain([(None, sample)], chain.from_iterable(of_segments)):
            yield name, rows.as_measures_see_it()
            advance(len(rows))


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
