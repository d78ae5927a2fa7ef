"""From Dask collections to partitions that hold the same rows of each."""

import math
import operator
import os
import threading
from collections.abc import Callable
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.delayed import Delayed, delayed

from watermelon._base.arrays import refuse_length
from watermelon._base.errors import InputError, InputTypeError

Partition: TypeAlias = dict[str, Any]  # columns by argument name
# A Dask series or array with a `Partition` in place of each of its own. Dask then joins the reading
# and our work into one task, and no rows wait in memory between the two.
Partitions: TypeAlias = Any
_ANYTHING, _ANY_ARRAY = (None, object), np.empty(0, object)
_configuring = threading.RLock()  # all threads share Dask's settings


def partitions(y_true: Any, sample_weight: Any, /, **outputs: Any) -> Partitions:
    """The collections cut alike, in the order of the rows."""
    given = {"y_true": y_true, **outputs}
    if sample_weight is not None:
        given["sample_weight"] = sample_weight
    for name, values in given.items():
        if not isinstance(values, da.Array | dd.Series | dd.DataFrame) or values.ndim == 0:
            raise InputTypeError(
                f"{name} must be a Dask array or data-frame column, not {type(values).__name__}; "
                "data in memory goes to the function of the same name in watermelon"
            )
    arrays = {name: values for name, values in given.items() if isinstance(values, da.Array)}
    columns = {name: values for name, values in given.items() if name not in arrays}
    if not arrays:
        return _of_columns(columns)
    beside = each(_of_columns(columns), dict) if columns else []
    blocks = _of_arrays(dict(zip(arrays, _cut_alike(arrays, beside), strict=True)))
    if not columns:
        return blocks
    return _series(list(map(delayed(operator.or_), each(blocks, dict), beside)))


def as_series(parts: Partitions) -> Partitions:
    """Only data frames can be shuffled."""
    return _series(each(parts, dict)) if isinstance(parts, da.Array) else parts


def each(parts: Any, function: Callable[[Any], Any], **settings: Any) -> list[Delayed]:
    """The function's result for each partition; a data frame's is planned under Dask `settings`."""
    if isinstance(parts, da.Array):
        return list(parts.map_blocks(function, meta=_ANY_ARRAY).to_delayed())
    results = parts.map_partitions(function, meta=_ANYTHING, enforce_metadata=False)
    # Tuning joins files into fewer partitions, each source in its own way, which unpairs them.
    with _configuring, dask.config.set({"optimization.tune.active": False}, **settings):
        return list(results.to_delayed())


def scratch_folder() -> "TemporaryDirectory[str]":
    """For Dask's local shuffle, which would otherwise keep its files until Python exits."""
    with _configuring:
        parent = dask.config.get("temporary_directory", None)  # it may exist only on the workers
    return TemporaryDirectory(dir=parent if parent and os.path.isdir(parent) else None)


def uneven(name: str, what: str) -> InputError:
    return InputError(
        f"{name} and y_true are not partitioned alike ({what}); "
        "take them from one data frame, or pair their rows by position through .to_dask_array()"
    )


def _bundled(*columns: Any, names: tuple[str, ...]) -> Partition:
    return dict(zip(names, columns, strict=True))


def _series(parts: list[Delayed]) -> Partitions:
    return dd.from_delayed(parts, meta=_ANYTHING, verify_meta=False)


def _of_arrays(arrays: dict[str, Any]) -> Partitions:
    """Only the axis of rows is shared."""
    indexed = [
        (array, ("row", *(f"{name} {axis}" for axis in range(1, array.ndim))))
        for name, array in arrays.items()
    ]
    return da.blockwise(
        _bundled,
        ("row",),
        *chain.from_iterable(indexed),
        names=tuple(arrays),
        concatenate=True,
        align_arrays=False,
        meta=_ANY_ARRAY,
    )


def _of_columns(columns: dict[str, Any]) -> Partitions:
    """In one expression, so that Dask reads a shared source once, and only these columns."""
    (first_name, first), *others = columns.items()
    for name, column in others:
        if first.known_divisions and column.known_divisions and column.divisions != first.divisions:
            if any(column.divisions[end] != first.divisions[end] for end in (0, -1)):
                raise InputError(f"{first_name} and {name} have different indexes; align them")
            columns[name] = column.repartition(divisions=first.divisions)
        elif column.npartitions != first.npartitions:
            raise uneven(name, f"{column.npartitions} partitions against {first.npartitions}")
    if not all(column.known_divisions for column in columns.values()):
        columns = {n: c.clear_divisions() if c.known_divisions else c for n, c in columns.items()}
    return dd.map_partitions(
        _bundled,
        *columns.values(),
        names=tuple(columns),
        meta=_ANYTHING,
        enforce_metadata=False,
    )


def _cut_alike(arrays: dict[str, Any], parts: list[Delayed]) -> list[Any]:
    """Blocks of whole rows, cut as `parts` are if there are any, and else as `y_true` is."""
    arrays = {
        name: array.copy().compute_chunk_sizes() if math.isnan(array.size) else array
        for name, array in arrays.items()
    }
    sizes = (
        delayed(list(map(delayed(_length), parts))).compute()
        if parts
        else arrays["y_true"].chunks[0]
    )
    for name, array in arrays.items():
        if len(array) != sum(sizes) and name == "y_true":
            refuse_length("the data frame", sum(sizes), len(array))
        if len(array) != sum(sizes):
            refuse_length(name, len(array), sum(sizes))
    return [array.rechunk((tuple(sizes), *array.shape[1:])) for array in arrays.values()]


def _length(part: Partition) -> int:
    return len(next(iter(part.values())))
