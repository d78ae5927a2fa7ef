"""CSV and its relatives. polars splits the lines, after the csv module has evened any odd ones."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from watermelon._base.errors import InputError
from watermelon._base.progress import progress
from watermelon._base.threads import in_threads
from watermelon.io.cells import HEAD_BYTES, Cells, Source, Wanted, loaded, require_room
from watermelon.io.grid import is_all_data, under_header
from watermelon.io.header import NUMBER, extent, header_names, places_of
from watermelon.io.layout import Layout, find_layout, lines_of, rows_of
from watermelon.io.numerals import PROVES_MARK

_ROWS_GLANCED = 20
_ANSWER = re.compile("true|false|yes|no|是|否", re.IGNORECASE)
_OPEN_QUOTE = re.compile(rb'(?:^|\t)"(?:[^"\n]|"")*+$', re.MULTILINE)


def read_delimited(source: Source, head: bytes, wanted: Wanted) -> Cells:
    """`source` is UTF-8, or raises `UnicodeDecodeError`."""
    layout, notes = find_layout(head, wanted), []
    if (body := _split(source, layout, wanted)) is None:
        data, text, width = loaded(source), io.StringIO(), len(layout.header.cells)
        if is_unquoted := _has_stray_quotes(data, layout):
            notes.append("quotation marks are text, as each line is a whole row")
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(_even_rows(data, layout, is_unquoted))
        body = _parsed(text.getvalue().encode(), width, dict.fromkeys(range(width), pl.String))
        if body is None:
            raise InputError("the table has no rows under its header")
        _refuse_swallowed_rows(body, layout)
    cells = under_header(layout.header, body)
    return cells._replace(
        notes=(*cells.notes, *notes),
        is_regional=layout.separator in ";\t",
        sample=list(chain(*layout.sample)),
    )


def _parsed(
    source: Source, width: int, types: dict[int, Any], has_gaps: bool = False, **form: Any
) -> pl.DataFrame | None:
    """The columns that have `types`, called by their places; None if any row does not fit."""
    # polars overlooks surplus cells once it skips a column, so a spare column catches the first.
    # That one may be empty, with more after it; so in a file with gaps no column is skipped.
    surplus = pl.nth(width).is_not_null()
    if has_gaps:
        surplus |= pl.sum_horizontal(pl.all().is_not_null()) > width
    schema = {str(place): types.get(place, pl.String) for place in range(width + 1)}
    try:
        if pl.__version__.startswith("1."):  # it may miss the spare column too, so none is skipped
            schema.popitem()
            scan = pl.scan_csv(source, has_header=False, schema=schema, glob=False, **form)
            return None if (body := scan.collect()).is_empty() else body[:, list(types)]
        scan = pl.scan_csv(
            source, has_header=False, schema=schema, missing_columns="insert", glob=False, **form
        )
        body = scan.select(pl.nth(list(types)), surplus).collect()
    except (pl.exceptions.PolarsError, OSError):  # it also takes text that starts x^ for zlib
        return None
    return None if body.drop_in_place(str(width)).any() or body.is_empty() else body


def _split(source: Source, layout: Layout, wanted: Wanted) -> pl.DataFrame | None:
    """The wanted columns, or all as text if a row needs a look. None if the lines are uneven."""
    if any(line.endswith("\r") for line in layout.lines_above) or not layout.sample:
        return None
    width, n_above = len(layout.header.cells), len(layout.lines_above)
    types, mark = _types(layout, wanted)
    has_gaps, has_points, n_lines, n_empty = _survey(source, layout.separator, mark == ",")

    def read(types: dict[int, Any], **form: Any) -> pl.DataFrame | None:
        body = _parsed(
            source, width, types, has_gaps, separator=layout.separator, skip_lines=n_above, **form
        )
        return None if body is None else body[: -n_empty or None]

    def n_joined(body: pl.DataFrame) -> int:
        return n_lines and n_lines - n_above - n_empty - body.height

    # Beside decimal commas, polars would take the thousands of 1.234 for a fraction.
    body = read(types, decimal_comma=mark == ",") if types and not has_points else None
    if body is None or n_joined(body) or not is_all_data(layout.header, body):
        require_room(source)
        body = read(dict.fromkeys(range(width), pl.String))
    if body is None or (layout.separator == " " and any(own.has_nulls() for own in body)):
        return None
    texts = [column for column in body if n_lines and column.dtype == pl.String]
    if any(column.str.starts_with(' "').any() for column in texts):  # polars keeps these quotes
        return None
    if n_joined(body):
        n_breaks = sum(column.str.count_matches("\n").sum() for column in texts)
        if n_breaks != n_joined(body) or _has_stray_quotes(loaded(source), layout):
            return None
        _refuse_swallowed_rows(body, layout)
    return body


def _types(layout: Layout, wanted: Wanted) -> tuple[dict[int, Any], str]:
    """Of the wanted columns, by place, and the decimal mark.

    Cells stay text, but for fractions whose first rows prove the mark: they are quicker as floats.
    A cell such as 1.0 may be a class, so it proves nothing.
    """
    header = header_names(layout.header.cells)
    if wanted.others_too or layout.separator == " " or len(set(header)) < len(header):
        return {}, "."
    names, texts = (
        set(wanted.among(header)),
        {i for n in wanted.texts for i in places_of(header, n)},
    )
    types = {place: pl.String for place, name in enumerate(header) if name in names}
    tops = enumerate(zip(*layout.sample[:_ROWS_GLANCED], strict=False))
    numbers = {place: top for place, top in tops if place in types and place not in texts}
    numbers = {place: top for place, top in numbers.items() if not all(map(_ANSWER.fullmatch, top))}
    if all(NUMBER.match(cell) for top in numbers.values() for cell in top):  # or 250.0 is a code
        for mark in ".,":
            proves = re.compile(rf"({PROVES_MARK.format(mark)})(?<![.,]0$)").search
            if fractions := [place for place, top in numbers.items() if any(map(proves, top))]:
                return types | dict.fromkeys(fractions, pl.Float64), mark
    return types, "."


def _survey(source: Source, separator: str, seeks_points: bool) -> tuple[bool, bool, int, int]:
    """Whether there are empty cells, and points; the lines, or 0 if no quote can join any; and how
    many at the end are empty.
    """
    data = np.frombuffer(source if isinstance(source, bytes) else np.memmap(source, mode="r"), "u1")

    def look(start: int) -> tuple[Any, ...]:
        piece = data[start : start + HEAD_BYTES + 1]
        is_separator = piece == ord(separator)
        return (
            (is_separator[1:] & is_separator[:-1]).any(),
            seeks_points and (piece == ord(".")).any(),
            (piece == ord('"')).any(),
            np.count_nonzero(piece[:HEAD_BYTES] == ord("\n")),
        )

    gaps, points, quotes, ends = np.sum(in_threads(look, range(0, len(data), HEAD_BYTES)), axis=0)
    tail = data[-1024:].tobytes()
    n_empty = max(tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") - 1, 0)
    return gaps > 0, points > 0, int(quotes and ends + (tail[-1:] != b"\n")), n_empty


def _even_rows(data: bytes, layout: Layout, is_unquoted: bool) -> Iterator[list[str]]:
    """The rows under the header, each as long as it."""
    width, number, separator = len(layout.header.cells), 0, layout.separator
    lines: list[str] = []
    text = lines_of(data, lines, "strict")
    rows = (
        (line.rstrip("\r\n").split(separator) for line in text)
        if is_unquoted
        else rows_of(text, separator)
    )
    try:
        with progress("Reading", data.count(b"\n")) as advance:
            for row in rows:
                if len(lines) > 1:  # only a well-formed quote may join lines, or rows would be lost
                    list(rows_of(lines, separator, strict=True))
                lines.clear()
                if (number := number + 1) % 10_000 == 0:
                    advance(10_000)
                if number <= layout.header.end:
                    continue
                # Between spaces, nothing shows which cell is missing.
                is_short = separator == " " and 0 < len(row) < width
                if is_short or (len(row) > width and extent(row) > width):
                    raise InputError(
                        f"row {number} has {extent(row)} cells, but the header has {width}; "
                        f"a cell that holds {separator!r} needs quotes around it"
                    )
                yield (row + [""] * width)[:width]
    except csv.Error:
        raise InputError(
            f"row {number + 1} opens a quote that is not closed, or has a cell of more than "
            f"{csv.field_size_limit():,} characters"
        ) from None


def _has_stray_quotes(data: bytes, layout: Layout) -> bool:
    """Many programs put tabs between cells and quote nothing. Then every line is a full row."""
    if layout.separator != "\t" or not _OPEN_QUOTE.search(data):
        return False
    lines = filter(None, data.splitlines()[len(layout.lines_above) :])
    return all(line.count(b"\t") == len(layout.header.cells) - 1 for line in lines)


def _refuse_swallowed_rows(body: pl.DataFrame, layout: Layout) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    has_break = pl.any_horizontal(pl.col(pl.String).str.contains("[\n\r]"))
    if body.width < 2 or not (joined := body.with_row_index("row").filter(has_break)).height:
        return
    usual = body.head(1000).fill_null("").to_dict(as_series=False).values()
    known = [None if all(map(NUMBER.match, filter(None, own))) else set(own) for own in usual]

    def is_row(line: str) -> bool:
        """It has the header's cells, with numbers where they belong, and a familiar one."""
        cells = line.split(layout.separator)
        if len(cells) != body.width and (len(cells) < body.width or None not in known):
            return False
        pairs = list(zip(cells, known, strict=False))
        numbers = [NUMBER.match(cell) for cell, values in pairs if values is None]
        return all(numbers) if numbers else any(cell in (values or ()) for cell, values in pairs)

    for position, *cells in joined.fill_null("").iter_rows():
        lines = list(filter(None, layout.separator.join(cells).splitlines()))
        if len(lines) > 1 and sum(map(is_row, lines)) >= max(2, 0.8 * len(lines)):
            raise InputError(
                f"row {layout.header.end + 1 + position} opens a quote that closes "
                f"{len(lines) - 1:,} lines later, but those lines look like rows; "
                'write a quotation mark in a cell as "", with quotes around the cell'
            )
