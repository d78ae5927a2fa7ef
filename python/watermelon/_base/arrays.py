"""From whatever users pass to checked NumPy arrays."""

import numbers
import sys
from collections.abc import Sized
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from watermelon._base.bitmaps import bitmaps_of, unpacked
from watermelon._base.errors import InputError, InputTypeError, LimitError
from watermelon._base.machine import require_memory
from watermelon._base.text import listing
from watermelon._base.threads import in_threads
from wmcore.columns import extremes, uniform_list

Array = NDArray[Any]

# Products of two sums of weights then stay far from both ends of float64.
_WEIGHT_SCALE = 1e100
_MANY = 1 << 24
_VALUES_PER_PIECE = 1 << 18


def as_array(name: str, values: Any) -> Array:
    """An array of one or more axes with at least one value, in the values' own dtype."""
    array = values if type(values) is np.ndarray else _converted(name, values)
    if array.ndim == 0:
        raise InputTypeError(
            f"must be an array or a list, not {type(values).__name__}", argument=name
        )
    if not 0 < array.size < _MANY:
        if array.size == 0:
            raise InputError("is empty", argument=name)
        require_room(name, array)
    return array


def require_room(name: str, array: Array) -> None:
    """Refuse a vast broadcast view, which takes no memory until it is copied."""
    if 0 in array.strides:
        require_memory(f"{name}, of the shape {array.shape},", array.nbytes)


def n_rows_of(values: Any) -> int | None:
    """Without reading them; None if they have no length."""
    if hasattr(type(values), "shape"):
        return values.shape[0] if len(values.shape) else None
    return len(values) if isinstance(values, Sized) else None


def has_columns(values: Any) -> bool:
    """Whether a row has several values, from the shape or the first row alone."""
    if isinstance(values, list | tuple):
        return (
            bool(values)
            and not isinstance(values[0], str | bytes)
            and (n_rows_of(values[0]) or 0) > 1
        )
    return tuple(getattr(values, "shape", ()))[1:] > (1,)


def are_columns(first: Any, second: Any, kinds: str = "biuf") -> bool:
    """Whether both are plain NumPy columns of one length, and of these kinds of numbers."""
    return (
        type(first) is type(second) is np.ndarray
        and first.ndim == 1
        and first.shape == second.shape
        and 0 < len(first) < _MANY
        and first.dtype.kind in kinds
        and second.dtype.kind in kinds
    )


def as_column(name: str, array: Array) -> Array:
    """One value per row; a column-shaped array counts as flat."""
    if array.ndim == 1:
        return array
    if array.shape[1:] != (1,):
        raise InputError(f"must have one value per row, not {array[0].size}", argument=name)
    return array[:, 0]


def as_numeric(name: str, values: Any) -> Array:
    """Numbers in their own dtype. NaN is left to the caller, whose kernel sees it for free."""
    array = as_array(name, values)
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind != "O":
        raise InputTypeError(f"must hold numbers, not {listing(array.flat, 3)}", argument=name)
    items = array.ravel().tolist()
    if (uniform := uniform_list(items)) is not None:
        return uniform.reshape(array.shape)
    refuse_where(name, np.reshape([is_missing(item) for item in items], array.shape), "is missing")
    odd = [isinstance(x, complex) or not isinstance(x, numbers.Number | np.bool_) for x in items]
    if any(odd):
        fault = f"must hold numbers, but has {items[odd.index(True)]!r}"
        raise InputTypeError(fault, argument=name, position=position(np.reshape(odd, array.shape)))
    return array


def as_floats(name: str, values: Any) -> Array:
    """Finite numbers, as contiguous float64."""
    array = as_contiguous(as_numeric(name, values), np.float64)
    finite_range(name, array)
    return array


def as_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Array | None:
    if sample_weight is None:
        return None
    weights = as_contiguous(as_column(name, as_numeric(name, sample_weight)), np.float64)
    if len(weights) != n_rows:
        refuse_length(name, len(weights), n_rows)
    low, high = finite_range(name, weights)
    if low < 0:
        refuse_where(name, weights < 0, "is negative")
    if high == 0:
        raise InputError("is zero in every row", argument=name)
    if not 1 / _WEIGHT_SCALE <= high <= _WEIGHT_SCALE:
        raise LimitError(f"the largest {name} is {high:g}; rescale it into [1e-100, 1e100]")
    return weights


