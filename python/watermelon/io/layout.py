"""How the lines of a text are cut into cells, as its first lines show."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from watermelon.io.cells import Wanted
from watermelon.io.header import ROWS_SEARCHED, Header, extent, find_header, is_data, names_all

_SEPARATORS = "\t;,|"  # a tie goes to the first, as commas are also found inside numbers
_NO_SEPARATOR = re.compile(rb'"[^"\n]*"|(?<=\d),(?=\d)')
_QUOTED_CELL = re.compile(rb'"(?<![^\t;,\n]")(?:[^"]++|"")*+(?:"(?![^\t;,\r\n])|\Z)')
_BYTES_SAMPLED = 4096


class Layout(NamedTuple):
    """`sample` has the first rows of data, which follow the `lines_above`."""

    separator: str
    header: Header
    sample: list[list[str]]
    lines_above: list[str]


def find_layout(head: bytes, wanted: Wanted) -> Layout:
    """The separator is the one that finds the wanted columns, or splits the most rows alike."""
    separators = [separator for separator in _SEPARATORS if separator.encode() in head]
    if separators[1:]:  # a cell of many lines may look like a table of its own
        bare = without_quoted_cells(head[: 8 * _BYTES_SAMPLED])
        separators = [separator for separator in separators if separator.encode() in bare]
    separators = separators or [","]
    outside_cells = _NO_SEPARATOR.sub(b"", head[:_BYTES_SAMPLED])
    if not any(separator.encode() in outside_cells for separator in separators):
        separators.append(" ")
    splits: dict[str, list[list[str]]] = {separator: [] for separator in separators}
    for separator, rows in splits.items():
        with suppress(csv.Error):  # a quote left open, which the full reading will name
            rows.extend(islice(rows_of(lines_of(head), separator), ROWS_SEARCHED))

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row in splits[separator] if len(row) > 1]
        alike = max(Counter(map(len, rows)).values(), default=0)
        if separator == " " and alike < 0.5 * sum(map(any, splits[separator])):
            return False, -1, 0  # one column, with spaces in some cells
        is_header = wanted.has_header and any(names_all(row, wanted.names) for row in rows)
        return is_header, len(rows), alike

    separator = max(splits, key=merit)
    rows = splits[separator]
    if separator == " " and len(wanted.names) == 1 and [*wanted.names] in splits[separators[0]]:
        separator, rows = separators[0], splits[separators[0]]
    if wanted.has_header and len(rows) > 1:
        rows[0] = _completed(rows[0], list(filter(any, rows[1:])), separator, head, wanted.names)
    header = find_header(rows, wanted.names, wanted.has_header)
    lines: list[str] = []
    list(islice(rows_of(lines_of(head, lines), separator), header.end))
    return Layout(separator, header, list(filter(None, rows[header.end :])), lines)


def without_quoted_cells(head: bytes) -> bytes:
    return _QUOTED_CELL.sub(b"", head)


def _completed(
    top: list[str], below: list[list[str]], separator: str, head: bytes, wanted: list[str]
) -> list[str]:
    """R gives its row names no cell in the header, and NumPy marks the header with a #."""
    if separator == " " and top[:1] == ["#"]:
        return top[1:]
    if top and top[0].startswith("# ") and top[0][2:] in wanted:
        return [top[0][2:], *top[1:]]
    # Without quotes, a surplus cell among commas is more likely half of a decimal number.
    has_row_names = (
        (separator in "\t " or (head.startswith(b'"') and b'\n"' in head))
        and extent(top) > 1
        and {extent(row) for row in below[:-1] or below} == {extent(top) + 1}
        and len({row[0] for row in below}) == len(below)
        and is_data(below[0], below[1:])  # or else that is the header, under a title
    )
    return ["", *top] if has_row_names else top


def lines_of(data: bytes, seen: list[str] | None = None, errors: str = "ignore") -> Iterator[str]:
    """A file's head may end within a character, so by default `errors` are ignored."""
    for line in io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors, newline=""):
        if seen is not None:
            seen.append(line)
        yield line


def rows_of(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.rstrip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
