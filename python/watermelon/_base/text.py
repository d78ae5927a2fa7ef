"""Users' values as plain text, and tables whose columns align with Chinese in them."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice

_UNSAFE = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # controls, direction marks, surrogates, line breaks


def printable(value: object) -> str:
    """`str(value)`, with every character that could steer a terminal spelled out."""
    if (text := str(value)).isprintable():
        return text
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSAFE else c for c in text)


def listing(values: Iterable[object], most: int = 10) -> str:
    """The first few values, for a message."""
    import numpy as np  # here, as `--help` needs this module and not NumPy

    shown = [repr(v.item() if isinstance(v, np.generic) else v) for v in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def no_column(name: str, columns: Sequence[str]) -> str:
    """The message for a column that is not there, with the nearest names."""
    from difflib import get_close_matches

    folded = {column.casefold(): column for column in columns}
    near = get_close_matches(name.casefold(), folded, cutoff=0.5)
    hint = f"did you mean {' or '.join(repr(folded[n]) for n in near)}? The" if near else "the"
    return f"there is no column {name!r}; {hint} columns are {listing(columns, 20)}"


def text_table(header: Sequence[object], rows: Iterable[Sequence[object]], *, left: int = 1) -> str:
    """A table with the first `left` columns aligned left and the others right."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < left else gap + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells)


def json_text(value: object) -> str:
    """Valid JSON: NaN and the infinities, which it cannot spell, become null."""
    import json

    loose = json.dumps(value, default=lambda array: array.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), ensure_ascii=False)
