"""One pass over the partitions: each is checked and reduced, and the results are added."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from watermelon._base.arrays import Array, as_array, as_weights, same_index
from watermelon._base.errors import Refusal, relocated
from watermelon.distributed.passes.graphs import computed
from watermelon.distributed.passes.partitions import Partition, Partitions, uneven
from watermelon.summaries.parts import part_weights

# From a partition's labels, one model's output and the weights to something small that has `+`.
Reducer: TypeAlias = Callable[[Any, Any, Array | None], Any]
Job: TypeAlias = tuple[str | None, Reducer]  # with that output's name, or None for all by name


@dataclass(frozen=True)
class _Results:
    """Of consecutive partitions. A fault is carried, not raised, until its position is known."""

    n_rows: int = 0
    totals: Sequence[Any] = ()
    heaviest: float = 0.0
    fault: Refusal | None = None

    def __add__(self, later: "_Results") -> "_Results":
        n_rows = self.n_rows + later.n_rows
        if self.fault:
            return replace(self, n_rows=n_rows)
        if later.fault:
            return _Results(n_rows, fault=relocated(later.fault, rows_before=self.n_rows))
        if not (self.n_rows and later.n_rows):
            return self if self.n_rows else later
        totals = list(map(operator.add, self.totals, later.totals))
        return _Results(n_rows, totals, max(self.heaviest, later.heaviest))


def reduced(parts: Partitions, *jobs: Job) -> Sequence[Any]:
    """Each job's result for all the rows."""
    results: _Results = computed("Reading", parts.each(partial(_results, jobs)), add=True)
    if results.fault:
        raise results.fault
    if not results.n_rows:
        as_array("y_true", [])
    as_weights([results.heaviest], 1)
    return results.totals


def weights_of(part: Partition) -> Array | None:
    return part_weights(part.get("sample_weight"), len(part["y_true"]))


def _results(jobs: Sequence[Job], part: Partition) -> _Results:
    n_rows, totals = len(part["y_true"]), []
    output: str | None = ""
    for name, column in part.items():
        if len(column) != n_rows:
            return _Results(fault=uneven(name, f"{len(column)} rows against {n_rows}"))
    if not n_rows:
        return _Results()
    try:
        same_index("pass columns of one data frame", **part)
        weights = weights_of(part)
        for output, reduce in jobs:
            totals.append(reduce(part["y_true"], part[output] if output else part, weights))
    except Refusal as fault:
        names = dict.fromkeys(("y_pred", "y_score", "y_proba"), output or "")
        return _Results(n_rows, fault=relocated(fault, names))
    return _Results(n_rows, totals, 1.0 if weights is None else weights.max())
