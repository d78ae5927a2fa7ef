"""Where a table's header is, and what it calls the columns."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from statistics import median_high
from typing import NamedTuple

from watermelon._base.errors import InputError
from watermelon._base.text import listing, no_column

ROWS_SEARCHED = 200
NUMBER = re.compile(r"[-+]?[.,]*\d[\d.,]*")
_MOST_LEVELS = 4

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """`cells` name the columns, and the data begins after `end` rows.

    `titles` has the text of each row that is left out above it, by the row's number.
    """

    cells: list[str]
    end: int
    titles: dict[int, list[str]]


def tidy(text: object) -> str:
    """A name without the differences that nobody can see."""
    if (name := str(text)).isascii():
        return name.strip()
    with suppress(UnicodeError):  # under an ASCII locale, arguments arrive as escaped bytes
        name = name.encode(errors="surrogateescape").decode()
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b")


def header_names(cells: Sequence[object]) -> list[str]:
    return [tidy(cell) or f"Unnamed: {place}" for place, cell in enumerate(cells)]


def places_of(header: Sequence[str], column: object) -> list[int]:
    """Of the columns with that name, or failing those, with it in another letter case."""
    name = tidy(column)
    return [i for i, other in enumerate(header) if other == name] or [
        i for i, other in enumerate(header) if other.casefold() == name.casefold()
    ]


def place_of(header: Sequence[str], column: object) -> int:
    """Where `column` is, or an error with the nearest names."""
    name, places = tidy(column), places_of(header, column)
    if len(places) == 1:
        return places[0]
    if len(spellings := sorted({header[place] for place in places})) > 1:
        raise InputError(f"{name!r} could be any of the columns {listing(spellings)}")
    if places:
        raise InputError(
            f"{len(places)} columns are called {spellings[0]!r}; give each a name of its own"
        )
    remedy = "if the table has no header, pass {header:False}" if name.isdecimal() else ""
    raise InputError(no_column(name, header), remedy)


def names_all(row: Sequence[str], wanted: Collection[str], *, any_case: bool = True) -> bool:
    spelled = str.casefold if any_case else str
    return bool(wanted) and set(map(spelled, wanted)) <= {spelled(tidy(cell)) for cell in row}


def find_header(rows: Rows, wanted: Collection[str], has_header: bool = True) -> Header:
    """From the first rows of a file. Without a header, the columns are called 1, 2 and so on."""
    if not has_header:
        return Header([str(place + 1) for place in range(max(map(extent, rows), default=0))], 0, {})
    rows = _with_levels_joined(rows)
    at = _header_row(rows, wanted)
    titles = {i + 1: list(filter(tidy, row)) for i, row in enumerate(rows[:at]) if extent(row)}
    for number, cells in titles.items():
        row = rows[number - 1]
        if cells[1:] and extent(row) >= extent(rows[at]) and _fits(row, rows[at + 1 :]):
            raise InputError(
                f"row {number} looks like data, but the header is row {at + 1}; "
                "move the header to the top, or remove the rows above it"
            )
    return Header(list(rows[at]), at + 1, titles)


def _with_levels_joined(rows: Rows) -> Rows:
    """A header of several rows, as pandas and merged cells make it, moved into the last of them.

    Each upper level repeats a name. pandas adds a row that holds only the names of its index.
    """
    first = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    top = rows[first : first + _MOST_LEVELS + 2]
    width = max(map(extent, top), default=0)
    top = [[*row, *[""] * width][:width] for row in top]
    if len(top) > 2 and _has_merged_cells(*top[:3]):
        top[1] = [lower or upper for upper, lower in zip(top[0], top[1], strict=True)]
        top[0] = [next(filter(None, top[0][i::-1]), "") for i in range(width)]
    if not top or not _repeats(top[0]):
        return rows
    for n_levels in range(2, min(_MOST_LEVELS + 1, len(top))):
        levels, below = top[:n_levels], top[n_levels]
        is_index = extent(below) < width - 1 and not any(map(NUMBER.match, below))
        n_index = extent(below) if is_index else 0
        is_text = not any(_has_numbers(level[1:]) for level in levels)
        if not (n_index or (is_text and _has_numbers(below[1:]))):
            continue
        telling = [level for level in levels if len(set(level[max(n_index, 1) :])) > 1]
        is_enough = all(levels[-1][1:]) and not _repeats(levels[-1])
        joined = levels[-1:] if is_enough or not telling else map(_with_level_name, telling)
        columns = zip(*joined, strict=True)
        cells = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
        cells[:n_index] = below[:n_index]
        if not _repeats(cells):
            end = first + n_levels + bool(n_index)
            return [*rows[:first], *[[]] * (end - first - 1), cells, *rows[end:]]
    return rows


def _with_level_name(level: Sequence[str]) -> Sequence[str]:
    """Bare numbers say too little: "seed", 0, 1 gives "seed 0" and "seed 1"."""
    name, *cells = level
    if name and not name.isdecimal() and "".join(cells).isdecimal():
        return [name, *(cell and f"{name} {cell}" for cell in cells)]
    return level


def _has_merged_cells(upper: Sequence[str], lower: Sequence[str], data: Sequence[str]) -> bool:
    """Saved as CSV, a merged cell keeps its name in its first place only."""
    return (
        any(upper[i - 1] and not upper[i] and lower[i] for i in range(1, len(upper)))
        and (_repeats(lower) or any(a and not b for a, b in zip(upper, lower, strict=True)))
        and not _has_numbers([*upper, *lower])
        and sum(_has_numbers([cell]) for cell in data) >= len(data) / 2
    )


def _repeats(row: Sequence[str]) -> bool:
    names = list(filter(None, row))
    return len(set(names)) < len(names)


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(NUMBER.fullmatch(cell.split()[0]) for cell in cells if cell.strip())


def _header_row(rows: Rows, wanted: Collection[str]) -> int:
    """The first that names the `wanted` columns, or else the first as full as the data."""
    if len(wanted) > 1 and rows and names_all(rows[0], wanted, any_case=False):
        return 0
    filled = {i: n for i, row in enumerate(rows) if (n := sum(bool(c.strip()) for c in row))}
    if not filled:
        raise InputError("the file is empty")
    several = [i for i in filled if filled[i] > 1] or list(filled)
    # One name in another case proves little: Y may be a label under a header that lacks y.
    for any_case in False, len(wanted) > 1:
        for i in several:
            if names_all(rows[i], wanted, any_case=any_case):
                return i
    usual = median_high(filled[i] for i in several)
    reach = median_high(extent(rows[i]) for i in several)
    full = next(i for i in several if filled[i] >= usual - 1 and extent(rows[i]) >= reach)
    if full != several[0] and is_data(rows[full], rows[full + 1 :]):
        return several[several.index(full) - 1]  # a header that is too short, and no title
    return full


def extent(row: Sequence[str]) -> int:
    """How many cells a row has, without the empty ones at its end."""
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def _fits(row: Sequence[str], below: Rows) -> bool:
    """Whether every cell is like its column's, which in a note such as `Seed,42` it is not."""

    def is_like(cell: str, column: Sequence[str]) -> bool:
        if any(map(NUMBER.fullmatch, map(str.strip, column))):
            return bool(NUMBER.match(cell.strip())) or cell in column
        return cell in column or len(set(column)) == len(column)  # such as IDs

    columns = zip(*filter(extent, below), strict=False)
    return is_data(row, below) and all(map(is_like, row, columns))


def is_data(row: Sequence[str], below: Rows) -> bool:
    """Names are not numbers, and do not come again in their own column."""
    cells = {(place, cell) for place, cell in enumerate(row) if cell.strip()}
    return any(NUMBER.fullmatch(cell.strip()) for _, cell in cells) or any(
        cells.intersection(enumerate(other)) for other in below
    )
