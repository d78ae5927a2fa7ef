"""Tables in which every cell is valid, but whose figures would be wrong."""

from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.report.files.table import Labels, Table
from wmcore.columns.grouping import group_sizes

_FEWEST_TOTALLED = 5
_FEWEST_RENAMED = 5


def refuse_totals(table: Table, column: str, amounts: list[Array]) -> None:
    """A spreadsheet's row of totals or means, at either end, is made of numbers like any other."""
    if (n := len(table)) <= _FEWEST_TOTALLED:
        return
    with np.errstate(over="ignore", invalid="ignore"):
        columns = [(own, float(own.sum()), float(np.ptp(own[1:-3][:1000]))) for own in amounts]

    def may_be_mean(row: int) -> bool:
        """A label that is whole, or that other rows have too, is too easily the mean by chance."""
        return bool(amounts[0][row] % 1) and np.count_nonzero(amounts[0] == amounts[0][row]) == 1

    def sums_up(row: int, stop: int, values: Array, whole: float, spread: float) -> bool:
        """A total may have been rounded. Data may well lie near the mean, so that must be exact."""
        value, total = float(values[row]), whole - sum(values[row:stop].tolist())
        is_mean = abs(value - total / (n - stop + row)) <= 1e-7 * spread + 1e-14 * abs(value)
        return (is_mean and may_be_mean(row)) or abs(value - total) < 1e-3 * abs(total)

    for row, stop in (0, 1), (n - 3, n), (n - 2, n), (n - 1, n):
        if n - stop + row >= _FEWEST_TOTALLED and all(sums_up(row, stop, *c) for c in columns):
            advice = "remove the row, or if it is data, move it to the middle"
            table.refuse(column, np.arange(n) == row, f"is the sum or mean of the others; {advice}")


def refuse_scores_as_amounts(table: Table, label: str) -> None:
    try:
        truth = table.numbers(label)
    except InputError:
        if table.holds_numbers(label):
            raise
    else:
        if len(np.unique(truth[:1000])) > 2 or not np.isin(truth, [truth.min(), truth.max()]).all():
            return
    raise InputError(
        f"column {label!r} seems to hold classes, but the predictions have fractions; "
        "pass them as scores=, or ask for regression by metrics=, such as rmse"
    )


def refuse_odd_classes(table: Table, columns: list[str], labels: Labels) -> None:
    """Predictions of 0 and 1 for labels of yes and no, or of 1 and 2, would pass as wrong."""
    codes, classes = labels
    true, *predicted = (group_sizes(own, 0, len(classes)) for own in codes)
    if type(classes[0]) is int and classes[-1] >= 10 and true[-1] <= 1:
        refuse_totals(table, columns[0], [np.array(classes, float)[own] for own in codes])
    for column, own, held in zip(columns[1:], codes[1:], predicted, strict=True):
        # Some classes are only predicted, and others never.
        if least := min(held[true == 0].max(initial=0), true[held == 0].max(initial=0)):
            n_true = np.count_nonzero(true)
            if (
                n_true <= 2
                or not held[true > 0].any()
                or least >= max(_FEWEST_RENAMED, len(table) / n_true / 2)
                or _is_shifted(classes, codes[0], own)
            ):
                theirs, ours = (listing(classes[i] for i in n.nonzero()[0]) for n in (held, true))
                raise InputError(
                    f"column {column!r} has {theirs}, but the labels are {ours}; name the classes "
                    "alike in both, or for amounts ask for metrics= such as rmse"
                )


def _is_shifted(classes: list[Any], truth: Array, predicted: Array) -> bool:
    """Whether one counts from 0 and the other from 1, or the like."""
    if isinstance(classes[0], str):
        return False
    values = np.array(classes, float)
    gaps, shift = values[truth] - values[predicted], values[truth.min()] - values[predicted.min()]
    return bool(np.count_nonzero(gaps == shift) > np.count_nonzero(gaps == 0))
