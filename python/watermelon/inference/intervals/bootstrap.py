"""From a measure's replicates to Efron's percentile or BCa interval, and the matching p-value."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import warn
from watermelon.inference.intervals.methods import (
    ROUNDING,
    Estimate,
    Names,
    Spread,
    comparison,
    interval,
)
from watermelon.inference.intervals.resampling import Replicates
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.pvalues import critical_value, two_sided_pvalue

BOOTSTRAP = ("bca", "percentile")
_MOST_UNDEFINED = 0.1  # of the resamples, before a warning


@dataclass(frozen=True, eq=False)
class ByResampling(Estimate):
    """Without a `method` it is the default: of a user's function, or by the jackknife alone."""

    replicates: Replicates
    seed: int

    def interval(self, level: float) -> Interval:
        known, critical = self.known, critical_value(level)
        bootstrap = Bootstrap(self, known.estimate, self.replicates, known.scale)
        result = interval(known._replace(spread=bootstrap.spread), level)
        if not bootstrap.varies:
            return replace(result, **bootstrap.fields)
        if not self.method:  # Hesterberg's expansion, which makes up for few units
            freedom = min(known.freedom, 3 / (bootstrap.spread.peak or ROUNDING))
            critical = critical_value(level, freedom) * math.sqrt(1 + 1 / known.freedom)
        return replace(result, **bootstrap.figures(critical))

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        first, second = self.known, other.known
        estimate, replicates = (
            first.estimate - second.estimate,
            self.replicates.minus(other.replicates),
        )
        bootstrap = Bootstrap(self, estimate, replicates, first.common_scale(second))
        result = comparison(first, second, bootstrap.spread, level, names)
        if not (self.method and bootstrap.varies):
            return replace(result, **bootstrap.fields)
        pvalue, is_bound = bootstrap.pvalue()
        result = replace(
            result, statistic=estimate / bootstrap.error, pvalue=pvalue, pvalue_is_bound=is_bound
        )
        return replace(result, **bootstrap.figures(critical_value(level)))


class Bootstrap:
    """The distribution of the defined resamples. Values that differ only by rounding are tied."""

    def __init__(
        self, source: ByResampling, estimate: float, replicates: Replicates, scale: float
    ) -> None:
        values, self.method = np.sort(replicates.resampled), source.method
        self.values = values[slice(*values.searchsorted([-np.finfo(float).max, np.inf]))]
        self.estimate, self.noise = estimate, ROUNDING * scale
        self.varies = len(self.values) > 0 and replicates.vary(scale)
        self.spread, self.error = (
            _jackknife(replicates, scale),
            0.0 if len(self.values) else math.nan,
        )
        self.bias = self.acceleration = 0.0
        if self.varies:
            self.error = scale * float((self.values / scale).std(ddof=1))
        if self.varies and self.method != "percentile":
            self.bias = self._normal_score(sum(self._below(estimate)) / 2)
            self.acceleration = self.spread.skew / 6
        if n := len(values):  # the jackknife's own error is wrong for a function such as a median
            bessel = math.sqrt(1 + 1 / source.known.freedom)
            self.spread = self.spread._replace(error=self.error * bessel)
        if (n_undefined := n - len(self.values)) > _MOST_UNDEFINED * n:
            warn(
                f"{source.known.metric} is undefined on {n_undefined:,} of {n:,} resamples, "
                "which the interval leaves out; stratify=True keeps every class in each"
            )
        self.fields: dict[str, Any] = {
            "n_resamples": n,
            "n_undefined": n_undefined,
            "seed": source.seed,
        }

    def figures(self, critical: float) -> dict[str, Any]:
        """The fields of a result whose bounds lie at this normal score."""
        from scipy.special import ndtr

        def bound(score: float) -> float:
            room = 1 - self.acceleration * score
            share = ndtr(self.bias + score / room) if room > 0 else score > 0
            # The k-th of n resamples lies, on average, at the share k / (n + 1).
            place, part = divmod(float(share) * (len(self.values) + 1) - 1, 1)
            pair = self.values.take([int(place), int(place) + 1], mode="clip")
            value = float(pair[0] + part * (pair[1] - pair[0]))
            return value if abs(value) > self.noise else 0.0  # a difference of counts often is

        ends = {"low": bound(self.bias - critical), "high": bound(self.bias + critical)}
        named = (
            {"method": self.method, "warning": None} if self.method else {"method": "adjusted_bca"}
        )
        return self.fields | ends | named | {"standard_error": self.error}

    def pvalue(self) -> tuple[float, bool]:
        """The level at which the interval reaches zero, and whether that is only a bound."""
        if self.values[0] > self.noise or self.values[-1] < -self.noise:
            return 2 / (len(self.values) + 1), True
        score = self._normal_score(self._below(0.0)[self.estimate > 0]) - self.bias
        room = 1 + self.acceleration * score
        score = (score / room if room > 0 else math.copysign(math.inf, score)) - self.bias
        if abs(self.estimate) <= self.noise or score * self.estimate > 0:
            return 1.0, False
        return max(two_sided_pvalue(score), 2 / (len(self.values) + 1)), False

    def _below(self, value: float) -> tuple[int, int]:
        """How many resamples lie below the value, without and with its ties."""
        return (
            int(self.values.searchsorted(value - self.noise, "left")),
            int(self.values.searchsorted(value + self.noise, "right")),
        )

    def _normal_score(self, n_below: float) -> float:
        from scipy.special import ndtri

        return float(ndtri((n_below + 0.5) / (len(self.values) + 1)))


def _jackknife(replicates: Replicates, scale: float) -> Spread:
    defined = np.isfinite(replicates.left_out)
    values: Array = replicates.left_out[defined] / scale
    repeats = replicates.repeats[defined]
    if (n := repeats.sum()) < 2:
        return Spread(math.nan)
    influences = (repeats * values).sum() / n - values
    return Spread.of([(repeats * influences**power).sum() for power in (2, 3, 4)], scale, 1 - 1 / n)
