"""Rows are averaged only if they are repeats of one thing, and the same for every learner."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import FOLD, METRIC, PART, RUN, called
from watermelon.io.table import Table
from watermelon.io.words import MAYBE_SUMMARY, SETTING, having

_REPEAT = re.compile(f"(job_|experiment_)?id|{RUN.pattern}", re.IGNORECASE)
_FAR_APART, _UNLIKELY = 0.25, 0.005  # of the usual score; and a p-value
_REMEDY = "keep one by {where}, or make each a data set by adding the column to {dataset}"


def refuse_mixed(table: Table, others: Sequence[str]) -> None:
    """Scores of several measures, or of training and of test, do not go together in any cells."""
    for column in others:
        if not table.holds_numbers(column, results=True):
            names = table.names(column, gaps=True).names
            n_kinds = len(names) if METRIC.fullmatch(column) else len(called(PART, names))
            if n_kinds > 1:
                raise InputError(f"column {column!r} mixes {listing(names)}", _REMEDY)


def run_columns(table: Table, cells: Array, others: Sequence[str]) -> list[str]:
    """Those of the `others` that number the rows of a cell. A setting among them raises."""
    named = {column: table.names(column, gaps=True) for column in others if is_run(table, column)}
    runs = [column for column, own in named.items() if varies_within(cells, own.codes)]
    for column in runs:
        if odd := having(MAYBE_SUMMARY, names := named[column].names):
            raise InputError(
                f"column {column!r} has {listing(names[i] for i in odd)} among its runs",
                "keep only the runs by {where}",
            )
    settings = [others[i] for i in having(SETTING, others) if others[i] not in named]
    refuse_settings(table, cells, settings, at_any_size=True)
    finer = cells
    for column in runs:
        if len(named[column].names) < len(table):  # an ID would tell apart any rows
            finer = np.unique(_pairs(finer, named[column].codes), return_inverse=True)[1]
    if np.bincount(finer).max() > 1:
        refuse_settings(table, finer, [column for column in others if column not in named])
    return runs


def refuse_settings(
    table: Table, cells: Array, columns: Sequence[str], *, at_any_size: bool = False
) -> None:
    """A setting, unlike a time or a note, has a few values that come again from cell to cell."""
    sizes = np.bincount(cells)
    for column in columns:
        codes, names = table.names(column, gaps=True)
        is_number = table.holds_numbers(column, results=True)
        most = min(2 * sizes.max() if is_number else len(table), len(table) - 1)
        if (at_any_size or len(names) <= most) and varies_within(cells, codes):
            raise InputError(
                f"rows that differ in column {column!r} ({listing(names, 5)}) would be averaged",
                _REMEDY + "; or if they are repeats, leave it out by {ignore}",
            )


def refuse_unlike(levels: Array, cells: Array, name_of: Callable[[int], Any]) -> None:
    """Such as each mean and its deviation, or accuracy and error.

    True repeats differ no more within a cell than between cells, which an F test checks.
    """
    from scipy.special import fdtr

    sizes = np.bincount(cells)
    if not (sizes.min() > 1 and len(sizes) > 1 and np.isfinite(levels).all()):
        return
    ordered, starts = levels[np.lexsort([levels, cells])], sizes.cumsum() - sizes
    lows, highs = ordered[starts], ordered[starts + sizes - 1]
    if np.median(highs - lows) > _FAR_APART * np.abs(levels).mean():
        means, freedom = np.bincount(cells, levels) / sizes, len(cells) - len(sizes)
        between = sizes @ (means - levels.mean()) ** 2 / (len(sizes) - 1)
        within = np.square(levels - means[cells]).sum() / freedom
        is_of_two_scales = sizes.max() == 2 and ((lows > 0) & (4 * lows < highs)).all()
        if is_of_two_scales or fdtr(len(sizes) - 1, freedom, between / within) < _UNLIKELY:
            cell = int((highs - lows).argmax())
            raise InputError(
                f"the rows of {name_of(cell)!r} are too unlike to be averaged: about "
                f"{lows[cell]:.3g} and {highs[cell]:.3g}",
                "keep one kind of row; or if they are repeats, number them in a column 'run'",
            )


def require_same_runs(
    table: Table,
    cells: Array,
    runs: Sequence[str],
    datasets: Sequence[Any],
    learners: Sequence[Any],
) -> None:
    """A mean over fewer seeds is only less exact, but one over other folds is of another task."""
    shape, folds = (len(datasets), len(learners)), called(FOLD, runs)
    tallies = {"rows": np.bincount(cells)} if not runs else {}
    for column in folds:
        codes, names = table.names(column, gaps=True)
        pairs = np.unique(_pairs(cells, codes))
        marks = np.random.default_rng(0).integers(1 << 30, size=len(names))  # a sum for each set
        tallies[f"values of {column!r}"] = np.bincount(
            pairs // len(names), marks[pairs % len(names)]
        )
    for what, tally in tallies.items():
        if (differs := tally.reshape(shape) != tally.reshape(shape)[:, :1]).any():
            row, column = np.argwhere(differs)[0]
            raise InputError(
                f"on {datasets[row]!r}, {learners[0]!r} and {learners[column]!r} do not have the "
                f"same {what}, so their means may not be alike",
                "keep the same for each by {where}, or number mere repeats in a column 'run'",
            )


def is_run(table: Table, column: str, header: re.Pattern[str] = _REPEAT) -> bool:
    """By its header, or by cells such as fold1 and fold2."""
    if table.holds_numbers(column, results=True):
        if "iter" in column.lower():  # 1,000 and 5,000 are stages of training
            numbers = np.unique(table.numbers(column, finite=False, results=True))
            return bool(header.fullmatch(column) and np.ptp(numbers) < 2 * len(numbers))
        return bool(header.fullmatch(column))
    stems = {re.sub(r"[\W\d_]", "", name) for name in table.names(column, gaps=True).names}
    if FOLD.fullmatch(column):  # a split may also be "easy" or "hard"
        return len(stems) == 1 or all(len(stem) < 2 for stem in stems)
    return bool(header.fullmatch(column)) or (len(stems) == 1 and bool(called(header, stems)))


def _pairs(cells: Array, codes: Array) -> Array:
    return np.asarray(cells * (int(codes.max()) + 1) + codes.astype(np.intp))


def varies_within(cells: Array, codes: Array) -> bool:
    one_of_each = np.empty(cells.max() + 1, codes.dtype)
    one_of_each[cells] = codes
    return bool((one_of_each[cells] != codes).any())