def finite_range(name: str, array: Array) -> tuple[float, float]:
    """The least and greatest value of a contiguous array, which may hold no NaN or infinity."""
    if array.size < 2 * _VALUES_PER_PIECE:
        low, high, _ = extremes(array)
    else:
        parts = np.array(
            in_threads(extremes, np.array_split(array.ravel(), array.size // _VALUES_PER_PIECE))
        )
        low, high = parts[:, 0].min().item(), parts[:, 1].max().item()
    if not -np.inf < low <= high < np.inf:
        refuse_nan(name, array)
        refuse_where(name, np.isinf(array), "is infinite")
    return low, high


def as_contiguous(array: Array, dtype: Any = None) -> Array:
    """The array as kernels read it: C-contiguous, aligned and in native byte order."""
    flags, own = array.flags, array.dtype
    if flags.c_contiguous and flags.aligned and own.isnative and (dtype is None or own == dtype):
        return array
    return np.array(array, dtype or own.newbyteorder("="), order="C")


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def same_index(advice: str = "", /, **inputs: Any) -> None:
    """Refuse pandas objects whose rows would be paired by position against their indexes."""
    if (pandas := sys.modules.get("pandas")) is None:
        return
    first = None
    for name, values in inputs.items():
        if values is None or type(values) is np.ndarray:
            continue
        if isinstance(values, pandas.Series | pandas.DataFrame):
            first = first or name
            if len(values) == len(inputs[first]) and not values.index.equals(inputs[first].index):
                raise InputError(
                    f"{first} and {name} have different indexes",
                    advice=advice
                    or f"align them, or pass {name}.to_numpy() to pair the rows by position",
                )


def refuse_lazy(name: str, values: Any) -> None:
    if hasattr(type(values), "__dask_graph__"):
        raise InputTypeError(
            f"{name} is a Dask collection, which would be loaded whole; "
            "see watermelon.distributed, or call its .compute() if it fits in memory"
        )


def refuse_length(name: str, n_rows: int, expected: int) -> NoReturn:
    raise InputError(f"has {n_rows} rows, but y_true has {expected}", argument=name)


def require_same_shape(name: str, shape: tuple[int, ...], truth: tuple[int, ...]) -> None:
    if shape[0] != truth[0]:
        refuse_length(name, shape[0], truth[0])
    if shape != truth:
        ours, theirs = (" x ".join(map(str, own[1:] or (1,))) for own in (shape, truth))
        raise InputError(f"has {ours} values in a row, but y_true has {theirs}", argument=name)


def refuse_nan(name: str, array: Array) -> None:
    refuse_where(name, array != array, "is NaN or missing")


def refuse_where(name: str, bad: Array, fault: str) -> None:
    if bad.any():
        raise InputError(fault, argument=name, position=position(bad))


def position(bad: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(bad.argmax(), bad.shape)))


def is_missing(value: Any) -> bool:
    """None, or unequal to itself as NaN, NaT and pandas' NA are."""
    if value is None:
        return True
    same = value == value
    return not isinstance(same, np.ndarray) and same is not True and same is not np.True_


def _converted(name: str, values: Any) -> Array:
    if isinstance(values, list | tuple):
        return _from_list(name, values if type(values) is list else list(values))
    refuse_lazy(name, values)
    kind = type(values)  # asking a data frame itself for an attribute searches its columns
    if hasattr(kind, "detach"):  # a tensor, perhaps with a gradient or of a type NumPy lacks
        values = values.detach()
        values = values.float() if values.is_floating_point() and values.itemsize < 4 else values
        return np.asarray(values.numpy(force=True))  # which also fetches it from a GPU
    if hasattr(kind, "toarray"):
        size = values.dtype.itemsize * int(np.prod(values.shape, dtype=object))
        require_memory(f"a dense copy of {name}", size)
        return np.asarray(values.toarray())
    if chunks := bitmaps_of(values):
        return unpacked(chunks)
    if kind.__module__.startswith("numpy.ma"):
        refuse_where(name, np.ma.getmaskarray(values), "is missing")
    if kind.__module__.startswith("pyarrow") and getattr(values, "null_count", None):
        return _from_list(name, values.to_pylist())  # NumPy would fill a dictionary's gaps
    if kind.__module__.startswith("polars") and "Int128" in _polars_types(values):
        return _from_list(name, values.rows() if hasattr(kind, "rows") else values.to_list())
    if kind.__module__.startswith("pandas") and hasattr(kind, "to_numpy"):
        return np.asarray(values.to_numpy())
    return np.asarray(values)


def _polars_types(values: Any) -> str:
    return str(getattr(values, "dtype", "") or (hasattr(values, "shape") and values.dtypes))


def _from_list(name: str, values: list[Any]) -> Array:
    if (array := uniform_list(values)) is not None:
        return array
    if values and isinstance(values[0], str):
        return np.fromiter(values, object, len(values))
    if values and hasattr(type(values[0]), "detach"):  # NumPy cannot read a tensor with a gradient
        values = [_converted(name, value) for value in values]
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if (masked := sys.modules.get("numpy.ma")) and masked.MaskedArray in set(map(type, values)):
        refuse_where(name, np.array(list(map(masked.getmaskarray, values))), "is missing")
    # NumPy turns [1, "a"] into text, and rounds large integers that stand beside floats.
    rounded = array.dtype == float and bool((np.abs(array[np.isfinite(array)]) >= 2**53).any())
    return np.array(values, object) if array.dtype.kind in "SU" or rounded else array
