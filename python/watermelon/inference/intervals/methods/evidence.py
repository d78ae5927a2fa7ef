"""What is known of one measure of one model, and the intervals and tests that follow from it."""

import math
from dataclasses import dataclass, replace
from typing import Any

from watermelon._base.arrays import Array
from watermelon._base.errors import warn
from watermelon.inference.intervals.methods.bootstrap import ROUNDING, Bootstrap, without_optimism
from watermelon.inference.intervals.methods.delong import Spread, auc_interval
from watermelon.inference.intervals.methods.ends import (
    boundary_ends,
    boundary_pvalue,
    exact_ends,
    wilson_ends,
)
from watermelon.inference.intervals.resampling.draws import Replicates
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.pvalues import critical_value, two_sided_pvalue

PROPORTION = {"wilson": wilson_ends, "exact": exact_ends}
BOOTSTRAP = ("bca", "percentile")
_MOST_UNDEFINED = 0.1  # of the resamples, before a warning


@dataclass(frozen=True, eq=False)
class Evidence:
    metric: str
    method: str
    level: float
    estimate: float
    span: tuple[float, float] | None  # the values that the measure can take, if known
    size: float  # the independent rows behind it
    is_plain: bool  # without weights and clusters
    influence: Array | None = None  # DeLong's, of each unit
    replicates: Replicates | None = None
    seed: int | None = None
    is_unbiased: bool = False

    def resampled(self, replicates: Replicates, seed: int, is_optimistic: bool) -> "Evidence":
        """With the replicates, from which BCa takes the optimism of a chosen threshold."""
        if is_unbiased := is_optimistic and self.method == "bca":
            values = without_optimism(replicates.resampled, self.estimate)
            replicates = replicates._replace(resampled=values)
        return replace(self, replicates=replicates, seed=seed, is_unbiased=is_unbiased)

    def interval(self) -> Interval:
        estimate, size, level = self.estimate, self.size, self.level
        found: dict[str, Any] = {"metric": self.metric, "method": self.method}
        if self.influence is not None:
            spread = Spread.of(self.influence, self.is_plain)
            return auc_interval(estimate, spread, size, level, **found)
        low = high = math.nan
        if self.method not in PROPORTION:
            bootstrap = self._bootstrap(abs(estimate))
            found |= self._resampling(bootstrap)
            if bootstrap.varies and math.isfinite(estimate):
                low, high = bootstrap.ends(level)
                if self.is_unbiased and self.span:
                    low, high = max(low, self.span[0]), min(high, self.span[1])
            elif len(bootstrap.values) and math.isfinite(estimate):
                found["method"], (low, high) = "boundary", self._without_variation()
        elif size:
            low, high = PROPORTION[self.method](estimate, size, level)
            found["standard_error"] = math.sqrt(estimate * (1 - estimate) / size)
        return Interval(estimate=estimate, low=low, high=high, confidence_level=level, **found)

    def against(self, other: "Evidence", names: tuple[str, str]) -> Comparison:
        paired = self._minus(other)
        estimate, scale = paired.estimate, max(abs(self.estimate), abs(other.estimate))
        low = high = pvalue = math.nan
        found: dict[str, Any]
        if paired.influence is not None:
            variance, freedom = Spread.of(paired.influence, self.is_plain)
            found = {"method": "delong", "standard_error": (error := math.sqrt(variance))}
            if error > 0:
                margin = critical_value(self.level, freedom) * error
                low, high = max(estimate - margin, -1.0), min(estimate + margin, 1.0)
                pvalue = two_sided_pvalue(estimate / error, freedom)
            is_defined = math.isfinite(estimate)
        else:
            bootstrap = paired._bootstrap(scale)
            found = {"method": paired.method} | paired._resampling(bootstrap)
            error = bootstrap.standard_error
            is_defined = len(bootstrap.values) > 0 and math.isfinite(estimate)
            if is_defined and error > 0:
                low, high, pvalue = bootstrap.test(self.level)
        statistic = estimate / error if error > 0 else math.nan
        if is_defined and not error > 0:
            if abs(estimate) <= ROUNDING * scale:
                low, high, statistic, pvalue = estimate, estimate, 0.0, 1.0
            elif paired.span:
                found["method"], (low, high) = "boundary", paired._without_variation()
                pvalue = boundary_pvalue(estimate, paired.span[1], paired.size)
        return Comparison(
            metric=self.metric,
            names=names,
            estimate=estimate,
            low=low,
            high=high,
            statistic=statistic,
            pvalue=pvalue,
            alpha=round(1 - self.level, 15),
            **found,
        )

    def _minus(self, other: "Evidence") -> "Evidence":
        width = self.span and other.span and self.span[1] - other.span[0]
        paired = replace(
            self,
            method="percentile" if self.method == "percentile" else "bca",
            estimate=self.estimate - other.estimate,
            span=(-width, width) if width else None,
            size=min(self.size, other.size),
        )
        if self.influence is not None and other.influence is not None:
            return replace(paired, influence=self.influence - other.influence)
        assert self.replicates
        assert other.replicates
        return replace(paired, replicates=self.replicates.minus(other.replicates))

    def _bootstrap(self, scale: float) -> Bootstrap:
        assert self.replicates
        return Bootstrap(
            self.estimate, self.replicates, self.method, ROUNDING * scale, self.is_unbiased
        )

    def _resampling(self, bootstrap: Bootstrap) -> dict[str, Any]:
        n_undefined = bootstrap.n_undefined
        n_resamples = n_undefined + len(bootstrap.values)
        # An estimate that is itself undefined is NaN or 0, and has had its warning.
        is_told = n_undefined == n_resamples and not abs(self.estimate) > 0
        if n_undefined > _MOST_UNDEFINED * n_resamples and not is_told:
            warn(
                f"{self.metric} is undefined on {n_undefined:,} of {n_resamples:,} resamples, "
                "which the interval leaves out; stratify=True keeps every class in each"
            )
        return {
            "standard_error": bootstrap.standard_error,
            "n_resamples": n_resamples,
            "n_undefined": n_undefined,
            "seed": self.seed,
        }

    def _without_variation(self) -> tuple[float, float]:
        if not self.size or (self.span is None and self.size <= 1):
            return math.nan, math.nan
        if self.span:
            return boundary_ends(self.estimate, self.span, self.size, self.level)
        warn(f"{self.metric} is the same on every resample, so its interval has no width")
        return self.estimate, self.estimate
