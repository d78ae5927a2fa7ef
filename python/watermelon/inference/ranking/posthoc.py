"""Which pairs of learners differ: Nemenyi's test (formula 2.36), Bonferroni-Dunn and Wilcoxon."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from watermelon._base.arrays import Array, read_only
from watermelon._base.errors import LimitError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon.inference.ranking.figures import friedman_plot
from watermelon.inference.ranking.friedman import Ranks, as_losses, ranks_of
from watermelon.inference.ranking.studentized import range_quantile, range_tail
from watermelon.inference.ranking.table import TableOptions, read_results
from watermelon.inference.ranking.wording import pairs_text
from watermelon.inference.results import TestResult, as_alpha

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEARNERS = 5000

Pairs = tuple[Array, Array]


@dataclass(frozen=True, kw_only=True, repr=False)
class NemenyiResult(TestResult):
    """The result of `nemenyi_test`. The learners are in the order of the table.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic, pvalue : float
        Of the two learners that lie furthest apart. The statistic is their gap in standard errors.
    alpha : float
        The significance level.
    names : tuple
        The learners.
    mean_ranks : ndarray
        Each learner's mean rank. Rank 1 is the best.
    pvalues : ndarray of shape (learners, learners)
        The p-value of each pair.
    critical_value, critical_difference : float
        The book's q, and the least gap in mean rank that is significant (formula 2.36).

    Examples
    --------
    >>> import watermelon as wm
    >>> ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> result = wm.nemenyi_test(ranks, higher_is_better=False)
    >>> result.to_frame()["difference"].to_list()
    [-1.125, -1.875, -0.75]
    >>> result.plot().figure.savefig("friedman.png")
    """

    _figures = ("statistic", "critical_value", "critical_difference", "pvalue")

    names: tuple[Any, ...]
    mean_ranks: Array
    pvalues: Array
    critical_value: float
    critical_difference: float

    __eq__, __hash__ = object.__eq__, object.__hash__

    def plot(self, ax: Axes | None = None) -> Axes:
        """The Friedman plot of figure 2.8: learners differ where their lines do not overlap.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        return friedman_plot(
            self.names, self.mean_ranks, self.critical_difference, "Nemenyi", self.alpha, ax
        )

    def to_frame(self) -> Frame:
        """One row for each pair of learners.

        Returns
        -------
        DataFrame
            The columns are `first`, `second`, the `difference` of their mean ranks, and `pvalue`.
        """
        first, second = np.triu_indices(len(self.names), 1)
        return data_frame(
            {
                "first": [self.names[i] for i in first],
                "second": [self.names[i] for i in second],
                "difference": self.mean_ranks[first] - self.mean_ranks[second],
                "pvalue": self.pvalues[first, second],
            }
        )

    def _caption(self) -> str:
        return f"The critical difference is {self.critical_difference:.4g}. {self.conclusion}"

    def _question(self) -> str:
        return "any two learners differ"

    def _finding(self) -> str:
        ahead = self.mean_ranks[:, None] < self.mean_ranks
        return pairs_text(self.names, ahead & (self.pvalues <= self.alpha))


def nemenyi_test(
    table: Any, *, higher_is_better: bool, alpha: float = 0.05, **options: Unpack[TableOptions]
) -> NemenyiResult:
    """Compare every pair of learners (columns) by their mean ranks over data sets (rows).

    With two learners the p-value is that of the exact sign test.

    Parameters
    ----------
    table : path, data frame, dict or array
        The scores, as for `rank`.
    higher_is_better : bool
        True for scores such as accuracy, and False for scores such as error or rank.
    alpha : float
        The significance level.
    **options
        How to read the table, as for `rank`.

    Returns
    -------
    NemenyiResult
        The mean ranks, the critical difference and the p-value of each pair.

    Examples
    --------
    >>> import watermelon as wm
    >>> ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> round(wm.nemenyi_test(ranks, higher_is_better=False).critical_difference, 3)
    1.657
    """
    results = read_results(table, options, higher_is_better)
    alpha, losses = as_alpha(alpha), as_losses(results, higher_is_better)
    ranks, (n, k) = ranks_of(losses), losses.scores.shape
    pairs = pairs_of(k)
    pvalues, critical_value = rank_pvalues(ranks, pairs, "nemenyi"), critical_q(k, alpha, "nemenyi")
    return NemenyiResult(
        method="Nemenyi test",
        statistic=float(np.ptp(ranks.means)) / rank_error(n, k),
        pvalue=float(pvalues.min()),
        alpha=alpha,
        names=tuple(losses.learners),
        mean_ranks=read_only(ranks.means),
        pvalues=read_only(as_matrix(pvalues, pairs, k)),
        critical_value=critical_value,
        critical_difference=critical_value * rank_error(n, k),
    )


