"""A column that was not named may show that the rows do not make one test set."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, Refusal
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import ID, LEARNER, METRIC, PART, called, headers
from watermelon.inference.ranking.runs import varies_within
from watermelon.io.table import Table
from watermelon.report.inputs.items import item_numbers
from watermelon.report.inputs.repeats import setting_among
from watermelon.report.inputs.request import Request
from watermelon.report.inputs.totals import MOST_ROWS_WITH_MARKS

_SPLIT = headers(
    "split|(sub|data[ _]?)?set|data[ _]?type|part(ition)?|phase|stage|usage|sample|划分|数据集|集合"
)
_TRAINING = re.compile(r"train(ing)?([ _]?set)?|in[- _]sample|训练集?", re.IGNORECASE)
_OF_KINDS = headers(f"is[ _]?(train|test)(ing)?|filter|{METRIC.pattern}")
_COUNT = headers(r"freq(uency)?|count|cnt|n|size|0|(n|num)[ _]\w+|频数|数量|[人个]数")
_FEW_ITEMS = 5
_MOST_CELLS = 1000  # of a confusion matrix that is written as a list
_OR_KEEP = "; or if they belong together, pass {keep_all:True}"


def refuse_pooled(table: Table, request: Request) -> None:
    free = free_columns(table.columns, request)
    for column, sizes in _read(table, telling_columns(free, request), _sizes).items():
        refuse_mixed(column, sizes)
    if request.label and needs_rows(free, request, len(table)):
        _refuse_stacked(table, free, request.label)
        _refuse_tallied(table, free, request)


def free_columns(columns: Sequence[str], request: Request) -> list[str]:
    named = *request.of_items, *request.outputs, *request.where, *request.id, request.model or ""
    used = set(map(str.casefold, named))
    return [name for name in columns if name.casefold() not in used and not request.keep_all]


def telling_columns(free: Sequence[str], request: Request) -> list[str]:
    """With an id, the rows of each item are checked instead."""
    of_items = [] if request.id else [*called(LEARNER, free), *called(_OF_KINDS, free)]
    return [*called(_SPLIT, free), *of_items]


def needs_rows(free: Sequence[str], request: Request, n_rows: int) -> bool:
    """Whether the rows are compared one by one, which only an ID or a count calls for."""
    has_design = request.id or request.cluster or request.within
    is_short = n_rows <= MOST_ROWS_WITH_MARKS
    return is_short and not has_design and bool(called(ID, free) or called(_COUNT, free))


def refuse_mixed(column: str, sizes: Mapping[Any, int]) -> None:
    """`sizes` are the numbers of rows with each value of one of the `telling_columns`."""
    names = sorted(str(name) for name in sizes if sizes[name] and name != "")
    if len(set(map(str.casefold, names))) < 2:
        return
    if LEARNER.fullmatch(column):
        if _FEW_ITEMS <= min(sizes.values()) == max(sizes.values()):
            raise InputError(
                f"column {column!r} seems to name several models ({listing(names, 5)})",
                "name it by {model}, and the items by {id}" + _OR_KEEP,
            )
    elif _OF_KINDS.fullmatch(column) or called(_TRAINING, names) or called(PART, names)[1:]:
        raise InputError(
            f"column {column!r} mixes {listing(names, 5)}",
            "keep one by {where}, or show each by {by}" + _OR_KEEP,
        )


def _refuse_stacked(table: Table, free: list[str], label: str) -> None:
    """Each example is there once for each model, checkpoint or setting, with its one label."""
    for column, items in _read(table, called(ID, free) if free[1:] else [], _numbered).items():
        if not _FEW_ITEMS <= items.max() + 1 < 0.6 * len(table):
            continue
        labels = table.names(label, gaps=True)
        if len(labels.names) > 1 and not varies_within(items, labels.codes):
            used = [name for name in table.columns if name == column or name not in free]
            if found := setting_among(table, np.arange(len(table)), items, used):
                raise InputError(
                    f"each {column!r} is there once for each {found[0]!r} ({listing(found[1], 5)})",
                    "if those are models, name the columns by {id} and {model}; or keep one by "
                    "{where}; or if they are parts of one case, name the first by {cluster}",
                )


def _refuse_tallied(table: Table, free: list[str], request: Request) -> None:
    """R's `table` and pandas' `value_counts` give each pair of values once, with its count."""
    if (counts := called(_COUNT, free)) and not request.weight and 2 < len(table) <= _MOST_CELLS:
        columns = dict.fromkeys([*request.answers, *request.outputs])
        codes = np.array([table.names(name, gaps=True).codes for name in columns])
        if np.unique(codes, axis=1).shape[1] == len(table) >= 1.5 * (int(codes.max()) + 1):
            raise InputError(
                f"no two rows are alike, so column {counts[0]!r} may count the examples",
                "repeat each row that often, or name it by {weight}; if it does not, pass "
                "{keep_all:True}",
            )


def _read(table: Table, columns: list[str], of: Callable[[Table, str], Any]) -> dict[str, Any]:
    table, found = table.with_other_columns(columns) if columns else table, {}
    for column in columns:
        with suppress(Refusal, KeyError):  # it may be nested, or too large to have been read
            found[column] = of(table, column)
    return found


def _sizes(table: Table, column: str) -> dict[str, int]:
    codes, names = table.names(column, gaps=True)
    return dict(zip(names, np.bincount(codes).tolist(), strict=False))


def _numbered(table: Table, column: str) -> Array:
    return np.asarray(item_numbers([table], (column,))[0][0], np.intp)
