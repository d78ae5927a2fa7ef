"""A table from a file, standard input or a data frame, and its columns as checked arrays."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, is_missing
from watermelon._base.distinct import distinct, library_of
from watermelon._base.errors import InputError, warn
from watermelon._base.options import switch
from watermelon.io.cells import Cells, Wanted
from watermelon.io.coding import Piece, coded_texts, joined, text_of
from watermelon.io.frames import read_frame
from watermelon.io.header import place_of, tidy
from watermelon.io.labels import EMPTY_CELLS, Labels, meanings, misfits

__all__ = ["Labels", "Names", "Table", "read_table"]

_CELLS_SAMPLED = 1000
_LONGEST_SHOWN = 60
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*")
_NUMBER = re.compile(
    r"[-+−]?(inf|nan|(\d+|[1-9]\d?\d?([.,\s'’]\d{3})+|(?=[.,]\d))([.,．]\d*)?(e[-+]?\d+)?)\s?[%％]?",
    re.IGNORECASE,
)
# What follows a mean in a table of results: its deviation or rank, and marks of significance.
_SIZE = r"\s*[\d.,][-+\d.,e]*%?"
_DEVIATION = rf"\s*((±|\+/?-|\$?\\pm\$?){_SIZE}|[(（]\s*±?{_SIZE}[)）])?[\s*†‡•◦●○↑↓≈]*$"


class Names(NamedTuple):
    """A column of names: row `i` has `names[codes[i]]`. The names are sorted, and all occur."""

    codes: Array
    names: list[str]


class Table:
    """Rows under a header. Each method refuses a bad or empty cell by its row and column."""

    def __init__(self, cells: Cells, path: Path | None) -> None:
        self._source, self._is_twice = cells, len(set(cells.header)) < len(cells.header)
        self.columns = cells.header
        """Every name in the header."""
        self.notes = list(cells.notes)
        """What was left out or assumed in reading, such as "encoding gb18030"."""
        self.path = path
        """The file that was read, if any: the `source` that `write_file` must not replace."""

    def __len__(self) -> int:
        return len(self._source.rows)

    @property
    def description(self) -> str:
        """Such as "Read 40 rows (encoding gb18030)", with no full stop."""
        notes = f" ({'; '.join(self.notes)})" if self.notes else ""
        return f"Read {len(self):,} row{'s' * (len(self) != 1)}{notes}"

    def take(self, rows: Array, column: str | None = None) -> "Table":
        """The rows at these positions, which keep their numbers; of one `column`, or of all."""

        def taken(cells: Any) -> Any:
            if isinstance(cells, np.ndarray) or library_of(cells) == "polars":
                return cells[rows]
            codes, values = distinct("the column", cells)
            return np.fromiter(values, object)[codes[rows]]

        names = self._source.columns if column is None else [self.name_of(column)]
        columns = {name: taken(self._source.columns[name]) for name in names}
        numbers = np.asarray(self._source.rows)[rows]
        return Table(self._source._replace(columns=columns, rows=numbers), self.path)

    def with_columns(self, columns: dict[str, Array]) -> "Table":
        """The same rows, with these columns in the place of its own."""
        return Table(self._source._replace(header=list(columns), columns=columns), self.path)

    def name_of(self, column: str) -> str:
        """As the header spells it. Letter case may differ where that leaves no doubt."""
        if column in self._source.columns and not self._is_twice:
            return column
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
            return np.asarray((cells.cast(float) if is_wide or has_gaps else cells).to_numpy())
        if not isinstance(cells, np.ndarray):
            return None
        if cells.dtype == object and all(map(_is_real, cells)):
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
        values = (
            self._spelled(column, results) if stored is None else as_contiguous(stored, np.float64)
        )
        if not np.isfinite(values).all():
            is_bad = np.isnan(values)
            if results and is_bad.any():
                codes, names = self.names(column, gaps=True)
                is_bad &= codes > 0 if names[0] == "" else True
            self.refuse(column, is_bad, "is not a number")
            self.refuse(column, np.isinf(values) & finite, "is infinite")
        return values

    def holds_numbers(self, column: str, *, results: bool = False) -> bool:
        """Whether most of the column's first cells are numbers."""
        cells = self.cells(column)
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return True
        head = cells.head(_CELLS_SAMPLED) if hasattr(cells, "head") else cells[:_CELLS_SAMPLED]
        codes, values = distinct(column, head.to_list() if library_of(head) == "polars" else head)
        texts = [tidy(text_of(value)) for value in values]
        if results:
            texts = [re.sub(_DEVIATION, "", text, count=1) for text in texts]
        votes = np.array([1 if _NUMBER.fullmatch(text) else -bool(text) for text in texts])
        return bool(votes[codes].sum() >= 0)

    def holds_fractions(self, column: str) -> bool:
        """Whether it is a column of numbers, some of which are not whole."""
        if self.stored_integers(column) is not None or not self.holds_numbers(column):
            return False
        try:
            values = self.numbers(column)
        except InputError:  # classes, or amounts with a bad cell
            return any(map(_FRACTION.fullmatch, self.names(column).names))
        return any((part != np.trunc(part)).any() for part in (values[:_CELLS_SAMPLED], values))

    def labels(self, column: str) -> Labels:
        """Class labels, among which 1, 1.0 and TRUE are one class."""
        codes, names = self.names(column)
        odd, fault = misfits(names)
        if odd:
            self.refuse(column, np.array([name in odd for name in names])[codes], fault)
        meaning = meanings(names)
        classes = sorted(set(meaning.values()))
        refuse_lookalikes("the labels", classes)
        code = {label: i for i, label in enumerate(classes)}
        places = [code[meaning[name]] for name in names]
        return Labels(joined([Piece(codes, places)], len(classes)), classes)

    def names(self, column: str, *, gaps: bool = False) -> Names:
        """Segments, clusters or attribute values, as text: `NA` is a name, and 007 is not 7.

        With `gaps`, an empty cell has the name "", and a failed formula that of its error.
        """
        pieces, names = coded_texts(self.cells(column))
        codes = joined(pieces, len(names))
        if not gaps and names[0] < "=" and not EMPTY_CELLS.isdisjoint(names):
            is_gap = np.array([name in EMPTY_CELLS for name in names])
            self.refuse(column, is_gap[codes], "stands for a missing value")
        return Names(codes, names)

    def identities(self, column: str) -> Array:
        """A whole number for each row, equal where the names are."""
        if (stored := self.stored_integers(column)) is None:
            return self.names(column).codes
        is_dense = stored.min() >= 0 and stored.max() < 2 * len(stored)
        return stored.astype(np.intp) if is_dense else distinct(column, stored)[0]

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
        raise error

    def cells(self, column: str) -> Any:
        """As the source holds them: an array, or a series of any library."""
        cells = self._source.columns[self.name_of(column)]
        if library_of(cells) == "polars" and (
            cells.dtype.is_nested() or str(cells.dtype).startswith(("Binary", "Duration"))
        ):
            raise InputError(f"column {column!r} holds {cells.dtype}, not numbers or text")
        return cells

    def _spelled(self, column: str, results: bool) -> Array:
        """The values of text, with NaN where there is none."""
        cells = self.cells(column)
        codes: Array | slice = slice(None)
        if library_of(cells) != "polars":
            codes, cells = self.names(column, gaps=True)
            with suppress(ValueError):  # without polars, which a fork may not use
                return np.array(cells, float)[codes]
        import polars as pl

        from watermelon.io.numerals import spelled_numbers

        def texts(cells: Any) -> Any:
            cells = cells.cast(pl.String)
            return cells.str.replace(_DEVIATION, "") if results else cells

        others = (own for own in self._source.columns.values() if isinstance(own, pl.Series))
        values = spelled_numbers(
            texts(pl.Series(cells)[codes]),
            (texts(own.head(_CELLS_SAMPLED)) for own in others if own.dtype == pl.String),
            partial(self.refuse, column),
            is_regional=self._source.is_regional,
        )
        return values.cast(pl.Float64).to_numpy()


