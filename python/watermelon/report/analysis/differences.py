"""Paired comparisons, corrected for their number and for thresholds that the rows chose."""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

from watermelon.inference.intervals import Comparison, Interval
from watermelon.inference.pvalues import critical_value, holm, two_sided_pvalue

_LAST_RESAMPLES = 10
_TAIL_FREEDOM = 10

Found = TypeVar("Found", Interval, Comparison)


@dataclass(frozen=True, kw_only=True, repr=False)
class Difference(Comparison):
    """A comparison in one `segment`, or in all rows if that is None.

    Its `pvalue` has Holm's correction for `n_comparisons`; its interval has none.
    """

    segment: str | None
    uncorrected_pvalue: float
    n_comparisons: int

    @property
    def conclusion(self) -> str:
        if self.n_comparisons == 1:
            return super().conclusion
        tests = f"{self.n_comparisons:,} tests"
        return f"{super().conclusion} The p-value is corrected for {tests}; the interval is not."

    def starting_with(self, model: str) -> "Difference":
        if self.names[0] == model:
            return self
        return replace(
            self,
            names=self.names[::-1],
            estimate=0 - self.estimate,
            low=0 - self.high,
            high=0 - self.low,
            statistic=0 - self.statistic,
        )


def corrected(family: list[tuple[str | None, Comparison]]) -> list[Difference]:
    """From comparisons, each with its segment."""
    pvalues = holm([found.pvalue for _, found in family]).tolist()
    return [
        Difference(
            **vars(found) | {"pvalue": pvalue},
            segment=segment,
            uncorrected_pvalue=found.pvalue,
            n_comparisons=len(family),
        )
        for (segment, found), pvalue in zip(family, pvalues, strict=True)
    ]


def resolved(found: Comparison) -> Comparison:
    """With a p-value also where it lies beyond the last few resamples.

    They cannot show less than one over their number, so in a large family no difference, however
    plain, would survive the correction. A tail much heavier than the normal one takes over there.
    """
    if found.method != "bca" or not found.pvalue * found.n_resamples <= _LAST_RESAMPLES:
        return found
    return replace(
        found, pvalue=min(found.pvalue, two_sided_pvalue(found.statistic, _TAIL_FREEDOM))
    )


def widened(found: Found, optimism: float) -> Found:
    """A cost or a difference of costs, allowing for the noise of choosing the thresholds.

    Resamples hold the thresholds fixed, and so miss that noise. The `optimism` of the apparent
    cost comes from the same noise and is of its size, so it joins the margin in quadrature.
    """
    if not optimism or not found.standard_error > 0:
        return found
    from scipy.special import ndtri

    margin = critical_value(found.confidence_level) * found.standard_error
    stretch, centre = math.hypot(1, optimism / margin), found.estimate
    low, high = (centre + stretch * (end - centre) for end in (found.low, found.high))
    wider = replace(found, low=low, high=high, standard_error=stretch * found.standard_error)
    if isinstance(wider, Interval):
        return replace(wider, low=max(low, 0.0))
    pvalue = two_sided_pvalue(ndtri(wider.pvalue / 2) / stretch)
    return replace(wider, statistic=wider.statistic / stretch, pvalue=pvalue)
