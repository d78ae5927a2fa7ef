"""Fits that failed, and how the user is told of them."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from watermelon._base.errors import InputError
from watermelon._base.results import Result
from watermelon._base.text import printable

_FAILURES_SHOWN = 3


class Fault(NamedTuple):
    """An exception as text, which unlike the exception can always leave a worker."""

    error: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> "Fault":
        first_line = str(error).strip().partition("\n")[0]
        return cls(printable(f"{type(error).__name__}: {first_line}"), traceback.format_exc())


@dataclass(frozen=True)
class Failure(Result):
    """A fit that raised an error, or whose output could not be scored.

    Attributes
    ----------
    learner, dataset : object
        Their names. `dataset` is None outside `benchmark`.
    split : int
        The number of the split, from 0.
    error, traceback : str
        The first line of the error, and all of it.

    Examples
    --------
    >>> import watermelon as wm
    >>> print(wm.Failure("tree", "iris", 3, "ValueError: too few rows", ""))
    'tree' on 'iris', split 3: ValueError: too few rows
    """

    learner: Any
    dataset: Any
    split: int
    error: str
    traceback: str = field(repr=False)

    def __str__(self) -> str:
        on = "" if self.dataset is None else f" on {self.dataset!r}"
        return f"{self.learner!r}{on}, split {self.split}: {self.error}"


def refuse_failures(failures: Sequence[Failure], why: str) -> NoReturn:
    error = InputError(f"{why}: {failures_text(failures)}")
    error.add_note(f"\nThe first of them:\n{failures[0].traceback}")
    raise error


def failures_text(failures: Sequence[Failure]) -> str:
    """The first failure of each learner on each data set, for the first few of those."""
    firsts: dict[Any, Failure] = {}
    for failure in failures:
        firsts.setdefault((failure.learner, failure.dataset), failure)
    shown = list(firsts.values())[:_FAILURES_SHOWN]
    more = len(failures) - len(shown)
    return "; ".join(map(str, shown)) + f"; and {more} more" * (more > 0)
