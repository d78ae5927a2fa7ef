"""The measures of an evaluation: those that the user named, or the task's own."""

from dataclasses import replace
from functools import partial
from typing import Any

from watermelon._base.errors import InputError
from watermelon._base.labels import label_array
from watermelon._base.options import is_listed
from watermelon._base.text import listing
from watermelon.measures.measure import Declared, Measure
from watermelon.measures.registry import as_measure, full_name
from watermelon.report.inputs.reading import Reading
from watermelon.report.inputs.request import COST, Request, Task
from watermelon.report.inputs.task import FEW_CLASSES
from watermelon.summaries.terms import Losses

_COST_MEASURE = as_measure("cost_sensitive_error")
_OF_SCORES = "roc_auc", "average_precision"
_OF_PREDICTIONS = {
    Task.BINARY: ("accuracy", "precision", "recall", "f1"),
    Task.MULTICLASS: ("accuracy", "balanced_accuracy", "f1_macro", "mcc"),
    Task.REGRESSION: ("rmse", "mse", "mae", "r2"),
}


def as_measures(metrics: Any) -> list[Measure]:
    """Those that the user named; none stands for the task's own."""
    if metrics is None:
        return []
    if not (listed := list(metrics) if is_listed(metrics) else [metrics]):
        raise InputError("the list of metrics is empty")
    measures = [
        _COST_MEASURE if isinstance(m, str) and m == COST else as_measure(m) for m in listed
    ]
    for measure in measures:
        if fixed := {"sample_weight", "axis", "pos_label"} & measure.options.keys():
            raise InputError(f"{measure.name} cannot have the option {listing(fixed)} in a report")
    return measures


def chosen_measures(request: Request, reading: Reading, asked: list[Measure]) -> dict[str, Measure]:
    """The measures by name. The first is the one that the verdict goes by."""
    if reading.task == Task.ITEMS:
        return {"mean": replace(as_measure("mean"), higher_is_better=request.higher_is_better)}
    wanted = asked or _usual(request, reading)
    named: dict[str, Measure] = {}
    for measure in [*wanted, _COST_MEASURE] if request.costs else wanted:
        name = full_name(measure)
        if measure == _COST_MEASURE:
            if not request.costs:
                raise InputError(remedy="the cost needs {costs}")
            name, measure = COST, measure.with_options(**request.costs._asdict())
        if measure.definition.weighs_groups and not request.within:
            raise InputError(f"{name} is a mean over groups", "name their column by {within}")
        own = {"labels", "cost_matrix"} & measure.options.keys()
        if own and reading.task == Task.BINARY:
            raise InputError(
                f"{listing(own)} is not for two classes", "use {pos_label} and {costs}"
            )
        if not request.judged_by(measure):
            of_labels, of_scores = (
                "{predictions}, or {threshold} or {costs}",
                "{scores} or {probabilities}",
            )
            remedy = "it needs " + (of_labels if request.scores else of_scores)
            raise InputError(f"{name} applies to no model", remedy)
        is_new = named.get(name, measure) == measure
        named[name if is_new else f"{name} #{len(named) + 1}"] = measure
    judged = {model for measure in named.values() for model in request.judged_by(measure)}
    if idle := [model for model in request.models if model not in judged]:
        raise InputError(f"none of the metrics applies to {listing(idle)}")
    if reading.task == Task.BINARY:
        return {name: _on_labels(measure, reading.class_names) for name, measure in named.items()}
    if reading.task != Task.MULTICLASS:
        return named
    return {name: _among_classes(measure, request, reading) for name, measure in named.items()}


def _usual(request: Request, reading: Reading) -> list[Measure]:
    names = ["cost_sensitive_error"] * bool(request.costs) + [*_OF_SCORES] * bool(request.scores)
    if request.probabilities and not (request.scores or request.costs):
        top = ["top_5_accuracy"] * (len(reading.class_names) > FEW_CLASSES)
        of_two = reading.task == Task.BINARY
        names = ["log_loss", "accuracy", *top]
        names += ["roc_auc", "f1", "ece"] if of_two else ["roc_auc_ovr", "f1_macro", "ece"]
    elif request.costs:
        names += ["precision", "recall"]
    elif request.predictions or request.thresholded:
        is_binary = reading.classes and reading.classes.is_binary
        names += _OF_PREDICTIONS[Task.BINARY if is_binary else reading.task]
    # What judges the most models comes first.
    return sorted(map(as_measure, names), key=lambda measure: -len(request.judged_by(measure)))


def _on_labels(measure: Measure, classes: list[Any]) -> Measure:
    """A user's `Measure` gets the labels themselves, as it does everywhere, and not bools."""
    labels, (_, positive) = label_array(classes), classes

    def on_labels(function: Any, y_true: Any, output: Any, **weights: Any) -> Any:
        if measure.takes not in ("scores", "probabilities"):
            output = labels.take(output)
        return function(labels.take(y_true), output, **weights)

    if isinstance(losses := measure.definition.summariser, Losses):
        definition = measure.definition._replace(
            summariser=replace(losses, loss=partial(on_labels, losses.loss))
        )
        return replace(measure, function=lambda: definition)
    if isinstance(measure, Declared) or measure.takes is None:
        return measure
    return replace(measure, function=partial(on_labels, measure.with_classes(positive)), options={})


def _among_classes(measure: Measure, request: Request, reading: Reading) -> Measure:
    """Answers that name no class are no class of their own in a macro average, nor a third."""
    names = reading.class_names
    classes = names if request.has_own_measures else list(range(len(names)))
    if measure.takes in ("scores", "probabilities"):  # which have a column for each class
        if "multi_class" in measure.parameters and "multi_class" not in measure.options:
            measure = measure.with_options(multi_class="ovr")
        return measure.with_classes(labels=classes)
    return measure.among(classes) if reading.has_unknown_answers else measure
