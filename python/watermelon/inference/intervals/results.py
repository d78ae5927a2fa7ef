"""An interval, and a paired difference, as numbers and as one sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

import numpy as np

from watermelon._base.errors import InputError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import number_between
from watermelon._base.results import Result
from watermelon._base.text import printable
from watermelon.inference.pvalues import critical_value
from watermelon.inference.results import DifferenceResult, pvalue_text

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]
COLUMNS = "metric", "estimate", "low", "high", "standard_error", "method", "n_undefined", "warning"

if TYPE_CHECKING:  # before Python 3.13, only type checkers know a default
    import typing_extensions

    Number = typing_extensions.TypeVar("Number", default=float)
else:
    Number = TypeVar("Number")


@dataclass(frozen=True, kw_only=True, repr=False)
class Interval(Result, Generic[Number]):
    """A measure and its confidence interval. With `axis=`, what differs by model is an array.

    Attributes
    ----------
    metric, method : str
        Their names. A method whose name begins with "adjusted" is this library's own.
    estimate, low, high, standard_error : float
        The measure on these rows, the ends of its interval, and its standard error.
    confidence_level : float
        How often such an interval should hold the true value.
    warning : str or None
        Why the interval may be too narrow.
    n_resamples, n_undefined : int
        The resamples, if any, and those of them that were left out as the measure had no value.
    seed : int or None
        As `rng=`, it repeats the resamples.

    Examples
    --------
    >>> import watermelon as wm
    >>> interval = wm.confidence_interval("accuracy", [1] * 8, [1] * 8, method="exact")
    >>> round(interval.low, 3), interval.high, len(interval.to_frame())
    (0.631, 1.0, 1)
    """

    estimate: Number
    low: Number
    high: Number
    standard_error: Number
    method: Any
    metric: str = "score"
    confidence_level: float = 0.95
    warning: Any = None
    n_resamples: int = 0
    n_undefined: Any = 0
    seed: int | None = None

    @property
    def conclusion(self: Interval[Any]) -> str:
        """What may be concluded, in one sentence."""
        metric, level = printable(self.metric), f"{100 * self.confidence_level:g}%"
        if np.ndim(self.estimate):
            return f"Each of {np.size(self.estimate):,} models has a {level} interval of {metric}."
        if np.isnan(self.low):
            return f"Nothing can be concluded: {metric} has no interval on these data."
        doubt = f" It may be too narrow: {self.warning}." if self.warning else ""
        return (
            f"With {level} confidence, {metric} lies between {self.low:.4g} and {self.high:.4g} "
            f"({_how(self)}).{doubt}"
        )

    def to_frame(self: Interval[Any]) -> Frame:
        """The interval as a table.

        Returns
        -------
        DataFrame
            One row; with `axis=`, one row for each model.
        """
        shape = np.shape(self.estimate)
        model = {"model": np.arange(np.size(self.estimate))} if shape else {}
        return data_frame(
            model | {name: np.broadcast_to(getattr(self, name), shape).ravel() for name in COLUMNS}
        )

    def __repr__(self) -> str:
        figures = ", ".join(
            f"{name}={np.array2string(np.asarray(getattr(self, name)), formatter=_FOUR_DIGITS)}"
            for name in ("estimate", "low", "high")
        )
        return f"Interval({figures})\n{self.conclusion}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(DifferenceResult):
    """The first model's measure minus the second's, on the same rows.

    Attributes
    ----------
    metric, method, names : str
        Of the measure, the test and the two models.
    estimate, low, high, standard_error : float
        The difference, the ends of its interval, and its standard error.
    statistic, critical_value, df : float
        The difference in standard errors, and the t distribution that it is held against.
    pvalue, alpha : float
        The p-value, and the level of the test.
    pvalue_is_bound : bool
        Whether zero lies past the last resample, so that the true p-value may be smaller.
    n_units : int
        The rows, clusters or groups that were sampled.
    alternative, margin, higher_is_better : optional
        As they were given to `compare`.
    warning : str or None
        Why the interval may be too narrow. With a warning, the result is not `significant`.
    n_resamples, n_undefined : int
        The resamples, if any, and those of them that were left out as the measure had no value.
    seed : int or None
        As `rng=`, it repeats the resamples.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.compare("mean", None, [3, 1, 4, 1, 5, 9], [2, 6, 5, 3, 5, 8])
    >>> result.significant, round(result.detectable_difference(), 1), result.rows_needed(0.5)
    (False, 2.6, 164)
    """

    _remarks = ("warning",)

    metric: str
    standard_error: float
    n_units: int = 0
    warning: str | None = None
    pvalue_is_bound: bool = False
    alternative: Alternative = "two-sided"
    margin: float | None = None
    higher_is_better: bool | None = None
    n_resamples: int = 0
    n_undefined: int = 0
    seed: int | None = None

    @property
    def confidence_level(self) -> float:
        """That of the interval: 1 - `alpha`."""
        return 1 - self.alpha

    @property
    def significant(self) -> bool:
        """Whether the p-value is at most `alpha`, and does not rest on a few rows."""
        return super().significant and not self.warning

    @property
    def no_worse(self) -> bool:
        """Whether the interval rules out that the first model is worse by the `margin` or more."""
        margin = self._margin()
        if self.higher_is_better is None:
            raise InputError(f"{self.metric} has no known direction; pass higher_is_better=")
        low, high = self.cautious_bounds
        return bool((-low if self.higher_is_better else high) < margin)

    @property
    def equivalent(self) -> bool:
        """Whether the whole interval lies within the `margin` of zero."""
        low, high = self.cautious_bounds
        return bool(-self._margin() < low and high < self._margin())

    @property
    def cautious_bounds(self) -> tuple[float, float]:
        """What a margin is held against: the interval, or with a `warning` three times as much."""
        if not self.warning:
            return self.low, self.high
        return 3 * self.low - 2 * self.estimate, 3 * self.high - 2 * self.estimate

    def detectable_difference(self, *, power: float = 0.8) -> float:
        """The true difference that a test set like this one would show.

        Parameters
        ----------
        power : float, default 0.8
            The chance of showing it.

        Returns
        -------
        float
            The size of that difference.
        """
        power = number_between("power", power, 0.5, 1, ends=False)
        level = 1 - self.alpha * (1 if self.alternative == "two-sided" else 2)
        if not self.standard_error > 0:
            raise InputError("the models do not differ on these rows, so the variance is unknown")
        if math.isinf(self.standard_error):
            raise InputError("there are too few rows or clusters to know the variance")
        return self.standard_error * (critical_value(level) + critical_value(2 * power - 1))

    def rows_needed(self, difference: float, *, power: float = 0.8) -> int:
        """The rows, or clusters, like these that are needed to show a true difference.

        Parameters
        ----------
        difference : float
            The smallest difference that matters.
        power : float, default 0.8
            The chance of showing it.

        Returns
        -------
        int
            Their number, if the variance is as in this sample.
        """
        if not (difference := abs(number_between("difference", difference, -math.inf))):
            raise InputError("no number of rows detects a difference of zero")
        return math.ceil(self.n_units * (self.detectable_difference(power=power) / difference) ** 2)

    @property
    def conclusion(self) -> str:
        """What may be concluded, in words."""
        metric = printable(self.metric)
        if self.degenerate:
            why = "is undefined" if np.isnan(self.estimate) else "has no interval"
            return f"Nothing can be concluded: the difference in {metric} {why}."
        if self.warning:
            doubt = f"No winner in {metric} can be named: {self.warning} ({self._evidence()})."
            return doubt + self._within_margin()
        return super().conclusion + self._within_margin()

    def _facts(self) -> dict[str, object]:
        facts = super()._facts()
        if self.margin is not None:
            facts["equivalent"] = self.equivalent
            facts["no_worse"] = None if self.higher_is_better is None else self.no_worse
        return facts

    def _evidence(self) -> str:
        side = "" if self.alternative == "two-sided" else "one-sided "
        return f"{_how(self)}, {side}{pvalue_text(self.pvalue, self.pvalue_is_bound)}"

    def _question(self) -> str:
        if self.alternative == "two-sided":
            return f"{super()._question()} in {printable(self.metric)}"
        return self._claim(self.alternative == "greater")

    def _finding(self) -> str:
        return self._claim(self.estimate > 0)

    def _claim(self, is_higher: bool) -> str:
        (first, second), side = map(printable, self.names), "higher" if is_higher else "lower"
        return f"{printable(self.metric)} is {side} for {first} than for {second}"

    def _caveat(self) -> str:
        if self.low == self.high:
            return "these rows do not tell them apart, but others might"
        return f"the difference may be anywhere from {self.low:.3g} to {self.high:.3g}"

    def _margin(self) -> float:
        if self.margin is None:
            raise InputError("pass margin= to compare: the largest difference that does not matter")
        return self.margin

    def _within_margin(self) -> str:
        looks_up = self.alternative == "greater"
        if self.margin is None or (
            self.alternative != "two-sided" and looks_up != self.higher_is_better
        ):
            return ""
        first, second = map(printable, self.names)
        claim = "they are not shown to be equivalent"
        if self.equivalent:
            claim = "they are equivalent"
        elif self.higher_is_better is not None:
            claim = (
                f"{first} is {'' if self.no_worse else 'not shown to be '}no worse than {second}"
            )
        return f" Within a margin of {self.margin:g}, {claim}."


_FOUR_DIGITS: Any = {"float_kind": "{:.4g}".format}


def method_text(method: str) -> str:
    """A method that goes beyond its published source says so."""
    if (name := method.removeprefix("adjusted_")) == method:
        return name
    name = {"bca": "BCa", "mover": "MOVER"}.get(name, name.title())
    return f"{name} with this library's own adjustment"


def _how(result: Interval | Comparison) -> str:
    resampling = resampling_text(result.n_resamples, result.n_undefined, result.seed)
    return method_text(result.method) + resampling


def resampling_text(n_resamples: int, n_undefined: int, seed: int | None) -> str:
    if not n_resamples:
        return ""
    undefined = f" of which {n_undefined:,} undefined" if n_undefined else ""
    return f", {n_resamples:,} resamples{undefined}, seed {seed}"
