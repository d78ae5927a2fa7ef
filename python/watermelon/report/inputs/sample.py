"""The rows under evaluation, as checked arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, as_weights
from watermelon._base.errors import InputError
from watermelon._base.labels import label_array
from watermelon.inference.intervals import Outputs
from watermelon.io.table import Names, Table
from watermelon.measures.measure import Measure
from watermelon.report.inputs.classes import CellError
from watermelon.report.inputs.profile import profile
from watermelon.report.inputs.reading import Reading, interpret
from watermelon.report.inputs.request import Request, Task
from watermelon.report.inputs.totals import check_totals, may_hold_totals

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Sample:
    """`truth` and the predictions are numbers in regression, and bools in a binary task.

    Otherwise they are places among the `classes`, and a prediction that names no class has the
    place after the last. Binary `classes` are [negative, positive]. Per-item values stand as
    predictions, and their `truth` is None.
    """

    task: Task
    classes: list[Any]
    truth: Array
    models: dict[str, Outputs]
    weights: Array | None = None
    clusters: Array | None = None
    within: Array | None = None  # the groups in which the measures are taken, and then averaged
    has_own_measures: bool = False

    def __len__(self) -> int:
        return len(self.columns()[0] if self.task == Task.ITEMS else self.truth)

    def columns(self) -> list[Array]:
        outputs = (column for model in self.models.values() for column in model[:2])
        columns = self.truth, *outputs, self.weights, self.clusters, self.within
        return [column for column in columns if column is not None]

    def mapped(self, change: Callable[[Array], Array]) -> "Sample":
        """The sample with every column changed alike, as by a choice of rows."""

        def changed(column: Array | None) -> Any:
            return None if column is None else change(column)

        models = {
            name: Outputs(changed(outputs.scores), changed(outputs.predictions))
            for name, outputs in self.models.items()
        }
        names = "truth", "weights", "clusters", "within"
        return replace(self, models=models, **{n: changed(getattr(self, n)) for n in names})

    def rows(self, start: int, stop: int) -> "Sample":
        return self.mapped(lambda column: column[start:stop])

    def output_for(self, measure: Measure, model: str) -> Any:
        """None if the model lacks the kind of output that the measure takes."""
        scores, predictions = self.models[model]
        if measure.takes is None:
            return predictions if scores is None else scores
        return scores if measure.takes in ("scores", "probabilities") else predictions

    def as_measures_see_it(self) -> "Sample":
        """Users' own functions and options speak of the classes themselves, not of their places."""
        if self.task != Task.MULTICLASS or not self.has_own_measures:
            return self
        last = self.classes[-1]
        no_class = f"{last} (none)" if isinstance(last, str) else last + 1
        classes = label_array([*self.classes, no_class])
        models = {
            name: Outputs(o.scores, classes[o.predictions]) for name, o in self.models.items()
        }
        return replace(self, truth=classes[self.truth], models=models)


def read_sample(table: Table, request: Request, asked: list[Measure]) -> tuple[Sample, Reading]:
    _refuse_repeats(table, [*request.answers, *request.outputs])
    facts, coded = profile(table, request)
    remarks = check_totals(table, request) if may_hold_totals(facts, request) else []
    try:
        reading = interpret(facts, request, remarks)
    except CellError as error:
        column = str(error.argument)
        table.refuse(column, coded[column].rows_of(error.cells), error.fault, error.remedy)
        raise
    sample = sample_of(table, request, asked, reading, coded)
    if sample.task == Task.ITEMS:
        _refuse_mixed_scales({name: own.predictions for name, own in sample.models.items()})
    if sample.weights is not None:
        weights = as_weights(sample.weights, len(sample), f"column {request.weight!r}")
        sample = replace(sample, weights=weights)
    return sample, reading


