"""Several rows of one item are taken together only if they are samples of one thing."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, Refusal
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import SAMPLE
from watermelon.inference.ranking.runs import is_run
from watermelon.io.table import Table

_ITEMS_EXAMINED = 2000
_BALANCED_SHARE = 0.9  # of the items; a few samples may have failed


def refuse_settings(table: Table, rows: Array, items: Array, used: Collection[str]) -> None:
    if found := setting_among(table, rows, items, used):
        raise InputError(
            f"rows that differ in column {found[0]!r} ({listing(found[1], 5)}) would count as "
            "samples of one item",
            "keep one kind by {where}, or make each an item by adding the column to {id}; or "
            "if they are samples, pass {keep_all:True}",
        )


def setting_among(
    table: Table, rows: Array, items: Array, used: Collection[str]
) -> tuple[str, list[str]] | None:
    """A setting, such as a prompt, has each of its values equally often in every item.

    So has the number of the sample, which only its name gives away. An answer varies at random.
    """
    repeated = np.flatnonzero(np.bincount(items) > 1)[:_ITEMS_EXAMINED]
    is_examined = np.isin(items, repeated)
    table = table.with_other_columns().take(rows[is_examined])
    items = repeated.searchsorted(items[is_examined])
    for column in table.columns_but([*filter(table.has, used)]):
        levels = None
        with suppress(Refusal, KeyError):  # it may be nested, or too large to have been read
            levels = None if is_run(table, column, SAMPLE) else table.names(column, gaps=True)
        if levels and _is_balanced(items, levels.codes, len(levels.names)):
            return column, levels.names
    return None


def _is_balanced(items: Array, codes: Array, n_levels: int) -> bool:
    if not 1 < n_levels <= np.bincount(items).max():
        return False
    size = (items.max() + 1) * n_levels
    counts = np.bincount(items * n_levels + codes.astype(np.intp), minlength=size)
    return bool(np.mean(np.ptp(counts.reshape(-1, n_levels), axis=1) == 0) >= _BALANCED_SHARE)
