"""Intervals and paired comparisons, in all the rows and in every segment."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError, silenced
from watermelon._base.progress import progress
from watermelon.inference.intervals import Comparison, Interval, Outputs, confidence_interval
from watermelon.inference.intervals.results import method_text
from watermelon.inference.pvalues import critical_value, stretched_pvalue
from watermelon.measures.measure import Declared, Measure
from watermelon.report.analysis.claims import Difference, uncorrected, with_borrowed_variance
from watermelon.report.analysis.estimates import Key, estimates, keys_of
from watermelon.report.analysis.findings import WHOLE, Findings
from watermelon.report.inputs.request import Request
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segments

_MOST_INTERVALS = 500_000


def refuse_too_many(request: Request, measures: dict[str, Measure], n_segments: int) -> None:
    counts = [len(request.judged_by(measure)) for measure in measures.values()]
    n_pairs = [math.comb(n, 2) for n in counts]
    needed = (1 + n_segments) * sum(counts) + sum(n_pairs) + n_segments * n_pairs[0]
    if needed > _MOST_INTERVALS:
        raise LimitError(
            f"{len(request.models):,} models in {n_segments:,} segments would need {needed:,} "
            f"intervals; the limit is {_MOST_INTERVALS:,}",
            "ask for fewer, or for the estimates alone by {confidence_level:None}",
        )


def comes_with_interval(measure: Measure, request: Request) -> bool:
    """Whether the estimate can be left to the interval, so that one sort serves both.

    A user's function and a mean over groups raise where they are undefined, so they come first.
    """
    return bool(request.confidence_level) and isinstance(measure, Declared) and not request.within


@silenced()
def add_uncertainty(
    findings: Findings,
    sample: Sample,
    measures: dict[str, Measure],
    segmentations: Sequence[Segments],
    of_halves: dict[str, Array],
) -> None:
    """In the segments, models are compared in the first metric only.

    Every segment has the same seed, so its intervals are those of a file with its rows alone.
    """
    request, numbers = findings.request, findings.numbers
    overall: dict[tuple[str, str, str], Difference] = {}
    of_labels = {name: measure for name, measure in measures.items() if measure.takes == "labels"}
    rechosen, groups = dict[Key, Array](), [own.groups for own in segmentations]
    for model, others in of_halves.items():  # the values at the chosen threshold, then at those
        thresholds, order = np.unique([findings.thresholds[model], *others], return_inverse=True)
        each = [estimates(_flagged(sample, model, x), of_labels, groups) for x in thresholds]
        rechosen |= {key: np.transpose([own[key] for own in each])[:, order] for key in each[0]}
    for place, segment, rows in _places(sample, segmentations):
        undefined = {metric for (_, metric), own in numbers.items() if np.isnan(own[0, place])}
        usable = {
            metric: measure
            for metric, measure in measures.items()
            if comes_with_interval(measure, request) or metric not in undefined
        }
        intervals, compared = _examined(rows, request, usable)
        for key, interval in intervals.items():
            findings.record(key, interval, place)
        for model in of_halves:  # its folds had other thresholds than the one that is printed
            flagged = _flagged(rows, model, findings.thresholds[model])
            of_flags = {metric: of_labels[metric] for metric in of_labels if metric in usable}
            for key, own in _examined(flagged, request, of_flags)[0].items():
                _, low, high = numbers[key][:, place]
                numbers[key][1:, place] = min(low, own.low), max(high, own.high)
        for metric in findings.metrics[: None if place == WHOLE else 1]:
            defined = [model for model in rows.models if (model, metric) in intervals]
            for a, b in pairs(findings, defined, metric, place):
                comparison = compared(a, b, metric)
                if rechosen.keys() & (keys := [(a, metric), (b, metric)]):
                    first, second = (rechosen.get(key, numbers[key][0])[place] for key in keys)
                    comparison = _allowing_for_choice(comparison, first - second)
                difference = uncorrected(comparison, segment)
                whole = overall.setdefault((a, b, metric), difference)
                if np.isinf(findings.scales[metric].range).any():
                    difference = with_borrowed_variance(difference, whole)
                findings.uncorrected.append(difference)
    findings.uncorrected.sort(key=lambda difference: difference.segment or "")


def pairs(findings: Findings, models: list[str], metric: str, place: int = WHOLE) -> Iterator[Key]:
    """Only the choice of the best model needs the pairs that leave out the baseline."""
    baseline = findings.request.baseline
    for a, b in combinations(models, 2):
        if baseline in (None, a, b) or (metric, place) == (findings.metrics[0], WHOLE):
            yield (b, a) if a == baseline else (a, b)


def sampling(sample: Sample, request: Request) -> dict[str, Any]:
    """The options of an interval or a comparison on these rows."""
    design = {"sample_weight": sample.weights, "cluster": sample.clusters, "within": sample.within}
    level = {"confidence_level": request.confidence_level, "n_resamples": request.n_resamples}
    return {**design, **level, "rng": request.seed}


def _places(
    sample: Sample, segmentations: Sequence[Segments]
) -> Iterator[tuple[int, str | None, Sample]]:
    """All the rows, and then each segment that has weight."""
    with progress("intervals", len(sample) * (1 + len(segmentations))) as advance:
        segments = (zip(own.names, own.samples(sample), strict=True) for own in segmentations)
        every = chain([(None, sample)], chain.from_iterable(segments))
        for place, (name, rows) in enumerate(every):
            if rows.weights is None or rows.weights.any():
                yield place, name, rows.as_measures_see_it()
            advance(len(rows))


def _flagged(sample: Sample, model: str, threshold: float) -> Sample:
    return replace(sample, models={model: Outputs(None, sample.models[model].scores >= threshold)})


def _allowing_for_choice(comparison: Comparison, differences: Array) -> Comparison:
    """An allowance of this library's own, as no published method covers a chosen threshold.

    `differences` are at the thresholds that all the rows chose, and then at those of halves.
    How far the halves stray from the whole stands for the luck of the choice, as in subsampling.
    Cross-fitting adds noise of its own, which shows as the gap between it and the whole.
    """
    estimate, low, high = comparison.estimate, comparison.low, comparison.high
    strays = np.square(differences[1:] - differences[0])
    variance = np.nansum(strays) / max(np.isfinite(strays).sum(), 1)
    variance += (estimate - differences[0]) ** 2 / 2
    if not (variance > 0 and high > low):
        return comparison
    error = (high - low) / (2 * (critical := critical_value(comparison.confidence_level)))
    stretch = math.sqrt(1 + variance / error**2)
    low, high = (estimate + stretch * (bound - estimate) for bound in (low, high))
    pvalue = stretched_pvalue(comparison.pvalue, stretch)
    if (pvalue <= comparison.alpha) == (low <= 0 <= high):  # the interval must agree with it
        near = estimate * (1 - critical / critical_value(1 - min(pvalue, 0.5)))
        low, high = (near, high) if estimate > 0 else (low, near)
    return replace(
        comparison,
        low=low,
        high=high,
        standard_error=stretch * comparison.standard_error,
        statistic=comparison.statistic / stretch,
        pvalue=pvalue,
        method=f"{method_text(comparison.method)}, widened for the chosen thresholds",
    )


def _examined(
    sample: Sample, request: Request, measures: dict[str, Measure]
) -> tuple[dict[Key, Interval], Callable[[str, str, str], Comparison]]:
    """The intervals that are defined, and a way to compare two models in a metric."""
    theirs = {}
    if keys := keys_of(sample, measures):
        options = sampling(sample, request)
        joint = confidence_interval(list(measures.values()), sample.truth, sample.models, **options)
        theirs = dict(zip(keys, joint, strict=True))

    def compared(a: str, b: str, metric: str) -> Comparison:
        return replace(joint.compare(a, b, theirs[a, metric][1]), metric=metric)

    intervals = {ours: joint[key] for ours, key in theirs.items()}
    # An undefined estimate has no bounds, but may have scikit-learn's number in place of NaN.
    if doubtful := {m: measures[m] for (_, m), own in intervals.items() if np.isnan(own.low)}:
        for key, (estimate,) in estimates(sample, doubtful).items():
            if np.isnan(estimate):
                del intervals[key]
    return intervals, compared
