"""Intervals and paired comparisons, in all the rows and in every segment."""

from dataclasses import replace
from itertools import combinations, count
from math import comb, hypot
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError, silenced
from watermelon._base.progress import progress
from watermelon.inference.intervals import Comparison, Interval, confidence_interval
from watermelon.measures.catalogue import Measure
from watermelon.report.analysis.differences import Difference, corrected, resolved, widened
from watermelon.report.analysis.estimates import Key
from watermelon.report.analysis.thresholds import Threshold
from watermelon.report.inputs.request import COST, Request
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segmented

_MOST_INTERVALS = 500_000


class Uncertainty(NamedTuple):
    ends: dict[Key, Array]  # (2, all the rows and then each segment)
    methods: dict[str, list[str]]  # of each metric's intervals
    differences: list[Difference]


def refuse_too_many(request: Request, measures: dict[str, Measure], n_segments: int) -> None:
    counts = [len(request.judged_by(measure)) for measure in measures.values()]
    pairs = [comb(n, 2) for n in counts]
    needed = (1 + n_segments) * sum(counts) + sum(pairs) + n_segments * pairs[0]
    if needed > _MOST_INTERVALS:
        raise LimitError(
            f"{len(request.models):,} models in {n_segments:,} segments would need {needed:,} "
            f"intervals; the limit is {_MOST_INTERVALS:,}. Ask for fewer, or for the estimates "
            "alone by confidence_level=None"
        )


def uncertainty(
    parts: list[Segmented],
    names: list[str],
    request: Request,
    measures: dict[str, Measure],
    estimates: dict[Key, Array],
    thresholds: dict[str, Threshold],
) -> Uncertainty:
    """Of all the rows, and then of the segments with these `names`, if any.

    In the segments, models are compared in the first metric only, as one family of tests.
    Every segment has the same seed, so its intervals are those of a file with its rows alone.
    """
    ends = {key: np.full((2, 1 + len(names)), np.nan) for key in estimates}
    methods: dict[str, set[str]] = {metric: set() for metric in measures}
    optimism = {
        (model, COST): estimates[model, COST][0] - found.apparent_cost
        for model, found in thresholds.items()
        if found.n_folds
    }

    def examine(rows: Sample, place: int, compared: list[str]) -> list[Comparison]:
        defined = {key for key, values in estimates.items() if not np.isnan(values[place])}
        intervals, comparisons = _examined(rows, request, measures, defined, compared)
        for key, interval in intervals.items():
            wider = widened(interval, optimism.get(key, 0))
            ends[key][:, place] = wider.low, wider.high
            methods[key[1]].add(interval.method)
        return [
            widened(
                resolved(found), hypot(*(optimism.get((m, found.metric), 0) for m in found.names))
            )
            for found in comparisons
        ]

    overall = examine(parts[0].sample, 0, list(measures))
    families: list[list[tuple[str | None, Comparison]]] = [
        [(None, found) for found in overall if found.metric == metric] for metric in measures
    ]
    for segments in parts[1:]:
        families.append([])
        with progress("segments", len(segments.sample)) as advance:
            for name, i in sorted(zip(names, count())):
                rows = segments.segment(i)
                families[-1] += [(name, found) for found in examine(rows, 1 + i, [*measures][:1])]
                advance(len(rows))
    differences = [difference for family in families for difference in corrected(family)]
    return Uncertainty(ends, {name: sorted(used) for name, used in methods.items()}, differences)


def _examined(
    sample: Sample,
    request: Request,
    measures: dict[str, Measure],
    defined: set[Key],
    compared: list[str],
) -> tuple[dict[Key, Interval], list[Comparison]]:
    """The intervals that are `defined`, and their differences in the `compared` metrics."""
    assert request.confidence_level
    judged = {
        metric: request.judged_by(measure)
        for metric, measure in measures.items()
        # A user's function may raise where it is undefined.
        if (any if measure.takes else all)(
            (m, metric) in defined for m in request.judged_by(measure)
        )
    }
    if not judged:
        return {}, []
    with silenced():
        found = confidence_interval(
            [measures[metric] for metric in judged],
            sample.truth,
            sample.models,
            confidence_level=request.confidence_level,
            n_resamples=request.n_resamples,
            sample_weight=sample.weights,
            cluster=sample.clusters,
            rng=request.seed,
        )
        keys = [(m, metric) for m in sample.models for metric in judged if m in judged[metric]]
        theirs = {ours: key for ours, key in zip(keys, found, strict=True) if ours in defined}
        comparisons = [
            replace(found.compare(a, b, theirs[a, metric][1]), metric=metric)
            for metric in compared
            for a, b in combinations([m for m in sample.models if (m, metric) in theirs], 2)
        ]
    return {ours: found[key] for ours, key in theirs.items()}, comparisons
