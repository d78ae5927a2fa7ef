"""Ends of intervals that have a closed form."""

import math
from typing import Any

from watermelon.inference.pvalues import critical_value


def wilson_ends(share: Any, size: Any, level: float) -> tuple[Any, Any]:
    """For numbers or arrays."""
    pull = critical_value(level) ** 2 / size

    def low(p: Any) -> Any:
        # The usual form, less its cancellation: exactly 0 at a share of 0.
        return 2 * p * p / (2 * p + pull + (pull * (pull + 4 * p * (1 - p))) ** 0.5)

    return low(share), 1 - low(1 - share)


def exact_ends(share: float, size: float, level: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    from scipy.special import betaincinv

    def low(hits: float) -> float:
        return float(betaincinv(hits, size - hits + 1, (1 - level) / 2)) if hits else 0.0

    hits = round(share * size)
    return low(hits), 1 - low(size - hits)


def boundary_ends(
    estimate: float, span: tuple[float, float], size: float, level: float
) -> tuple[float, float]:
    """For data that show no variation, such as 8 right of 8.

    If `size` independent rows all agree, a share of the population that is not much smaller than
    1 / `size` may still differ, and lie at either end of the `span`. For a proportion this is the
    exact interval. It holds for an AUC of 1 too, as the smaller class gives that many pairs.
    """
    unseen = -math.expm1(math.log((1 - level) / 2) / size)
    return estimate + unseen * (span[0] - estimate), estimate + unseen * (span[1] - estimate)


def boundary_pvalue(difference: float, width: float, size: float) -> float:
    """The level at which `boundary_ends` of a difference within ±`width` reach zero."""
    return min(1.0, 2 * (1 + abs(difference) / width) ** -size)
