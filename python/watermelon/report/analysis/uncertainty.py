"""Intervals and paired comparisons, in all the rows and in every segment."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon.inference.intervals import Comparison, Interval, Outputs, confidence_interval
from watermelon.measures.measure import Declared, Measure
from watermelon.report.analysis.choice import allowing_for_choice
from watermelon.report.analysis.claims import Difference, with_borrowed_variance
from watermelon.report.analysis.estimates import Key, estimates
from watermelon.report.analysis.findings import WHOLE
from watermelon.report.analysis.thresholds import Threshold
from watermelon.report.inputs.request import Request
from watermelon.report.inputs.sample import Sample

_MOST_INTERVALS = 500_000


class Uncertainty(NamedTuple):
    methods: dict[str, list[str]]  # of each metric's intervals
    differences: list[Difference]  # without a correction
    warnings: dict[Key, str]  # of the intervals of all the rows


def refuse_too_many(request: Request, measures: dict[str, Measure], n_segments: int) -> None:
    counts = [len(request.judged_by(measure)) for measure in measures.values()]
    pairs = [comb(n, 2) for n in counts]
    needed = (1 + n_segments) * sum(counts) + sum(pairs) + n_segments * pairs[0]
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


def uncertainty(
    places: Iterable[tuple[str | None, Sample]],
    request: Request,
    measures: dict[str, Measure],
    numbers: dict[Key, Array],
    thresholds: dict[str, Threshold],
    rechosen: dict[Key, Array],
) -> Uncertainty:
    """Fills in the `numbers` of each place: all the rows, and then each segment by its name.

    In the segments, models are compared in the first metric only. Every segment has the same
    seed, so its intervals are those of a file with its rows alone.
    """
    methods: dict[str, set[str]] = {metric: set() for metric in measures}
    overall: dict[tuple[str, str, str], Difference] = {}
    differences, warnings = [], {}
    chosen = {model: threshold for model, threshold in thresholds.items() if threshold.n_folds}
    of_labels = {name: measure for name, measure in measures.items() if measure.takes == "labels"}
    for place, (segment, rows) in enumerate(places):
        if rows.weights is not None and not rows.weights.any():
            continue
        undefined = {metric for (_, metric), own in numbers.items() if np.isnan(own[0, place])}
        usable = {
            metric: measure
            for metric, measure in measures.items()
            if comes_with_interval(measure, request) or metric not in undefined
        }
        intervals, compared = _examined(rows, request, usable)
        for key, interval in intervals.items():
            numbers[key][:, place] = interval.estimate, interval.low, interval.high
            methods[key[1]].add(interval.method)
            if place == WHOLE and interval.warning:
                warnings[key] = interval.warning
        # The folds had thresholds of their own, and the interval must serve the one printed.
        for model, threshold in chosen.items():
            flagged = {model: Outputs(None, rows.models[model].scores >= threshold)}
            of_flags = {metric: of_labels[metric] for metric in of_labels if metric in usable}
            for key, own in _examined(replace(rows, models=flagged), request, of_flags)[0].items():
                _, low, high = numbers[key][:, place]
                numbers[key][1:, place] = min(low, own.low), max(high, own.high)
        for i, metric in enumerate(list(measures)[: None if place == WHOLE else 1]):
            defined = [model for model in rows.models if (model, metric) in intervals]
            for a, b in _pairs(defined, request.baseline, place == WHOLE and i == 0):
                comparison = compared(a, b, metric)
                if rechosen.keys() & (keys := [(a, metric), (b, metric)]):
                    first, second = (rechosen.get(key, numbers[key][0])[place] for key in keys)
                    comparison = allowing_for_choice(comparison, first - second)
                difference = Difference.of(comparison, segment)
                whole = overall.setdefault((a, b, metric), difference)
                if np.isinf(measures[metric].definition.range).any():
                    difference = with_borrowed_variance(difference, whole)
                differences.append(difference)
    differences.sort(key=lambda difference: difference.segment or "")
    used = {metric: sorted(own) for metric, own in methods.items()}
    return Uncertainty(used, differences, warnings)


def _pairs(models: list[str], baseline: str | None, is_choice: bool) -> Iterator[tuple[str, str]]:
    """Only the choice of the best model needs the pairs that leave out the baseline."""
    for a, b in combinations(models, 2):
        if is_choice or baseline in (None, a, b):
            yield (b, a) if a == baseline else (a, b)


def _examined(
    sample: Sample, request: Request, measures: dict[str, Measure]
) -> tuple[dict[Key, Interval], Callable[[str, str, str], Comparison]]:
    """The intervals that are defined, and a way to compare two models in a metric."""
    assert request.confidence_level
    keys = [
        (model, metric)
        for model in sample.models
        for metric, measure in measures.items()
        if sample.output_for(measure, model) is not None
    ]
    theirs: dict[Key, Any] = {}
    if keys:
        joint = confidence_interval(
            list(measures.values()),
            sample.truth,
            sample.models,
            confidence_level=request.confidence_level,
            n_resamples=request.n_resamples,
            sample_weight=sample.weights,
            cluster=sample.clusters,
            within=sample.within,
            rng=request.seed,
        )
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
