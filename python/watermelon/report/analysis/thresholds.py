"""The threshold of least cost, and decisions that judge it without optimism."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Context
from typing import Any, Self

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.progress import progress
from watermelon._base.threads import in_threads
from watermelon.inference.intervals import Outputs, read_design
from watermelon.measures.scores.thresholds import OperatingPoint, threshold_sweep
from watermelon.report.inputs.request import Costs, Request
from watermelon.report.inputs.sample import Sample

N_FOLDS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Threshold(float):
    """A number to compare scores with: those at or above it are predicted positive.

    `cost` is the mean cost per row to expect, with its interval from `low` to `high`. It is
    cross-fitted: each of `n_folds` folds was judged at the threshold chosen without it.
    `apparent_cost` is the cost on the very rows that chose the threshold, which is optimistic.
    A threshold that was given, and not chosen, has no folds.
    """

    threshold: float
    rounded: float  # for reading: as few digits as flag the same rows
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


def with_decisions(sample: Sample, request: Request) -> tuple[Sample, dict[str, Threshold]]:
    """The sample with predicted classes for the models that need them, and their thresholds."""
    models, thresholds = dict(sample.models), {}
    if request.threshold is not None:
        for name in request.thresholded:
            scores = models[name].scores
            models[name] = Outputs(scores, scores >= request.threshold)
            thresholds[name] = Threshold(request.threshold, request.threshold)
    elif request.costs and request.thresholded:
        folds = _folds(sample, request.seed)
        with progress("thresholds", len(request.thresholded)) as advance:
            for name in request.thresholded:
                scores = models[name].scores
                decisions, thresholds[name] = _cross_fitted(sample, scores, folds, request.costs)
                models[name] = Outputs(scores, decisions)
                advance(1)
    return replace(sample, models=models), thresholds


def _cross_fitted(
    sample: Sample, scores: Array, folds: Array, costs: Costs
) -> tuple[Array, Threshold]:
    def cheapest(rows: Any) -> OperatingPoint:
        weights = None if sample.weights is None else sample.weights[rows]
        sweep = threshold_sweep(sample.truth[rows], scores[rows], sample_weight=weights)
        return sweep.least_cost(fn_cost=costs.fn_cost, fp_cost=costs.fp_cost)

    n_folds = int(folds.max()) + 1
    chosen = np.array(in_threads(lambda fold: cheapest(folds != fold).threshold, range(n_folds)))
    best = cheapest(slice(None))
    found = Threshold(best.threshold, rounded(best.threshold, scores), n_folds, best.value)
    return scores >= chosen[folds], found


def rounded(threshold: float, scores: Array) -> float:
    """The threshold in as few digits, from four up, as flag the same rows."""
    below = np.where(scores < threshold, scores, -np.inf).max()
    shorter = (
        float(Context(digits, ROUND_FLOOR).create_decimal(repr(threshold)))
        for digits in range(4, 17)
    )
    return next((number for number in shorter if below < number), threshold)


def _folds(sample: Sample, seed: int | None) -> Array:
    """Each row's fold. A cluster stays in one, and each class is spread evenly over them."""
    design = read_design(sample.truth, sample.weights, sample.clusters, False)
    kinds = (design.by_unit(sample.truth) > 0).astype(np.uint8)
    if sample.weights is not None:  # dealt last, so that no fold holds all the weight
        kinds[design.by_unit(sample.weights) == 0] = 2
    if np.count_nonzero(kinds < 2) < 2:
        unit = "clusters" if design.is_clustered else "rows"
        raise InputError(f"choosing a threshold by costs= needs at least two {unit}")
    # A stream of its own, apart from that of the resamples.
    order = np.random.default_rng(seed).spawn(1)[0].permutation(design.n_units)
    folds = np.empty(design.n_units, np.uint8)
    folds[order[kinds[order].argsort(kind="stable")]] = np.arange(design.n_units) % N_FOLDS
    return folds if design.units is None else folds[design.units]
