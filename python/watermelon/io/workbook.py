"""One sheet of a workbook, with the cells that its CSV would hold."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache, partial, reduce
from threading import Thread
from typing import Any, NamedTuple, TypeVar
from xml.etree import ElementTree

import fastexcel
import numpy as np
import polars as pl

from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.io.cells import Cells, Source, Wanted
from watermelon.io.coding import text_of
from watermelon.io.grid import under_header
from watermelon.io.header import ROWS_SEARCHED, find_header, names_all, tidy

T = TypeVar("T")

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)""")
_MARK = "\1"  # what fastexcel adds to the names in a header begins with it
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c\s[^>]*?\bt=["'])e(?=["'])""")
# A formula that was never calculated. One that gave empty text has the type "str".
_UNCALCULATED = re.compile(
    rb"""<c\s(?![^>]*\bt="str")[^>]*?\b(r="\w+")[^>]*>"""
    rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v\s*/>|<v></v>)?</c>"
)


logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # it remarks on empty columns


class _Grid(NamedTuple):
    """A sheet from its first row on. That row is `top` if it was kept out of the `body`."""

    top: list[list[str]]
    body: pl.DataFrame
    first_column: int
    is_visible: bool

    def first_rows(self) -> list[list[str]]:
        return self.top + [list(map(text_of, row)) for row in self.body.head(ROWS_SEARCHED).rows()]


def read_workbook(source: Source, wanted: Wanted, sheet: str | None) -> Cells:
    content = source if isinstance(source, bytes) else source.read_bytes()
    try:
        early = _aside(_chosen, content, wanted, sheet)  # most files need no rewriting
        rewritten, merged = _aside(_inspected, content).result()
        if rewritten not in (None, content):
            early = _aside(_chosen, rewritten, wanted, sheet)
        name, grid = early.result()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, KeyError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"the file cannot be read as a workbook: {cause}") from None
    if merged.get(name):
        grid = _unmerged(grid, merged[name])
    header = find_header(grid.first_rows(), wanted.names, wanted.has_header)
    body = grid.body[header.end - len(grid.top) :]
    cells = under_header(header, body)
    if rewritten is None and (n := body.height - len(cells.rows)):
        raise InputError(
            f"some rows ({n:,}) are empty or hold only failed formulas; remove them, "
            "or save the file as xlsx, in which the two can be told apart"
        )
    return cells


