"""From a `metric` to what a fitted model must give for it, and from that to a score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from joblib import wrap_non_picklable_objects

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError, silenced
from watermelon._base.positive import positive_label
from watermelon._base.text import listing
from watermelon.experiments.inputs.data import Dataset, take
from watermelon.measures.measure import Declared, Measure, Takes
from watermelon.measures.registry import Metric, as_measure
from watermelon.summaries.terms import Losses

Metrics: TypeAlias = list[Any] | tuple[Metric, ...] | Mapping[str, Metric]
_TAKES: dict[str, Takes] = {"prob": "probabilities", "score": "scores", "decision": "scores"}


class Scoring(NamedTuple):
    """A measure on one data set. It reads the `truth`, and the model's `output` or one `column`."""

    measure: Measure
    truth: Any
    output: str = "predictions"
    column: int | None = None
    scorer: Any = None

    def __call__(self, rows: Array, output: Array) -> float:
        score = output if self.scorer else self.measure(take(self.truth, rows), self.read(output))
        try:
            return float(score)
        except TypeError:
            raise InputTypeError(
                f"the metric {self.measure.name!r} must give one number, not {type(score).__name__}"
            ) from None

    def read(self, output: Array) -> Array:
        return output if self.column is None else output[:, self.column]

    def is_pooled(self, pools: bool) -> bool:
        """Whether test sets that are too small to be scored one by one are scored together."""
        return pools and not (self.scorer or self.ranks_rows)

    def __reduce__(self) -> tuple[Any, ...]:
        """A lambda, which pickle cannot name, goes as its code."""
        return Scoring._make, (wrap_non_picklable_objects(tuple(self), keep_wrapper=False),)

    @property
    def ranks_rows(self) -> bool:
        """Whether the measure compares rows' scores, which only one model gives on one scale."""
        return self.measure.takes == "scores" and not self.measure.definition.is_row_mean


def is_several(metric: Any) -> bool:
    return isinstance(metric, list | tuple | Mapping)


def read_measures(metric: Any) -> dict[str, Measure]:
    items = list(metric.values()) if isinstance(metric, Mapping) else metric
    items = items if is_several(items) else [items]
    measures = list(map(_as_measure, items))
    names = [i if isinstance(i, str) else m.name for i, m in zip(items, measures, strict=True)]
    named = dict(zip(metric if isinstance(metric, Mapping) else names, measures, strict=True))
    if len(named) < len(names):
        raise InputError(f"the metrics {listing(names)} share a name; pass {{name: metric}}")
    if not named:
        raise InputError("metric is empty")
    return named


def takes(measure: Measure) -> Takes | None:
    """As declared, or else as the name of the function's second argument says."""
    second = "" if _is_scorer(measure) else "".join(_arguments(measure)[1:2]).lower()
    return measure.takes or next((kind for word, kind in _TAKES.items() if word in second), None)


def read_scoring(name: str, measure: Measure, data: Dataset, pos_label: Any) -> Scoring:
    if _is_scorer(measure):
        scorer = partial(measure.function, **measure.options)
        return Scoring(measure, data.y, f"scorer {name}", scorer=scorer)
    is_undeclared, is_ours = measure.takes is None, isinstance(measure, Declared)
    measure = replace(measure, takes=(output := takes(measure)))
    if output not in ("scores", "probabilities"):
        measure = measure.with_classes(pos_label)
        if is_ours and output == "labels" and data.classes is not None:
            _try_out(name, measure, data.classes, data.classes)
        return Scoring(measure, data.ordered if is_ours and data.ordered is not None else data.y)
    if data.classes is None:
        return Scoring(measure, data.y, output)
    options, classes = dict(measure.options), data.classes.tolist()
    pos_label = options.pop("pos_label", pos_label)
    is_symmetric = "labels" in measure.parameters and (
        output == "probabilities" or not measure.needs_positive_class
    )
    if len(classes) > 2 and (is_symmetric or pos_label is None):
        measure = replace(measure, options=options).with_classes(labels=data.classes)
        if is_ours:
            advice = "; name one by pos_label, or use a measure for several, such as 'roc_auc_ovr'"
            _try_out(name, measure, data.classes, np.eye(len(classes)), advice)
        return Scoring(measure, data.y, output)
    if pos_label is None and is_symmetric and is_ours:
        pos_label = classes[-1]  # either class gives the same score
    if (pos_label := positive_label(classes, pos_label)) not in classes:
        raise InputError(f"y has only the class {listing(classes)}")
    options.pop("labels", None)
    binary, column = replace(measure, options=options), classes.index(pos_label)
    is_users = not is_ours or isinstance(measure.definition.summariser, Losses)
    if is_undeclared or (len(classes) > 2 and not is_users) or "labels" in measure.parameters:
        return Scoring(binary, data.y == pos_label, output, column)
    return Scoring(binary.with_classes(pos_label), data.y, output, column)


def only(scorings: dict[str, Scoring]) -> str:
    if len(scorings) > 1:
        raise InputError(f"this takes one metric, not {listing(scorings)}")
    return next(iter(scorings))


def direction(name: str, declared: bool | None, given: bool | None) -> bool:
    if (higher := declared if given is None else given) is None:
        raise InputError(f"say by higher_is_better whether a high {name!r} is good or bad")
    return higher


def _try_out(name: str, measure: Measure, classes: Array, output: Array, advice: str = "") -> None:
    """Refuse options that do not suit the classes, before any time goes into fits."""
    try:
        with silenced():
            measure(classes, output)
    except InputError as error:
        fault = f"{name} cannot judge the classes {listing(classes)}"
        raise InputError(fault + (advice or f": {error}")) from error


def _as_measure(metric: Any) -> Measure:
    try:
        measure = as_measure(metric)
    except InputError:
        from sklearn.metrics import get_scorer, get_scorer_names

        if metric not in get_scorer_names():
            raise
        measure = as_measure(get_scorer(metric))
    if _is_scorer(measure):
        return replace(measure, name=getattr(metric, "__name__", "score"), higher_is_better=True)
    return measure


def _arguments(measure: Measure) -> Sequence[str]:
    """The names of the arguments that must be given by position."""
    return [
        name
        for name, p in measure.parameters.items()
        if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD
        if name not in measure.options
    ]


def _is_scorer(measure: Measure) -> bool:
    return measure.takes is None and len(_arguments(measure)) == 3
