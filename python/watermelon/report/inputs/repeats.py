"""Several rows of one item are taken together only if they are samples of one thing."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, Refusal
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import RUN
from watermelon.io.table import Table

_ITEMS_EXAMINED = 2000
_BALANCED_SHARE = 0.9  # of the items; a few samples may have failed
_ACCIDENT = 1e-4


def refuse_settings(
    table: Table, rows: Array, items: Array, used: Collection[str], output: str
) -> None:
    """A setting, such as a prompt, has each of its values equally often in every item.

    An answer varies at random. A column that only numbers the samples leaves the `output` alone.
    """
    repeated = np.flatnonzero(np.bincount(items) > 1)[:_ITEMS_EXAMINED]
    is_examined = np.isin(items, repeated)
    table = table.with_other_columns().take(rows[is_examined])
    items = repeated.searchsorted(items[is_examined])
    for column in table.columns_but([*filter(table.has, used)]):
        levels = None
        with suppress(Refusal, KeyError):  # it may be nested, or too large to have been read
            levels = None if RUN.fullmatch(column) else table.names(column, gaps=True)
        if not (levels and _is_balanced(items, levels.codes, len(levels.names))):
            continue
        if not _is_numbering(levels.names) or _has_effect(items, levels.codes, table, output):
            raise InputError(
                f"rows that differ in column {column!r} ({listing(levels.names, 5)}) would count "
                "as samples of one item",
                "keep one kind by {where}, or make each an item by adding the column to {id}; or "
                "if they are samples, pass {keep_all:True}",
            )


def _is_balanced(items: Array, codes: Array, n_levels: int) -> bool:
    if not 1 < n_levels <= np.bincount(items).max():
        return False
    size = (items.max() + 1) * n_levels
    counts = np.bincount(items * n_levels + codes.astype(np.intp), minlength=size)
    return bool(np.mean(np.ptp(counts.reshape(-1, n_levels), axis=1) == 0) >= _BALANCED_SHARE)


def _is_numbering(names: list[str]) -> bool:
    """Such as 0, 1, 2, or try1 and try2."""
    stem = re.sub(r"\d+$", "", names[0])
    numbers = {re.sub(r"^0+\B", "", name.removeprefix(stem)) for name in names}
    return any(numbers == {str(first + i) for i in range(len(names))} for first in (0, 1))


def _has_effect(items: Array, codes: Array, table: Table, output: str) -> bool:
    """By the score test for the levels in a two-way layout, as Cochran's Q is for 0 and 1."""
    from scipy.special import chdtrc

    if (values := table.amounts(output)) is None:
        return False
    residuals = values - (np.bincount(items, values) / np.bincount(items))[items]
    sizes, squares = np.bincount(codes), residuals @ residuals
    between = (np.bincount(codes, residuals) ** 2 / sizes).sum() * (len(items) - items.max() - 1)
    return bool(squares > 0 and chdtrc(len(sizes) - 1, between / squares) < _ACCIDENT)
