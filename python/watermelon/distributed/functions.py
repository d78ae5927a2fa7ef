"""The measures' functions over Dask collections."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeVar

import numpy as np

from watermelon._base.arrays import Array, as_column, as_numeric
from watermelon._base.errors import InputError
from watermelon._base.labels import label_array
from watermelon._base.positive import positives
from watermelon.distributed.passes.partitions import Rows, partitions
from watermelon.distributed.passes.reading import reduced
from watermelon.distributed.summaries import read_outputs, summarised
from watermelon.measures import matrix, per_class, thresholds
from watermelon.measures.cells import count_cells, relabelled
from watermelon.measures.declaring import Data, Label, Value
from watermelon.measures.measure import Measure
from watermelon.measures.registry import Metric, as_measure, named_measures
from watermelon.summaries.pairs import read_pairs
from watermelon.summaries.parts import Part, positive_rows, takes_labels, takes_scores
from watermelon.summaries.scores import read_scored

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_LIST = r"\[(?:[^][]|\[[^][]*\])*\]"  # as it stands in an example


def compute(
    metrics: Metric | Iterable[Metric] | Mapping[str, Metric],
    y_true: Rows | None,
    output: Rows,
    *,
    sample_weight: Rows | None = None,
    pos_label: Label = None,
    labels: Data | None = None,
) -> dict[str, Value]:
    """Compute several measures of one model. They share the passes over the data.

    Parameters
    ----------
    metrics : str, function, Measure, list or dict
        One measure, a list of them, or a dict from your own names to measures.
    y_true : Dask array or column, or None
        The true class or value of each row. None for a mean of per-item scores.
    output : Dask array, column or data frame
        What the model gave for each row. If it has a column for each class, a measure of labels
        takes the class with the highest score.
    sample_weight : Dask array or column, optional
        The weight of each row.
    pos_label : label, optional
        The positive class. It is True or 1 for bools, {0, 1} and {-1, +1}. Other labels need it.
    labels : array-like, optional
        The class of each column of scores. Giving them saves one pass.

    Returns
    -------
    dict
        The value of each measure, by its name.

    Examples
    --------
    >>> import dask.array as da
    >>> import watermelon.distributed as wmd
    >>> wmd.compute(["auc", "brier"], da.from_array([0, 1]), da.from_array([0.5, 1.0]))
    {'auc': 1.0, 'brier': 0.125}
    """
    named = {n: m.with_classes(pos_label, labels) for n, m in named_measures(metrics).items()}
    return _values(named, y_true, {"output": output}, sample_weight, labels, takes_likeliest=True)


def _values(
    measures: dict[str, Measure],
    y_true: Any,
    outputs: dict[str, Any],
    sample_weight: Any,
    labels: Any,
    takes_likeliest: bool = False,
) -> dict[str, Any]:
    (name,) = outputs
    definitions = {metric: measure.definition for metric, measure in measures.items()}
    needs_classes = any(
        takes_scores(d.summariser) or (takes_likeliest and takes_labels(d.summariser))
        for d in definitions.values()
    )
    parts, columns = read_outputs(y_true, outputs, sample_weight, labels, needs_classes)
    summaries = summarised(parts, {name: list(measures.values())}, columns)
    return {m: d.value(m, summaries[name, d.summariser]) for m, d in definitions.items()}


def over_dask(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The function of a measure, with the same options, errors and warnings."""

    def work(y_true: Any, output: Any, sample_weight: Any = None, **options: Any) -> Any:
        measure, name = as_measure(partial(function, **options)), list(signature.parameters)[1]
        values = _values(
            {measure.name: measure}, y_true, {name: output}, sample_weight, options.get("labels")
        )
        return values[measure.name]

    signature = inspect.signature(function)
    return _in_place_of(function, work)


