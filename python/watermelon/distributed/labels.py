"""The label measures.

The partitions' confusion matrices are added. Each cell of the sum then stands as one weighted
row before the in-memory function, which so brings its own options, errors and warnings.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from watermelon._base.arrays import Array, as_column
from watermelon._base.errors import InputError
from watermelon.distributed.passes.partitions import partitions
from watermelon.distributed.passes.summaries import Summariser, summarised
from watermelon.measures.labels import matrix, overall, per_class
from watermelon.measures.labels.agreement import comparable, right_and_wrong
from watermelon.measures.labels.averages import check_options
from watermelon.measures.labels.cells import count_cells, relabelled
from watermelon.measures.labels.counting import read_pairs, tally
from watermelon.measures.labels.matrix import ConfusionMatrix, cells_in_use

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class CellRows(NamedTuple):
    truth: Array
    predicted: Array
    amounts: Array


def count_labels(y_true: Any, y_pred: Any, weights: Array | None) -> ConfusionMatrix:
    """The matrix of one partition, among the classes that its rows hold."""
    for name, values in (("y_true", y_true), ("y_pred", y_pred)):
        if values.ndim > 1:
            as_column(name, np.asarray(values))
    pairs = read_pairs(y_true, y_pred, None, None)
    cells, classes = count_cells(pairs._replace(weights=weights))
    if classes.dtype != np.bool_:
        return ConfusionMatrix(cells, classes)
    held = classes[tally(pairs).held[:, 0]]
    return ConfusionMatrix(relabelled(cells, classes.tolist(), held.tolist()), held)


def _count_right(y_true: Any, y_pred: Any, weights: Array | None) -> ConfusionMatrix:
    """Columns of numbers are only compared, and stand as a matrix that is as often right."""
    inputs = {"y_true": y_true, "y_pred": y_pred}
    if weights is not None or any(c.ndim > 1 or c.dtype.kind not in "iuf" for c in inputs.values()):
        return count_labels(y_true, y_pred, weights)
    (right_and_missed,), _ = right_and_wrong(inputs, comparable(inputs))
    return ConfusionMatrix(np.array([right_and_missed, [0, 0]]), np.arange(2))


def cell_rows(counted: ConfusionMatrix) -> CellRows:
    """A row for each cell in use, and one of no weight for each class, so that none is lost."""
    (rows, columns, amounts, _), labels = cells_in_use(counted), counted.labels
    each = np.arange(len(labels))
    return CellRows(
        labels[np.append(rows, each)],
        labels[np.append(columns, each)],
        np.append(amounts, 0 * each),
    )


def _over_cells(
    function: Callable[Arguments, Result],
    in_whole_numbers: Callable[[Any], Any] | None = None,
    count: Summariser = count_labels,
) -> Callable[Arguments, Result]:
    signature = inspect.signature(function)

    def measure(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        call = signature.bind(*args, **kwargs)
        options = call.kwargs
        if options.get("axis") is not None:
            raise InputError("axis= is for data in memory; pass one model at a time")
        check_options(options.get("average"), options.get("zero_division", "warn"))
        y_true, y_pred = call.args
        weights = options.pop("sample_weight", None)
        (counted,) = summarised(partitions(y_true, weights, y_pred=y_pred), ("y_pred", count))
        truth, predicted, amounts = cell_rows(counted)
        call = signature.bind(truth, predicted, sample_weight=amounts, **options)
        result = function(*call.args, **call.kwargs)
        return in_whole_numbers(result) if in_whole_numbers and weights is None else result

    measure.__name__ = measure.__qualname__ = function.__name__
    measure.__doc__ = f"`watermelon.{function.__name__}` over Dask collections, in one pass."
    shown = [option for name, option in signature.parameters.items() if name != "axis"]
    vars(measure)["__signature__"] = signature.replace(parameters=shown)
    return measure


def _whole_support(result: tuple[Any, ...]) -> tuple[Any, ...]:
    *rates, support = result
    return *rates, None if support is None else support.astype(np.int64)


confusion_matrix = _over_cells(matrix.confusion_matrix, matrix.in_whole_numbers)
accuracy_score = _over_cells(overall.accuracy_score, count=_count_right)
error_rate = _over_cells(overall.error_rate, count=_count_right)
balanced_accuracy_score = _over_cells(overall.balanced_accuracy_score)
matthews_corrcoef = _over_cells(overall.matthews_corrcoef)
cohen_kappa_score = _over_cells(overall.cohen_kappa_score)
cost_sensitive_error = _over_cells(overall.cost_sensitive_error)
precision_score = _over_cells(per_class.precision_score)
recall_score = _over_cells(per_class.recall_score)
f1_score = _over_cells(per_class.f1_score)
fbeta_score = _over_cells(per_class.fbeta_score)
precision_recall_fscore_support = _over_cells(
    per_class.precision_recall_fscore_support, _whole_support
)
