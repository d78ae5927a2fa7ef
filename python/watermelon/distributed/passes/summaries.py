"""One pass over the partitions: each is checked and summarised, and the summaries are added."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    as_floats,
    as_weights,
    refuse_where,
    same_index,
)
from watermelon._base.errors import InputError, InputTypeError
from watermelon.distributed.passes.graphs import computed
from watermelon.distributed.passes.partitions import Partition, Partitions, uneven

# From a partition's labels, one model's output and the weights to something small that has `+`.
Summariser: TypeAlias = Callable[[Any, Any, Array | None], Any]
Job: TypeAlias = tuple[str, Summariser]  # with the name of that output
_ALL_ROWS = "(all rows,"  # in an error's shape, until they have been counted


@dataclass(frozen=True)
class _Findings:
    """Of consecutive partitions. A fault is carried, not raised, until its position is known."""

    n_rows: int = 0
    summaries: Sequence[Any] = ()
    heaviest: float = 0.0
    fault: Exception | None = None

    def __add__(self, later: "_Findings") -> "_Findings":
        n_rows = self.n_rows + later.n_rows
        if self.fault:
            return replace(self, n_rows=n_rows)
        if later.fault:
            return _Findings(n_rows, fault=_moved(later.fault, self.n_rows))
        if not (self.n_rows and later.n_rows):
            return self if self.n_rows else later
        return _Findings(
            n_rows,
            list(map(operator.add, self.summaries, later.summaries)),
            max(self.heaviest, later.heaviest),
        )


def summarised(parts: Partitions, *jobs: Job) -> Sequence[Any]:
    """Each job's summary of all the rows."""
    found: _Findings = computed("Reading", parts.each(partial(_findings, jobs)), add=True)
    if found.fault:
        raise type(found.fault)(str(found.fault).replace(_ALL_ROWS, f"({found.n_rows},"))
    if not found.n_rows:
        as_array("y_true", [])
    as_weights([found.heaviest], 1)
    return found.summaries


def weights_of(part: Partition) -> Array | None:
    """As `as_weights`, less the checks of their scale, which hold only for all rows together."""
    if "sample_weight" not in part:
        return None
    weights = as_column("sample_weight", as_floats("sample_weight", part["sample_weight"]))
    refuse_where("sample_weight", weights < 0, "is negative")
    return weights


def _findings(jobs: Sequence[Job], part: Partition) -> _Findings:
    n_rows, output, summaries = len(part["y_true"]), "", []
    for name, column in part.items():
        if len(column) != n_rows:
            return _Findings(fault=uneven(name, f"{len(column)} rows against {n_rows}"))
    if not n_rows:
        return _Findings()
    try:
        same_index(**part)
        weights = weights_of(part)
        for output, summarise in jobs:
            summaries.append(summarise(part["y_true"], part[output], weights))
    except (InputError, InputTypeError) as fault:
        message = re.sub(r"^y_(score|pred)\b", lambda _: output, str(fault))
        if " has the shape " in message:
            message = message.replace(f"({n_rows},", _ALL_ROWS)
        return _Findings(n_rows, fault=type(fault)(message))
    return _Findings(n_rows, summaries, 1.0 if weights is None else weights.max())


def _moved(fault: Exception, n_rows: int) -> Exception:
    """The same error, about a row that stands `n_rows` further down."""
    last_position = r"(.* at position \(?)(\d+)"
    return type(fault)(re.sub(last_position, lambda m: f"{m[1]}{int(m[2]) + n_rows}", str(fault)))
