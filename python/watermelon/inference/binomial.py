"""The binomial test of one error rate (formulas 2.26 and 2.27), and other exact binomial sums."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import TYPE_CHECKING

from watermelon._base.errors import InputError, LimitError
from watermelon._base.options import number_between, whole_number
from watermelon.inference.figures import draw_binomial
from watermelon.inference.results import TestResult, as_alpha

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False)
class BinomialResult(TestResult):
    """A test of whether one model's true error rate is above a given one.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic, n : int
        The errors, and the test rows.
    pvalue, alpha : float
        The chance of this many errors or more, and the level of the test.
    estimate, error_rate, critical_error_rate : float
        The rate that was seen, the one that is tested, and the highest that the test would accept.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.binomial_test(6, 10, 0.3)
    >>> result.critical_error_rate, len(result.plot().figure.axes)
    (0.5, 1)
    """

    _figures = ("estimate", "critical_error_rate", "statistic", "pvalue")

    estimate: float
    error_rate: float
    critical_error_rate: float
    n: int

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the chance of each number of errors at `error_rate`, as in the book's figure 2.6.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        Axes
            The drawing.
        """
        return draw_binomial(self, ax)

    def _question(self) -> str:
        return f"the true error rate is above {self.error_rate:g}"

    def _caveat(self) -> str:
        return "that does not prove that it is not"


def binomial_test(errors: int, n: int, error_rate: float, *, alpha: float = 0.05) -> BinomialResult:
    """Test whether `errors` in `n` test rows are too many for a true rate of `error_rate`.

    Parameters
    ----------
    errors, n : int
        The wrong rows, and all rows.
    error_rate : float
        The highest true rate that is acceptable.
    alpha : float, default 0.05
        The level of the test.

    Returns
    -------
    BinomialResult
        Its p-value is one-sided: the chance of this many errors or more.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.binomial_test(6, 10, 0.3).pvalue, 3)
    0.047
    """
    errors, n = whole_number("errors", errors), whole_number("n", n, minimum=1)
    rate, alpha = number_between("error_rate", error_rate, 0, 1), as_alpha(alpha)
    if errors > n:
        raise InputError(f"errors is {errors}, which is more than the n={n} rows")
    if n > 10**15:
        raise LimitError(f"n is {n}; the limit is 10^15")
    return BinomialResult(
        method="binomial test",
        statistic=errors,
        pvalue=at_least(errors, n, rate),
        alpha=alpha,
        estimate=errors / n,
        error_rate=rate,
        n=n,
        critical_error_rate=_critical_count(n, rate, alpha) / n,
    )


def at_least(count: float, n: float, rate: float) -> float:
    """The chance of `count` or more events in `n` trials."""
    from scipy.special import betainc

    if not 0 < count <= n:
        return float(count <= 0)
    return float(betainc(float(count), n - count + 1.0, rate))


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of wins and losses being equally likely."""
    return 1.0 if abs(wins - losses) < 2 else 2 * at_least(max(wins, losses), wins + losses, 0.5)


def mid_pvalue(wins: float, losses: float) -> float:
    """As `sign_test`, but the outcome that was seen counts by half."""
    more, n = max(wins, losses), wins + losses
    if wins == losses:
        return 1.0
    from scipy.special import betainc

    return min(at_least(more, n, 0.5) + float(n - more and betainc(more + 1.0, n - more, 0.5)), 1)


def _critical_count(n: int, rate: float, alpha: float) -> int:
    from scipy.special import ndtri

    def is_enough(count: int) -> bool:
        return at_least(count + 1, n, rate) <= alpha

    # The Cornish-Fisher guess is nearly always right, and spares the search.
    z = -float(ndtri(alpha))
    skew = (z * z - 1) * (1 - 2 * rate) / 6
    guess = math.ceil(n * rate + z * math.sqrt(n * rate * (1 - rate)) + skew - 0.5)
    if is_enough(guess) and not is_enough(guess - 1):
        return guess
    return bisect_left(range(n), True, key=is_enough)
