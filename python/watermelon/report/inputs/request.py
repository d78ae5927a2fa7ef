"""What the user asked for, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.options import is_listed, number_between, one_of
from watermelon._base.text import listing
from watermelon.io.filters import Conditions
from watermelon.measures.costs import error_costs
from watermelon.measures.declaring import FAMILIES, MEASURES
from watermelon.measures.measure import Measure

COST = "cost"


class Task(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"
    ITEMS = "items"  # each model has a score for each item, and there are no labels


class Costs(NamedTuple):
    """Of one missed positive, and of one false alarm."""

    fn_cost: float
    fp_cost: float


@dataclass(frozen=True)
class Request:
    """The arguments of `evaluate`, but for the data and the metrics.

    Per-item values stand as `predictions` with no `label`. `probabilities` has each model's
    columns, by the names that their classes are matched with.
    """

    label: str | None
    scores: tuple[str, ...] = ()
    predictions: tuple[str, ...] = ()
    pos_label: Any = None
    weight: str | None = None
    probabilities: dict[str, dict[str, str]] = field(default_factory=dict)
    higher_is_better: bool | None = None
    model: str | None = None
    id: tuple[str, ...] = ()
    segmentations: tuple[tuple[str, ...], ...] = ()
    cluster: str | None = None
    within: str | None = None
    costs: Costs | None = None
    threshold: float | dict[str, float] | None = None
    confidence_level: float | None = None
    n_resamples: int = 0
    seed: int | None = None
    task: str | None = None  # as it was named, or as the other arguments imply it
    is_binary: bool = False
    takes_as_written: bool = False  # the user named the task, so odd class names are meant
    has_own_measures: bool = False  # which speak of the classes themselves, not of their places
    baseline: str | None = None
    margin: float | None = None
    where: Conditions = field(default_factory=dict)
    keep_all: bool = False  # no row is a total, and the rows of one item are its samples

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError(
                remedy="name a model by {scores}, {predictions}, {probabilities} or {values}"
            )
        if self.label in self.models:
            raise InputError(
                f"column {self.label!r} is the label, so it cannot be a model too",
                "if one file has the labels, name it in {label}, as in FILE:COLUMN" * bool(self.id),
            )
        if self.within and (self.cluster or self.costs):
            raise InputError(remedy="{within} goes with no {cluster} or {costs}")
        if self.threshold is not None and not self.scores:
            raise InputError(remedy="{threshold} turns scores into classes, so it needs {scores}")
        is_partial = isinstance(self.threshold, dict) and {*self.threshold} != {*self.thresholded}
        if is_partial and not self.id:  # before a join, the models have no names yet
            raise InputError(f"a threshold is needed for each of {listing(self.thresholded)}")

    def with_task(self, task: str | None, asked: list[Measure]) -> "Request":
        """What the arguments say of the task, before the table has its say."""
        one_of("task", task, (None, "classification", "regression"))
        if self.label is None:
            if task or asked or self.costs or self.pos_label is not None:
                raise InputError(
                    remedy="{values} go with no {metrics}, {task}, {costs} or {pos_label}"
                )
            return replace(self, task="items")
        of_grades = self.within and self.models == self.scores and not self.thresholded
        if of_grades and self.pos_label is None and asked and all(map(_takes_grades, asked)):
            return replace(self, task="regression")
        kinds = {measure.takes for measure in asked} - {None}
        is_binary = bool(self.scores or self.costs) or self.pos_label is not None
        is_binary |= any(
            _needs_positive_class(measure)
            and not (self.probabilities and measure.takes != "labels")
            for measure in asked
        )
        of_classes = (
            is_binary or task == "classification" or bool(kinds - {"values"} or self.probabilities)
        )
        of_amounts = task == "regression" or "values" in kinds
        if of_classes and of_amounts:
            raise InputError(
                "one evaluation is either of classes or of amounts, but this asks for both",
                "measures of amounts, such as mae, take only {predictions}: leave out measures of "
                "classes, {scores}, {probabilities}, {pos_label}, {costs} and "
                "{task:'classification'}",
            )
        implied = "classification" if of_classes else "regression" if of_amounts else None
        return replace(
            self,
            task=implied,
            is_binary=is_binary,
            takes_as_written=bool(task),
            has_own_measures=any(map(_speaks_of_classes, asked)),
        )

    def of_models(self, names: list[str]) -> "Request":
        """Its one model's kind of output, for each of these models."""
        probabilities = {
            name: {key: f"{name}: {column}" for key, column in columns.items()}
            for columns in self.probabilities.values()
            for name in names
        }
        scores, predictions = (tuple(names) * bool(own) for own in (self.scores, self.predictions))
        return replace(self, scores=scores, predictions=predictions, probabilities=probabilities)

    @property
    def by(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for crossed in self.segmentations for name in crossed))

    @property
    def of_items(self) -> list[str]:
        """The columns that say something of a row's item, and not of a model."""
        names = self.label, self.weight, self.cluster, self.within, *self.by
        return [name for name in names if name is not None]

    @property
    def outputs(self) -> tuple[str, ...]:
        """The models' columns."""
        chances = (column for own in self.probabilities.values() for column in own.values())
        return tuple(dict.fromkeys((*self.scores, *self.predictions, *chances)))

    @property
    def answers(self) -> list[str]:
        """The columns of labels and of predictions."""
        return [*column_names(self.label), *self.predictions]

    def threshold_of(self, model: str) -> float:
        assert self.threshold is not None
        return self.threshold[model] if isinstance(self.threshold, dict) else self.threshold

    @cached_property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.scores, *self.predictions, *self.probabilities)))

    @cached_property
    def thresholded(self) -> tuple[str, ...]:
        """The models whose predicted classes come from their scores."""
        is_asked = self.costs is not None or self.threshold is not None
        return tuple(m for m in self.scores if is_asked and m not in self.predictions)

    def judged_by(self, measure: Measure) -> tuple[str, ...]:
        """The models that have the kind of output that the measure needs."""
        if measure.takes in ("scores", "probabilities"):
            return (*self.scores, *self.probabilities)
        if measure.takes is None:
            return self.models
        deciding = {*self.predictions, *self.thresholded, *self.probabilities}
        return tuple(m for m in self.models if m in deciding)


