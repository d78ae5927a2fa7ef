"""From the cells under a header, of text or of a sheet, to named columns with no empty row."""

import numpy as np
import polars as pl

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, warn
from watermelon._base.text import listing
from watermelon.io.cells import Cells
from watermelon.io.header import NUMBER, Header, header_names, tidy


def under_header(header: Header, body: pl.DataFrame) -> Cells:
    """The columns of `body` are called by their places, "0" and so on. Some may be left out."""
    top = [*header.cells, *[""] * (body.width - len(header.cells))]
    columns = {int(column.name): column for column in body}
    margins = {i for i, column in columns.items() if not tidy(top[i]) and _is_empty(column).all()}
    rows: range | Array = range(header.end + 1, header.end + 1 + body.height)
    notes = [f"left out row {listing(header.titles)} above the header"] if header.titles else []
    if doubtful := [number for number, cells in header.titles.items() if cells[1:]]:
        warn(
            f"the header is row {header.end}; left out above it: row {listing(doubtful)}",
            UserWarning,
        )
    if not is_all_data(header, body):
        same = (column.cast(pl.String).fill_null("") == top[i] for i, column in columns.items())
        is_header = np.all([column.to_numpy() for column in same], axis=0)
        if is_header.any() and not any(NUMBER.fullmatch(cell.strip()) for cell in top):
            raise InputError(f"row {rows[is_header.argmax()]} repeats the header; remove it")
        is_kept = ~np.all([_is_empty(column) for column in columns.values()], axis=0)
        rows, mask = np.arange(rows[0], rows[-1] + 1)[is_kept], pl.Series(is_kept)
        columns = {place: column.filter(mask) for place, column in columns.items()}
        if len(rows) and (n_empty := rows[-1] - header.end - len(rows)):
            notes.append(f"left out {n_empty:,} empty row" + "s" * int(n_empty > 1))
    names = {i: name for i, name in enumerate(header_names(top)) if i not in margins}
    by_name = {names[place]: column for place, column in columns.items() if place in names}
    return Cells(list(names.values()), by_name, rows, tuple(notes))


def is_all_data(header: Header, body: pl.DataFrame) -> bool:
    """Whether one column proves that no row is empty, or is the header again."""

    def is_proof(column: pl.Series) -> bool:
        if column.has_nulls() or column.dtype != pl.String:
            return not column.has_nulls()
        name = [*header.cells[int(column.name) :], ""][0]
        return not ((column < "!") | (column == name)).any()  # spaces come before any other sign

    return body.is_empty() or any(map(is_proof, sorted(body, key=lambda c: c.dtype == pl.String)))


def _is_empty(column: pl.Series) -> Array:
    if column.dtype != pl.String:
        return column.is_null().to_numpy()
    return (column.str.strip_chars().fill_null("") == "").to_numpy()
