"""The threshold of least cost, and decisions that judge it without optimism."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from itertools import combinations
from typing import Any, Self

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.errors import InputError
from watermelon._base.progress import progress
from watermelon._base.results import Result
from watermelon._base.threads import in_threads, slices
from watermelon.inference.intervals import Outputs
from watermelon.measures.costs import cost_sensitive_error
from watermelon.measures.curves import ROUNDING, flagging_nobody
from watermelon.report.inputs.request import Costs, Request
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.segments import Segments
from wmcore.ranking import thresholds_reached

_N_FOLDS = 10
_MOST_DEALT = 10_000  # of a class in turn. The rest fall at random, which is even enough
_ODD = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier, which spreads a change over all bits
_ROWS_PER_PIECE = 1 << 15
_N_BINS = 4000
_MOST_HALVES = 28


@dataclass(frozen=True, eq=False, repr=False)
class Threshold(Result, float):
    """A number to compare scores with: those at or above it are predicted positive.

    Attributes
    ----------
    threshold : float
        The number itself.
    rounded : float
        For reading: as few digits as flag the same rows.
    n_folds : int
        The folds that judged the choice; 0 if the threshold was given.
    apparent_cost : float
        The mean cost per row on the rows that chose the threshold, which is optimistic.
    cost, low, high : float
        The mean cost per row to expect, and its interval. Each fold was judged at the threshold
        chosen without it.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(1000) < 0.3
    >>> data = {"y": y, "old": y + rng.normal(size=1000), "new": 2 * y + rng.normal(size=1000)}
    >>> result = wm.evaluate(data, label="y", scores=["old", "new"], costs=(5, 1), rng=0)
    >>> 0 < result.threshold("new") < 1
    True
    """

    threshold: float
    rounded: float
    n_folds: int = 0
    apparent_cost: float = math.nan
    cost: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def __new__(cls, threshold: float, *_: Any, **__: Any) -> Self:
        return super().__new__(cls, threshold)

    def __str__(self) -> str:
        return str(self.threshold)

    def __repr__(self) -> str:
        shown = ("cost", "low", "high", "apparent_cost")
        figures = (f"{name}={x:.4g}" for name in shown if not math.isnan(x := getattr(self, name)))
        return f"Threshold({', '.join([str(self), *figures])})"


def decide(
    sample: Sample, request: Request, segmentations: Sequence[Segments]
) -> tuple[Sample, dict[str, Threshold], dict[str, Array]]:
    """The sample with its scores' decisions, their thresholds, and those that halves choose."""
    if request.threshold is not None or not (request.costs and request.thresholded):
        given = {name: request.threshold_of(name) for name in request.thresholded}
        return sample, {name: Threshold(x, x) for name, x in given.items()}, {}
    costs, folds = request.costs, _folds(sample, segmentations, request.seed)
    n_folds, models = int(folds.max()) + 1, dict(sample.models)
    halves = _halves(n_folds) if request.confidence_level and len(models) > 1 else []
    choosers, of_halves = np.vstack([np.ones(n_folds), 1 - np.eye(n_folds), *halves]), {}

    def choose(name: str) -> Threshold:
        scores = models[name].scores
        chosen, short = _cheapest(sample, scores, folds, choosers, costs)
        (best,), of_folds, of_halves[name] = np.split(chosen, [1, 1 + n_folds])
        apparent = cost_sensitive_error(
            sample.truth, scores >= best, sample_weight=sample.weights, **costs._asdict()
        )
        models[name] = Outputs(scores, scores >= of_folds.take(folds))
        advance(1)
        return Threshold(float(best), short, n_folds, float(apparent))

    with progress("thresholds", len(names := request.thresholded)) as advance:
        thresholds = dict(zip(names, in_threads(choose, names), strict=True))
    return replace(sample, models=models), thresholds, of_halves


def _folds(sample: Sample, segmentations: Sequence[Segments], seed: int | None) -> Array:
    """Each row's fold. A cluster stays in one, and each class is spread evenly over them.

    The folds follow what the rows hold, and not their order. The segments only tell otherwise
    equal rows apart.
    """
    outputs = (column for _, model in sorted(sample.models.items()) for column in model[:2])
    keys = _hashed([c for c in (sample.truth, sample.weights, *outputs) if c is not None])
    for segments in segmentations:
        tags = [zlib.crc32(ascii(name).encode()) for name in segments.names]
        keys += segments.by_group(tags, np.uint64).take(segments.groups.numbers())
    positives, weights, clusters = sample.truth, sample.weights, sample.clusters
    if clusters is not None:
        positives, weights = np.bincount(clusters, positives) > 0, np.bincount(clusters, weights)
        by_row, keys = keys, np.zeros(len(weights), np.uint64)
        np.add.at(keys, clusters, by_row)
    kinds = positives.astype(np.uint8)
    if weights is not None:  # dealt last, so that no fold holds all the weight
        kinds[weights == 0] = 2
    if np.count_nonzero(kinds < 2) < 2:
        unit = "rows" if clusters is None else "clusters"
        raise InputError(f"choosing a threshold by costs needs at least two {unit}")
    order = (keys >> np.uint64(2) | kinds.astype(np.uint64) << np.uint64(62)).argsort()
    rng = np.random.default_rng(seed).spawn(1)[0]  # a stream apart from that of the resamples
    turns, start = [], 0
    for size in (int(np.count_nonzero(kinds == kind)) for kind in range(3)):
        turns += [(start + rng.permutation(dealt := min(size, _MOST_DEALT))) % _N_FOLDS]
        turns += [rng.integers(_N_FOLDS, size=size - dealt, dtype=np.uint8)]
        start += size
    folds = np.empty(len(order), np.uint8)
    folds[order] = np.concatenate(turns, dtype=np.uint8, casting="unsafe")
    return folds if clusters is None else folds[clusters]


