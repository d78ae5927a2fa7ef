"""Tests on the scores of repeated splits: formulas 2.28 to 2.32, and the corrected t test."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from watermelon._base.arrays import (
    Array,
    as_column,
    as_contiguous,
    as_numeric,
    finite_range,
    same_index,
)
from watermelon._base.errors import InputError, warn
from watermelon._base.names import in_order_of
from watermelon._base.options import number_between, one_of
from watermelon.inference.pvalues import critical_value, two_sided_pvalue
from watermelon.inference.results import DifferenceResult, EstimateResult, as_alpha
from watermelon.inference.rounding import relative_noise

_FIVE_BY_TWO = {
    "f": "5x2cv F test",
    "dietterich": "5x2cv t test",
    "book": "5x2cv t test in the book's form",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class MeanResult(EstimateResult):
    """A test of whether the mean score differs from an expected one.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic, pvalue, alpha : float
        The test's statistic, its two-sided p-value, and the level that it is held to.
    estimate, low, high : float
        The mean score, and its interval at the level 1 - `alpha`.
    critical_value : float
        The test rejects where the size of the statistic is above this.
    df : tuple
        The degrees of freedom: one number for t, two for F, and none if the scores do not vary.
    expected : float
        The mean under the null hypothesis.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.t_test([0.12, 0.15, 0.11, 0.14], 0.1)
    >>> result.conclusion
    'At the 5% level, the mean score is above 0.1 (t test, p = 0.0462).'
    >>> ax = result.plot()
    """

    expected: float

    def _question(self) -> str:
        return f"the mean score differs from {self.expected:g}"

    def _finding(self) -> str:
        side = "above" if self.estimate > self.expected else "below"
        return f"the mean score is {side} {self.expected:g}"


class _Differences(NamedTuple):
    """`first - second`, in multiples of a `unit` that keeps their squares within float64."""

    first: Array
    second: Array
    unit: float
    mean: float
    deviation: float
    noise: float


def t_test(scores: ArrayLike, expected: float, *, alpha: float = 0.05) -> MeanResult:
    """Test whether the mean of independent scores differs from an expected one (formula 2.30).

    Parameters
    ----------
    scores : array-like
        One model's scores on independent test sets.
    expected : float
        The mean under the null hypothesis.
    alpha : float, default 0.05
        The level of the test. The interval has the level 1 - `alpha`.

    Returns
    -------
    MeanResult
        The mean, with its interval and p-value.

    Examples
    --------
    >>> import watermelon as wm
    >>> round(wm.t_test([0.12, 0.15, 0.11, 0.14], 0.1).pvalue, 3)
    0.046
    """
    expected = number_between("expected", expected, ends=False)
    column = as_column("scores", as_numeric("scores", scores))
    differences = _differences(scores=column, expected=np.full(1, expected))
    fields = _mean_test("t test", differences, 0, alpha)
    for name in ("estimate", "low", "high"):
        fields[name] += expected
    return MeanResult(expected=expected, **fields)


def paired_t_test(a: ArrayLike, b: ArrayLike, *, alpha: float = 0.05) -> DifferenceResult:
    """Test whether two models' scores on the same test sets differ in the mean (formula 2.31).

    The test sets must be independent. Where training sets overlap, as in cross-validation, this
    test finds too many differences: use `corrected_t_test` there.

    Parameters
    ----------
    a, b : array-like
        Each model's score on each test set.
    alpha : float, default 0.05
        The level of the test. The interval has the level 1 - `alpha`.

    Returns
    -------
    DifferenceResult
        `a` minus `b`, with its interval and p-value.

    Examples
    --------
    >>> import watermelon as wm
    >>> forest, tree = [0.91, 0.89, 0.93, 0.90, 0.92], [0.86, 0.87, 0.88, 0.84, 0.89]
    >>> round(wm.paired_t_test(forest, tree).pvalue, 4)
    0.0046
    """
    first, second = _paired(a, b)
    differences = _differences(a=as_column("a", first), b=as_column("b", second))
    return DifferenceResult(**_mean_test("paired t test", differences, 0, alpha))


def corrected_t_test(
    a: ArrayLike, b: ArrayLike, *, n_train: float, n_test: float, alpha: float = 0.05
) -> DifferenceResult:
    """The paired t test with Nadeau and Bengio's correction for overlapping training sets.

    Parameters
    ----------
    a, b : array-like
        Each learner's score on each split, flat or as repeats by folds.
    n_train, n_test : float
        The rows on each side of one split, or their means if the splits differ in size.
    alpha : float, default 0.05
        The level of the test. The interval has the level 1 - `alpha`.

    Returns
    -------
    DifferenceResult
        `a` minus `b`, with its interval and p-value.

    Examples
    --------
    >>> import watermelon as wm
    >>> forest, tree = [0.91, 0.89, 0.93, 0.90, 0.92], [0.86, 0.87, 0.88, 0.84, 0.89]
    >>> round(wm.corrected_t_test(forest, tree, n_train=400, n_test=100).pvalue, 4)
    0.0189
    """
    n_train = number_between("n_train", n_train, 0, ends=False)
    n_test = number_between("n_test", n_test, 0, ends=False)
    first, second = _paired(a, b)
    differences = _differences(a=first, b=second)
    return DifferenceResult(**_mean_test("corrected t test", differences, n_test / n_train, alpha))


def five_by_two_test(
    a: ArrayLike,
    b: ArrayLike,
    *,
    method: Literal["f", "dietterich", "book"] = "f",
    alpha: float = 0.05,
) -> DifferenceResult:
    """Test two learners' scores from five repeats of two-fold cross-validation.

    Parameters
    ----------
    a, b : array-like
        Each learner's scores, as 5 repeats by 2 folds.
    method : {"f", "dietterich", "book"}, default "f"
        Alpaydin's F test of all ten folds, Dietterich's t test of the first fold, or the t test
        of the first repeat's mean (formula 2.32).
    alpha : float, default 0.05
        The level of the test. The interval has the level 1 - `alpha`.

    Returns
    -------
    DifferenceResult
        `a` minus `b`, with its interval and p-value.

    Examples
    --------
    >>> import watermelon as wm
    >>> a = [[0.91, 0.89], [0.93, 0.90], [0.92, 0.90], [0.91, 0.92], [0.89, 0.92]]
    >>> wm.five_by_two_test(a, [[0.85, 0.85]] * 5).significant
    True
    """
    from scipy.special import fdtrc, fdtri

    name, alpha = _FIVE_BY_TWO[one_of("method", method, _FIVE_BY_TWO)], as_alpha(alpha)
    first, second = _paired(a, b)
    if first.shape != (5, 2):
        raise InputError(f"a and b must have the shape (5, 2), repeats by folds, not {first.shape}")
    differences = _differences(a=first, b=second)
    folds = (differences.first - differences.second).ravel().tolist()
    used = folds[: {"f": 10, "book": 2, "dietterich": 1}[method]]
    mean = sum(used) / len(used)
    deviation = math.dist(folds[::2], folds[1::2]) / math.sqrt(10)
    if deviation <= differences.noise:
        return DifferenceResult(**_without_spread(name, mean, differences, alpha))
    if method != "f":
        return DifferenceResult(**student(name, mean, deviation, 5, differences.unit, alpha))
    statistic = sum(fold**2 for fold in folds) / (10 * deviation**2)
    critical = float(fdtri(10, 5, 1 - alpha))
    room = critical * deviation**2 - sum((f - mean) ** 2 for f in folds) / 10
    if room < 0:
        warn("the interval is undefined: the repeats disagree too much for any one difference")
    margin = math.sqrt(room) if room >= 0 else math.nan
    return DifferenceResult(
        method=name,
        statistic=statistic,
        pvalue=float(fdtrc(10, 5, statistic)),
        alpha=alpha,
        critical_value=critical,
        df=(10, 5),
        **_interval(mean, margin, differences.unit),
    )


def _paired(a: Any, b: Any) -> tuple[Array, Array]:
    same_index(a=a, b=b)
    b = in_order_of(a, b, "b", "a")
    first, second = (
        array[:, 0] if array.shape[1:] == (1,) else array
        for array in (as_numeric("a", a), as_numeric("b", b))
    )
    if first.shape != second.shape:
        raise InputError(f"a has the shape {first.shape}, but b has {second.shape}")
    return first, second


def _differences(**scores: Array) -> _Differences:
    first, second = (as_contiguous(array, np.float64) for array in scores.values())
    if first.size < 2:
        raise InputError(f"{next(iter(scores))} has one score; a t test needs at least two")
    sizes = np.maximum(np.abs(first), np.abs(second))
    if not math.isfinite(sizes.max()):
        for name, array in zip(scores, (first, second), strict=True):
            finite_range(name, array)
    unit, largest = 1.0, float(np.where(first == second, 0, sizes).max())
    if largest and not 1e-100 < largest < 1e100:
        unit = math.ldexp(0.5, math.frexp(largest)[1])
        first, second = (np.where(first == second, 0, array) / unit for array in (first, second))
    differences = first - second
    origin = float(differences.flat[0])  # equal differences then have exactly that mean
    mean = origin + float((differences - origin).sum()) / first.size
    deviation = math.sqrt(np.square(differences - mean).sum() / (first.size - 1))
    noise = largest / unit * relative_noise(*scores.values())
    return _Differences(first, second, unit, mean, deviation, noise)


def _mean_test(name: str, differences: _Differences, overlap: float, alpha: Any) -> dict[str, Any]:
    alpha, n = as_alpha(alpha), differences.first.size
    if differences.deviation <= differences.noise:
        return _without_spread(name, differences.mean, differences, alpha)
    error = differences.deviation * math.sqrt(1 / n + overlap)
    return student(name, differences.mean, error, n - 1, differences.unit, alpha)


def student(
    name: str, mean: float, error: float, df: float, unit: float, alpha: float
) -> dict[str, Any]:
    critical = critical_value(1 - alpha, df)
    test = {"method": name, "statistic": mean / error, "pvalue": two_sided_pvalue(mean / error, df)}
    level = {"alpha": alpha, "critical_value": critical, "df": (df,)}
    return test | level | _interval(mean, critical * error, unit)


def _without_spread(
    name: str, mean: float, differences: _Differences, alpha: float
) -> dict[str, Any]:
    """Equal scores give no evidence of a difference; a constant one has no error to go by."""
    if max(abs(differences.mean), differences.deviation) <= differences.noise:
        figures = {"statistic": 0.0, "pvalue": 1.0, **_interval(0.0, 0.0, 1.0)}
    else:
        warn(f"the {name} is degenerate: the differences do not vary, so their error is unknown")
        interval = _interval(mean, math.nan, differences.unit)
        figures = {"statistic": math.nan, "pvalue": math.nan, **interval}
    return {"method": name, "alpha": alpha, **figures}


def _interval(mean: float, margin: float, unit: float) -> dict[str, Any]:
    return {"estimate": mean * unit, "low": (mean - margin) * unit, "high": (mean + margin) * unit}