def pairs_of(k: int, control: int | None = None) -> Pairs:
    """The columns to compare: every pair, or the control with each of the others."""
    if k > _MOST_LEARNERS:
        raise LimitError(
            f"the table has {k} learners, and the limit is {_MOST_LEARNERS}; "
            "its rows should be the data sets"
        )
    require_memory(f"comparing {k:,} learners", 55 * k * k)
    columns = np.arange(k)
    if control is not None:
        return np.full(k - 1, control), columns[columns != control]
    first, second = np.nonzero(columns[:, None] < columns)
    return first, second


def rank_error(n: int, k: int) -> float:
    """The standard error of the gap between two mean ranks."""
    return math.sqrt(k * (k + 1) / (6 * n))


def critical_q(k: int, alpha: float, test: str) -> float:
    """The critical difference, in standard errors."""
    from scipy.special import ndtri

    if test == "bonferroni_dunn":
        return -float(ndtri(alpha / (2 * (k - 1))))
    return range_quantile(alpha, k) / math.sqrt(2)


def rank_pvalues(ranks: Ranks, pairs: Pairs, test: str) -> Array:
    """Each pair's p-value from the gap between its mean ranks, adjusted for the other pairs."""
    from scipy.special import erfc

    n, k = ranks.doubled.shape
    if k == 2:  # the normal curve rejects up to 12.5% of true nulls here
        return np.array([ranks.sign_test()])
    gaps, places = np.unique(abs(ranks.totals[pairs[0]] - ranks.totals[pairs[1]]), False, True)
    z = gaps / (2 * n * rank_error(n, k))
    if test == "bonferroni_dunn":
        return np.asarray(np.minimum((k - 1) * erfc(z / math.sqrt(2)), 1)[places])
    return np.asarray(range_tail(z * math.sqrt(2), k)[places])


def as_matrix(pvalues: Array, pairs: Pairs, k: int) -> Array:
    """A symmetric matrix, with 1 on the diagonal and NaN for pairs that were not compared."""
    matrix = np.full((k, k), np.nan)
    matrix[pairs] = matrix[pairs[::-1]] = pvalues
    matrix.flat[:: k + 1] = 1
    return matrix


def undivided_groups(differ: Array) -> list[list[int]]:
    """Groups with no differing pair inside, such that every other pair shares one.

    Runs of neighbours come first. Pairwise tests need not follow the mean ranks, so pairs may be
    left over; each starts a group that skips the learners in between which it cannot hold.
    """
    k = len(differ)
    groups, covered, reached = [], differ | np.eye(k, dtype=bool), 0

    def add(group: list[int]) -> None:
        groups.append(group)
        covered[np.ix_(group, group)] = True

    for start in range(k):
        stop = max(reached, start + 1)
        while stop < k and not differ[stop, start:stop].any():
            stop += 1
        if stop > max(reached, start + 1):
            add(list(range(start, stop)))
        reached = stop
    for first, second in np.argwhere(~covered).tolist():
        if not covered[first, second]:
            group, barred = {first, second}, differ[first] | differ[second]
            for other in np.flatnonzero(~barred).tolist():
                if not barred[other]:
                    group.add(other)
                    barred |= differ[other]
            add(sorted(group))
    return sorted(groups)
