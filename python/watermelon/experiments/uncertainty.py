"""How far a mean over splits may be off, by Nadeau and Bengio's (2003) conservative Z.

Splits share training rows, so their scores cannot show what the models owe to those rows. Two
halves of the data share nothing: the learner is assessed in each, and the gap between the two
estimates gives the variance. Half the rows have about twice the variance, hence "conservative".

A half is three sixths, assessed by three-fold cross-validation. So 15 fits, one on each pair of
sixths, serve all 10 ways to halve the data.
"""

import math
from contextlib import nullcontext
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, silenced, warn
from watermelon.experiments.fitting.splits import PAIRS, Design, are_periods
from watermelon.experiments.inputs.data import take
from watermelon.experiments.inputs.scoring import Scoring
from watermelon.inference.intervals import compare, confidence_interval
from watermelon.inference.results import DifferenceResult
from watermelon.inference.t_tests import corrected_t_test, student
from watermelon.measures.measure import Measure

_FEWEST_HALVINGS = 5
_MOST_LOSS = 6 / 4  # times the mean: what four sixths have if they hold all the loss


def capped(of_sixths: Array, estimate: float, measure: Measure) -> Array:
    """Scale down the unbounded losses of fits that do far worse than the learner on its splits.

    Least squares with about as many columns as a third has rows would drown any difference.
    """
    ends = [end for end in measure.definition.range if math.isfinite(end)]
    if len(ends) != 1 or estimate == ends[0]:
        return of_sixths
    losses = of_sixths - ends[0]
    with silenced():
        excess = np.nanmean(losses, 1, keepdims=True) / (_MOST_LOSS * (estimate - ends[0]))
        return np.where(excess > 1, ends[0] + losses / excess, of_sixths)


