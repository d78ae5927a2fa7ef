"""The rows that `where=` chooses."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.text import listing
from watermelon.io.coding import text_of
from watermelon.io.header import places_of, tidy
from watermelon.io.labels import value_of
from watermelon.io.table import Table

Conditions = dict[str, list[Any]]  # for each column, the values that a row may have


def as_conditions(where: Any) -> Conditions:
    if not isinstance(where, Mapping | None):
        raise InputTypeError(f"where must be a dict of columns and their values, not {where!r}")
    return {tidy(key): as_list(values) or [values] for key, values in (where or {}).items()}


def as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(value.flat)
    if isinstance(value, list | tuple | set):
        return list(value)
    return [] if value is None else [value]


def matching(names: Sequence[Any], typed: Sequence[Any]) -> list[Any]:
    """The names that were meant: 1, "1.0" and "true" are one, and letter case need not agree."""
    if not typed:
        return []
    texts, places = [tidy(text_of(name)) for name in names], set()
    for text in map(tidy, map(text_of, typed)):
        value = value_of(text)
        equal = (i for i, own in enumerate(texts) if value is not None and value_of(own) == value)
        places |= {*places_of(texts, text), *equal}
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
        table = table.take(np.flatnonzero(np.isin(names, chosen)[codes]))
    return table, spelled


def conditions_text(conditions: Conditions) -> str:
    return " and ".join(f"{name!r} is {listing(values)}" for name, values in conditions.items())
