"""The distinct values of a column of any library, and a code for each row."""

import sys
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_array, as_contiguous, read_only
from watermelon._base.errors import InputTypeError
from watermelon._base.threads import stop_if_ended
from wmcore.columns import present_classes, translate
from wmcore.numbering import number_column

_TEXTS = ("str ", "string", "large_string")
_CATEGORIES = ("category", "categorical", "enum", "dictionary")
_TIMES = ("datetime64", "period", "interval")  # of pandas, which makes an object for every row
_FEW_ROWS = 64  # are fetched singly, as Arrow's `take` first joins all chunks


def distinct(name: str, column: Any) -> tuple[Array, list[Any]]:
    """`codes` and `values` such that row i holds `values[codes[i]]`.

    The codes are of a narrow unsigned dtype. The values are in no order, and some row holds each.
    They may repeat (0.0 and -0.0) or be missing (None or NaN).
    """
    if coded := coded_by_library(column):
        return coded
    if _is_list_of_text(column):
        codes, first_rows = _numbered(name, column)
        return codes, [column[row] for row in first_rows.tolist()]
    codes, values = distinct_items(name, as_array(name, column))
    return codes, as_list(values)


def distinct_items(name: str, array: Array) -> tuple[Array, Array]:
    """As `distinct`, with the values in an array."""
    flat = by_value(array).reshape(-1)
    codes, first_rows = _numbered(name, flat)
    return codes.reshape(array.shape), flat[first_rows]


def by_value(array: Array) -> Array:
    """As objects if equal items may have unequal bytes, such as padding or pointers."""
    return array.astype(object) if array.dtype.char in "TgG" else array


def as_list(values: Array) -> list[Any]:
    """Times keep NumPy's types, as some are too fine for Python's."""
    return list(values) if values.dtype.kind in "mM" else values.tolist()


def translated(codes: Array, lookup: Array, low: int = 0) -> Array:
    """The integers `lookup[codes - low]`, with no wide copy of the codes on the way."""
    out = np.empty(codes.shape, lookup.dtype)
    translate(as_contiguous(codes), low, as_contiguous(lookup), out)
    return out


def is_coded_in_place(column: Any) -> bool:
    """Whether the column is one that `distinct` best takes as it is, not as an array."""
    return _is_list_of_text(column) or type_name(column).startswith(_TEXTS + _CATEGORIES + _TIMES)


def type_name(column: Any) -> str:
    """The dtype of a column of pandas, polars or pyarrow that has rows, in lower case; else ""."""
    kind = type(column)  # asking a data frame itself for an attribute searches its columns
    if not library_of(column) or not hasattr(kind, "__len__") or len(column) == 0:
        return ""
    dtype = column.dtype if hasattr(kind, "dtype") else column.type if hasattr(kind, "type") else ""
    return "" if isinstance(dtype, np.dtype) else f"{dtype} ".lower()


def coded_by_library(column: Any) -> tuple[Array, list[Any]] | None:
    """Text and categories coded where they lie, without a copy into an array of objects."""
    kind, library = type_name(column), library_of(column)
    if kind.startswith(_TEXTS):
        texts = column if library == "polars" else _as_chunks(column)
        return None if texts is None else _with_values(texts, *number_column(texts, stop_if_ended))
    if kind.startswith(_TIMES) and library == "pandas":
        codes, values = getattr(column, "array", column).factorize(use_na_sentinel=False)
        return codes.astype(np.min_scalar_type(len(values))), list(values)
    if not kind.startswith(_CATEGORIES):
        return None
    if library == "polars":
        return _with_values(column, *number_column(column.to_physical().to_numpy()))
    if (chunks := _as_chunks(column)) is not None:
        whole = chunks.combine_chunks()  # under one dictionary
        return _with_values(whole, *number_column(whole.indices.to_numpy(zero_copy_only=False)))
    column = getattr(column, "array", column)
    own, categories = as_contiguous(column.codes), column.categories.tolist()
    if own.min() >= 0 and present_classes(own, 0, len(categories)).all():
        return read_only(own).view(f"u{own.itemsize}"), categories
    codes, first_rows = number_column(own)
    return codes, [None if code < 0 else categories[code] for code in own[first_rows].tolist()]


def _as_chunks(column: Any) -> Any:
    """A column of pyarrow, or one of pandas that pyarrow holds, as a chunked array; else None."""
    if library_of(column) == "pandas":
        is_arrow = getattr(column.dtype, "storage", "") == "pyarrow"
        return getattr(column, "array", column).__arrow_array__() if is_arrow else None
    return column if hasattr(column, "chunks") else sys.modules["pyarrow"].chunked_array([column])


def _with_values(column: Any, codes: Array, first_rows: Array) -> tuple[Array, list[Any]]:
    if library_of(column) == "polars":
        return codes, column.gather(first_rows).to_list()
    if len(first_rows) <= _FEW_ROWS or "view" in type_name(column):  # `take` refuses views
        return codes, [column[row].as_py() for row in first_rows.tolist()]
    return codes, column.take(first_rows).to_pylist()


def _is_list_of_text(column: Any) -> bool:
    return type(column) is list and bool(column) and type(column[0]) is str


def library_of(column: Any) -> str:
    library = type(column).__module__.partition(".")[0]
    return library if library in ("pandas", "polars", "pyarrow") else ""


def _numbered(name: str, column: Any) -> tuple[Array, Array]:
    try:
        return number_column(column, stop_if_ended)
    except TypeError as error:
        raise InputTypeError(f"{name} must hold single values ({error})") from None