def _needs_positive_class(measure: Measure) -> bool:
    is_known = measure.takes is not None and "cost_matrix" not in measure.options
    return is_known and measure.needs_positive_class


def _takes_grades(measure: Measure) -> bool:
    """As NDCG does, which ranks by scores and needs no classes."""
    knows_no_classes = not {"pos_label", "labels"} & measure.parameters.keys()
    return measure.takes == "scores" and (knows_no_classes or measure.definition.takes_grades)


def _speaks_of_classes(measure: Measure) -> bool:
    is_ours = any(measure.function is m.function for m in (*MEASURES.values(), *FAMILIES.values()))
    return not is_ours or "labels" in measure.options


def column_names(names: Any) -> tuple[str, ...]:
    """From None, one name or several."""
    if names is None:
        return ()
    several = is_listed(names)
    if several and hasattr(names, "dtype"):  # the names may be an array too, but do not repeat
        given = np.asarray(names)
        if given.dtype.kind in "fb" or len(set(map(str, given[:1000]))) < len(given[:1000]):
            raise InputTypeError("name the columns of data, and do not pass their values")
    return tuple(dict.fromkeys(map(column_name, names if several else [names])))


def column_name(name: Any) -> str:
    if not isinstance(name, str | int | np.integer):
        raise InputTypeError(f"expected the name of a column, not a {type(name).__name__}")
    return str(name)


def as_costs(costs: Any) -> Costs | None:
    if costs is None:
        return None
    if isinstance(costs, Mapping):
        named = {str(key).removesuffix("_cost"): cost for key, cost in costs.items()}
        costs = (named["fn"], named["fp"]) if named.keys() == {"fn", "fp"} else None
    if not isinstance(costs, tuple | list | np.ndarray) or np.array(costs, object).shape != (2,):
        raise InputError(
            "costs must price a missed positive and a false alarm, as in {'fn': 5, 'fp': 1}"
        )
    if not any(checked := error_costs(costs[0], costs[1])):
        raise InputError("the costs are both zero, so every threshold is as good as any other")
    return Costs(*checked)


def as_segmentations(by: Any) -> tuple[tuple[str, ...], ...]:
    """Columns in one list are crossed; lists in a list stand side by side."""
    is_nested = isinstance(by, list | tuple) and any(map(is_listed, by))
    return tuple(filter(None, dict.fromkeys(map(column_names, by if is_nested else [by]))))


def as_probabilities(given: Any) -> dict[str, dict[str, str]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        given = {"model": given}
    return {
        column_name(model): (
            {str(name): column_name(column) for name, column in columns.items()}
            if isinstance(columns, Mapping)
            else {column: column for column in column_names(columns)}
        )
        for model, columns in given.items()
    }


def as_threshold(threshold: Any) -> float | dict[str, float] | None:
    if isinstance(threshold, Mapping):
        return {column_name(m): number_between("threshold", x) for m, x in threshold.items()}
    return None if threshold is None else number_between("threshold", threshold)
