"""One condition of a rule, such as 色泽=青绿, 色泽≠浅白 or 密度 > 0.38."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from operator import eq, gt, le, ne
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, is_missing
from watermelon._base.errors import InputError
from watermelon._base.text import listing, printable

EQUAL, UNEQUAL, AT_MOST, ABOVE = "=", "≠", "≤", ">"
COMPARISONS: dict[str, Any] = {EQUAL: eq, UNEQUAL: ne, AT_MOST: le, ABOVE: gt}


@dataclass(frozen=True, repr=False)
class Condition:
    """What a rule asks of one attribute.

    Attributes
    ----------
    attribute : hashable
        The column that it is about.
    operator : {"=", "≠", "≤", ">"}
        A missing value, None, is neither at most nor above any threshold.
    value : object
        A category or a threshold.
    order : tuple
        For a threshold on ordered categories, those categories from low to high.

    Examples
    --------
    >>> import watermelon as wm
    >>> dense = wm.Condition("密度", ">", 0.38)
    >>> dense, dense.holds(0.697), dense.holds(None)
    (密度 > 0.38, True, False)
    """

    attribute: Hashable
    operator: str
    value: Any
    order: tuple[Any, ...] = field(default=(), compare=False)

    @property
    def is_threshold(self) -> bool:
        """Whether the operator is ≤ or >."""
        return self.operator in (AT_MOST, ABOVE)

    def holds(self, value: Any) -> bool:
        """Say whether one value of the attribute meets the condition.

        Parameters
        ----------
        value : object
            None stands for a missing value.

        Returns
        -------
        bool
            True if the value satisfies the condition.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.Condition("colour", "≠", "white").holds("green")
        True
        """
        if not self.is_threshold:
            return bool(value == self.value) == (self.operator == EQUAL)
        if value is None:
            return False
        try:
            if self.order:
                is_low = self.order.index(value) <= self.order.index(self.value)
            else:
                is_low = bool(_comparable(value) <= _comparable(self.value))
        except (TypeError, ValueError):
            known = f"the order is {listing(self.order)}" if self.order else "it is of another type"
            raise InputError(
                f"column {self.attribute!r} has {value!r}, which cannot be compared in {self}: "
                f"{known}"
            ) from None
        return is_low == (self.operator == AT_MOST)

    def on(self, values: Sequence[Any] | Array) -> Array:
        """Say which of several values meet the condition.

        Parameters
        ----------
        values : sequence or numpy.ndarray
            None and NaN stand for a missing value.

        Returns
        -------
        numpy.ndarray
            A bool for each value.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.Condition("density", ">", 0.38).on([0.697, 0.243, None])
        array([ True, False, False])
        """
        if not is_vectorised(self, values):
            return np.array([self.holds(None if is_missing(v) else v) for v in values], bool)
        if self.value is None:
            return np.asarray(np.isnan(values) == (self.operator == EQUAL))
        return np.asarray(COMPARISONS[self.operator](values, _comparable(self.value)))

    def implies(self, other: Condition) -> bool:
        """Say whether every value that meets this condition also meets another.

        Parameters
        ----------
        other : Condition
            A condition on another attribute is never implied.

        Returns
        -------
        bool
            True if every value that satisfies this condition satisfies the other too.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.Condition("density", ">", 0.5).implies(wm.Condition("density", ">", 0.38))
        True
        """
        if self.attribute != other.attribute:
            return False
        if self.operator == EQUAL:
            return other.holds(self.value)
        if other.operator == UNEQUAL:
            return not self.holds(other.value)
        return self.operator == other.operator and (self == other or other.holds(self.value))

    def __repr__(self) -> str:
        gap = " " * self.is_threshold
        return printable(f"{self.attribute}{gap}{self.operator}{gap}{value_text(self.value)}")


def is_vectorised(condition: Condition, values: Any) -> bool:
    """Whether the values are an array of numbers or times that NumPy can test all at once."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iufM" or condition.order:
        return False
    kinds = (np.datetime64,) if values.dtype.kind == "M" else (int, float)
    return condition.value is None or isinstance(_comparable(condition.value), kinds)


def value_text(value: Any) -> str:
    """A time without the zeros at its end: midnight is just the date."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto")).replace("T", " ")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _comparable(value: Any) -> Any:
    """Libraries hold one moment as a date, a datetime or in nanoseconds, which do not compare."""
    is_naive = isinstance(value, date) and getattr(value, "tzinfo", None) is None
    return np.datetime64(getattr(value, "asm8", value)) if is_naive else value
