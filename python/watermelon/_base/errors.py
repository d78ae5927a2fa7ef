"""The errors and the warning that users see."""

import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from string import Formatter
from typing import Any


class Refusal(Exception):
    """`argument` names the input at fault, and `row` its first bad row; either may be None.

    A `remedy` names options in braces, as in "leave it out by {ignore}, or pass {header:False}",
    so that a command can spell them its own way. It never holds text of the user's.
    """

    def __init__(
        self,
        fault: str = "",
        remedy: str = "",
        *,
        argument: str | None = None,
        position: tuple[int, ...] = (),
        advice: str = "",
    ) -> None:
        self.fault, self.remedy, self.advice = fault, remedy, advice
        self.argument, self.position = argument, position
        self.row = position[0] if position else None
        place = f" at position {position if position[1:] else self.row}" if position else ""
        self._statement = f"{argument} {fault}{place}" if argument else fault + place
        super().__init__(worded(self))


def relocated(
    error: Refusal, names: Mapping[str, str] | None = None, rows_before: int = 0
) -> Refusal:
    """The same error for a caller who has other `names` for the arguments, or earlier rows."""
    argument = error.argument and (names or {}).get(error.argument, error.argument)
    position = error.position and (error.position[0] + rows_before, *error.position[1:])
    return type(error)(
        error.fault, error.remedy, argument=argument, position=position, advice=error.advice
    )


def worded(error: Refusal, spell: Callable[[str, str], str] = "{}={}".format) -> str:
    """The message, in which `spell(name, value)` writes each option."""
    parts = Formatter().parse(error.remedy)
    remedy = "".join(
        text + spell(name, value or "") if name else text for text, name, value, _ in parts
    )
    return "; ".join(filter(None, [error._statement, error.advice, remedy]))


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    """Begin any refusal with its `place`, such as one of several files, unless that is empty."""
    try:
        yield
    except Refusal as error:
        if place:
            error._statement = f"in {place}, {error._statement}"
            error.args = (worded(error),)
        raise


class InputError(Refusal, ValueError):
    """An argument has a value that the call cannot use. It is a `ValueError`.

    Where one input or one row is at fault, the fields `argument` and `row` name it.

    Examples
    --------
    >>> import watermelon as wm
    >>> try:
    ...     wm.roc_auc_score([0, 1], [0.2, float("nan")])
    ... except wm.InputError as error:
    ...     print(error.argument, error.row)
    y_score 1
    """


class InputTypeError(Refusal, TypeError):
    """An argument is of a kind that the call cannot use. It is a `TypeError`.

    Examples
    --------
    >>> import watermelon as wm
    >>> try:
    ...     wm.rank([[1, 2], [3, 4]], higher_is_better="yes")
    ... except wm.InputTypeError as error:
    ...     print(error)
    higher_is_better must be True or False, not 'yes'
    """


class LimitError(InputError):
    """The work is past a documented limit, and was not started.

    Examples
    --------
    >>> import watermelon as wm
    >>> try:
    ...     wm.friedman_test([list(range(12))] * 2, method="exact")
    ... except wm.LimitError as error:
    ...     print(error)
    the exact Friedman test cannot take 2 data sets for 12 learners; ...
    """


class UndefinedMeasureWarning(UserWarning):
    """A result has no value on this data; the message says why.

    Examples
    --------
    >>> import warnings
    >>> import watermelon as wm
    >>> with warnings.catch_warnings(action="ignore", category=wm.UndefinedMeasureWarning):
    ...     wm.roc_auc_score([1, 1], [0.2, 0.7])
    nan
    """


# A cached property of ours is called from a frame of functools.
_NOT_THE_USERS = os.path.dirname(os.path.dirname(__file__)) + os.sep, functools.__file__
_is_silenced = ContextVar("is_silenced", default=False)


class _WhereSilenced(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _is_silenced.get()


class _Silenced(Warning, metaclass=_WhereSilenced):
    """A category that holds every warning inside `silenced`, and none elsewhere."""


@contextmanager
def silenced() -> Iterator[None]:
    """Ignore the warnings of this thread and its helpers.

    `warnings.catch_warnings` would hide those of other threads too, and for good where two overlap.
    """
    filters: Any = warnings.filters
    ours, token = ("ignore", None, _Silenced, None, 0), _is_silenced.set(True)
    try:
        filters.insert(0, ours)
        yield
    finally:
        _is_silenced.reset(token)
        with suppress(ValueError):  # the code inside may have reset the filters
            filters.remove(ours)


def warn(message: str, category: type[Warning] = UndefinedMeasureWarning) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_THE_USERS):
        frame, level = frame.f_back, level + 1
    if category is UndefinedMeasureWarning and (theirs := sys.modules.get("sklearn.exceptions")):
        category = _also(theirs.UndefinedMetricWarning)
    warnings.warn(message, category, stacklevel=level)


@cache
def _also(category: type[Warning]) -> type[Warning]:
    """Our warning as scikit-learn's too, so that a filter on that catches it."""
    ours = UndefinedMeasureWarning
    members = {"__module__": __name__, "__reduce__": lambda self: (ours, self.args)}
    return type(ours.__name__, (ours, category), members)
