"""Version spaces as text, also where they are past a limit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from watermelon._base.errors import LimitError
from watermelon._base.text import listing
from watermelon.concepts.counts import in_figures
from watermelon.concepts.versions.consistent import Consistent

_GENERAL_SHOWN = 10
_CONFLICTS_SHOWN = 5


def size_in_words(members: Consistent) -> str:
    try:
        return f"{in_figures(members.size)} hypothes{'i' if members.size == 1 else 'e'}s"
    except LimitError:
        return "too many hypotheses to count"


def boundary_lines(members: Consistent) -> list[str]:
    try:
        general = [str(hypothesis) for hypothesis in members.first_general(_GENERAL_SHOWN)]
        if (more := len(members.boundary) - len(general)) > 0:
            general.append(f"and {more:,} more")
    except LimitError:
        general = ["too many to list"]
    return [
        *(f"most specific  {hypothesis}" for hypothesis in members.specific),
        *(f"{'' if i else 'most general':15}{line}" for i, line in enumerate(general)),
    ]


def boundary_facts(members: Consistent) -> dict[str, object]:
    facts: dict[str, object] = {"specific": " ".join(map(str, members.specific))}
    with suppress(LimitError):
        facts["size"] = members.size
        if len(members.boundary) <= _GENERAL_SHOWN:
            facts["general"] = " ".join(map(str, members.general))
    return facts


def conflict_lines(
    conflicts: Sequence[Sequence[int]], noun: str = "Row", first: int = 0
) -> Iterator[str]:
    for rows in conflicts[:_CONFLICTS_SHOWN]:
        yield f"{noun}s {listing(first + row for row in rows)} are one instance with both labels."
    if (more := len(conflicts) - _CONFLICTS_SHOWN) > 0:
        yield f"So are {more:,} more groups of {noun.lower()}s."
