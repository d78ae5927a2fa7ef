"""From a statistic's replicates to its percentile or BCa interval, and the matching p-value."""

import math
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon.inference.intervals.resampling.draws import Replicates
from watermelon.inference.intervals.resampling.sums import Groups
from watermelon.inference.pvalues import critical_value, two_sided_pvalue
from watermelon.measures.undefined import mean_of_defined, ratio

ROUNDING = 1e-12  # of a measure's size: sums in another order differ by less


class Shape(NamedTuple):
    """How BCa moves the percentiles; the defaults leave them alone."""

    bias: float = 0.0
    acceleration: float = 0.0
    freedom: float = math.inf
    stretch: float = 1.0


class Bootstrap:
    """The distribution of the defined resamples. Values within `noise` of each other are tied."""

    def __init__(
        self,
        estimate: float,
        replicates: Replicates,
        method: str,
        noise: float,
        is_unbiased: bool,
    ) -> None:
        values = np.sort(replicates.resampled)
        self.values = values[slice(*values.searchsorted([-np.finfo(float).max, np.inf]))]
        self.estimate, self.noise, self.shape = estimate, noise, Shape()
        self.n_undefined = len(values) - len(self.values)
        self.varies = len(self.values) > 0 and self.values[-1] - self.values[0] > noise
        self.standard_error = 0.0 if len(self.values) else math.nan
        if self.varies:
            self.standard_error = _standard_deviation(self.values)
        if self.varies and method == "bca":
            bias = 0.0 if is_unbiased else self._normal_score(sum(self._below(estimate)) / 2)
            self.shape = Shape(bias, *_from_jackknife(replicates.left_out, replicates.groups))

    def ends(self, level: float) -> tuple[float, float]:
        low, high = self._ends(self.shape, level)
        if self.shape == Shape():
            return low, high
        return min(low, self.estimate), max(high, self.estimate)

    def test(self, level: float) -> tuple[float, float, float]:
        """A difference's ends and p-value, which bias and acceleration may only make safer.

        Between equal models those corrections are pure noise, and it pulls away from zero: with
        them alone, a 5% test of average precision on 100 rows rejects 8% of true nulls.
        """
        shapes = {self.shape, self.shape._replace(bias=0.0, acceleration=0.0)}
        lows, highs = zip(*(self._ends(shape, level) for shape in shapes), strict=True)
        pvalue = max(1 / (len(self.values) + 1), *map(self._pvalue, shapes))
        # An end that stopped at the last resample must not exclude what the test allows.
        held = (self.estimate, 0.0) if pvalue > 1 - level else (self.estimate,)
        ends = min(*lows, *held), max(*highs, *held)
        # Rounding must not lift an end off zero, where a difference of counts often ends.
        low, high = (end if abs(end) > self.noise else 0.0 for end in ends)
        return low, high, pvalue

    def _ends(self, shape: Shape, level: float) -> tuple[float, float]:
        from scipy.special import ndtr

        bias, acceleration, freedom, stretch = shape
        margin = stretch * critical_value(level, freedom)

        def end(score: float) -> float:
            room = 1 - acceleration * score
            share = ndtr(bias + score / room) if room > 0 else score > 0
            # The k-th of n resamples lies, on average, at the share k / (n + 1).
            place, part = divmod(float(share) * (len(self.values) + 1) - 1, 1)
            pair = self.values.take([int(place), int(place) + 1], mode="clip")
            return float(pair[0] + part * (pair[1] - pair[0]))

        return end(bias - margin), end(bias + margin)

    def _pvalue(self, shape: Shape) -> float:
        """The level at which the interval reaches zero."""
        if abs(self.estimate) <= self.noise:
            return 1.0
        bias, acceleration, freedom, stretch = shape
        score = self._normal_score(self._below(0.0)[self.estimate > 0]) - bias
        room = 1 + acceleration * score
        score = (score / room if room > 0 else math.copysign(math.inf, score)) - bias
        if score * self.estimate > 0:
            return 1.0
        if self.values[0] > 0 or self.values[-1] < 0:  # resamples cannot tell how far zero lies
            score = max(abs(score), abs(self.estimate) / self.standard_error)
        return two_sided_pvalue(score / stretch, freedom)

    def _below(self, value: float) -> tuple[int, int]:
        """How many resamples lie below the value, without and with its ties."""
        return (
            int(self.values.searchsorted(value - self.noise, "left")),
            int(self.values.searchsorted(value + self.noise, "right")),
        )

    def _normal_score(self, n_below: float) -> float:
        from scipy.special import ndtri

        return float(ndtri((n_below + 0.5) / (len(self.values) + 1)))


def without_optimism(values: Array, estimate: Any) -> Array:
    """Resamples of a cost at the best threshold, scaled to lie around its true value.

    Choosing the threshold gains from noise, by its variance to the power 2/3. A resample has twice
    the variance, so it is below the estimate by 2^(2/3) - 1 of the estimate's own optimism. That is
    taken as a ratio, since a cost that comes out too low also varies too little.
    """
    mean = mean_of_defined(values.T)
    growth = np.fmax(ratio(estimate, mean), 1) ** (1 / (2 ** (2 / 3) - 1))
    return np.asarray(growth * (values.T - mean + estimate)).T


def _standard_deviation(values: Array) -> float:
    scale = values[-1] - values[0]  # squares of squared errors could overflow
    deviations = (values - values.sum() / len(values)) / scale
    return float(scale * math.sqrt(np.square(deviations).sum() / (len(values) - 1)))


def _from_jackknife(left_out: Array, groups: Groups) -> tuple[float, float, float]:
    """The acceleration, and how much a small sample must widen the interval.

    Resamples spread too little by the factor (n - 1) / n, and their spread is itself an estimate.
    Satterthwaite's degrees of freedom say how noisy it is, from the influences' fourth moment.
    """
    defined = np.isfinite(left_out)
    repeats, sizes = groups.repeats * defined, groups.stratum_sizes
    values = np.where(defined, left_out, 0)

    def by_stratum(terms: Array | float) -> Array:
        return np.bincount(groups.strata, repeats * terms, len(sizes))

    n_groups = np.maximum(by_stratum(1.0), 1)
    influences = ((by_stratum(values) / n_groups)[groups.strata] - values) * defined
    most_freedom = max(float(sizes.sum() - len(sizes)), 1.0)
    if not (largest := np.abs(influences).max()):
        return 0.0, most_freedom, 1.0
    influences /= largest
    squares = influences * influences
    second, fourth = by_stratum(squares), by_stratum(squares * squares)
    variance = float(second.sum())
    # Summing units into groups keeps their cumulants, but not their number.
    noise = float((fourth + second**2 * (2 / sizes - 3 / n_groups)).sum()) / variance**2
    return (
        float((repeats * squares * influences).sum()) / (6 * variance**1.5),
        2 / max(noise, 2 / most_freedom),
        math.sqrt((second * sizes / np.maximum(sizes - 1, 1)).sum() / variance),
    )
