"""The rows that `where=` chooses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.text import listing
from watermelon.io.coding import coded_texts, text_of
from watermelon.io.header import places_of, tidy
from watermelon.io.labels import essence, numbers_of, refuse_lookalikes
from watermelon.io.table import Table

_FLOAT32_STEP = 2.0**-23

Conditions = dict[str, list[Any]]  # for each column, the values that a row may have


def as_conditions(where: Any) -> Conditions:
    if not isinstance(where, Mapping | None):
        raise InputTypeError(f"where must be a dict of columns and their values, not {where!r}")
    return {tidy(key): as_list(values) or [values] for key, values in (where or {}).items()}


def as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.flat)
    if isinstance(value, list | tuple | set | range):
        return list(value)
    return [] if value is None else [value]


def matching(names: Sequence[Any], typed: Sequence[Any]) -> list[Any]:
    """The names that were meant: 1, "1.0" and "true" are one, and letter case need not agree."""
    if not typed:
        return []
    texts, places = [tidy(text_of(name)) for name in names], set()
    numbers = numbers_of(texts)
    for text in (coded_texts(np.fromiter([own], object)).names[0] for own in typed):
        (number,) = numbers_of([text])
        # The version 1.1 is not 1.10, but the seed 1 is 1.0.
        if not (same := places_of(texts, text)) or (number % 1 == 0 and number < 2**53):
            rounding = _FLOAT32_STEP if number % 1 else 0
            same += np.flatnonzero(np.isclose(numbers, number, rounding, 0)).tolist()
        places.update(same)
    return [names[place] for place in sorted(places)]


def filtered(table: Table, conditions: Conditions) -> tuple[Table, Conditions]:
    """The rows that meet every condition, and the conditions as the table spells them."""
    spelled = {}
    for key, values in conditions.items():
        codes, names = table.names(column := table.name_of(key), gaps=True)
        for value in values:
            if not matching(names, [value]):
                raise InputError(f"no row has {value!r} in {column!r}, only {listing(names)}")
        spelled[column] = chosen = matching(names, values)
        like = {essence(name): name for name in chosen}
        for name in sorted(set(names) - set(chosen)):
            refuse_lookalikes(f"in {column!r}, the values", [like.get(essence(name), name), name])
        if _is_merged(table, codes, names):
            raise InputError(
                f"column {column!r} has each value in the first of its rows only",
                "fill in the empty cells",
            )
        table = table.take(np.flatnonzero(np.isin(names, chosen)[codes]))
    return table, spelled


def _is_merged(table: Table, codes: Array, names: list[str]) -> bool:
    """As merged cells are when they are saved as CSV."""
    n_filled = np.count_nonzero(codes)
    return bool(table.path and not names[0] and codes[0] and n_filled == len(names) - 1 > 1)


def conditions_text(conditions: Conditions) -> str:
    return " and ".join(f"{name!r} is {listing(values)}" for name, values in conditions.items())