def sample_of(
    table: Table, request: Request, asked: list[Measure], reading: Reading, coded: dict[str, Names]
) -> Sample:
    """Of a table that has been interpreted, or of any part of it."""
    truth, *predicted = reading.arrays(table, request, coded)
    predictions = dict(zip(request.predictions, predicted, strict=True))
    are_probabilities = any(measure.takes == "probabilities" for measure in asked)
    scores = {name: _scores(table, name, are_probabilities) for name in request.scores}
    for name in request.thresholded if request.threshold is not None else ():
        stored = table.stored(name)  # a float32 score of 0.7 is below the float64 0.7
        own = stored if stored is not None and stored.dtype.kind == "f" else scores[name]
        with np.errstate(over="ignore"):
            predictions[name] = own >= request.threshold_of(name)
    for name, columns in reading.classes.columns.items() if reading.classes else ():
        chances = _probabilities(table, columns)
        scores[name] = as_contiguous(chances[:, 1]) if reading.task == Task.BINARY else chances
        predictions[name] = chances.argmax(1).astype(truth.dtype)
    models = {name: Outputs(scores.get(name), predictions.get(name)) for name in request.models}
    weights = None if request.weight is None else _weights(table, request.weight)
    clusters, within = (
        None if name is None else table.identities(name)
        for name in (request.cluster, request.within)
    )
    return Sample(
        reading.task,
        reading.class_names,
        truth,
        models,
        weights,
        clusters,
        within,
        request.has_own_measures,
    )


def _refuse_repeats(table: Table, names: list[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (twin := seen.setdefault(table.name_of(name), name)) != name:
            raise InputError(f"{twin!r} and {name!r} are one column, {table.name_of(name)!r}")


def _refuse_mixed_scales(values: dict[str, Array]) -> None:
    """Per cent would beat any share."""
    highest = {name: own.max() for name, own in values.items()}
    share, percent = min(highest, key=highest.__getitem__), max(highest, key=highest.__getitem__)
    if highest[share] <= 1 and 10 < highest[percent] <= 100:
        small, large = values[share].mean(), values[percent].mean()
        if 30 * small < large < 300 * small:
            raise InputError(
                f"{share!r} seems to be a share of 1, and {percent!r} per cent",
                advice="put them on one scale; if they are, multiply all values by 1,000",
            )


def _scores(table: Table, column: str, are_probabilities: bool) -> Array:
    scores = table.numbers(column, finite=False)
    if (whole := table.stored_integers(column)) is not None and np.abs(scores).max() >= 2**53:
        order = whole.argsort()
        is_tied = np.zeros(len(whole), bool)
        is_tied[order[1:]] = (np.diff(scores[order]) == 0) & (np.diff(whole[order]) != 0)
        table.refuse(column, is_tied, "would be rounded to another score; subtract an offset")
    if are_probabilities:
        table.refuse(column, (scores < 0) | (scores > 1), "is not a probability, from 0 to 1")
    return scores


def _probabilities(table: Table, columns: list[str]) -> Array:
    """A row for each row, whose sum is 1 but for rounding."""
    by_class = np.array([_scores(table, column, True) for column in columns])
    sums = by_class.sum(0)
    if (np.abs(sums - 1) > _ROUNDING).any():
        digits = next(
            (n for n in range(1, 5) if np.allclose(by_class.round(n), by_class, 0, 1e-7)), 9
        )
        # Half precision, in which networks often run, is off by up to a hundredth.
        is_off = np.abs(sums - 1) > np.clip(len(columns) / 2 / 10**digits + _ROUNDING, 0.01, 0.2)
        fault = f"is one of {len(columns)} probabilities that sum to {sums[is_off.argmax()]:.4g}"
        table.refuse(columns[0], is_off, fault, "give a column for each class, after the softmax")
        by_class /= sums
    return as_contiguous(by_class.T)


def _weights(table: Table, column: str) -> Array:
    weights = table.numbers(column)
    table.refuse(column, weights < 0, "is a negative weight")
    return weights