def _aside(work: Callable[..., T], *arguments: Any) -> Future[T]:
    """fastexcel is deaf to Ctrl-C for a whole sheet, but a thread that waits for it is not."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _chosen(content: bytes, wanted: Wanted, sheet: str | None) -> tuple[str, _Grid]:
    """The only sheet that can be meant: it is visible, and holds the wanted columns or a table."""
    book = fastexcel.read_excel(content)
    if sheet is not None and sheet not in book.sheet_names:
        raise InputError(f"there is no sheet {sheet!r}; there are {listing(book.sheet_names)}")
    grids = {n: _grid(book, n, wanted) for n in (book.sheet_names if sheet is None else [sheet])}
    if len(grids) == 1:
        return grids.popitem()
    tops = {name: grid.first_rows() for name, grid in grids.items() if grid.is_visible}
    names = (
        [name for name, rows in tops.items() if any(names_all(row, wanted.names) for row in rows)]
        or [name for name, rows in tops.items() if len(rows) > 1 and len(rows[0]) > 1]
        or [name for name, rows in tops.items() if any(map(any, rows))]
    )
    if not names:
        raise InputError("the file is empty")
    if len(names) > 1:
        raise InputError(f"the sheets {listing(names)} each hold a table", "name one by {sheet}")
    return names[0], grids[names[0]]


def _grid(book: fastexcel.ExcelReader, name: str, wanted: Wanted) -> _Grid:
    """Under a first row that is kept apart, columns of numbers need not become text.

    fastexcel drops a date or a bool in that row, so it is kept apart only if names are wanted.
    """
    has_top = wanted.has_header and not wanted.others_too
    load = partial(book.load_sheet, name, header_row=0 if has_top else None, skip_rows=0)
    sheet = load(
        schema_sample_rows=None, duplicate_column_separator=_MARK, unnamed_column_prefix=_MARK
    )
    body = sheet.to_polars()
    top = [column.partition(_MARK)[0] for column in body.columns]
    columns = {str(place): column for place, column in enumerate(body)}
    as_type = cache(lambda dtype: load(dtypes=dtype).to_polars())
    has_all = has_top and names_all(top, wanted.names)
    for place, column in enumerate(body):
        if has_all and not names_all(wanted.names, [tidy(top[place])]):
            continue
        if column.dtype not in (pl.String, pl.Datetime) and column.has_nulls():
            column = as_type("string").to_series(place)  # among numbers, it takes NA for a gap
        # It rounds a number that it gives as text, which would tie scores that differ.
        if column.dtype == pl.String and (rounded := column.cast(float, strict=False)).count():
            values = as_type("float").to_series(place)
            column = values.cast(pl.String).zip_with((rounded != values).fill_null(False), column)
        columns[str(place)] = column
    first_column = min((info.absolute_index for info in sheet.selected_columns), default=0)
    return _Grid([top] * has_top, pl.DataFrame(columns), first_column, sheet.visible == "visible")


def _unmerged(grid: _Grid, ranges: list[tuple[bytes, ...]]) -> _Grid:
    """Each merged cell gets the value that it shows, except in a title, which fills its row."""

    def place(letters: bytes) -> int:
        return reduce(lambda n, letter: 26 * n + letter - 64, letters, 0) - 1 - grid.first_column

    cells = np.array(grid.top + [list(map(text_of, row)) for row in grid.body.rows()], object)
    n_filled = (cells != "").sum(axis=1)
    for left, first, right, last in ranges:
        row, column = int(first) - 1, place(left)
        if row < len(cells) and 0 <= column < cells.shape[1] and (column or n_filled[row] > 1):
            cells[row : int(last), column : place(right) + 1] = cells[row, column]
    columns = {str(i): pl.Series(own.tolist(), dtype=pl.String) for i, own in enumerate(cells.T)}
    return grid._replace(top=[], body=pl.DataFrame(columns))


def _inspected(content: bytes) -> tuple[bytes | None, dict[str, list[tuple[bytes, ...]]]]:
    """What fastexcel hides in xlsx: the file with #N/A and its like as text, and merged cells.

    It reads both as empty cells. A workbook of another format gives None.
    """
    if not content.startswith(b"PK"):
        return None, {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not (sheets := list(filter(_SHEET.fullmatch, archive.namelist()))):
            return None, {}
        changed, merged = {}, {}
        for path in sheets:
            xml = original = archive.read(path)
            if ranges := _MERGED.findall(xml, max(xml.rfind(b"sheetData>"), 0)):
                merged[_sheet_name(archive, path)] = ranges
            if b't="e"' in xml or b"t='e'" in xml:
                xml = _ERROR_TYPE.sub(rb"\1str", xml)
            if b"<f" in xml:
                xml = _UNCALCULATED.sub(rb'<c \1 t="str"><v>#UNCALCULATED</v></c>', xml)
            if xml != original:
                changed[path] = xml
        if not changed:
            return content, merged
        with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as copy:
            for path in archive.namelist():
                copy.writestr(path, changed.get(path) or archive.read(path))
    return rewritten.getvalue(), merged


def _sheet_name(archive: zipfile.ZipFile, path: str) -> str:
    links, book = (
        ElementTree.fromstring(archive.read(f"xl/{part}"))
        for part in ("_rels/workbook.xml.rels", "workbook.xml")
    )
    ids = {own.get("Id") for own in links if own.get("Target", "").endswith(path[len("xl/") :])}
    sheets = book.iterfind(".//{*}sheet")
    return next((own.attrib["name"] for own in sheets if ids & {*own.attrib.values()}), "")