class Uncertainty(NamedTuple):
    """All that intervals and tests need of one measure in a run: no learner, and no `X`.

    `of_sixths` has each pair's scores on the other four sixths. `fault` is why one's fit failed.
    """

    name: str
    scoring: Scoring
    design: Design
    groups: Array | None
    seed: int
    estimate: float
    scores: Array
    outputs: tuple[Array | None, ...]
    of_sixths: Array
    fault: str

    def interval(self, level: float) -> tuple[float, float]:
        """Never narrower than on one test set of the same rows, which knows rare errors best."""
        estimate, measure, is_one_split = self.estimate, self.scoring.measure, len(self.scores) == 1
        below, above, why = math.nan, math.nan, ""
        if not math.isfinite(estimate):
            return below, above
        try:
            truth, output, options = self._tested()
            with nullcontext() if is_one_split else silenced():
                ci = confidence_interval(measure, truth, output, confidence_level=level, **options)
            below, above = ci.estimate - ci.low, ci.high - ci.estimate
        except InputError as error:
            why = f": {error}"
        if not is_one_split and (test := self._test(estimate, 1 - level)) is not None:
            below, above = np.fmax([below, above], [estimate - test.low, test.high - estimate])
        if math.isnan(below):
            warn(f"the interval of {self.name} is undefined{why}")
        low, high = np.clip([estimate - below, estimate + above], *measure.definition.range)
        return float(low), float(high)

    def difference(self, other: Self, alpha: float) -> DifferenceResult:
        measure = self.scoring.measure
        if len(self.scores) > 1:
            scores, of_sixths = self.scores - other.scores, self.of_sixths - other.of_sixths
            paired = self._replace(
                scores=scores, of_sixths=of_sixths, fault=self.fault or other.fault
            )
            if (test := paired._test(self.estimate - other.estimate, alpha)) is not None:
                widest = float(np.ptp(measure.definition.range))
                return replace(test, low=max(test.low, -widest), high=min(test.high, widest))
            if self.scoring.scorer:  # which has no rows to fall back on, so the test is degenerate
                return corrected_t_test(self.scores, other.scores, n_train=1, n_test=1, alpha=alpha)
        (truth, first, options), (_, second, _) = self._tested(), other._tested()
        return compare(measure, truth, first, second, confidence_level=1 - alpha, **options)

    def _test(self, estimate: float, alpha: float) -> DifferenceResult | None:
        """Of whether the estimate is zero; None if nothing varies."""
        splits, spread = self.design.splits, float(self.scores.var(ddof=1))
        times = np.bincount(np.concatenate([split.test for split in splits]))
        n_test, n_used = times.sum() / len(splits), np.count_nonzero(self.design.sixths != 6)
        per_repeat = min(len(splits), n_used / n_test)
        erratic = luck = gap = 0.0
        if len(gaps := self._gaps()) >= _FEWEST_HALVINGS:
            # Neighbouring periods are alike, so six of them are too few for a normal tail.
            is_in_order = self.groups is None and are_periods(splits)
            method, freedom = "adjusted conservative Z test", 5 if is_in_order else math.inf
            # The halves test every row once. Splits that test fewer rows vary that much more.
            variance = np.mean(gaps**2) / 2 * n_used * (times @ times) / times.sum() ** 2
            if not self.scoring.is_pooled(self.design.pools):
                # An erratic learner's folds vary far more than their test rows explain. A half
                # averages that over three fits, but the estimate over all its folds.
                with silenced():
                    of_rows = np.nanmean(np.nanvar(self.of_sixths, 1, ddof=1)) * n_used / 6 / n_test
                erratic = max(0, spread - 4 * of_rows)
                variance = max(variance - erratic / 3, min(variance, 2 * spread / per_repeat))
                # Folds may vary for reasons that the halves do not share, as years do.
                variance = max(variance, max(spread, 2 * (spread - of_rows)) / per_repeat)
            luck, gap = self._luck_of_one_fit(estimate)
        else:
            why = f"{self.name} is undefined on half the data" + f" ({self.fault})" * bool(
                self.fault
            )
            warn(f"{why}; the corrected t test stands in, and may be too confident", UserWarning)
            method, freedom = "corrected t test with one repeat's splits", len(splits) - 1
            variance = spread * (1 / per_repeat + n_test / np.mean([s.n_train for s in splits]))
        if (error := math.sqrt(variance)) <= 1e-12 * abs(self.estimate):
            return None
        plain, wary = (
            DifferenceResult(**student(method, estimate, own, freedom, 1, alpha))
            for own in (error, math.sqrt(max(variance, luck - erratic)))
        )
        low, high = (wary.low, plain.high) if gap > 0 else (plain.low, wary.high)
        return replace(wary if gap * estimate > 0 else plain, low=low, high=high)

    @silenced()
    def _luck_of_one_fit(self, estimate: float) -> tuple[float, float]:
        """Its variance, and the estimate's gap from the fits on thirds: all that luck can explain.

        Folds train on nearly the same rows, so all may owe their score to one lucky choice.
        """
        fits = np.nanmean(self.of_sixths, 1)
        gap = float(estimate - np.nanmean(fits))
        return min(3 * float(np.nanvar(fits, ddof=1)), 2 * gap**2), gap

    @silenced()
    def _gaps(self) -> Array:
        """Between the two halves of each halving, where both have an estimate."""
        table = dict(zip(PAIRS, self.of_sixths, strict=True))
        trios = combinations(range(6), 3)  # of which the last is the complement of the first
        folds = [(table[b, c][a], table[a, c][b - 1], table[a, b][c - 2]) for a, b, c in trios]
        halves = np.nanmean(folds, 1)
        gaps: Array = halves[:10] - halves[::-1][:10]
        return gaps[np.isfinite(gaps)]

    def _tested(self) -> tuple[Array, Array, dict[str, Any]]:
        """Each tested row once, as the intervals and tests on one test set take them."""
        if self.scoring.scorer:
            raise InputError("a scorer needs several splits whose scores differ")
        tests = np.concatenate([split.test for split in self.design.splits])
        rows, firsts = np.unique(tests, return_index=True)
        options = {"cluster": None if self.groups is None else self.groups[rows], "rng": self.seed}
        outputs = np.concatenate([output for output in self.outputs if output is not None])
        return take(self.scoring.truth, rows), outputs[firsts], options
