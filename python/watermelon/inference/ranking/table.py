"""From a wide or long table of any library to one score per data set and learner."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    as_numeric,
    is_missing,
    plain,
    refuse_lazy,
    same_index,
)
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.machine import require_memory
from watermelon._base.text import listing
from watermelon.inference.numbering import by_appearance
from watermelon.inference.rounding import relative_noise


def _headers(words: str) -> re.Pattern[str]:
    return re.compile(rf"({words})([ _]?(name|id))?", re.IGNORECASE)


_DATASET = _headers("data[ _]?set|数据集")
_LEARNER = _headers("learner|model|classifier|algorithm|method|estimator|学习器|模型|算法")
_RUN = _headers("run|seed|fold|split|repeat|repetition|iteration|trial|unnamed: 0|.*[ _]id|")
_METRIC = _headers("metric|measure|指标")
_NUMBER = re.compile(r"\s*[-+]?\d*[.,]\d+\s*%?\s*")
_MISSING_SHOWN = 5


class Table(NamedTuple):
    """`scores` is (data sets, learners), and `noise` their relative rounding error."""

    scores: Array
    learners: Sequence[Any]
    datasets: Sequence[Any]
    noise: float


def read_table(table: Any, learner: Any = None, dataset: Any = None, score: Any = None) -> Table:
    """Check a table of results. The last three arguments name its columns."""
    roles = {"learner": learner, "dataset": dataset, "score": score}
    columns, index = _columns(table)
    for role, name in roles.items():
        if name is not None and name not in list(columns or ()):
            has = "it has no column names" if columns is None else f"it has {listing(columns)}"
            raise InputError(f"{role}={name!r} is not a column of the table; {has}")
    result = _from_array(table) if columns is None else _from_columns(columns, index, **roles)
    if min(result.scores.shape) < 2:
        raise InputError(
            "the table needs at least two data sets (rows) and two learners (columns), "
            "but has {} and {}".format(*result.scores.shape)
        )
    if (missing := np.isnan(result.scores)).any():
        cells = "; ".join(
            f"{result.learners[column]!r} on {result.datasets[row]!r}"
            for row, column in np.argwhere(missing)[:_MISSING_SHOWN]
        )
        more = missing.sum() - _MISSING_SHOWN
        raise InputError(f"scores are missing: {cells}" + f"; and {more} more" * int(more > 0))
    return result


def _columns(table: Any) -> tuple[dict[Any, Any] | None, Any]:
    """The columns by name, if they have names, and the row labels of a pandas frame."""
    if isinstance(table, np.ndarray | list | tuple):
        if not isinstance(table, np.ndarray) and table and isinstance(table[0], Mapping):
            return _aligned_records(table), None
        return None, None
    if isinstance(table, Mapping):
        if table and all(isinstance(scores, Mapping) for scores in table.values()):
            by_dataset = _aligned_records(list(table.values()))
            scores = zip(*by_dataset.values(), strict=True)
            return dict(zip(table, scores, strict=False)), list(by_dataset)
        same_index(**{repr(name): column for name, column in table.items()})
        return dict(table), None
    import narwhals as nw

    refuse_lazy("table", table)
    try:
        frame = nw.from_native(table, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise InputError("two columns of the table have the same name") from None
    if not isinstance(frame, nw.DataFrame):
        return None, None
    index = nw.maybe_get_index(frame)
    if index is None:
        return {column.name: column.to_native() for column in frame.iter_columns()}, None
    if index.nlevels > 1:
        return dict(table.reset_index().items()), None
    is_one_block = len(set(table.dtypes)) == 1  # and so far quicker to take whole
    items = zip(frame.columns, table.to_numpy().T, strict=True) if is_one_block else table.items()
    # Bare row numbers repeat after a concatenation, and so say nothing of the data set.
    return dict(items), None if index.name is None and index.dtype.kind == "i" else index


def _aligned_records(records: Sequence[Any]) -> dict[Any, list[Any]]:
    if not all(isinstance(record, Mapping) for record in records):
        raise InputTypeError("some rows of the table are dictionaries, and some are not")
    keys = dict.fromkeys(key for record in records for key in record)
    return {key: [record.get(key) for record in records] for key in keys}


def _from_array(table: Any) -> Table:
    scores = _scores("table", table)
    if scores.ndim != 2:
        raise InputError(f"table must be data sets by learners, not of the shape {scores.shape}")
    rows, columns = scores.shape
    return Table(plain(scores, np.float64), range(columns), range(rows), relative_noise(scores))


def _from_columns(
    columns: dict[Any, Any], index: Any, learner: Any, dataset: Any, score: Any
) -> Table:
    if not columns:
        raise InputError("table is empty")
    if learner is None:
        learner = next((n for n in _called(_LEARNER, columns) if _names_rows(n, columns)), None)
    if learner is None and _called(_LEARNER, [getattr(index, "name", None)]):
        raise InputError("the rows of the table are learners, but must be data sets; pass table.T")
    if dataset is None:
        dataset = next(iter(_called(_DATASET, columns)), None)
    if dataset is None and index is None:
        first = next((name for name in columns if name not in (learner, score)), None)
        dataset = first if first is not None and _is_text(columns[first]) else None
    for name in _called(_METRIC, columns):
        if name not in (learner, dataset, score) and _is_text(columns[name]):
            metrics = _codes(name, columns[name], len(columns[name]))[1]
            if len(metrics) > 1:
                raise InputError(f"the table mixes {listing(metrics)}; keep the rows of one {name}")
    skipped = (learner, dataset, *(n for n in _called(_RUN, columns) if _is_counter(columns[n])))
    names = [name for name in columns if name not in skipped] if score is None else [score]
    row_labels = index if dataset is None else columns[dataset]
    is_long = learner is not None or score is not None
    if not names or (is_long and (len(names) > 1 or learner is None or row_labels is None)):
        raise InputError(
            f"the table has the columns {listing(columns)}; for a long table name three of them "
            "by learner=, dataset= and score=, and for a wide one give each learner a column"
        )
    values = [_column_of_scores(name, columns[name]) for name in names]
    for name, column in zip(names, values, strict=True):
        _require_rows(name, len(column), len(values[0]))
    noise, scores = relative_noise(*values), np.array(values, np.float64).T
    if row_labels is None:
        return Table(plain(scores), names, range(len(scores)), noise)
    rows, datasets = _codes("index" if dataset is None else dataset, row_labels, len(scores))
    if is_long:
        places, names = _codes(learner, columns[learner], len(scores))
        cells = rows * len(names) + places
    elif len(datasets) == len(scores):
        return Table(plain(scores), names, datasets, noise)
    else:
        cells = (rows[:, None] * len(names) + np.arange(len(names))).ravel()
    size = len(datasets) * len(names)
    require_memory(f"a table of {len(datasets)} data sets and {len(names)} learners", 24 * size)
    with np.errstate(invalid="ignore"):  # a cell without runs becomes NaN, and is named later
        means = np.bincount(cells, scores.ravel(), size) / np.bincount(cells, minlength=size)
    return Table(means.reshape(len(datasets), -1), names, datasets, noise)


def _called(header: re.Pattern[str], columns: Iterable[Any]) -> list[str]:
    return [name for name in columns if isinstance(name, str) and header.fullmatch(name.strip())]


def _names_rows(name: str, columns: dict[Any, Any]) -> bool:
    """Text does, and so do whole numbers that stand beside fractional scores."""
    column = columns[name]
    return _is_text(column) or (_is_counter(column) and not all(map(_is_counter, columns.values())))


def _is_text(column: Any) -> bool:
    """Names, as opposed to scores, even scores that were read as text."""
    start = column.head(20) if hasattr(column, "head") else column
    values = as_array("a column of the table", start)[:20].tolist()
    is_name = [isinstance(value, str) and not _NUMBER.fullmatch(value) for value in values]
    return 2 * sum(is_name) > len(is_name)


def _is_counter(column: Any) -> bool:
    """Whether a column called "seed" can number the runs, or is a learner of that name."""
    if getattr(getattr(column, "dtype", None), "kind", "f") != "f":
        return True
    values = as_array("a column of the table", column)
    return values.dtype.kind != "f" or bool((values == np.trunc(values)).all())


def _scores(name: str, values: Any) -> Array:
    """Numbers, with NaN for what is missing, so that the cell can be named."""
    array = as_array(name, values)
    if array.dtype.kind != "O":
        return as_numeric(name, array)
    missing = np.reshape([is_missing(item) for item in array.flat], array.shape)
    return np.where(missing, np.nan, as_numeric(name, np.where(missing, 0.0, array)).astype(float))


def _column_of_scores(name: Any, column: Any) -> Array:
    label = f"the column {name!r}"
    try:
        return as_column(label, _scores(label, column))
    except InputTypeError as error:
        raise InputTypeError(
            f"{error}; if it holds names, say so by dataset=, or by learner= in a long table"
        ) from None


def _require_rows(name: Any, found: int, expected: int) -> None:
    if found != expected:
        raise InputError(f"the column {name!r} has {found} rows, but others have {expected}")


def _codes(name: Any, column: Any, n_rows: int) -> tuple[Array, list[Any]]:
    codes, values = by_appearance(f"the column {name!r}", column)
    _require_rows(name, len(codes), n_rows)
    return codes.astype(np.intp), values
