"""A column that was not named may show that the rows do not make one test set."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from watermelon._base.errors import InputError, Refusal
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import LEARNER, PART, called, headers
from watermelon.io.table import Table
from watermelon.report.inputs.request import Request

_SPLIT = headers("split|(sub|data[ _]?)?set|part(ition)?|phase|stage|usage|划分|数据集|集合")
_COUNT = headers("freq(uency)?|count|n|频数|[人个]数")
_TRAINING = re.compile("train|训练", re.IGNORECASE)
_FEW_ITEMS = 5
_MOST_CELLS = 1000  # of a confusion matrix that is written as a list


def telling_columns(columns: Sequence[str], request: Request) -> list[str]:
    named = *request.of_items, *request.outputs, *request.where, *request.id, request.model or ""
    free = [name for name in columns if name.casefold() not in map(str.casefold, named)]
    of_models = [] if request.model or request.id else called(LEARNER, free)
    return [] if request.keep_all else [*called(_SPLIT, free), *of_models]


def refuse_mixed(column: str, sizes: Mapping[Any, int]) -> None:
    """`sizes` are the numbers of rows with each value of one of the `telling_columns`."""
    names = sorted(str(name) for name, size in sizes.items() if size)
    remedy = "; or if they belong together, pass {keep_all:True}"
    if LEARNER.fullmatch(column):
        if len(names) > 1 and _FEW_ITEMS <= min(sizes.values()) == max(sizes.values()):
            raise InputError(
                f"column {column!r} seems to name several models ({listing(names, 5)})",
                "name it by {model}, and the items by {id}" + remedy,
            )
    elif 0 < len([*filter(_TRAINING.match, parts := called(PART, names))]) < len(parts):
        raise InputError(
            f"column {column!r} mixes {listing(names, 5)}",
            "keep one by {where}, or show each by {by}" + remedy,
        )


def refuse_pooled(table: Table, request: Request) -> None:
    if columns := telling_columns(table.columns, request):
        table = table.with_other_columns(columns)
    for column in columns:
        sizes = {}
        with suppress(Refusal, KeyError):  # it may be nested, or too large to have been read
            codes, names = table.names(column, gaps=True)
            sizes = dict(zip(names, np.bincount(codes).tolist(), strict=False))
        refuse_mixed(column, sizes)


def refuse_tallied(
    columns: Sequence[str], request: Request, n_rows: int, answers: Callable[[], Table]
) -> None:
    """R's `table` and pandas' `value_counts` give each pair of classes once, with its count."""
    counts = [name for name in called(_COUNT, columns) if name not in request.answers]
    is_open = request.predictions and not (request.weight or request.keep_all or request.scores)
    if counts and is_open and request.label and 2 < n_rows <= _MOST_CELLS:
        table = answers()
        codes = np.array([table.names(name, gaps=True).codes for name in request.answers])
        if len(np.unique(codes, axis=1).T) == n_rows >= 1.5 * (codes.max() + 1):
            raise InputError(
                f"each row has other classes, so column {counts[0]!r} may count the examples",
                "repeat each row that often, or name it by {weight}; if it does not, pass "
                "{keep_all:True}",
            )
