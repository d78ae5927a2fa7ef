"""A spreadsheet's rows of totals or means, which are made of numbers like any other."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, Refusal
from watermelon.io.coding import text_of
from watermelon.io.footers import block_past_ceiling, block_with_mean
from watermelon.io.header import tidy
from watermelon.io.labels import numbers_of
from watermelon.io.subtotals import marked_subtotals, summaries_of_groups, summaries_of_runs
from watermelon.io.table import Table
from watermelon.io.totals import DOUBTFUL, SURE, Whole, shortlist, summary_rows
from watermelon.io.words import FOOTER, plain
from watermelon.report.inputs.profile import Profile
from watermelon.report.inputs.request import Request

MOST_ROWS_WITH_MARKS = 20_000  # in a longer table, the columns that are not in use stay unread
_MOST_CELLS_GROUPED = 200_000
_LEAST_TOTAL = _FEW_AMOUNTS = 5
_MANY_ROWS = 30
_MISSING_CODES = 999, 9999, 99_999, 999_999
_NAME_PARTS = slice(None), slice(2), slice(5), slice(-2, None), slice(-5, None)


def may_hold_totals(profile: Profile, request: Request) -> bool:
    """Not if each label is there twice. Among two classes, a total shows as a third."""
    is_lone = not profile.labels or (len(profile.labels) > 2 and 1 in profile.labels.values())
    is_open = bool(request.predictions) and not (request.is_binary or request.keep_all)
    return is_lone and is_open and not np.isnan(numbers_of([*profile.labels])).any()


def amounts_of(table: Table, request: Request) -> list[Array]:
    """The labels and the predictions; none if they are classes, or have a bad cell."""
    with suppress(InputError):
        return [table.numbers(column) for column in request.answers]
    return []


def check_totals(table: Table, request: Request, whole: Whole | None = None) -> list[str]:
    """Refuse a row that sums up others, and remark on one that might.

    The table has all the rows, or the shortlists and the ends of the parts of the `whole`.
    """
    if not (amounts := amounts_of(table, request)):
        return []
    label, truth, is_complete = request.answers[0], amounts[0], whole is None
    whole = whole or Whole.of(amounts)
    places = shortlist(amounts, whole)
    listed = [own[places] for own in amounts]
    _refuse_codes(request, listed)
    is_odd = np.count_nonzero(listed[0] > 1) == 1 and listed[0].max() >= _LEAST_TOTAL
    suspected = [int(listed[0].argmax())] if is_odd else []  # among shares, it is hardly data
    chances = summary_rows(listed, whole, suspected=suspected)
    rows = [places[row] for row, chance in chances.items() if chance < SURE]
    rows = rows or summaries_of_runs(amounts)
    rows = rows or block_with_mean(amounts, whole) or block_past_ceiling(amounts)
    if not rows and is_complete and len(table) <= MOST_ROWS_WITH_MARKS:
        rows = _named_ends(table) or marked_subtotals(amounts, partial(_marks, table))
        rows = rows or summaries_of_groups(amounts, _groupings(table, request))
    if rows:
        fault = "sums up other rows, as a total or a mean does"
        remedy = "remove all such rows, or if they are data, pass {keep_all:True}"
        if not is_complete:
            raise InputError(f"column {label!r}: {truth[rows[0]]:g} {fault}", remedy)
        table.refuse(label, np.isin(np.arange(len(table)), rows), fault, remedy)
    return [
        f"The row labelled {listed[0][row]:g} sums up others, perhaps by chance; it counts as data."
        for row in list(chances)[:1]
        if chances[row] < DOUBTFUL
    ]


def _refuse_codes(request: Request, extremes: list[Array]) -> None:
    """Such as -9999 far from all other amounts, or a judge's -1 among marks that count from 1."""
    for column, values in zip(request.answers, extremes, strict=True):
        if len(values := np.unique(values)) <= _FEW_AMOUNTS:
            continue
        second, code = values[np.abs(values).argsort()[-2:]]
        is_far = abs(code) in _MISSING_CODES and 10 * abs(second) < abs(code)
        if is_far or (request.label is None and values[0] == -1 and values[1] >= 1):
            raise InputError(
                f"column {column!r}: {code if is_far else -1:g} seems to stand for a missing value",
                "remove such rows, or if they are data, pass {keep_all:True}",
            )


def _named_ends(table: Table) -> list[int]:
    """The first or last row, if it alone is called "Total" or the like in a column of names."""
    table = table.with_other_columns()
    for column, row in product(table.columns, (len(table) - 1, 0)):
        with suppress(Refusal, KeyError):
            if FOOTER.fullmatch(plain(text_of(table.cell(column, row)))):
                codes, names = table.names(column, gaps=True)
                is_footer = [bool(FOOTER.fullmatch(plain(name))) for name in names]
                # In a few rows, any value of a category may be there only once.
                is_lone = np.count_nonzero(codes == codes[row]) == 1
                is_lone &= len(table) >= _MANY_ROWS or 2 * len(names) > len(table)
                if is_lone and 2 * np.count_nonzero(np.take(is_footer, codes)) < len(table):
                    return [row]
    return []


def _marks(table: Table, row: int) -> Iterator[Array]:
    """The rows whose text in some column begins or ends as this row's, as with "East Total"."""
    table = table.with_other_columns()
    for column in table.columns:
        with suppress(Refusal, KeyError):
            if np.isnan(numbers_of([own := tidy(text_of(table.cell(column, row)))])):
                cells = table.names(column, gaps=True)
                for part in _NAME_PARTS:
                    yield cells.rows_of(name for name in cells.names if name[part] == own[part])


def _groupings(table: Table, request: Request) -> Iterator[Array]:
    """The codes of each other column whose cells repeat."""
    if len(request.answers) < len(table.columns) <= _MOST_CELLS_GROUPED / len(table):
        table = table.with_other_columns()
        for column in table.columns_but([*filter(table.has, request.answers)]):
            with suppress(Refusal, KeyError):
                if not numbers_of([tidy(text_of(table.cell(column, 0)))])[0] % 1 > 0:
                    codes, names = table.names(column, gaps=True)
                    if 1 < len(names) <= len(table) / 3:
                        yield codes
