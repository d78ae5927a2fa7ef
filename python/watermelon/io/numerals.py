"""Numbers as people write them: 0,5 and 1,234.5 and 93% and −1."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from watermelon._base.arrays import Array
from watermelon.io.forks import claim_polars_threads

_PLAIN_SIGNS = dict(
    zip("０１２３４５６７８９．－−％\xa0\u202f\u2009’", "0123456789.--%   '", strict=True)
)
PROVES_MARK = r"^-?0[{0}]\d|\d[{0}](\d\d?|\d{{4,}})$"  # the mark cannot be one of thousands
_OTHER_MARK = {".": ",", ",": "."}
_CELLS_SAMPLED = 1000


def spelled_numbers(
    column: Any,
    others: Iterable[Any],
    refuse: Callable[[Array, str], None],
    *,
    is_regional: bool,
    suffix: str,
) -> Array:
    """The values of text without its `suffix`, or NaN; `refuse` raises for the rows of a mask.

    The column's own cells settle its decimal mark, or failing that the `others`. In a file that
    `is_regional`, as one with semicolons is, a point may well mark thousands.
    """
    claim_polars_threads()

    def texts(cells: Any) -> pl.Series:
        own = pl.Series(cells).cast(pl.String)
        return own.str.replace(suffix, "") if suffix else own

    return _values(texts(column), map(texts, others), refuse, is_regional).cast(float).to_numpy()


def _values(
    cells: pl.Series,
    others: Iterable[pl.Series],
    refuse: Callable[[Array, str], None],
    is_regional: bool,
) -> pl.Series:
    top = cells.head(_CELLS_SAMPLED)
    mark = next((mark for mark in ".," if top.str.contains(PROVES_MARK.format(mark)).any()), None)
    if mark or not cells.str.contains(".", literal=True).any():  # as most files are written
        pointed = cells.str.replace_many({",": ".", ".": "?"}) if mark == "," else cells
        if not (values := pointed.cast(pl.Float64, strict=False)).has_nulls():
            return values
    marks = _proven_marks([cells])
    cells = _plain_signs(cells)
    if cells.str.contains("(?i)^(true|false)$").all():
        return cells.str.to_lowercase() == "true"
    if (is_share := cells.str.ends_with("%")).any():
        refuse((~is_share & (cells != "")).fill_null(False).to_numpy(), "lacks the others' %")
    point, comma = _parsed(cells, "."), _parsed(cells, ",")
    if marks or point.null_count() != comma.null_count():
        is_comma = marks == {","} or (marks != {"."} and comma.null_count() < point.null_count())
        values, other, mark = (comma, point, ",") if is_comma else (point, comma, ".")
        is_mixed = values.is_null() & other.is_not_null()
        refuse(is_mixed.to_numpy(), f"is among numbers with the decimal mark {mark!r}")
        return values
    if (differ := (point != comma).fill_null(False)).any():
        elsewhere = _proven_marks(others)
        has_commas = cells.str.contains(",", literal=True).any()
        if has_commas and len(elsewhere) == 1:
            return comma if elsewhere == {","} else point
        is_uneven = is_regional and not elsewhere and (point == comma).any()  # 1.200 beside 950
        if has_commas or elsewhere == {","} or is_uneven:
            fault = "could be a fraction or thousands; write it with no mark for thousands"
            refuse(differ.to_numpy(), f"{fault}, or with one more decimal")
    return point


def _plain_signs(cells: pl.Series) -> pl.Series:
    return cells.str.replace_many(_PLAIN_SIGNS).str.strip_chars()


def _parsed(cells: pl.Series, mark: str) -> pl.Series:
    """The cells' values if `mark` is the decimal mark, and null for those that then have none."""
    grouping = f"[{_OTHER_MARK[mark]} ']"
    bare = cells.str.strip_suffix("%").str.strip_chars_end()
    is_grouped = bare.str.contains(rf"^[-+]?[1-9]\d{{0,2}}({grouping}\d{{3}})+([{mark}]\d*)?$")
    bare = bare.str.replace_all(grouping, "").zip_with(is_grouped, bare)
    if mark == ",":
        bare = bare.str.replace_many({",": ".", ".": "?"})
    # An exponent gives 93.1% the very value of 0.931, which a division would not.
    return (bare + "e-2").zip_with(cells.str.ends_with("%"), bare).cast(pl.Float64, strict=False)


def _proven_marks(columns: Iterable[pl.Series]) -> set[str]:
    """The decimal marks without which some cell would not be a number."""
    marks = set()
    for column in columns:
        cells = _plain_signs(column)
        has_point, has_comma = (_parsed(cells, mark).is_not_null() for mark in ".,")
        marks |= {"."} if (has_point & ~has_comma).any() else set()
        marks |= {","} if (has_comma & ~has_point).any() else set()
    return marks
