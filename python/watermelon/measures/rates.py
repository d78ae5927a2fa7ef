"""Every formula on confusion counts, once. Counts are numbers or arrays; undefined is NaN."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from watermelon.measures.undefined import NO_POSITIVE, mean_of_defined, ratio
from watermelon.summaries.counts import Counts


class Rate(NamedTuple):
    """A measure of one class against the rest. Without `trials` it is no proportion."""

    formula: Callable[[Counts], Any]
    undefined: str
    trials: Callable[[Counts], Any] | None = None

    def __call__(self, counts: Counts) -> Any:
        return self.formula(counts)


def _share(part: str, rest: str, undefined: str) -> Rate:
    def trials(counts: Counts) -> Any:
        return getattr(counts, part) + getattr(counts, rest)

    return Rate(lambda counts: ratio(getattr(counts, part), trials(counts)), undefined, trials)


precision = _share("tp", "fp", "no row is predicted positive")
recall = _share("tp", "fn", NO_POSITIVE)
specificity = _share("tn", "fp", "no row is negative")
npv = _share("tn", "fn", "no row is predicted negative")
fpr = _share("fp", "tn", "no row is negative")
fnr = _share("fn", "tp", NO_POSITIVE)
positive_likelihood_ratio = Rate(
    lambda c: ratio(recall(c), fpr(c)), "there is no false positive, or no positive row"
)
negative_likelihood_ratio = Rate(
    lambda c: ratio(fnr(c), specificity(c)), "there is no true negative, or no positive row"
)


def fbeta(beta: float) -> Rate:
    """Formula 2.11 in counts, where it is still defined when precision or recall is not."""

    def formula(c: Counts) -> Any:
        hits = (1 + beta**2) * c.tp
        return ratio(hits, hits + beta**2 * c.fn + c.fp)

    return Rate(
        recall.formula if beta == np.inf else formula, "no row is positive or predicted positive"
    )


f1 = fbeta(1.0)
jaccard = Rate(
    lambda c: ratio(c.tp, c.tp + c.fp + c.fn), f1.undefined, lambda c: c.tp + c.fp + c.fn
)
BY_NAME = {name: rate for name, rate in globals().items() if isinstance(rate, Rate)}


def wilson_bounds(share: Any, n_rows: Any, level: float) -> tuple[Any, Any]:
    """Wilson's (1927) interval of a proportion."""
    from statistics import NormalDist

    pull = ratio(NormalDist().inv_cdf((1 + level) / 2) ** 2, n_rows)

    def low(p: Any) -> Any:
        # The usual form, less its cancellation: exactly 0 at a share of 0.
        return 2 * p * p / (2 * p + pull + (pull * (pull + 4 * p * (1 - p))) ** 0.5)

    return low(share), 1 - low(1 - share)


def exact_bounds(share: Any, size: Any, level: Any) -> tuple[Any, Any]:
    """Clopper and Pearson's (1934) interval of a proportion, or of an array of them."""
    from scipy.special import betaincinv

    def low(hits: Any) -> Any:
        return np.where(hits == 0, 0, betaincinv(hits, size - hits + 1, (1 - level) / 2))[()]

    return low(share * size), 1 - low(size - share * size)


def guarded_wilson_bounds(share: Any, size: Any, level: float) -> tuple[Any, Any]:
    """Wilson's interval, in which one bound alone may use up only 70-90% of the error rate.

    On a count of a few, Wilson's bound misses far more often: 16% of the time for a count of one.
    Brown, Cai and DasGupta (2001) put a one-sided Poisson bound in its place up to a count of 3.
    """
    low, high = wilson_bounds(share, size, level)
    if np.all(share * (1 - share) * size > 1000):  # the exact bounds then lie well inside
        return low, high
    most = 0.9 - 10 / np.maximum(size, 50)  # on few rows, both bounds miss often
    exact = exact_bounds(share, size, 1 - 2 * most * (1 - level))
    return np.minimum(low, exact[0]), np.maximum(high, exact[1])


def cost(c: Counts, fn_cost: float, fp_cost: float) -> Any:
    """Formula 2.23."""
    return ratio(fn_cost * c.fn + fp_cost * c.fp, c.tp + c.fp + c.fn + c.tn)


# The measures below judge all classes together, and take counts per class.


def right_and_wrong(c: Counts) -> Counts:
    """The right rows as `tp`, and the wrong ones as `fn`."""
    return Counts(np.add.reduce(c.tp), 0, np.add.reduce(c.fn), 0)


def _mcc(c: Counts) -> Any:
    true_spread = _sum_of_products(c.tp + c.fn, c.fp + c.tn)
    predicted_spread = _sum_of_products(c.tp + c.fp, c.fn + c.tn)
    # In this order a perfect model gets exactly 1, and large weights do not overflow.
    return ratio(_agreement(c), true_spread) * np.sqrt(ratio(true_spread, predicted_spread))


def _agreement(c: Counts) -> Any:
    return _sum_of_products(c.tp, c.tn) - _sum_of_products(c.fp, c.fn)


def _sum_of_products(a: Any, b: Any) -> Any:
    return np.add.reduce(np.multiply(a, b, dtype=float))


accuracy = Rate(lambda c: recall(right_and_wrong(c)), "no row has weight")
error_rate = Rate(lambda c: fnr(right_and_wrong(c)), "no row has weight")
balanced_accuracy = Rate(lambda c: mean_of_defined(recall(c)), "no row has weight")
mcc = Rate(_mcc, "the true or the predicted labels are all of one class")
kappa = Rate(
    lambda c: ratio(_agreement(c), _sum_of_products(c.tp + c.fn, c.fn + c.tn)),
    "the true and predicted labels are all the same class",
)
