"""From each container that holds a table of results to an `io` table."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import refuse_lazy
from watermelon._base.distinct import library_of
from watermelon._base.errors import InputError, InputTypeError
from watermelon.inference.ranking.roles import RUN, called
from watermelon.io.frames import columns_of
from watermelon.io.table import Table, read_table

_INDEX = "index"


class Source(NamedTuple):
    """`keys` has the user's own key for each column, which need not be text.

    `row_labels` is the column that was made of the rows' labels, if they had one level.
    """

    table: Table
    keys: dict[str, Any]
    row_labels: str | None = None


def has_names(data: Any) -> bool:
    """Without any, a table can only be data sets by learners."""
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    if library_of(data) == "pandas":
        return not all(type(axis).__name__ == "RangeIndex" and not axis.name for axis in data.axes)
    refuse_lazy("table", data)
    is_frame = hasattr(type(data), "columns") or hasattr(type(data), "schema")
    return is_frame or isinstance(data, str | os.PathLike | Mapping)


def as_source(data: Any, named: Sequence[str], file_options: Mapping[str, Any]) -> Source:
    """The `named` columns help to find a file's header."""
    if isinstance(data, str | os.PathLike):
        table = read_table(data, texts=named, everything=True, **file_options)
        return Source(table, {name: name for name in table.columns})
    columns, labels = _columns(data)
    if not columns:
        raise InputError("table is empty")
    if labels is not None:
        key = getattr(labels, "name", None) or _INDEX
        while key in columns:
            key = f"{key} (index)"
        columns = {key: labels, **columns}
    table = read_table({key: _as_text_if_nested(column) for key, column in columns.items()})
    keys = dict(zip(table.columns, columns, strict=True))
    return Source(table, keys, None if labels is None else table.columns[0])


def _columns(data: Any) -> tuple[dict[Any, Any], Any]:
    """The columns by key, and the labels of the rows if they have any."""
    if isinstance(data, list | tuple):
        return _aligned(data), None
    if isinstance(data, Mapping) and data and all(isinstance(v, Mapping) for v in data.values()):
        by_row = _aligned(list(data.values()))
        columns = map(list, zip(*by_row.values(), strict=True))
        return dict(zip(data, columns, strict=False)), np.fromiter(by_row, object)
    if library_of(data) != "pandas":
        keys, column_at = columns_of(data)
        return {key: column_at(key) for key in keys}, None
    data = data.to_frame(data.name or "score") if data.ndim == 1 else data
    if data.columns.nlevels > 1 and (runs := called(RUN, map(str, data.columns.names))):
        data = data.stack(runs[0], future_stack=True)
    index, keys = data.index, list(data.columns)
    if data.columns.nlevels > 1:  # a pivot's level that says "accuracy" throughout tells nothing
        levels = [level for level in zip(*keys, strict=True) if len(set(level) - {""}) > 1]
        parts = ([part for part in key if part != ""] for key in zip(*levels, strict=True))
        keys = [own[0] if len(own) == 1 else tuple(own) for own in parts] or keys
        keys = [own or key[0] for own, key in zip(keys, data.columns, strict=True)]
    if len(set(keys)) < len(keys):
        raise InputError("two columns of the table have the same name")
    is_one_block = len(set(data.dtypes)) == 1  # and so far quicker to take whole
    values = data.to_numpy().T if is_one_block else (column for _, column in data.items())
    by_key = dict(zip(keys, values, strict=True))
    if index.nlevels > 1:
        names = [name or f"level_{i}" for i, name in enumerate(index.names)]
        return {name: index.get_level_values(i) for i, name in enumerate(names)} | by_key, None
    # Bare row numbers repeat after a concatenation, and so say nothing of the data set.
    return by_key, None if index.name is None and index.dtype.kind == "i" else index


def _as_text_if_nested(column: Any) -> Any:
    """Such as the settings in scikit-learn's `cv_results_`."""
    is_listed = isinstance(column, list) or str(getattr(column, "dtype", "")) == "object"
    if is_listed and isinstance(next(iter(column), None), dict | list):
        return column.map(str) if library_of(column) == "pandas" else list(map(str, column))
    return column


def _aligned(records: Sequence[Any]) -> dict[Any, list[Any]]:
    if not all(isinstance(record, Mapping) for record in records):
        raise InputTypeError("some rows of the table are dictionaries, and some are not")
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}
