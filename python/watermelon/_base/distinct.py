"""The distinct values of a column of any library, and a code for each row."""

from contextlib import suppress
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_array, plain
from watermelon._base.errors import InputTypeError
from wmcore.columns.distinct import distinct_items, distinct_objects
from wmcore.columns.texts import distinct_texts


def distinct(name: str, column: Any) -> tuple[Array, list[Any]]:
    """`codes` and `values` such that row i holds `values[codes[i]]`.

    The values are in no order. They may repeat (0.0 and -0.0), be missing (None or NaN), or be
    categories that no row holds.
    """
    if coded := coded_by_library(column):
        return coded
    array = as_array(name, column)
    if array.dtype.kind in "OT" or array.dtype == np.longdouble:
        try:
            return distinct_objects(plain(array, object))
        except TypeError as error:
            raise InputTypeError(f"{name} must hold single values ({error})") from None
    codes, values = distinct_items(plain(array))
    return codes, list(values) if values.dtype.kind in "mM" else values.tolist()


def coded_by_library(column: Any) -> tuple[Array, list[Any]] | None:
    """Text and categories coded where they lie, without a copy into an array of objects."""
    if type(column) is list and column and type(column[0]) is str:
        with suppress(TypeError):  # an item that is no single value is named on the usual road
            return distinct_objects(column)
    library = type(column).__module__.partition(".")[0]
    if library not in _CODERS or not hasattr(column, "__len__") or len(column) == 0:
        return None
    return _CODERS[library](column)


def _from_pandas(column: Any) -> tuple[Array, list[Any]] | None:
    if column.ndim != 1 or isinstance(column.dtype, np.dtype) or column.dtype.kind in "fiub":
        return None
    column = getattr(column, "array", column)
    if getattr(column.dtype, "storage", None) == "python":
        return None
    is_category = column.dtype.name == "category"
    codes, values = (column.codes, column.categories) if is_category else column.factorize()
    if codes.min() < 0:
        return codes.astype(np.int64) + 1, [None, *values.tolist()]
    return codes, values.tolist()


def _from_polars(column: Any) -> tuple[Array, list[Any]] | None:
    import polars as pl

    if not isinstance(column, pl.Series) or column.null_count():
        return None
    if column.dtype == pl.String:
        text_codes, first_rows = distinct_texts(column)
        return text_codes, column.gather(first_rows).to_list()
    if column.dtype not in (pl.Categorical, pl.Enum):
        return None
    values = column.unique()
    by_number = dict(zip(values.to_physical(), values, strict=True))
    codes, numbers = distinct_items(plain(column.to_physical().to_numpy()))
    return codes, [by_number[number] for number in numbers.tolist()]


def _from_arrow(column: Any) -> tuple[Array, list[Any]] | None:
    import pyarrow as pa

    if not isinstance(column, pa.Array | pa.ChunkedArray) or column.null_count:
        return None
    if not str(column.type).startswith(("string", "large_string", "dictionary")):
        return None
    coded = column.dictionary_encode()
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


_CODERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}
