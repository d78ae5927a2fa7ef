"""A table from a file, standard input or a data frame, and its columns as checked arrays."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, is_missing
from watermelon._base.distinct import distinct, distinct_items, library_of
from watermelon._base.errors import InputError, Refusal, errors_in, silenced
from watermelon._base.options import switch
from watermelon.io.cells import Cells, Wanted
from watermelon.io.coding import Names, coded_texts, recoded, text_of
from watermelon.io.frames import read_frame
from watermelon.io.header import place_of, places_of, tidy
from watermelon.io.labels import EMPTY_CELLS, meanings, misfits, refuse_lookalikes

__all__ = ["Names", "Table", "read_table"]

_FEW, _LONGEST_SHOWN = 1000, 60
_REALS = Real, Decimal, np.bool_
_NUMBER = re.compile(
    r"[-+−]?(inf|nan|(\d+|[1-9]\d?\d?([.,\s'’]\d{3})+|(?=[.,]\d))([.,．]\d*)?(e[-+]?\d+)?)\s?[%％]?",
    re.IGNORECASE,
)
# What follows a mean in a table of results: its deviation, interval, gain or rank, and other marks.
_SIZE = r"\s*[-+−↑↓]?[\d.,][-+\d.,e]*%?"
_BRACKETED = rf"_?[(（\[{{]\s*±?{_SIZE}(\s*[-–~;]?{_SIZE})?[)）\]}}]"
_DEVIATION = rf"\s*((±|\+/?-|\$?\\pm\$?){_SIZE}|{_BRACKETED})?[\s*†‡•◦●○↑↓≈]*$"
_RESULT = re.compile(_NUMBER.pattern + _DEVIATION, re.IGNORECASE)


class Table:
    """Rows under a header. Each method refuses a bad or empty cell by its row and column.

    `columns` has every name in the header, and `notes` what was left out or assumed in reading.
    `path` is the file that was read, if any.
    """

    def __init__(
        self, cells: Cells, path: Path | None, read_all: Callable[..., "Table"] | None = None
    ) -> None:
        self._read_all, self._names, self._values = read_all, dict[str, Names](), dict[Any, Array]()
        self._source, self._is_twice = cells, len(set(cells.header)) < len(cells.header)
        self.columns, self.notes, self.path = cells.header, list(cells.notes), path

    def __len__(self) -> int:
        return len(self._source.rows)

    @property
    def description(self) -> str:
        """Such as "Read 40 rows (encoding gb18030)", with no full stop."""
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        return f"Read {len(self):,} row{'s' * (len(self) != 1)}{notes}"

    def with_other_columns(self, only: Sequence[str] = ()) -> "Table":
        """With the columns that nobody asked for too, or `only` some, if they can be read."""
        if self._read_all and len(self._source.columns) < len(self.columns):
            with suppress(Refusal), silenced():
                return self._read_all(tuple(only))
        return self

    def has(self, column: str) -> bool:
        return bool(places_of(self.columns, column))

    def take(self, rows: Array, column: str | None = None) -> "Table":
        """The rows at these positions, which keep their numbers; of one `column`, or of all."""

        def taken(cells: Any) -> Any:
            if isinstance(cells, np.ndarray) or library_of(cells) == "polars":
                return cells[rows]
            codes, values = distinct("the column", cells)
            return np.fromiter(values, object)[codes[rows]]

        names = self._source.columns if column is None else [self.name_of(column)]
        part = self.with_columns({name: taken(self._source.columns[name]) for name in names}, rows)
        if column is None and (read_all := self._read_all):
            part._read_all = lambda only: read_all(only).take(rows)
        return part

    def renamed(self, column: str, name: str) -> "Table":
        old, cells = self.name_of(column), self._source
        header = [name if own == old else own for own in cells.header]
        columns = {name if own == old else own: cells.columns[own] for own in cells.columns}
        return Table(cells._replace(header=header, columns=columns), self.path)

    def with_columns(self, columns: dict[str, Array], rows: Array) -> "Table":
        """Some of its rows, which keep their numbers, with other columns in place of its own."""
        numbers = np.asarray(self._source.rows)[rows]
        return Table(self._source._replace(columns=columns, rows=numbers), self.path)

    def name_of(self, column: str) -> str:
        """As the header spells it. Letter case may differ where that leaves no doubt."""
        if column in self._source.columns and not self._is_twice:
            return column
        with errors_in(self._source.name):
            return self.columns[place_of(self.columns, column)]

    def columns_but(self, left_out: Collection[str]) -> list[str]:
        """The header without some names, each of which must be in it."""
        names = {tidy(n) if tidy(n) in self.columns else self.name_of(n) for n in left_out}
        return [column for column in self.columns if column not in names]

    def stored(self, column: str) -> Array | None:
        """The column in its own dtype, if it is stored as numbers or bools. A gap is NaN."""
        cells = self.cells(column)
        if library_of(cells) == "polars":
            if not (cells.dtype.is_numeric() or cells.dtype.to_python() is bool):
                return None
            is_wide = cells.dtype.is_decimal() or str(cells.dtype).endswith("128")
            has_gaps = cells.has_nulls() and not cells.dtype.is_float()
            if column not in self._values:  # joining its chunks takes a copy
                self._values[column] = (
                    cells.cast(float) if is_wide or has_gaps else cells
                ).to_numpy()
            return self._values[column]
        if not isinstance(cells, np.ndarray):
            return None
        if cells.dtype == object and all(isinstance(c, _REALS) or is_missing(c) for c in cells):
            cells = np.array([np.nan if is_missing(cell) else cell for cell in cells])
            return cells.astype(float) if cells.dtype == object else cells
        return as_contiguous(cells) if cells.dtype.kind in "biuf" else None

    def stored_integers(self, column: str) -> Array | None:
        """The column, if a frame or Parquet holds it as whole numbers or bools, and has no gap."""
        cells = self.cells(column)
        if library_of(cells) == "polars" and cells.dtype.is_float():
            return None  # without joining its chunks
        stored = self.stored(column)
        return None if stored is None or stored.dtype.kind == "f" else as_contiguous(stored)

    def numbers(self, column: str, *, finite: bool = True, results: bool = False) -> Array:
        """Float64, perhaps read-only, and never NaN. Scores pass `finite=False` to allow ±inf.

        In a table of `results`, "0.91 ± 0.02" is 0.91, and an empty cell is NaN.
        """
        stored = self.stored(column)
        if stored is None and (stored := self._values.get((column, results))) is None:
            stored = self._values[column, results] = self._spelled(column, results)
        values = as_contiguous(stored, np.float64)
        if not np.isfinite(values).all():
            is_bad = np.isnan(values)
            if results and is_bad.any():
                codes, names = self.names(column, gaps=True)
                is_bad &= codes > 0 if names[0] == "" else True
            self.refuse(column, is_bad, "is not a number")
            self.refuse(column, np.isinf(values) & finite, "is infinite")
        return values

    def amounts(self, column: str, *, more_than: int = 0) -> Array | None:
        """Its numbers, if that is all it has. Text counts in a file; a frame may be a mere part.

        Text is not converted unless `more_than` so many of its cells differ.
        """
        if (stored := self.stored(column)) is not None or not self.path:
            return stored
        if not _NUMBER.fullmatch(tidy(self.cell(column, 0))) or (
            len(set(self.cells(column)[:_FEW])) <= more_than
            and len(self.names(column, gaps=True).names) <= more_than
        ):
            return None
        with suppress(InputError):
            return self.numbers(column)
        return None

    def holds_numbers(self, column: str, *, results: bool = False) -> bool:
        """Whether most of the cells that are not empty are numbers."""
        if (stored := self.stored(column)) is not None:
            return stored.dtype != bool
        codes, texts = self.names(column, gaps=True)
        is_number = (_RESULT if results else _NUMBER).fullmatch
        votes = [1 if is_number(text) else -bool(text) for text in texts]
        return bool(np.bincount(codes) @ votes >= 0)

    def labels(self, column: str) -> Names:
        """Class labels, among which 1, 1.0 and TRUE are one class: all bools, ints or text."""
        cells = self.names(column)
        odd, fault = misfits(cells.names)
        if odd:
            self.refuse(column, cells.rows_of(odd), fault)
        labels = cells.renamed(list(meanings(cells.names).values()))
        refuse_lookalikes("the labels", labels.names)
        return labels

    def names(self, column: str, *, gaps: bool = False) -> Names:
        """Segments, clusters or attribute values, as text: `NA` is a name, and 007 is not 7.

        With `gaps`, an empty cell has the name "", and a failed formula that of its error.
        """
        if (named := self._names.get(column)) is None:
            named = self._names[column] = coded_texts(self.cells(column))
        if not gaps and named.names[0] < "=" and not EMPTY_CELLS.isdisjoint(named.names):
            self.refuse(column, named.rows_of(EMPTY_CELLS), "stands for a missing value")
        return named

    def identities(self, column: str) -> Array:
        """A number for each row, equal where the names are; in one order for 12 and for '12'."""
        if (stored := self.stored_integers(column)) is None or stored.min() < 0:
            codes, names = self.names(column)
            keys = np.fromiter(map(len, names), int, len(names))
        elif stored.max() < 2 * len(stored):
            codes = stored.astype(np.intp)
            return recoded(codes, (np.bincount(codes) > 0).cumsum() - 1)
        else:
            codes, keys = distinct_items(column, stored)
        return recoded(codes, keys.argsort(kind="stable").argsort())

    def row_number(self, position: int) -> int:
        """The number that a spreadsheet shows beside a row; of a data frame, its position."""
        return int(self._source.rows[position])

    def cell(self, column: str, position: int) -> Any:
        cells = self.cells(column)
        cell = getattr(cells, "iloc", cells)[position]
        if isinstance(cell, np.generic) and cell.dtype.kind not in "mM":
            return cell.item()
        return cell.as_py() if library_of(cell) == "pyarrow" else cell

    def refuse(self, column: str, bad: Array, fault: str, remedy: str = "") -> None:
        """Raise for the first row that the mask `bad` marks, with a `fault` like "is negative"."""
        if not bad.any():
            return
        position, more = int(bad.argmax()), np.count_nonzero(bad) - 1
        cell = self.cell(column, position)
        shown = repr(cell)[:_LONGEST_SHOWN] + "..." * (len(repr(cell)) > _LONGEST_SHOWN)
        is_empty = not tidy(text_of(cell)) and not isinstance(cell, float)
        what = "the cell is empty" if is_empty else f"{shown} {fault}"
        row = f"row {self.row_number(position)}" + " (counting from 0)" * (self.path is None)
        others = f" ({more:,} more in this column)" if more else ""
        error = InputError(f"{row}, column {column!r}: {what}{others}", remedy)
        error.argument, error.row = column, self.row_number(position)
        with errors_in(self._source.name):
            raise error

    def cells(self, column: str) -> Any:
        """As the source holds them: an array, or a series of any library."""
        cells = self._source.columns[self.name_of(column)]
        if library_of(cells) == "polars" and (
            cells.dtype.is_nested()
            or str(cells.dtype).startswith(("Binary", "Duration", "Extension"))
        ):
            raise InputError(f"column {column!r} holds {cells.dtype}, not numbers or text")
        return cells

    def _spelled(self, column: str, results: bool) -> Array:
        """The values of text, with NaN where there is none."""
        cells = self.cells(column)
        if library_of(cells) != "polars":
            codes, names = self.names(column, gaps=True)
            with suppress(ValueError):  # without polars, which a fork may not use
                return np.array(names, float)[codes]
            cells = [names[code] for code in codes]
        from watermelon.io.numerals import spelled_numbers

        read = (own for own in self._source.columns.values() if library_of(own) == "polars")
        return spelled_numbers(
            cells,
            chain(
                [self._source.sample], (own[:_FEW] for own in read if own.dtype.to_python() is str)
            ),
            partial(self.refuse, column),
            is_regional=self._source.is_regional,
            suffix=_DEVIATION if results else "",
        )


def read_table(
    source: Any,
    *,
    numbers: Collection[str] = (),
    texts: Collection[str] = (),
    everything: bool = False,
    sheet: str | None = None,
    header: bool = True,
    encoding: str | None = None,
    name: str = "",
) -> Table:
    """Read a path, "-" for standard input, or a frame of any library.

    Name the columns that you will fetch: in `numbers` those of numbers or class labels, and in
    `texts` any others. Only they are read, unless there are none or `everything` is set. `sheet`
    chooses among a workbook's sheets. In a file with no `header`, the columns are called 1, 2 and
    so on. Errors begin with the `name`, which tells several files apart.
    """
    names = list(dict.fromkeys(map(tidy, [*texts, *numbers])))
    wanted = Wanted(
        names, list(map(tidy, texts)), everything or not names, switch("header", header)
    )
    read, path = partial(read_frame, source), None
    if isinstance(source, str | os.PathLike):
        from watermelon.io.files import opened, read_file

        is_piped = os.fspath(source) == "-"
        path = Path("/dev/stdin" if is_piped else os.path.expanduser(source))
        read = partial(read_file, *opened(None if is_piped else path), sheet, encoding)
    with errors_in(name := name and repr(name)):
        cells = read(wanted)._replace(name=name)
        wanted._replace(others_too=False).among(cells.header)
        if not len(cells.rows):
            raise InputError("the table has no rows under its header")
    path = path and path.absolute()

    def read_others(only: Sequence[str]) -> Table:
        others = Wanted([*only], [], False, header) if only else wanted._replace(others_too=True)
        return Table(read(others)._replace(name=name), path)

    return Table(cells, path, cache(read_others))
