"""The errors and the warning that users see."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any


class InputError(ValueError):
    """An argument has a value that the call cannot use."""


class InputTypeError(TypeError):
    """An argument is of a kind that the call cannot use."""


class LimitError(InputError):
    """The work is past a documented limit, and was not started."""


class UndefinedMeasureWarning(UserWarning):
    """A result has no value on this data; the message says why."""


_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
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
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