def _over_cells(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The partitions' matrices are added, and each cell then stands as one weighted row."""

    def work(y_true: Any, y_pred: Any, sample_weight: Any = None, **options: Any) -> Any:
        (total,) = reduced(partitions(y_true, sample_weight, y_pred=y_pred), ("y_pred", _matrix))
        rows, columns, amounts, n_classes = matrix.cells_in_use(total)
        if getattr(sample_weight, "dtype", amounts.dtype).kind in "biu":
            amounts = amounts.astype(np.int64)
        each = np.arange(n_classes)  # a row of no weight for each class, so that none is lost
        sides = (total.labels[np.append(side, each)] for side in (rows, columns))
        result: Any = function(*sides, sample_weight=np.append(amounts, 0 * each), **options)  # type: ignore[arg-type]
        if sample_weight is None and isinstance(result, tuple) and result[-1] is not None:
            return *result[:-1], result[-1].astype(np.int64)  # the support counts rows
        return result

    return _in_place_of(function, work)


def _in_place_of(
    function: Callable[Arguments, Result], work: Callable[..., Any]
) -> Callable[Arguments, Result]:
    signature = inspect.signature(function)

    def measure(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        call = signature.bind(*args, **kwargs)
        options = call.kwargs
        if options.pop("axis", None) is not None:
            raise InputError("axis= is for data in memory; pass one model at a time")
        return work(*call.args, **options)

    measure.__name__ = measure.__qualname__ = function.__name__
    columns = [*list(signature.parameters)[:2], "sample_weight"]
    measure.__doc__ = _docstring(function, columns)
    types = dict(zip(columns, ["Rows", "Rows", "Rows | None"], strict=True))
    shown = [
        own.replace(annotation=types.get(name, own.annotation))
        for name, own in signature.parameters.items()
        if name != "axis"
    ]
    vars(measure)["__signature__"] = signature.replace(parameters=shown)
    return measure


def _docstring(function: Callable[..., Any], columns: list[str]) -> str:
    """That in memory, with Dask's types, without `axis`, and with its first example on Dask."""
    text, _, examples = (function.__doc__ or "").partition(">>> import watermelon as wm\n")
    text = re.sub(r"(?m)^(axis : .*\n(    .*\n)+| *`axis`.*\n)", "", text)
    text = re.sub(rf"(?m)^({'|'.join(columns)}) : array-like", r"\1 : Dask collection", text)
    required = "thresholds : array-like\n    They must be given, and stay in their order.\n"
    text = re.sub(r"(?m)^thresholds : .*\n(    .*\n)+", required, text)
    summary, _, rest = text.partition("\n\n")
    example = re.sub(
        rf"wm\.(\w+)\(({_LIST}), ({_LIST})",
        r"wmd.\1(da.array(\2), da.array(\3)",
        examples.partition("\n\n")[0],
    )
    return (
        f"{summary}\n\nThis is `watermelon.{function.__name__}` over Dask collections.\n\n{rest}"
        f">>> import dask.array as da\n>>> import watermelon.distributed as wmd\n{example}"
    )


def _matrix(y_true: Any, y_pred: Any, weights: Array | None) -> matrix.ConfusionMatrix:
    """Of one partition, among the classes that its rows hold."""
    if y_true.ndim > 1:
        as_column("y_true", np.asarray(y_true))
    pairs = read_pairs(y_true, y_pred, None, None)
    cells, classes = count_cells(pairs._replace(weights=weights))
    present = classes[pairs.coded.present()] if classes.dtype == np.bool_ else classes
    return matrix.ConfusionMatrix(relabelled(cells, classes.tolist(), present.tolist()), present)


def _sweep(
    y_true: Any,
    y_score: Any,
    thresholds: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
) -> Any:
    if thresholds is None:
        raise InputError("give thresholds=; one for each distinct score would not fit in memory")
    count = partial(_count_at, thresholds, pos_label)
    count(np.ones(1), np.ones(1), None)  # bad thresholds are refused before any data is read
    (part,) = reduced(partitions(y_true, sample_weight, y_score=y_score), ("y_score", count))
    positives("y_true", label_array(part.seen.labels), pos_label, against_rest=True)
    return part.summary.sweep


@dataclass(frozen=True)
class _Counted:
    sweep: thresholds.ThresholdSweep

    def __add__(self, other: _Counted) -> _Counted:
        return _Counted(thresholds.merged(self.sweep, other.sweep))


def _count_at(given: Any, pos_label: Any, y_true: Any, y_score: Any, weights: Array | None) -> Part:
    positive, seen = positive_rows(y_true, pos_label)
    scores = as_column("y_score", as_numeric("y_score", y_score))
    scored = read_scored(positive, scores, None, None, None)._replace(weights=weights)
    return Part(_Counted(thresholds.at_thresholds(scored, given)), seen)


confusion_matrix = _over_cells(matrix.confusion_matrix)
precision_recall_fscore_support = _over_cells(per_class.precision_recall_fscore_support)
threshold_sweep = _in_place_of(thresholds.threshold_sweep, _sweep)
