"""Tests on which rows of one test set each model gets right: McNemar's and Cochran's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from watermelon._base.arrays import Array, as_column, refuse_length, same_index
from watermelon._base.errors import InputError
from watermelon._base.labels import code_labels
from watermelon._base.options import one_of
from watermelon.inference.binomial import mid_pvalue, sign_test
from watermelon.inference.figures import draw_contingency_table
from watermelon.inference.results import PairedResult, TestResult, as_alpha

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_METHODS = {
    "exact": "exact McNemar test",
    "midp": "mid-p McNemar test",
    "chi2": "chi-square McNemar test",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class McNemarResult(PairedResult):
    """McNemar's test of two models.

    Attributes
    ----------
    method, names : str
        Of the test, and of the two models.
    estimate : float
        The first model's accuracy minus the second's.
    statistic, pvalue, alpha : float
        The test's statistic, its two-sided p-value, and its level.
    only_a, only_b, both, neither : int
        The rows, by which of the models got them right.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.mcnemar_test([1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 0, 1])
    >>> result.table, len(result.plot().figure.axes)
    ([[1, 2], [0, 1]], 1)
    """

    _figures = ("estimate", "only_a", "only_b", "statistic", "pvalue")

    only_a: int
    only_b: int
    both: int
    neither: int

    @property
    def table(self) -> list[list[int]]:
        """The book's Table 2.4: the rows are a right and a wrong, and the columns likewise of b."""
        return [[self.both, self.only_a], [self.only_b, self.neither]]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw `table`.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        Axes
            The drawing.
        """
        return draw_contingency_table(self, ax)


def mcnemar_test(
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    method: Literal["midp", "exact", "chi2"] = "midp",
    alpha: float = 0.05,
) -> McNemarResult:
    """Test whether two models' predicted labels, on the same rows, differ in accuracy.

    Parameters
    ----------
    y_true, a, b : array of shape (rows,)
        The true labels, and those that each model predicts.
    method : {"midp", "exact", "chi2"}, default "midp"
        The mid-p value is that of `compare`. The exact one is larger, and never too small. "chi2"
        is the book's formula 2.33.
    alpha : float, default 0.05
        The level of the test.

    Returns
    -------
    McNemarResult
        Unless the method is "chi2", its statistic is the smaller of `only_a` and `only_b`.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.mcnemar_test([1] * 30, [1] * 28 + [0] * 2, [0] * 11 + [1] * 19).pvalue, 4)
    0.0129
    """
    from scipy.special import chdtrc

    name, alpha = _METHODS[one_of("method", method, _METHODS)], as_alpha(alpha)
    first, second = _right({"y_true": y_true, "a": a, "b": b})
    right_a, right_b, both = (int(np.count_nonzero(x)) for x in (first, second, first & second))
    n_rows = len(first)
    only_a, only_b = right_a - both, right_b - both
    fewer, more = sorted((only_a, only_b))
    if method == "chi2":
        # The continuity correction must not push a gap of zero out to one.
        statistic = max(more - fewer - 1, 0) ** 2 / max(more + fewer, 1)
        pvalue = float(chdtrc(1, statistic))
    else:
        statistic, pvalue = fewer, (mid_pvalue if method == "midp" else sign_test)(fewer, more)
    return McNemarResult(
        method=name,
        statistic=statistic,
        pvalue=pvalue,
        alpha=alpha,
        estimate=(only_a - only_b) / n_rows,
        only_a=only_a,
        only_b=only_b,
        both=both,
        neither=n_rows - both - only_a - only_b,
    )


def cochran_q_test(y_true: ArrayLike, *predictions: ArrayLike, alpha: float = 0.05) -> TestResult:
    """Test whether several models' predicted labels, on the same rows, differ in accuracy.

    Parameters
    ----------
    y_true : array of shape (rows,)
        The true labels.
    *predictions : array of shape (rows,)
        The predicted labels, one argument for each model.
    alpha : float, default 0.05
        The level of the test.

    Returns
    -------
    TestResult
        The p-value is from the chi-square distribution; with two models it is `mcnemar_test`'s.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.cochran_q_test([1] * 8, [1] * 8, [1, 0] * 4, [1, 0, 0, 0] * 2).pvalue, 4)
    0.0094
    """
    from scipy.special import chdtrc

    k, alpha = len(predictions), as_alpha(alpha)
    if k < 2:
        raise InputError(f"pass the predictions of two or more models, one argument each, not {k}")
    named = {f"predictions[{i}]": labels for i, labels in enumerate(predictions)}
    right: list[int] = []
    by_row: Any = np.min_scalar_type(k).type(0)
    for hits in _right({"y_true": y_true, **named}):
        right.append(int(np.count_nonzero(hits)))
        by_row += hits
    total, squares = sum(right), int(np.square(by_row, dtype=np.int64).sum())
    split = k * total - squares  # pairs of a right and a wrong model, over all rows
    statistic = (k - 1) * (k * sum(count**2 for count in right) - total**2) / max(split, 1)
    if k == 2:
        wins = (split + right[0] - right[1]) // 2
        pvalue = mid_pvalue(wins, split - wins)
    else:
        pvalue = float(chdtrc(k - 1, statistic))
    return TestResult(method="Cochran Q test", statistic=statistic, pvalue=pvalue, alpha=alpha)


def _right(inputs: dict[str, Any]) -> Iterator[Array]:
    """The rows that each model gets right. The truth comes first."""
    same_index(**inputs)
    truth, *models = map(as_column, inputs, code_labels(**inputs).columns)
    for name, predicted in zip(list(inputs)[1:], models, strict=True):
        if len(predicted) != len(truth):
            refuse_length(name, len(predicted), len(truth))
        yield predicted == truth