def _hashed(columns: Sequence[Array]) -> Array:
    keys = np.zeros(len(columns[0]), np.uint64)

    def mix(rows: slice) -> None:
        own = keys[rows]
        for column in columns:
            own ^= np.add(column[rows], 0.0, dtype=np.float64).view(np.uint64)
            own ^= own >> np.uint64(32)
            own *= _ODD

    in_threads(mix, slices(len(keys), _ROWS_PER_PIECE))
    return keys


def _halves(n_folds: int) -> list[Array]:
    """Sets of half the folds. Each comes with its complement."""
    halves = list(combinations(range(n_folds), n_folds // 2))
    step = -(-len(halves) // _MOST_HALVES)
    some = [np.bincount(own, minlength=n_folds) > 0 for own in halves[: len(halves) // 2 : step]]
    return [*some, *(~half for half in some)]


def _cheapest(
    sample: Sample, scores: Array, folds: Array, choosers: Array, costs: Costs
) -> tuple[Array, float]:
    """The threshold of least cost on each set of folds in `choosers`, and the first `rounded`."""
    near = _near_the_least_cost(sample, scores, folds, choosers, costs)
    order = near[scores[near].argsort()[::-1]]
    ranked, own_folds = scores[order], folds[order]
    weights = np.ones(len(order)) if sample.weights is None else sample.weights[order]
    changes = np.where(sample.truth[order], -costs.fn_cost, costs.fp_cost) * weights
    last_of_ties = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    slack = ROUNDING * np.abs(changes).sum()

    def chosen_by(chooser: Array) -> float:
        """Of equally cheap thresholds the highest, as in `ThresholdSweep.least_cost`."""
        is_used = chooser.take(own_folds)
        running = (changes * is_used).cumsum()[last_of_ties]
        if (least := running.min()) < -slack:
            return float(ranked[last_of_ties[(running <= least + slack).argmax()]])
        return float(flagging_nobody(ranked[is_used * weights > 0].max(initial=0)))

    chosen = [chosen_by(chooser) + 0.0 for chooser in choosers]  # -0.0 ties with 0.0
    is_inside = ranked[-1] < chosen[0] <= ranked[0]
    return np.array(chosen), rounded(chosen[0], ranked if is_inside else scores)


def _near_the_least_cost(
    sample: Sample, scores: Array, folds: Array, choosers: Array, costs: Costs
) -> Array:
    """The rows in a range of scores that holds the best threshold, whichever folds choose it.

    The other rows cost the same at every threshold in that range, so they need no ordering.
    """
    edges = np.unique(scores[:: 64 + len(scores) // _N_BINS])
    bins = thresholds_reached(as_contiguous(scores), edges)
    assert bins is not None  # the scores have no NaN
    shape = len(edges) + 1, choosers.shape[1], 2
    cells = bins * np.uint32(2 * shape[1]) + (2 * folds + sample.truth)
    by_fold = np.bincount(cells, sample.weights, math.prod(shape)).reshape(shape)[::-1]
    added, saved = (choosers @ by_fold * costs[::-1]).transpose(2, 0, 1)
    after = (added - saved).cumsum(0)  # the cost of flagging down to each bin, less that of none
    at_best = after - added  # within the bin, if its positives came first
    is_near = at_best <= np.minimum(after.min(0), 0) + 1e-9 * (added + saved).sum(0)
    high, low = len(edges) - np.flatnonzero(is_near.any(1))[[0, -1]]
    return np.flatnonzero((bins >= low) & (bins <= high))


def rounded(threshold: float, scores: Array) -> float:
    """The threshold in as few digits, from four up, as flag the same rows."""
    below = np.where(scores < threshold, scores, -np.inf).max()
    shorter = (
        float(Context(digits, ROUND_FLOOR).create_decimal(repr(threshold)))
        for digits in range(4, 17)
    )
    return next((number for number in shorter if below < number), threshold)
