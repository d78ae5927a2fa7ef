"""What is asked of a source, and what every source is read into."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from watermelon._base.arrays import Array
from watermelon.io.header import place_of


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
