"""Any measure in every group of rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from watermelon._base.arrays import Array, n_rows_of, refuse_length, same_index
from watermelon._base.errors import silenced
from watermelon._base.frames import Frame, data_frame
from watermelon._base.names import declared_order
from watermelon._base.options import switch
from watermelon._base.results import Result
from watermelon._base.text import text_table
from watermelon.measures.declaring import Data, Floats, Label
from watermelon.measures.docstrings import documented
from watermelon.measures.measure import Definition, Measure
from watermelon.measures.registry import Metric, as_measure, full_name
from watermelon.measures.undefined import mean_of_defined, warn_undefined
from watermelon.summaries.counts import Confusion
from watermelon.summaries.curves import Curves
from watermelon.summaries.groups import Groups, read_groups

_MOST_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class GroupValues(Result):
    """The result of `by_group`: a measure in each group.

    Attributes
    ----------
    metric : str
        The measure's name.
    groups : ndarray
        The groups, sorted. Ordered categories keep their order.
    values : ndarray
        The measure in each group; NaN where it is undefined.
    n_rows : ndarray
        The number of rows in each group.

    Examples
    --------
    >>> import watermelon as wm
    >>> result = wm.by_group("accuracy", [1, 0, 1, 1], [1, 0, 1, 0], ["a", "a", "a", "b"])
    >>> result.mean(), result.mean(weighted=True)
    (0.5, 0.75)
    >>> result.to_frame()["n_rows"].to_list()
    [3, 1]
    """

    metric: str
    groups: Array
    values: Floats
    n_rows: NDArray[np.int64]
    _weights: Array
    _undefined: str
    _is_weighted: bool
    _keyed_by = ("group",)

    def mean(self, weighted: bool | None = None) -> float:
        """The mean over the groups. Those without a value are left out, with one warning.

        Parameters
        ----------
        weighted : bool, optional
            Weight each group by its rows, or by their `sample_weight`. By default only "gauc" does.

        Returns
        -------
        float
            The mean.
        """
        if n_undefined := np.count_nonzero(np.isnan(self.values)):
            where = f" in {n_undefined:,} of {len(self.values):,} groups"
            outcome = "the mean leaves them out"
            warn_undefined(self.metric, self._undefined, fallback=outcome, where=where)
        is_weighted = self._is_weighted if weighted is None else switch("weighted", weighted)
        weights = self._weights if is_weighted else 1
        return float(mean_of_defined(self.values, weights))

    def to_frame(self) -> Frame:
        """One row for each group: the columns group, value and n_rows.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.
        """
        return data_frame({"group": self.groups, "value": self.values, "n_rows": self.n_rows})

    def __repr__(self) -> str:
        names = self.groups[:_MOST_PRINTED]
        names = np.datetime_as_string(names, "auto") if names.dtype.kind == "M" else names
        shown = names.tolist(), self.values, self.n_rows
        rows = [[name, f"{value:.4g}", f"{n:,}"] for name, value, n in zip(*shown, strict=False)]
        more = len(self.groups) - len(rows)
        table = text_table(["group", self.metric, "rows"], rows)
        return f"{table}\n... and {more:,} more groups" if more else table


@documented("labels")
def by_group(
    metric: Metric,
    y_true: Data | None,
    output: Data,
    groups: Data,
    *,
    sample_weight: Data | None = None,
    pos_label: Label = None,
) -> GroupValues:
    """Compute a measure in each group of rows, such as each user, region or day.

    Parameters
    ----------
    metric : str, callable or Measure
        A name such as "f1" or "ndcg@10", a measure's function, or your own.
    y_true : array-like
        The true labels or values, as the measure takes them. None for "mean".
    output : array-like
        The model's labels, scores, probabilities or values, as the measure takes them.
    groups : array-like of shape (rows,)
        The group of each row.

    Returns
    -------
    GroupValues
        With `.groups`, `.values`, `.n_rows`, `.mean()` and `.to_frame()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.by_group("accuracy", [1, 0, 1, 1], [1, 0, 0, 1], ["a", "a", "b", "b"])
    group  accuracy  rows
    a             1     2
    b           0.5     2
    """
    measure = as_measure(metric)
    same_index(y_true=y_true, output=output, groups=groups, sample_weight=sample_weight)
    numbered, names = read_groups("groups", groups)
    names = np.array(names.tolist()) if isinstance(names[0], np.datetime64) else names
    definition = measure.with_classes(pos_label).definition
    rows = definition.summariser.read(y_true, output, sample_weight, None)
    if (n_rows := n_rows_of(output) or 0) != len(numbered.codes):
        refuse_length("groups", len(numbered.codes), n_rows)
    (values,) = _of_rows([(measure.name, definition)], rows, numbered)
    weights = numbered.sums(rows.weights)
    kept: Any = slice(None) if numbered.n_rows.all() else numbered.n_rows > 0
    if order := declared_order(groups):
        place = {name: i for i, name in enumerate(order)}
        kept = sorted(np.flatnonzero(numbered.n_rows), key=lambda i: place.get(names[i], 0))
    undefined = definition.undefined or "it has no value there"
    return GroupValues(
        full_name(measure),
        names[kept],
        values[kept],
        numbered.n_rows[kept],
        weights[kept],
        undefined,
        definition.weighs_groups,
    )


def measured(
    measures: Sequence[Measure],
    y_true: Any,
    output: Any,
    weights: Any,
    groups: Groups | None = None,
) -> list[Array]:
    """Each measure in each group, or in all the rows as one; NaN where it is undefined."""
    sharing: dict[Any, dict[int, tuple[str, Definition]]] = {}
    for i, measure in enumerate(measures):
        sharing.setdefault(measure.definition.summariser, {})[i] = measure.name, measure.definition
    values: dict[int, Array] = {}
    for summariser, named in sharing.items():
        rows = summariser.read(y_true, output, weights, None)
        values |= zip(named, _of_rows(list(named.values()), rows, groups), strict=True)
    return [values[i] for i in range(len(measures))]


def _of_rows(named: list[tuple[str, Definition]], rows: Any, groups: Groups | None) -> list[Array]:
    """The measures have one summariser, which read the rows."""
    summariser, runs = named[0][1].summariser, []
    if groups and isinstance(summariser, Confusion):
        summaries: Iterable[Any] = summariser.in_runs(rows, groups)
    else:
        summaries = [summariser.reduce(rows, groups)]
    with silenced():
        for summary in summaries:
            if len(named) > 1 and isinstance(summary, Curves) and not groups:
                summary.points  # noqa: B018  # so that one sort serves them all
            runs.append([definition.one_number(name, summary) for name, definition in named])
    values = [np.concatenate(parts, dtype=float) for parts in zip(*runs, strict=True)]
    if groups and not (weights := groups.sums(rows.weights)).all():
        for own in values:
            own[weights == 0] = np.nan
    return values
