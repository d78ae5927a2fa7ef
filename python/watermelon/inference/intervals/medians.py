"""The median error's interval, from the order of the errors (Woodruff, 1952).

The share of the errors above a value is a mean, whose variance allows for weights and clusters.
The interval holds the values at which that share may be one half. For a difference, two such
intervals are joined by MOVER (Zou and Donner, 2008), with the correlation of the two shares.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon.inference.intervals.design import effective_size
from watermelon.inference.intervals.features import Part, Slopes
from watermelon.inference.intervals.influence import Influence, influence_powers
from watermelon.inference.intervals.methods import (
    Distribution,
    Estimate,
    Names,
    Spread,
    comparison,
    interval,
    rounded,
    warning_about,
)
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.intervals.samples import Sample
from watermelon.inference.pvalues import critical_value, two_sided_pvalue
from watermelon.measures.regression import AbsoluteErrors
from watermelon.summaries.scores import Scored, curves

_GRAIN = 1e-9  # so that rounding decides nothing where two numbers are equal
_MOST_SCORE = 1e4  # standard errors, where the search for a p-value ends


@dataclass(frozen=True, eq=False)
class ByOrder(Estimate):
    """`known.spread` is that of the share of the errors above the median."""

    influence: Influence
    errors: Array  # the distinct ones, falling from infinity to zero
    shares: Array  # of the weight, at or above each but the last
    tied: float  # from 0 to 1: how far ties make the median move in jumps

    @staticmethod
    def suits(summariser: Any, summary: Any) -> bool:
        """A mean of several outputs' medians has no such interval."""
        return isinstance(summariser, AbsoluteErrors) and summary.pieces[0].output.shape[1] == 1

    @staticmethod
    def of(known: Distribution, sample: Sample) -> "ByOrder":
        design, errors = sample.design, as_contiguous(sample.rows.output[:, 0])
        (curve,) = curves(Scored(np.ones(len(errors), bool), errors, design.weights, (), errors))
        shares, total = curve[0] / curve[0, -1], float(curve[0, -1])
        # Tied errors fall on the side that leaves the halves most even.
        is_above = errors >= curve[2, np.abs(shares - 0.5).round(12).argmin()]
        slopes = Slopes(np.array([-0.5, 0.5]) / total, np.ones(2))
        influence = Influence([Part(0, 2, is_above.view(np.uint8))], slopes, design)
        size = effective_size(influence.by_unit[1]) if design.is_clustered else design.size_of()
        known = known._replace(kind="quantile", size=rounded(size) * (known.n_units > 1))
        # A few clusters may each be split evenly by chance, which would leave no variance.
        row, spread = (
            design.usual_weight / total,
            known.spread_of(influence_powers(1, influence), 1),
        )
        known = known._replace(spread=spread._replace(error=max(spread.error, row**0.5 / 2)))
        middle = shares.searchsorted(0.5 - _GRAIN)
        jump = shares[middle] - shares[middle - 1] - row
        tied = float(np.clip(jump / known.spread.error, 0, 1))
        return ByOrder(known, None, influence, np.append(curve[2], 0), shares, tied)

    def bound(self, score: float) -> float:
        """The error that lies so many of the share's standard errors above the median."""
        return float(self.errors[self.shares.searchsorted(0.5 - score * self.known.spread.error)])

    def interval(self, level: float) -> Interval:
        known, critical = self.known, critical_value(level, self.known.freedom)
        if not known.size:
            return interval(known._replace(spread=Spread(math.nan)), level)
        low, high = self.bound(-critical), self.bound(critical)
        error, warning = (high - low) / (2 * critical), warning_about(known)
        return known.within((low, high), "woodruff", level, standard_error=error, warning=warning)

    def _against(self, other: Self, level: float, names: Names) -> Comparison:
        first, second = self.known, other.known
        result = comparison(first, second, Spread(math.nan), level, names)
        if not first.size:
            return result
        estimate, correlation = result.estimate, self._correlation(other)

        def reach(score: float) -> float:
            a, b = (
                abs(self.bound(score) - first.estimate),
                abs(other.bound(-score) - second.estimate),
            )
            if math.isinf(a + b):
                return math.inf
            return math.hypot(a - correlation * b, math.sqrt(1 - correlation**2) * b)

        score, beyond, sign = 0.0, _MOST_SCORE, math.copysign(1, estimate)
        for _ in range(45):
            middle = (score + beyond) / 2
            is_short = reach(-sign * middle) < abs(estimate) * (1 - _GRAIN)
            score, beyond = (middle, beyond) if is_short else (score, middle)
        critical = critical_value(level, first.freedom)
        near, far = reach(-sign * critical), reach(sign * critical)
        if score <= critical:  # the reach may shrink as the score grows, but must agree with it
            near = max(near, abs(estimate))
        elif near >= abs(estimate):
            near = abs(estimate) * critical / score
        low, high = sorted([estimate - sign * near, estimate + sign * far])
        return replace(
            result,
            method="adjusted_mover",
            low=low,
            high=high,
            statistic=score and sign * score,
            pvalue=two_sided_pvalue(score, first.freedom),
            standard_error=(high - low) / (2 * critical),
            critical_value=critical,
            df=(first.freedom,),
        )

    def _correlation(self, other: Self) -> float:
        """As if the models disagreed on one more unit. Jumps do not cancel, as small moves do."""
        both, size = (self.influence, other.influence), self.known.size
        one, two, apart = (influence_powers(1, *own)[0] for own in (both[:1], both[1:], both))
        shared = rounded((one + two - apart) / (2 * math.sqrt(one * two) or math.inf))
        shared = max((size * min(shared, 1) - 1) / (size + 1), -1)
        return min(shared, shared * (1 - self.tied) * (1 - other.tied))
