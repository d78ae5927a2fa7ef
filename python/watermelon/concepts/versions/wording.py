"""Version spaces as text, also where they are past a limit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from watermelon._base.errors import LimitError
from watermelon._base.text import listing, printable
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import Hypothesis

if TYPE_CHECKING:
    from watermelon.concepts.versions.steps import Step

_GENERAL_SHOWN = 10
_CONFLICTS_SHOWN = 5


class Bounded(Protocol):
    """A version space, or one of its steps."""

    @property
    def size(self) -> int: ...
    @property
    def specific(self) -> tuple[Hypothesis, ...]: ...
    @property
    def general(self) -> tuple[Hypothesis, ...]: ...


def size_in_words(members: Bounded) -> str:
    try:
        return f"{in_figures(members.size)} hypothes{'i' if members.size == 1 else 'e'}s"
    except LimitError:
        return "too many hypotheses to count"


def boundary_lines(members: Bounded) -> list[str]:
    try:
        general = [str(hypothesis) for hypothesis in members.general[:_GENERAL_SHOWN]]
        if (more := len(members.general) - len(general)) > 0:
            general.append(f"and {more:,} more")
    except LimitError:
        general = ["too many to list"]
    return [
        *(f"most specific  {hypothesis}" for hypothesis in members.specific),
        *(f"{'' if i else 'most general':15}{line}" for i, line in enumerate(general)),
    ]


def step_lines(step: Step, noun: str = "Row", first: int = 0) -> Iterator[str]:
    """Rows are called `noun`, and numbered from `first`."""
    values = printable(", ".join(map(str, step.example.values())))
    heading = f"{noun} {first + step.row}, {'positive' if step.positive else 'negative'} ({values})"
    if not step.moved:
        yield f"{heading}: no change"
        return
    yield f"{heading}: {size_in_words(step)} left"
    yield from (f"  {line}" for line in boundary_lines(step))


def conflict_lines(
    conflicts: Sequence[Sequence[int]], noun: str = "Row", first: int = 0
) -> Iterator[str]:
    for rows in conflicts[:_CONFLICTS_SHOWN]:
        yield f"{noun}s {listing(first + row for row in rows)} are one instance with both labels."
    if (more := len(conflicts) - _CONFLICTS_SHOWN) > 0:
        yield f"So are {more:,} more groups of {noun.lower()}s."
