"""The cells of a column as tidy text, with a code for each row."""

import re
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array, is_missing
from watermelon._base.distinct import distinct, library_of, translated
from watermelon.io.forks import claim_polars_threads
from watermelon.io.header import tidy
from wmcore.numbering import number_column

_FEW = 1000
_TIDY = r"^[0-9A-Za-z]([ -~]*[!-~])?$"
_MIDNIGHT = re.compile(r"\d{4}-\d\d-\d\d 00:00:00(\.0+)?([-+]\d\d:\d\d)?")


class Names(NamedTuple):
    """A column of names: row `i` has `names[codes[i]]`. The names are sorted, and all occur."""

    codes: Array
    names: list[Any]

    def renamed(self, names: list[Any]) -> "Names":
        """With a new name for each old one. Those that get the same name become one."""
        place = {name: i for i, name in enumerate(sorted(set(names)))}
        return Names(recoded(self.codes, [place[name] for name in names]), list(place))

    def rows_of(self, names: Any) -> Array:
        """The mask of the rows that have any of these names."""
        chosen = set(names)
        return np.asarray(np.array([name in chosen for name in self.names])[self.codes])


def recoded(codes: Array, places: Any) -> Array:
    """`places[codes]`, in the narrowest type."""
    places = np.asarray(places)
    places = places.astype(np.min_scalar_type(int(places.max()) + 1))
    is_same = codes.dtype == places.dtype and np.array_equal(places, np.arange(len(places)))
    return codes if is_same else translated(codes, places)


def coded_texts(cells: Any) -> Names:
    """An empty cell has the text "". Only its own columns need polars, which a fork may not use."""
    if library_of(cells) == "polars" and not cells.dtype.is_numeric():
        claim_polars_threads()
        is_text, cells = cells.dtype.to_python() is str, cells.cast(str).fill_null("")
        codes, first_rows = number_column(cells)
        values = cells.gather(first_rows)
        if len(values) > _FEW and is_text and values.str.contains(_TIDY).all():  # as IDs are
            return Names(recoded(codes, values.rank("ordinal") - 1), values.sort().to_list())
    else:
        has_nulls = library_of(cells) == "polars" and cells.has_nulls()
        codes, values = distinct("the column", cells.to_list() if has_nulls else cells)
    texts = list(map(tidy, map(text_of, values)))
    if all(text.lower() in ("true", "false", "") for text in texts):
        texts = [text.lower() for text in texts]
    if all(_MIDNIGHT.fullmatch(text) for text in texts if text):
        texts = [text[:10] for text in texts]
    return Names(codes, texts).renamed(texts)


def text_of(value: object) -> str:
    """As a file would spell it."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]").item()
    if is_missing(value):
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
