"""The examples of `watermelon concepts`: from a table to attributes and classes."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon._base.text import listing
from watermelon.io.labels import EMPTY_CELLS, GAPS, positive_code, refuse_lookalikes
from watermelon.io.table import Names, Table
from watermelon.report.inputs.times import time_order

_MOST_WORDS_AMONG_NUMBERS = 10  # distinct values of a column such as 2, 3, 4, "5more"


class Examples(NamedTuple):
    """`X` has every attribute as names. Those that can take thresholds are also in `ordered`."""

    X: dict[str, pl.Series]
    y: Array
    ordered: dict[str, pl.Series]
    counters: list[str]  # the columns that merely number the rows
    reading: list[str]


def read_examples(table: Table, label: str, positive: str | None, ignore: list[str]) -> Examples:
    labels = table.labels(label)
    code = positive_code(labels.names, positive)
    y = labels.codes == code
    attributes = table.columns_but([label, *ignore])
    if not attributes:
        raise InputError("no column is left to be an attribute")
    _refuse_unlabelled(table, label, labels, attributes)
    numbers = {column: own for column in attributes if (own := _numbers(table, column)) is not None}
    fractions = {column for column, own in numbers.items() if own.dtype.is_float()}
    X = {column: _attribute(table, column, column in fractions) for column in attributes}
    times = {c: own for c in X if c not in numbers and (own := _times(c, X[c])) is not None}
    others = listing(name for i, name in enumerate(labels.names) if i != code) or "none"
    kinds = {"numbers": [*numbers], "times": [*times], "left out": table.columns_but([label, *X])}
    parts = [f"Attributes ({len(X):,}): {listing(X)}"]
    parts += [
        f"{k}: {'all' if own == attributes else listing(own)}" for k, own in kinds.items() if own
    ]
    reading = [
        f"{table.description}.",
        f"Classes in {table.name_of(label)!r}: {y.sum():,} positive ({labels.names[code]!r}), "
        f"{(~y).sum():,} negative ({others}).",
        "; ".join(parts).removesuffix(".") + ".",
    ]
    counters = [column for column, own in numbers.items() if _counts_rows(own)]
    return Examples(X, y, numbers | times, counters, reading)


def _refuse_unlabelled(table: Table, label: str, labels: Names, attributes: list[str]) -> None:
    """Such a row would count as a negative example."""
    unknown = [name for name in labels.names if name in ("?", "？", "NA", "N/A", "nan", "NaN")]
    if len(labels.names) - len(unknown) > 1:
        table.refuse(label, labels.rows_of(unknown), "is a missing label", "remove that row")
    is_lone = (np.bincount(labels.codes) == 1)[labels.codes]
    if len(labels.names) > 2 and is_lone.any():
        n_empty = sum(table.names(column, gaps=True).rows_of([""]) for column in attributes)
        fault = "is the label of this row alone, which is mostly empty, as a footer is"
        table.refuse(label, is_lone & (2 * n_empty > len(attributes)), fault, "remove that row")


def _attribute(table: Table, column: str, has_fractions: bool) -> pl.Series:
    codes, names = table.names(column, gaps=True)
    refuse_lookalikes(f"in column {column!r}, the values", names)
    if len(names) == len(table) > 3 and not has_fractions:
        warn(f"column {column!r} differs in every row; if it is an ID, --ignore it", UserWarning)
    if names[0] == "":
        row = table.row_number(int(codes.argmin()))
        warn(f"row {row}, column {column!r}: empty cells count as a value, None", UserWarning)
    return pl.Series([name or None for name in names], dtype=pl.String)[codes]


def _numbers(table: Table, column: str) -> pl.Series | None:
    """The column for thresholds, with gaps as nulls; or None if its values are names, as 007 is."""
    _, names = cells = table.names(column, gaps=True)
    (rows,) = cells.rows_of(
        n for n in names if n.lower() not in GAPS and n not in EMPTY_CELLS
    ).nonzero()
    if not len(rows) or any(re.match(r"0\d", name) for name in names):
        return None
    if not (filled := table.take(rows, column)).holds_numbers(column):
        return None
    try:
        values = filled.numbers(column, finite=False)
    except InputError:
        if len(names) > _MOST_WORDS_AMONG_NUMBERS:
            raise
        return None
    is_whole = np.abs(values).max() < 2**53 and not (values % 1).any()
    present = pl.Series(values.astype(np.int64) if is_whole else values)
    return present.clear(len(table)).scatter(rows, present)


def _times(column: str, names: pl.Series) -> pl.Series | None:
    """The column as ordered categories, spelled as in the file; or None if it is not of times."""
    present = [name for name in names.drop_nulls().unique().sort() if name.lower() not in GAPS]
    order = time_order(column, present)
    return names.cast(pl.Enum(order), strict=False) if order else None


def _counts_rows(numbers: pl.Series) -> bool:
    steps = numbers.sort().diff()[1:]
    return len(numbers) > 3 and numbers.min() in (0, 1) and bool(steps.eq_missing(1).all())
