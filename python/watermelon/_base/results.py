"""What every result can do: be a data frame, a flat dict, and a table in a notebook."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from html import escape
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from watermelon._base.errors import InputError, LimitError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.text import printable

_MOST_ROWS = _MOST_COLUMNS = 30
_ROWS_AT_EACH_END = 5
_LONGEST_CELL = 200


class Result:
    """The base of the result types.

    A result that is one row needs nothing more. One with many rows overrides `to_frame`, and
    lists in `_keyed_by` the columns that name a row, if `to_dict` is to hold the rows too.
    """

    __slots__ = ()
    _keyed_by: ClassVar[tuple[str, ...]] = ()

    def to_frame(self) -> Frame:
        """The result as a data frame of one row.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.

        Examples
        --------
        >>> import watermelon as wm
        >>> len(wm.binomial_test(3, 10, 0.5).to_frame())
        1
        """
        return data_frame({name: [value] for name, value in self.to_dict().items()})

    def to_dict(self) -> dict[str, float | str]:
        """The result's numbers and text in a flat dict, for an experiment tracker.

        Returns
        -------
        dict
            Python's own `int`, `float`, `bool` and `str`. A name with several parts is joined by
            slashes, as in `"forest/f1/estimate"`. Arrays, and values that are `None`, are left out.

        Examples
        --------
        >>> import watermelon as wm
        >>> wm.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).to_dict()["area"]
        0.75
        """
        flat: dict[str, float | str] = {}
        for name, value in _leaves(self, ()):
            _add(flat, name, value)
        return flat

    def _facts(self) -> Mapping[Any, object]:
        """What `to_dict` flattens. Values may be mappings or results, and keys may be tuples."""
        names: list[str] = [field.name for field in fields(self)] if is_dataclass(self) else []
        facts: dict[Any, object] = {n: getattr(self, n) for n in names if not n.startswith("_")}
        if self._keyed_by:
            columns = _lists(self.to_frame())
            keys = zip(*(columns.pop(name) for name in self._keyed_by), strict=True)
            for key, *cells in zip(keys, *columns.values(), strict=True):
                for name, cell in zip(columns, cells, strict=True):
                    _add(facts, _name((*key, name)), cell)
        return facts

    def _caption(self) -> str:
        """The words under the table."""
        return getattr(self, "conclusion", "")

    def _repr_html_(self) -> str | None:
        try:
            return html_table(self.to_frame(), self._caption())
        except LimitError:
            return None  # the notebook then shows the text


def _leaves(value: object, path: tuple[object, ...]) -> Iterator[tuple[str, float | str]]:
    if isinstance(value, Result):
        value = value._facts()
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, path + (key if isinstance(key, tuple) else (key,)))
    elif (plain := _plain(value)) is not None:
        yield _name(path), plain


def _name(path: tuple[object, ...]) -> str:
    return "/".join(str(part) for part in path if part is not None)


def _add(named: dict[Any, Any], name: str, value: object) -> None:
    if name in named:
        raise InputError(f"two values would have the name {name!r}; use to_frame()")
    named[name] = value


def _plain(value: Any) -> float | str | None:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool | int | str):
        return value
    return as_float(value) if isinstance(value, Real) else None


def as_float(number: Any) -> float:
    """Infinite for an int or a fraction that is too large."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _lists(frame: Frame) -> dict[Any, list[Any]]:
    """The columns, with None for a missing name, which pandas turns into NaN."""
    columns = {name: frame[name].to_list() for name in frame.columns}
    for cells in columns.values():
        if any(isinstance(cell, str) for cell in cells):
            cells[:] = [
                None if isinstance(cell, float) and cell != cell else cell for cell in cells
            ]
    return columns


def html_table(frame: Frame, caption: str = "") -> str:
    """A frame as HTML. A long one shows its two ends, and a wide one its first columns."""
    n_rows, n_columns = frame.shape
    is_long = n_rows > _MOST_ROWS
    parts = [frame.head(_ROWS_AT_EACH_END), frame.tail(_ROWS_AT_EACH_END)] if is_long else [frame]
    names = list(frame.columns)[:_MOST_COLUMNS]
    more = ["…"] * (n_columns > _MOST_COLUMNS)

    def line(tag: str, cells: list[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_cell(cell)}</{tag}>" for cell in cells + more) + "</tr>"

    def body(part: Frame) -> str:
        rows = zip(*_lists(part[names]).values(), strict=True)
        return "".join(line("td", list(row)) for row in rows)

    rows = line("td", ["…"] * len(names)).join(map(body, parts))
    notes = [f"{n_rows:,} rows × {n_columns:,} columns"] * bool(is_long or more)
    words = "".join(f"<p>{escape(printable(text))}</p>" for text in notes + caption.splitlines())
    # Without these classes, MathJax reads the text between two dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore"><table class="dataframe">'
        f"<thead>{line('th', names)}</thead><tbody>{rows}</tbody></table>{words}</div>"
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    text = "" if value is None else printable(value)
    return escape(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")
