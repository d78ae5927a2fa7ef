"""One model's value of one measure, with what a method needs to give its interval, or to compare
it with another model's. There is a class for each source of the variance.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

from watermelon._base.arrays import Array
from watermelon.inference.intervals.bootstrap import Bootstrap, jackknife
from watermelon.inference.intervals.delong import delong_error, delong_interval
from watermelon.inference.intervals.influence import Influence, influence_powers
from watermelon.inference.intervals.methods import (
    ROUNDING,
    Distribution,
    Spread,
    comparison,
    interval,
)
from watermelon.inference.intervals.resampling import Replicates
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.pvalues import critical_value

BOOTSTRAP = ("bca", "percentile")
Names: TypeAlias = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Estimate:
    """As it stands, one that cannot be compared. `method` is None for the default."""

    known: Distribution
    method: str | None

    def interval(self, level: float) -> Interval:
        return interval(self.known, level, self.method)

    def against(self, other: "Estimate", level: float, names: Names) -> Comparison:
        compared = type(self) if type(other) is type(self) else Estimate
        return compared._against(self, other, level, names)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        return comparison(self.known, other.known, Spread(math.nan), level, names)


@dataclass(frozen=True, eq=False)
class ByInfluence(Estimate):
    influence: Influence

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        first, second = self.known, other.known
        powers = influence_powers(first.common_scale(second), self.influence, other.influence)
        return comparison(first, second, first.spread_between(second, powers), level, names)


@dataclass(frozen=True, eq=False)
class ByDeLong(Estimate):
    influences: Array

    def interval(self, level: float) -> Interval:
        known, error = self.known, delong_error(self.influences)
        return delong_interval(known.metric, known.estimate, error, known.size, level, self.method)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        spread = Spread(delong_error(self.influences - other.influences))
        return comparison(self.known, other.known, spread, level, names, is_delong=True)


@dataclass(frozen=True, eq=False)
class ByResampling(Estimate):
    """Without a `method` it is the default: of a user's function, or by the jackknife alone."""

    replicates: Replicates
    seed: int

    def interval(self, level: float) -> Interval:
        known = self.known
        bootstrap, spread, fields = self._bootstrap(known.estimate, self.replicates, known.scale)
        default = replace(interval(known._replace(spread=spread), level), **fields)
        if not bootstrap.varies:
            return default
        critical = critical_value(level)
        if not self.method:  # Hesterberg's expansion, which makes up for few units
            freedom = min(known.freedom, 3 / (spread.peak or ROUNDING))
            critical = critical_value(level, freedom) * math.sqrt(1 + 1 / known.freedom)
        low, high = bootstrap.bounds(critical)
        method, error = self.method or "adjusted_bca", bootstrap.standard_error
        warning = None if self.method else default.warning
        return replace(
            default, low=low, high=high, method=method, standard_error=error, warning=warning
        )

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        estimate, scale = (
            self.known.estimate - other.known.estimate,
            self.known.common_scale(other.known),
        )
        replicates = self.replicates.minus(other.replicates)
        bootstrap, spread, fields = self._bootstrap(estimate, replicates, scale)
        default = replace(comparison(self.known, other.known, spread, level, names), **fields)
        if not (self.method and bootstrap.varies):
            return default
        (low, high), (pvalue, is_bound) = (
            bootstrap.bounds(critical_value(level)),
            bootstrap.pvalue(),
        )
        return replace(
            default,
            method=self.method,
            low=low,
            high=high,
            statistic=estimate / bootstrap.standard_error,
            standard_error=bootstrap.standard_error,
            pvalue=pvalue,
            pvalue_is_bound=is_bound,
            warning=None,
        )

    def _bootstrap(
        self, estimate: float, replicates: Replicates, scale: float
    ) -> tuple[Bootstrap, Spread, dict[str, Any]]:
        bootstrap = Bootstrap(estimate, replicates, scale, self.method != "percentile")
        bootstrap.warn_if_undefined(self.known.metric)
        spread, n_resamples = jackknife(replicates, scale), len(replicates.resampled)
        if n_resamples:  # the jackknife's own error is wrong for a function such as a median
            bessel = math.sqrt(1 + 1 / self.known.freedom)
            spread = spread._replace(error=bootstrap.standard_error * bessel)
        fields = {"n_resamples": n_resamples, "n_undefined": bootstrap.n_undefined}
        return bootstrap, spread, fields | {"seed": self.seed}
