"""The learners' ranks on each data set, and the Friedman test (formulas 2.34 and 2.35)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputTypeError, LimitError
from watermelon._base.options import one_of, switch
from watermelon.inference.binomial import sign_test
from watermelon.inference.ranking.table import Results, TableOptions, read_results
from watermelon.inference.results import TestResult, as_alpha
from watermelon.inference.rounding import rounding_error, tied_ranks
from wmcore.friedman import friedman_tail

_METHODS = {
    "exact": "exact Friedman test",
    "f": "Friedman F test",
    "chi2": "Friedman chi-square test",
}
# By the number of learners: the most data sets that are exact by default, and on request.
_EXACT_BY_DEFAULT = {2: math.inf, 3: 20, 4: 8, 5: 5, 6: 3, 7: 3, 8: 2}
_EXACT_ON_REQUEST = {2: math.inf, 3: 200, 4: 30, 5: 10, 6: 5, 7: 3, 8: 2, 9: 2, 10: 2}


class Ranks(NamedTuple):
    """Ranks are doubled, which makes those of ties whole; `totals` sums them by learner.

    `ties` is the sum of t^3 - t over all ties of t scores. `least_pvalue` is the chance that
    shuffled rows all agree, below which no true p-value lies.
    """

    doubled: Array
    totals: Array
    ties: float
    least_pvalue: float

    @property
    def means(self) -> Array:
        return self.totals / (2 * len(self.doubled))

    def sign_test(self) -> float:
        """The exact p-value for two learners."""
        wins, _, losses = np.bincount(self.doubled[:, 0], minlength=5)[2:].tolist()
        return sign_test(wins, losses)


def as_losses(table: Results, higher_is_better: Any) -> Results:
    """The table with its best scores lowest."""
    if not isinstance(higher_is_better, bool | np.bool_):
        raise InputTypeError(f"higher_is_better must be True or False, not {higher_is_better!r}")
    return table._replace(scores=-table.scores) if higher_is_better else table


def ranks_of(table: Results) -> Ranks:
    """Rank 1 goes to the lowest score."""
    from scipy.special import gammaln

    n, k = table.scores.shape
    places = np.arange(n)[:, None], table.scores.argsort(axis=1)
    ordered = table.scores[places]
    errors = rounding_error(ordered[:, :-1], ordered[:, 1:], table.noise)
    doubled = np.empty((n, k), np.int32)
    doubled[places], tie_sizes = tied_ranks(ordered, errors)
    # Each row has k! / repeats distinct orders; the row with the most may be held still.
    log_repeats = (gammaln(tie_sizes + 1) / tie_sizes).sum(axis=1)
    log_chance = log_repeats.sum() - log_repeats.min() - (n - 1) * math.lgamma(k + 1)
    ties = float((tie_sizes**2 - 1.0).sum())
    return Ranks(doubled, doubled.sum(axis=0, dtype=np.int64), ties, math.exp(min(log_chance, 0)))


@dataclass(frozen=True, kw_only=True, repr=False)
class FriedmanResult(TestResult):
    """The result of `friedman_test`.

    Attributes
    ----------
    method : str
        The test that gave the p-value.
    statistic : float
        Chi-square (formula 2.34).
    pvalue, alpha : float
        The p-value, and the significance level.
    f_statistic, critical_value : float
        The book's test finds a difference if the first (formula 2.35) is above the second.

    Examples
    --------
    >>> import watermelon as wm
    >>> ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> result = wm.friedman_test(ranks, tie_correction=False)
    >>> round(result.f_statistic, 3), round(result.critical_value, 3)
    (24.429, 5.143)
    """

    _figures = ("statistic", "f_statistic", "critical_value", "pvalue")

    f_statistic: float
    critical_value: float

    def _question(self) -> str:
        return "the learners differ"


def friedman_test(
    table: Any,
    *,
    tie_correction: bool = True,
    method: Literal["auto", "exact", "f", "chi2"] = "auto",
    alpha: float = 0.05,
    **options: Unpack[TableOptions],
) -> FriedmanResult:
    """Test whether learners (columns) rank differently over data sets (rows).

    Parameters
    ----------
    table : path, data frame, dict or array
        The scores, as for `rank`.
    tie_correction : bool
        Correct the statistics for ties, as SciPy does. The book does not.
    method : {"auto", "exact", "f", "chi2"}
        How the p-value is found. "f" is the book's way, and "chi2" is SciPy's. "auto" is exact for
        small tables.
    alpha : float
        The significance level.
    **options
        How to read the table, as for `rank`.

    Returns
    -------
    FriedmanResult
        The statistics, the p-value and the conclusion.

    Examples
    --------
    >>> import watermelon as wm
    >>> ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> round(wm.friedman_test(ranks).pvalue, 4)
    0.0093
    """
    one_of("method", method, ("auto", *_METHODS))
    switch("tie_correction", tie_correction)
    return friedman(ranks_of(read_results(table, options)), as_alpha(alpha), tie_correction, method)


def friedman(
    ranks: Ranks, alpha: float, tie_correction: bool = True, method: str = "auto"
) -> FriedmanResult:
    from scipy.special import chdtrc, fdtrc, fdtri

    n, k = ranks.doubled.shape
    # Sums of squares between the learners and in all, as whole numbers, so that F is infinite
    # exactly when the rows agree.
    between = 3 * sum((total - n * (k + 1)) ** 2 for total in ranks.totals.tolist())
    overall = n * (n * (k**3 - k) - (int(ranks.ties) if tie_correction else 0))
    statistic = n * (k - 1) * between / overall if between else 0.0
    if between and between >= overall:
        f_statistic = math.inf
    else:
        f_statistic = (n - 1) * between / max(overall - between, 1)
    degrees = k - 1, (k - 1) * (n - 1)
    floor = 0 if method == "chi2" else ranks.least_pvalue
    method = _default_method(ranks) if method == "auto" else method
    if method == "exact":
        pvalue = _exact_pvalue(ranks)
    elif method == "f":
        pvalue = max(float(fdtrc(*degrees, f_statistic)), floor)
    else:
        pvalue = max(float(chdtrc(k - 1, statistic)), floor)
    return FriedmanResult(
        method=_METHODS[method],
        statistic=statistic,
        pvalue=pvalue,
        alpha=alpha,
        f_statistic=f_statistic,
        critical_value=float(fdtri(*degrees, 1 - alpha)),
    )


def _default_method(ranks: Ranks) -> str:
    n, k = ranks.doubled.shape
    if ranks.ties >= k**3 - k:  # enough for a row to be one single tie
        n = np.count_nonzero(_informative(ranks))
    if n <= _EXACT_BY_DEFAULT.get(k, 1):
        return "exact"
    return "f" if n > 2 else "chi2"  # on two data sets F rejects up to 8% of true nulls


def _informative(ranks: Ranks) -> Array:
    """Which rows are not one single tie."""
    return np.asarray((ranks.doubled != ranks.doubled.shape[1] + 1).any(axis=1))


def _exact_pvalue(ranks: Ranks) -> float:
    if ranks.doubled.shape[1] == 2:
        return ranks.sign_test()
    rows = ranks.doubled[_informative(ranks)]
    n, k = rows.shape
    if n < 2:
        return 1.0
    if n > _EXACT_ON_REQUEST.get(k, 1):
        limits = ", ".join(
            f"{most} for {size}" for size, most in list(_EXACT_ON_REQUEST.items())[1:]
        )
        raise LimitError(
            f"the exact Friedman test cannot take {n} data sets for {k} learners; "
            f"its limits are {limits}"
        )
    # Shifting a row, or scaling them all, keeps the outcomes in order, and leaves fewer states.
    rows -= rows.min(axis=1, keepdims=True)
    rows //= np.gcd.reduce(rows, axis=None)
    totals = rows.sum(axis=0)
    rows.sort(axis=1)
    # Ties multiply the states, so their rows come last.
    return friedman_tail(rows[(rows % 2).sum(axis=1).argsort()], int(totals @ totals))
