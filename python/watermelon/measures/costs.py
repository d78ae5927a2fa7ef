"""The mean cost of predicted labels, where some errors cost more than others."""

from __future__ import annotations

from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_floats
from watermelon._base.errors import InputError
from watermelon._base.labels import listed_labels
from watermelon._base.names import column_names, table_classes
from watermelon._base.options import number_between
from watermelon._base.text import listing
from watermelon.measures import rates
from watermelon.measures.averages import of_positive_class
from watermelon.measures.declaring import Data, Label, declare
from watermelon.measures.measure import Definition
from watermelon.measures.overall import class_counts, n_rows
from watermelon.measures.undefined import ratio
from watermelon.summaries.counts import ClassCounts, Confusion


def error_costs(fn_cost: float | None, fp_cost: float | None) -> tuple[float, float]:
    largest = float(np.finfo(np.float32).max)
    return (
        1.0 if fn_cost is None else number_between("fn_cost", fn_cost, 0, largest),
        1.0 if fp_cost is None else number_between("fp_cost", fp_cost, 0, largest),
    )


@declare("cost_sensitive_error", "cost per row", "labels", higher_is_better=False)
def cost_sensitive_error(
    y_true: Data,
    y_pred: Data,
    *,
    fn_cost: float | None = None,
    fp_cost: float | None = None,
    cost_matrix: Data | None = None,
    labels: Data | None = None,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> Definition:
    """The mean cost per row, where some errors cost more than others (formula 2.23).

    For two classes, give `fn_cost` and `fp_cost`. For any number of classes, give `cost_matrix`.

    Parameters
    ----------
    fn_cost : float, default 1
        The cost of missing a positive row.
    fp_cost : float, default 1
        The cost of a false alarm.
    cost_matrix : array-like of shape (classes, classes), optional
        The cost of each true class (row) and predicted class (column).
    labels : array-like, optional
        The classes of `cost_matrix`. By default, a data frame's own labels, or else sorted.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.cost_sensitive_error([1, 1, 0, 0], [1, 0, 1, 0], fn_cost=5, fp_cost=1)
    1.5
    >>> wm.cost_sensitive_error([1, 1, 0, 0], [1, 0, 1, 0], cost_matrix=[[0, 1], [5, 0]])
    1.5
    """
    if cost_matrix is None:
        return _of_two_costs(*error_costs(fn_cost, fp_cost), pos_label)
    if fn_cost is not None or fp_cost is not None:
        raise InputError("give either cost_matrix, or fn_cost and fp_cost")
    return _of_cost_matrix(cost_matrix, labels)


def _of_two_costs(fn_cost: float, fp_cost: float, pos_label: Any) -> Definition:
    def formula(summary: ClassCounts) -> Any:
        class_counts(summary)
        if len(summary.labels()) > 2:
            raise InputError("there are more than two classes; give their costs as cost_matrix")
        return rates.cost(of_positive_class(summary, pos_label), fn_cost, fp_cost)

    span = 0.0, max(fn_cost, fp_cost)
    return Definition(
        Confusion(),
        formula,
        span,
        is_row_mean=True,
        uses_positive_class=True,
        among=ClassCounts.among,
    )


def _of_cost_matrix(matrix: Any, labels: Any) -> Definition:
    def formula(summary: ClassCounts) -> Any:
        class_counts(summary)
        present = summary.labels()
        rows, columns = _sides(matrix, costs.shape, labels, present, summary.order)
        own = _costs_among(present, costs, rows, columns)
        return ratio((summary.among(present).tables * own[..., None]).sum((0, 1)), n_rows(summary))

    costs = as_floats("cost_matrix", matrix)
    span = costs.min(), costs.max()
    return Definition(Confusion(by_cell=True), formula, span, is_row_mean=True)


def _sides(
    matrix: Any, shape: tuple[int, ...], labels: Any, present: list[Any], order: list[Any] | None
) -> tuple[list[Any], list[Any]]:
    """The classes of the cost matrix's rows, and those of its columns."""
    classes = present if labels is None else listed_labels(labels, present)
    if hasattr(matrix, "loc") and (column_names(matrix) or set(present) <= set(matrix.columns)):
        return list(matrix.index), list(matrix.columns)
    if labels is None and shape == (2, 2) and set(present) <= {0, 1}:
        return [0, 1], [0, 1]
    if set(present) <= set(classes) and (column_names(matrix) or shape == (len(classes),) * 2):
        classes = table_classes(matrix, "cost_matrix", shape[1], labels, present, order)
    return classes, classes


def _costs_among(present: list[Any], costs: Array, rows: list[Any], columns: list[Any]) -> Array:
    row_of, column_of = ({label: i for i, label in enumerate(side)} for side in (rows, columns))
    if costs.shape != (len(row_of), len(column_of)):
        raise InputError(
            f"cost_matrix has the shape {costs.shape}, but the classes are {listing(rows)}; "
            "name its classes by labels="
        )
    if unpriced := [label for label in present if label not in row_of or label not in column_of]:
        raise InputError(f"cost_matrix has no costs for the labels {listing(unpriced)}")
    return costs[np.ix_([row_of[own] for own in present], [column_of[own] for own in present])]
