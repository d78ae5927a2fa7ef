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
    """`estimate` is a difference of accuracies. `only_a` counts the rows that only a got right."""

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
        """Draw `table`."""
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

    With `"chi2"` the statistic is that of formula 2.33; otherwise it is the smaller of the two
    counts of rows that only one model got right.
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

    The p-value is from the chi-square distribution; with two models it is that of `mcnemar_test`.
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
