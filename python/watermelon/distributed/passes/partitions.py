"""From Dask collections to partitions that hold the same rows of each."""

import math
import operator
import uuid
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import dask.array as da
import dask.dataframe as dd
import numpy as np
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph

from watermelon._base.arrays import refuse_length
from watermelon._base.errors import InputError, InputTypeError
from watermelon.distributed.passes.graphs import computed, planned
from watermelon.distributed.passes.row_order import unpaired, unsure_of_order

Rows: TypeAlias = da.Array | dd.Series | dd.DataFrame
Partition: TypeAlias = dict[str, Any]  # columns by argument name
_ANYTHING, _ANY_ARRAY = (None, object), np.empty(0, object)


class Partitions(NamedTuple):
    """Dask arrays, or data-frame columns, that are cut alike.

    Without `names`, there is one column, and each of its partitions is a whole `Partition`.
    """

    sources: list[Any]
    names: tuple[str, ...] = ()
    doubtful: str | None = None  # a column that only the index pairs with the labels

    def each(self, function: Callable[[Partition], Any]) -> Any:
        """A collection with the function's result in place of each partition.

        It is one expression, so Dask reads a shared source once and only these columns of it, in
        the task that also calls the function. No rows wait in memory between the two.
        """
        apply = partial(_applied, function, self.names, self.doubtful)
        if not isinstance(self.sources[0], da.Array):
            return dd.map_partitions(apply, *self.sources, meta=_ANYTHING, enforce_metadata=False)
        axes = [  # only that of the rows is shared
            (array, ("row", *(f"{name} {axis}" for axis in range(1, array.ndim))))
            for name, array in zip(self.names, self.sources, strict=True)
        ]
        return da.blockwise(
            apply,
            ("row",),
            *chain.from_iterable(axes),
            name=f"measure-{uuid.uuid4().hex}",
            concatenate=any(array.ndim > 1 for array in self.sources) or None,
            align_arrays=False,
            meta=_ANY_ARRAY,
        )

    def as_series(self) -> Any:
        """A series of `Partition`s, since only data frames can be shuffled."""
        bundles = self.each(dict)
        return _series(_delayed(bundles)) if isinstance(bundles, da.Array) else bundles


def partitions(y_true: Any, sample_weight: Any, /, **outputs: Any) -> Partitions:
    """The collections cut alike, in the order of the rows."""
    given = {"y_true": y_true, **outputs}
    if sample_weight is not None:
        given["sample_weight"] = sample_weight
    for name, values in given.items():
        if not isinstance(values, Rows) or values.ndim == 0:
            raise InputTypeError(
                f"{name} must be a Dask array or data-frame column, not {type(values).__name__}; "
                "data in memory goes to the function of the same name in watermelon"
            )
    arrays = {name: values for name, values in given.items() if isinstance(values, da.Array)}
    columns = {name: values for name, values in given.items() if name not in arrays}
    aligned = _of_columns(columns) if columns else Partitions([])
    doubtful = unsure_of_order(given | dict(zip(aligned.names, aligned.sources, strict=True)))
    if doubtful and (arrays or not all(c.known_divisions or c.index.name for c in given.values())):
        raise unpaired(doubtful)
    if not arrays:
        return aligned._replace(doubtful=doubtful)
    if not columns:
        return _of_arrays(arrays)
    blocks = _of_arrays(arrays, tuple(computed("Counting", aligned.each(_length))))
    halves = (_delayed(parts.each(dict)) for parts in (blocks, aligned))
    return Partitions([_series(list(map(delayed(operator.or_), *halves)))])


def uneven(name: str, what: str) -> InputError:
    return InputError(
        f"{name} and y_true are not partitioned alike ({what}); "
        "take them from one data frame, after merging the two on a key if need be"
    )


def _of_columns(columns: dict[str, Any]) -> Partitions:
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
    return Partitions(list(columns.values()), tuple(columns))


def _of_arrays(arrays: dict[str, Any], sizes: tuple[int, ...] = ()) -> Partitions:
    """Blocks of whole rows, of the given sizes or else cut as `y_true` is."""
    arrays = {
        name: array.copy().compute_chunk_sizes() if math.isnan(array.size) else array
        for name, array in arrays.items()
    }
    sizes = sizes or arrays["y_true"].chunks[0]
    for name, array in arrays.items():
        if len(array) != sum(sizes) and name == "y_true":
            refuse_length("the data frame", sum(sizes), len(array))
        if len(array) != sum(sizes):
            refuse_length(name, len(array), sum(sizes))
        if array.ndim > 1 or array.chunks[0] != sizes:
            arrays[name] = array.rechunk((sizes, *array.shape[1:]))
    return Partitions(list(arrays.values()), tuple(arrays))


def _applied(
    function: Callable[[Partition], Any],
    names: tuple[str, ...],
    doubtful: str | None,
    *columns: Any,
) -> Any:
    if doubtful and not columns[0].index.is_unique:
        raise unpaired(doubtful)
    return function(dict(zip(names, columns, strict=True)) if names else columns[0])


def _delayed(collection: Any) -> list[Delayed]:
    graph, keys = planned(collection)
    layer = collection.name if isinstance(graph, HighLevelGraph) else None
    return [Delayed(key, graph, layer=layer) for key in keys]


def _series(parts: list[Delayed]) -> Any:
    return dd.from_delayed(parts, meta=_ANYTHING, verify_meta=False)


def _length(part: Partition) -> int:
    return len(next(iter(part.values())))
