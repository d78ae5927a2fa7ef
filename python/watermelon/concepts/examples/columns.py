"""The columns of a table of any library, each as its distinct values and a code per row."""

import sys
from collections.abc import Callable, Hashable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array, as_array, as_column, is_missing, plain, same_index
from watermelon._base.distinct import coded_by_library, distinct
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.machine import thread_count
from watermelon._base.threads import in_threads, slices
from wmcore.columns.cells import addresses, number_cells, number_texts

CELLS_WORTH_A_THREAD = 200_000
_COLUMNS_AT_ONCE = 32  # whose hash tables stay in the cache


class Column(NamedTuple):
    """Row i holds `values[codes[i]]`. Values may repeat, and a missing one is None."""

    codes: Array
    values: list[Any]
    is_categorical: bool = False  # by its dtype, even if the values are numbers


def read_columns(X: Any, y: Any = None) -> tuple[tuple[Hashable, ...] | None, list[Column]]:
    """The names of the columns, if they have any, and the columns, whose index `y` must share."""
    parts = {f"X[{name!r}]": X[name] for name in X} if type(X) is dict else {"X": X}
    same_index(**parts, y=y)
    if (named := _named_columns(X)) is None:
        return None, _from_rows(X) if isinstance(X, list) else _from_matrix(_as_matrix(X))
    if not named:
        raise InputError("X has no columns")
    items = list(named.items())
    if len(lengths := {_length(name, column) for name, column in items}) > 1:
        raise InputError(f"the columns of X differ in length: {min(lengths)} and {max(lengths)}")
    if max(lengths) * len(items) < CELLS_WORTH_A_THREAD:
        return tuple(named), [_from_column(*item) for item in items]
    return tuple(named), in_threads(lambda item: _from_column(*item), items)


def _named_columns(X: Any) -> Mapping[Hashable, Any] | None:
    if isinstance(X, Mapping) and not hasattr(X, "toarray"):  # one kind of sparse matrix is a dict
        return X
    if isinstance(X, list | tuple):
        if not (X and all(isinstance(row, Mapping) for row in X)):
            return None
        return {name: [row.get(name) for row in X] for name in dict.fromkeys(chain(*X))}
    if isinstance(X, np.ndarray):
        return {name: X[name] for name in X.dtype.names} if X.dtype.names else None
    import narwhals as nw

    try:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError("two columns of X have the same name") from None
    if not isinstance(frame, nw.DataFrame):
        return None
    return dict(zip(frame.columns, (s.to_native() for s in frame.iter_columns()), strict=True))


def _length(name: Hashable, column: Any) -> int:
    if isinstance(column, str | bytes) or not hasattr(column, "__len__"):
        raise InputTypeError(f"column {name!r} of X must be a list of values, not {column!r}")
    return len(column)


def _as_matrix(X: Any) -> Array:
    if getattr(X, "shape", ())[1:] == (0,):
        raise InputError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    # As objects, a column of whole numbers is not turned into its neighbours' text or floats.
    cells = as_array("X", np.array(X, object) if isinstance(X, list | tuple) else X)
    if cells.ndim == 1 and isinstance(cells[0], list | tuple | np.ndarray):
        raise InputError("the rows of X differ in length")
    if cells.ndim != 2:
        raise InputError(
            f"X must be a table with a row per example, not of the shape {cells.shape}. "
            "Reshape your data: a single example is [example]"
        )
    return cells


def _from_rows(rows: list[Any]) -> list[Column]:
    """Where a few very same objects repeat, their addresses are enough to tell them apart."""
    if (ids := addresses(rows)) is not None and ids.size:
        numbered = _by_groups(lambda group: list(zip(*number_cells(group), strict=True)), ids)
        if all(first_rows for _, first_rows in numbered):
            return [
                Column(codes, _checked([rows[i][j] for i in first_rows]))
                for j, (codes, first_rows) in enumerate(numbered)
            ]
    return _from_matrix(_as_matrix(rows))


def _from_matrix(cells: Array) -> list[Column]:
    return _by_groups(_numbered, cells)


