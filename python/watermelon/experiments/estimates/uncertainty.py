"""How far a mean over splits may be off, given that the training sets overlap."""

import math
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from joblib import wrap_non_picklable_objects

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon.experiments.fitting.trials import Run
from watermelon.inference.intervals import compare, confidence_interval
from watermelon.inference.results import DifferenceResult
from watermelon.inference.t_tests import corrected_t_test

# With one row per fold, Nadeau and Bengio's 1/k + n_test/n_train is twice the usual variance.
# The same factor allows for what a model owes to the few training rows of a rare class.
_WIDENING = math.sqrt(2)


class HeldOut(NamedTuple):
    """Each tested row once, as the intervals and tests on one test set take them."""

    measure: Any
    truth: Array
    output: Array
    options: dict[str, Any]
    widened_for: str | None

    def __reduce__(self) -> Any:
        """A lambda, which pickle cannot name, goes as its code."""
        return HeldOut, (wrap_non_picklable_objects(self.measure, keep_wrapper=False), *self[1:])


def overlap(scores: Array, train_scores: Array | None, test_per_train: float) -> float:
    """The variance that more splits cannot remove, as a multiple of that among `scores`.

    Nadeau and Bengio take it to be `test_per_train`. That misses how much a model owes to the
    few rows of a rare class, which a jackknife of the training scores does see.
    """
    if train_scores is None or not np.isfinite(train_scores).all() or not scores.var():
        return test_per_train
    return max(test_per_train, float(train_scores.var() / scores.var() / test_per_train))


def held_out(run: Run, name: str) -> HeldOut | None:
    scoring, data = run.trial.scorings[name], run.trial.data
    if scoring.scorer or run.failures:
        return None
    rows, output = run.tested(name)
    rows, firsts = np.unique(rows, return_index=True)
    truth, output, pos_label = data.y[rows], output[firsts], scoring.pos_label
    if scoring.column is not None:
        truth, output, pos_label = truth == pos_label, scoring.read(output), None
    cluster = None if data.groups is None else data.groups[rows]
    options = {"pos_label": pos_label, "cluster": cluster, "rng": run.trial.seed}
    reason = "overlap" if run.pools(name) else "a rare class" if data.has_rare_class else None
    return HeldOut(scoring.measure, truth, output, options, reason)


def interval_of_splits(scores: Array, shared: float, level: float) -> tuple[float, float]:
    result = corrected_t_test(scores, 0 * scores, n_train=1, n_test=shared, alpha=1 - level)
    return result.low, result.high


def interval_of_rows(rows: HeldOut | None, estimate: float, level: float) -> tuple[float, float]:
    """For splits that cannot show the spread: there is one, they are pooled, or they all agree."""
    try:
        if rows is None:
            raise InputError("a scorer needs splits whose scores differ")
        found = confidence_interval(*rows[:3], confidence_level=level, **rows.options)
    except InputError as error:
        warn(f"the interval is undefined: {error}")
        return math.nan, math.nan
    scale = _WIDENING if rows.widened_for else 1
    below, above = found.estimate - found.low, found.high - found.estimate
    return estimate - scale * below, estimate + scale * above


def difference_of_rows(first: HeldOut, second: HeldOut, alpha: float) -> DifferenceResult:
    found = compare(*first[:3], second.output, confidence_level=1 - alpha, **first.options)
    if not first.widened_for:
        return found
    normal, scale = NormalDist(), _WIDENING
    z = normal.inv_cdf(found.pvalue / 2) if found.pvalue > 1e-300 else -abs(found.statistic)
    return replace(
        found,
        method=f"{found.method}, widened for {first.widened_for}",
        statistic=found.statistic / scale,
        standard_error=found.standard_error * scale,
        pvalue=math.erfc(-z / scale / math.sqrt(2)),
        low=found.estimate - scale * (found.estimate - found.low),
        high=found.estimate + scale * (found.high - found.estimate),
    )
