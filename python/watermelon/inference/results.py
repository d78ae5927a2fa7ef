"""What a test found, as numbers and as one sentence."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import number_between
from watermelon._base.results import Result
from watermelon._base.text import printable
from watermelon.inference.figures import draw_null_distribution

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def as_alpha(alpha: Any) -> float:
    return number_between("alpha", alpha, 0, 1, ends=False)


def pvalue_text(pvalue: float, is_bound: bool = False) -> str:
    return "p < 1e-300" if pvalue < 1e-300 else f"p {'<' if is_bound else '='} {pvalue:.3g}"


@dataclass(frozen=True, kw_only=True, repr=False)
class TestResult(Result):
    """What a significance test found. `cochran_q_test` gives one, and other tests extend it.

    Its `conclusion` says whether several models differ; the other tests use words of their own.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic : float
        The test statistic.
    pvalue : float
        The chance of a statistic at least this extreme, if the null hypothesis is true.
    alpha : float
        The significance level of the conclusion.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.cochran_q_test([1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0])
    >>> round(result.statistic, 2), result.significant
    (4.67, False)
    """

    __test__: ClassVar[bool] = False  # or pytest would collect it from any file that imports it
    _figures: ClassVar[tuple[str, ...]] = ("statistic", "pvalue")
    _remarks: ClassVar[tuple[str, ...]] = ()  # further columns of the frame, which are not numbers

    method: str
    statistic: float
    pvalue: float
    alpha: float = 0.05

    @property
    def significant(self) -> bool:
        """Whether the p-value is at most `alpha`."""
        return bool(self.pvalue <= self.alpha)

    @property
    def degenerate(self) -> bool:
        """Whether the data leave the test undefined, so that the p-value is NaN."""
        return math.isnan(self.pvalue)

    @property
    def conclusion(self) -> str:
        """What may be concluded, in one sentence."""
        if self.degenerate:
            return f"Nothing can be concluded: the {self.method} is degenerate on these data."
        level = f"At the {100 * self.alpha:g}% level"
        evidence = f"({self._evidence()})"
        if self.significant:
            return f"{level}, {self._finding()} {evidence}."
        return (
            f"{level}, the data do not show that {self._question()} {evidence}; {self._caveat()}."
        )

    def to_frame(self) -> Frame:
        """The test as one row.

        Returns
        -------
        DataFrame
            The method and its figures.

        Examples
        --------
        >>> import watermelon as wm
        >>> list(wm.t_test([1, 2, 4], 0).to_frame().columns)
        ['method', 'estimate', 'low', 'high', 'statistic', 'pvalue']
        """
        columns = "method", *self._figures, *self._remarks
        return data_frame({name: [getattr(self, name)] for name in columns})

    def _facts(self) -> dict[str, object]:
        return {**super()._facts(), "significant": self.significant}

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={getattr(self, name):.4g}" for name in self._figures)
        return f"{type(self).__name__}({figures})\n{self.conclusion}"

    def __bool__(self) -> NoReturn:
        raise InputTypeError("a test's result is neither true nor false; ask for .significant")

    def _evidence(self) -> str:
        return f"{self.method}, {pvalue_text(self.pvalue)}"

    def _question(self) -> str:
        """The alternative hypothesis."""
        return "the models differ"

    def _finding(self) -> str:
        """What rejecting the null hypothesis shows."""
        return self._question()

    def _caveat(self) -> str:
        return "that does not make them equal"


@dataclass(frozen=True, kw_only=True, repr=False)
class PairedResult(TestResult):
    """A test of two models. `estimate` is the first one's score minus the second's."""

    _figures: ClassVar[tuple[str, ...]] = ("estimate", "statistic", "pvalue")

    estimate: float
    names: tuple[str, str] = ("a", "b")

    def _question(self) -> str:
        return "{} and {} differ".format(*map(printable, self.names))

    def _finding(self) -> str:
        if not self.estimate:
            return self._question()
        first, second = map(printable, self.names)
        return f"{first} scores {'higher' if self.estimate > 0 else 'lower'} than {second}"


@dataclass(frozen=True, kw_only=True, repr=False)
class EstimateResult(TestResult):
    """A t or F test of an `estimate`, with its 1 - `alpha` interval: `low`, `high`.

    It rejects where the size of the statistic passes `critical_value`. `df` has the degrees of
    freedom: one number for t, two for F, and none where the scores do not vary.
    """

    _figures: ClassVar[tuple[str, ...]] = ("estimate", "low", "high", "statistic", "pvalue")

    estimate: float
    low: float
    high: float
    critical_value: float = math.nan
    df: tuple[float, ...] = ()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the statistic's distribution and where it rejects, as in the book's figure 2.7.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default in a new figure.

        Returns
        -------
        Axes
            The drawing.
        """
        if not self.df:
            raise InputError("the scores do not vary, so there is no distribution to draw")
        return draw_null_distribution(self, ax)


@dataclass(frozen=True, kw_only=True, repr=False)
class DifferenceResult(EstimateResult, PairedResult):
    """A test of whether two models differ.

    Attributes
    ----------
    method : str
        The name of the test.
    statistic, pvalue, alpha : float
        The test's statistic, its two-sided p-value, and the level that it is held to.
    estimate, low, high : float
        The first model's score minus the second's, and its interval at the level 1 - `alpha`.
    critical_value : float
        The test rejects where the size of the statistic is above this.
    df : tuple
        The degrees of freedom: one number for t, two for F, and none if the scores do not vary.
    names : tuple of str
        Of the two models.

    Examples
    --------
    >>> import watermelon as wm
    >>> forest, tree = [0.91, 0.89, 0.93, 0.90, 0.92], [0.86, 0.87, 0.88, 0.84, 0.89]
    >>> wm.paired_t_test(forest, tree).conclusion
    'At the 5% level, a scores higher than b (paired t test, p = 0.00464).'
    """