def _by_groups(work: Callable[[Array], list[Any]], cells: Array) -> list[Any]:
    n_columns = cells.shape[1]
    shares = thread_count() if cells.size >= CELLS_WORTH_A_THREAD else 1
    groups = slices(n_columns, min(_COLUMNS_AT_ONCE, -(-n_columns // shares)))
    return list(chain(*in_threads(lambda group: work(cells[:, group]), groups)))


def _from_column(name: Hashable, column: Any) -> Column:
    if gapped := _from_gapped(name, column):
        return gapped
    if texts := _from_arrow_text(column) or _from_polars_text(column):
        return texts
    if coded := coded_by_library(column):
        (numbered,) = _numbered(coded[0][:, None])
        return Column(numbered.codes, _checked([coded[1][i] for i in numbered.values]), True)
    what = f"column {name!r} of X"
    cells = np.fromiter(column, object) if isinstance(column, list) else column
    return _numbered(as_column(what, as_array(what, cells))[:, None])[0]


def _from_gapped(name: Hashable, column: Any) -> Column | None:
    """Gaps set aside first: in NumPy they turn whole numbers into floats, and text into objects."""
    library = type(column).__module__.partition(".")[0]
    if library == "polars" and hasattr(column, "has_nulls") and column.has_nulls():
        present, held = column.is_not_null().to_numpy(), column.drop_nulls()
    elif library == "pyarrow" and getattr(column, "null_count", None):
        present, held = np.asarray(column.is_valid()), column.drop_null()
    elif library == "pandas" and _is_nullable(column) and column.isna().any():
        present = np.asarray(column.notna())
        held = getattr(column, "array", column)[present]
    else:
        return None
    if not len(held):
        return Column(np.zeros(len(column), np.uint8), [None])
    found = _from_column(name, held)
    gap = len(found.values)
    codes = np.full(len(column), gap, np.min_scalar_type(gap))
    codes[np.flatnonzero(present)] = found.codes
    return found._replace(codes=codes, values=[*found.values, None])


def _is_nullable(column: Any) -> bool:
    """Whether a pandas column keeps its gaps apart from its numbers."""
    return column.ndim == 1 and not isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu"


def _from_arrow_text(column: Any) -> Column | None:
    """Few distinct texts without gaps, read where Arrow keeps them, as it does for pandas."""
    column = getattr(column, "array", column)
    if getattr(getattr(column, "dtype", None), "storage", None) == "pyarrow":
        column = column.__arrow_array__()
    pa = sys.modules.get("pyarrow")
    if not (pa and isinstance(column, pa.ChunkedArray)) or column.null_count or not len(column):
        return None
    if column.type not in (pa.string(), pa.large_string()):
        return None
    column = column.cast(pa.large_string())
    column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    codes, first_rows = number_texts(plain(ends), np.frombuffer(data or b"", np.uint8))
    return Column(codes, [column[row].as_py() for row in first_rows]) if first_rows else None


def _from_polars_text(column: Any) -> Column | None:
    """Few distinct texts without gaps, told apart by the cells of one width that stand for them."""
    pl = sys.modules.get("polars")
    if not (pl and isinstance(column, pl.Series) and len(column)):
        return None
    if column.dtype in (pl.Categorical, pl.Enum):
        cells = column.to_physical().to_numpy()
    elif column.dtype == pl.String and "pyarrow" in sys.modules:  # too slow to import for this
        views = column.to_arrow(compat_level=pl.CompatLevel.newest())
        if str(views.type) != "string_view":
            return None
        # Arrow's view of a text holds all of it if it is short, and otherwise says where it lies.
        cells = np.frombuffer(views.buffers()[1], "V16", len(views), 16 * views.offset)
    else:
        return None
    (codes,), (first_rows,) = number_cells(cells[:, None])
    return Column(codes, column.gather(first_rows).to_list(), True) if first_rows else None


def _numbered(cells: Array) -> list[Column]:
    is_apart = cells.dtype.kind == "T"  # long strings of this dtype lie outside the array
    codes, first_rows = number_cells(distinct("X", cells)[0] if is_apart else cells)
    columns = []
    for column, own_codes, rows in zip(cells.T, codes, first_rows, strict=True):
        if rows is None:
            own_codes, values = distinct("X", column)
        else:
            values = list(column[rows]) if cells.dtype.kind in "mM" else column[rows].tolist()
        columns.append(Column(own_codes, _checked(values)))
    return columns


def _checked(values: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, complex):
            raise InputError(f"Complex data not supported, but X has {value}")
        if not isinstance(value, Hashable):
            raise InputTypeError(
                "each cell of the X argument must be a string, a number or another single "
                f"value, not {value!r}"
            )
    return [None if is_missing(value) else _as_python(value) for value in values]


def _as_python(value: Any) -> Any:
    if not isinstance(value, np.generic):
        return value
    # NumPy gives a bare count for times that are too fine for Python's own types.
    is_too_fine = value.dtype.kind in "mM" and isinstance(value.item(), int)
    return value if is_too_fine else value.item()
