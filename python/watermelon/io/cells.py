"""A source of a table: its bytes, what is asked of it, and what it is read into."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon.io.header import place_of

Source = Path | bytes  # a file on disk, or in memory
HEAD_BYTES = 1 << 18


class Wanted(NamedTuple):
    """The columns that the header must have. Those in `texts` must keep their spelling."""

    names: list[str]
    texts: list[str]
    others_too: bool
    has_header: bool = True

    def among(self, header: list[str]) -> list[str]:
        """The columns to read, as the header spells them."""
        if self.others_too:
            return header
        counts = Counter(header)  # a search for each of many names would take quadratic time
        spelled = (n if counts[n] == 1 else header[place_of(header, n)] for n in self.names)
        return list(dict.fromkeys(spelled))


class Cells(NamedTuple):
    """The header, and by name those columns that were read: arrays, or series of any library.

    `rows` has the number that a spreadsheet shows beside each row. `notes` tell the user what was
    left out or assumed. A file `is_regional` if it may have been saved with decimal commas; the
    `sample`, of the first cells of all its columns, may tell.
    """

    header: list[str]
    columns: Mapping[str, Any]
    rows: range | Array
    notes: tuple[str, ...] = ()
    is_regional: bool = False
    sample: Sequence[str] = ()
    name: str = ""  # for errors, if it is one of several files


def loaded(source: Source) -> bytes:
    require_room(source)
    return source if isinstance(source, bytes) else source.read_bytes()


def require_room(source: Source) -> None:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    require_memory("reading this file as text", 3 * size)