def _is_real(cell: object) -> bool:
    return (isinstance(cell, Number | np.bool_) and not isinstance(cell, complex)) or is_missing(
        cell
    )


def read_table(
    source: Any,
    *,
    numbers: Collection[str] = (),
    labels: Collection[str] = (),
    texts: Collection[str] = (),
    everything: bool = False,
    sheet: str | None = None,
    header: bool = True,
    encoding: str | None = None,
) -> Table:
    """Read a path, "-" for standard input, or a frame of any library.

    Name the columns that you will fetch: in `numbers` those for `Table.numbers`, in `labels` those
    for it or `Table.labels`, and in `texts` any others. Only they are read, unless there are none
    or `everything` is set. `sheet` chooses among a workbook's sheets. In a file with no `header`,
    the columns are called 1, 2 and so on.
    """
    texts, labels, numbers = (list(map(tidy, kind)) for kind in (texts, labels, numbers))
    names = list(dict.fromkeys([*texts, *labels, *numbers]))
    only_numbers, only_labels = {*numbers} - {*texts, *labels}, {*labels} - {*texts}
    wanted = Wanted(
        names, only_numbers, only_labels, everything or not names, switch("header", header)
    )
    source_path = None
    if isinstance(source, str | os.PathLike):
        from watermelon.io.files import read_file

        path = None if os.fspath(source) == "-" else Path(os.path.expanduser(source))
        cells = read_file(path, wanted, sheet, encoding)
        source_path = path.absolute() if path else Path("/dev/stdin")
    else:
        cells = read_frame(source, wanted)
    wanted._replace(others_too=False).among(cells.header)
    if not len(cells.rows):
        raise InputError("the table has no rows under its header")
    return Table(cells, source_path)


def refuse_lookalikes(what: str, names: Collection[Any]) -> None:
    """Yes and yes are probably one thing, but a and A, or the genotypes Aa and AA, may be two."""
    seen: dict[str, Any] = {}
    for name in names:
        if len(word := str(name).casefold()) > 1 and (twin := seen.setdefault(word, name)) != name:
            fault = f"{what} {twin!r} and {name!r} differ only in case"
            if len(word) > 2 or word in ("no", "ok"):
                raise InputError(f"{fault}; spell them alike, or if they are two, rename one")
            warn(f"{fault}, but count as two", UserWarning)
