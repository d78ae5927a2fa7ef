"""Checks of single values."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from watermelon._base.arrays import require_room
from watermelon._base.errors import InputError, InputTypeError

T = TypeVar("T")


def one_of(name: str, value: T, choices: Collection[Any]) -> T:
    if not isinstance(value, str | numbers.Number | None) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.integer | np.bool_ | None):
        raise InputTypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole_number(name: str, value: Any, *, minimum: int = 0) -> int:
    if isinstance(value, bool | np.timedelta64) or not isinstance(value, numbers.Integral):
        raise InputTypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < minimum:
        shown = value if int(value) > -(2**64) else "a vast negative number"
        raise InputError(f"{name} must be at least {minimum}, not {shown}")
    return int(value)


def number_between(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, ends: bool = True
) -> float:
    """A number from `low` to `high`, which themselves are allowed only with `ends`."""
    if isinstance(value, np.timedelta64) or not isinstance(value, numbers.Real):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (low <= number <= high if ends else low < number < high):
        span = f"[{low:g}, {high:g}]" if ends else f"({low:g}, {high:g})"
        raise InputError(f"{name} must lie in {span}, not {value}")
    return number


def is_listed(value: Any) -> bool:
    """Whether an option holds several values, which must then fit in memory; text is one."""
    if isinstance(value, np.ndarray):
        require_room("the values", value)
    return not isinstance(value, str | bytes) and np.iterable(value)
