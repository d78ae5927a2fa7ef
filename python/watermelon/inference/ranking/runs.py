"""Rows are averaged only if they are repeats of one thing, and the same for every learner."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.inference.ranking.roles import FOLD, METRIC, PART, RUN, called
from watermelon.io.table import Table

_REPEAT = re.compile(f"(job_|experiment_)?id|{RUN.pattern}", re.IGNORECASE)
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
    runs = [column for column, own in named.items() if _varies(cells, own.codes)]
    finer = cells
    for column in runs:
        if len(named[column].names) < len(table):  # an ID would tell apart any rows
            finer = np.unique(_pairs(finer, named[column].codes), return_inverse=True)[1]
    if np.bincount(finer).max() > 1:
        refuse_settings(table, finer, [column for column in others if column not in named])
    return runs


def refuse_settings(table: Table, cells: Array, columns: Sequence[str]) -> None:
    """A setting, unlike a time or a note, has a few values that come again from cell to cell."""
    sizes = np.bincount(cells)
    for column in columns:
        codes, names = table.names(column, gaps=True)
        is_number = table.holds_numbers(column, results=True)
        if len(names) <= (2 * sizes.max() if is_number else len(table) - 1) and _varies(
            cells, codes
        ):
            raise InputError(
                f"rows that differ in column {column!r} ({listing(names, 5)}) would be averaged",
                _REMEDY + "; or if they are repeats, leave it out by {ignore}",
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
        return bool(header.fullmatch(column))
    stems = {re.sub(r"[\W\d_]", "", name) for name in table.names(column, gaps=True).names}
    if FOLD.fullmatch(column):  # a split may also be "easy" or "hard"
        return len(stems) == 1 or all(len(stem) < 2 for stem in stems)
    return bool(header.fullmatch(column)) or (len(stems) == 1 and bool(called(header, stems)))


def _pairs(cells: Array, codes: Array) -> Array:
    return np.asarray(cells * (int(codes.max()) + 1) + codes.astype(np.intp))


def _varies(cells: Array, codes: Array) -> bool:
    one_of_each = np.empty(cells.max() + 1, codes.dtype)
    one_of_each[cells] = codes
    return bool((one_of_each[cells] != codes).any())
