"""Several measures of several models, on one set of resamples."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.frames import data_frame
from watermelon._base.text import listing, text_table
from watermelon.inference.intervals.design import Options
from watermelon.inference.intervals.methods.delong import DELONG, influences
from watermelon.inference.intervals.methods.evidence import BOOTSTRAP, PROPORTION, Evidence
from watermelon.inference.intervals.resampling.draws import replicate
from watermelon.inference.intervals.resampling.sums import Statistic
from watermelon.inference.intervals.results import COLUMNS, Comparison, Interval, resampling_text
from watermelon.inference.intervals.statistics.models import Model
from watermelon.inference.intervals.statistics.values import Totals
from watermelon.measures.catalogue import MEASURES, Measure, as_measure

Key = tuple[Hashable, str]


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Mapping[Key, Interval]):
    """An `Interval` for each `[model, metric]`, and the paired difference of any two models."""

    _intervals: dict[Key, Interval]
    _evidence: dict[Key, Evidence]

    def __getitem__(self, key: Any) -> Interval:
        """Where there is one model, or one metric, the other alone is enough."""
        matches = [key] if key in self._intervals else [k for k in self._intervals if key in k]
        if len(matches) != 1:
            raise KeyError(f"{key!r} does not name one of {listing(self._intervals)}")
        return self._intervals[matches[0]]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._intervals)

    def __len__(self) -> int:
        return len(self._intervals)

    def compare(self, a: Hashable, b: Hashable, metric: Any = None) -> Comparison:
        """Model `a` minus model `b`, by default in the first metric that both have."""
        models = self._metrics_by_model
        for model in (a, b):
            if model not in models:
                raise InputError(f"there is no model {model!r}; the models are {listing(models)}")
        shared = [name for name in models[a] if name in models[b]]
        if metric is None and shared:
            metric = shared[0]
        elif metric is not None and metric not in shared:
            metric = metric_name(as_measure(metric))
        if metric not in shared:
            raise InputError(f"{a!r} and {b!r} can be compared only in [{listing(shared)}]")
        return self._evidence[a, metric].against(self._evidence[b, metric], (str(a), str(b)))

    @cached_property
    def _metrics_by_model(self) -> dict[Hashable, list[str]]:
        metrics: dict[Hashable, list[str]] = {}
        for model, name in self:
            metrics.setdefault(model, []).append(name)
        return metrics

    def to_frame(self) -> Any:
        """One row for each model and metric."""
        columns = {name: [getattr(found, name) for found in self.values()] for name in COLUMNS}
        return data_frame({"model": [model for model, _ in self]} | columns)

    def __repr__(self) -> str:
        rows = [
            [*key, found.method, *(f"{x:.4g}" for x in (found.estimate, found.low, found.high))]
            for key, found in self.items()
        ]
        table = text_table(["model", "metric", "method", "estimate", "low", "high"], rows, left=3)
        worst = max(self.values(), key=lambda found: (found.n_resamples, found.n_undefined))
        resampling = resampling_text(worst.n_resamples, worst.n_undefined, worst.seed)
        return f"{table}\n{100 * worst.confidence_level:g}% intervals{resampling}"


def gather(
    metrics: Sequence[Any],
    y_true: Any,
    models: Mapping[Any, Any],
    method: str | None,
    options: Options,
    paired: bool = True,
) -> dict[Key, Evidence]:
    """What is known of each model in each metric that can judge it.

    A model is one array or `Outputs`. It is ordered and counted once, but `y_true` is read for
    each metric. Without `paired`, nothing is resampled for the sake of differences alone.
    """
    measures = _named(metrics)
    design = options.design(y_true, **_arguments(models))
    totals = Totals(design)
    evidence: dict[Key, Evidence] = {}
    waiting: dict[Key, Statistic] = {}

    def examine(label: Hashable, model: Model) -> None:
        for name, measure in measures.items():
            if model.judged_by(measure) is not None:
                known, statistic = _examined(name, measure, model, method, options.level, paired)
                evidence[label, name] = known
                if statistic:
                    waiting[label, name] = statistic

    for label, outputs in models.items():
        try:  # a model's orderings are freed before the next is read
            examine(label, Model(y_true, outputs, totals, options.pos_label))
        except (InputError, InputTypeError) as error:
            if len(models) > 1:
                error.args = (f"for the model {label!r}: {error}",)
            raise
    if not evidence:
        raise InputError("there is no model with outputs that these metrics can judge")
    if waiting:
        found = replicate([*waiting.values()], design, options, method != "percentile")
        for key, replicates in zip(waiting, found, strict=True):
            is_optimistic = waiting[key].is_optimistic
            evidence[key] = evidence[key].resampled(replicates, options.seed, is_optimistic)
    return evidence


def metric_name(measure: Measure) -> str:
    """The measure's name, with those options that the name does not imply."""
    implied = MEASURES[measure.name].options if measure.takes and measure.name in MEASURES else {}
    options = [
        f"{option}={value!r}" if isinstance(value, str | int | float | None) else option
        for option, value in measure.options.items()
        if option not in implied or implied[option] != value
    ]
    return f"{measure.name}({', '.join(options)})" if options else measure.name


def _arguments(models: Mapping[Any, Any]) -> dict[str, Any]:
    """The models by the names that errors give them."""
    if list(models) == ["a", "b"]:  # those of `compare`
        return dict(models)
    return {f"y_score[{m!r}]" if len(models) > 1 else "y_score": own for m, own in models.items()}


def _named(metrics: Sequence[Any]) -> dict[str, Measure]:
    measures: dict[str, Measure] = {}
    for measure in map(as_measure, metrics):
        if fixed := {"sample_weight", "axis"} & measure.options.keys():
            raise InputError(f"pass {listing(fixed)} to this call, not as an option of the metric")
        name = metric_name(measure)
        measures[f"{name} #{len(measures) + 1}" if name in measures else name] = measure
    if not measures:
        raise InputError("the list of metrics is empty")
    return measures


def _examined(
    name: str, measure: Measure, model: Model, method: str | None, level: float, paired: bool
) -> tuple[Evidence, Statistic | None]:
    """The evidence short of resampling, and the statistic to resample if there is need."""
    design, is_plain = model.design, model.design.is_plain
    if method in (None, *DELONG) and model.has_plain_auc(measure):
        estimate, ordering = model.auc_estimate(measure), model.ordering(measure)
        auc = 1 - estimate if measure.name == "rank_loss" else estimate
        influence, size = influences(ordering, design, auc)
        method = method or "delong_logit"
        return Evidence(name, method, level, estimate, (0, 1), size, is_plain, influence), None
    if method in DELONG:
        other = "several columns of scores" if name == "roc_auc" else name
        raise InputError(f"method={method!r} is for the whole AUC of two classes, not for {other}")
    of_all_rows = measure.takes and name in ("accuracy", "error_rate")
    if of_all_rows and is_plain and method not in BOOTSTRAP:  # that takes no confusion matrix
        estimate = measure(model.y_true, model.judged_by(measure))
        known = Evidence(name, method or "wilson", level, estimate, (0, 1), design.n_rows, True)
        return known, model.statistic(measure, estimate) if paired else None
    estimate = model.estimate(measure)
    statistic = model.statistic(measure, estimate)
    is_binomial = statistic.is_proportion and is_plain
    if method in PROPORTION and not is_binomial:
        raise InputError(
            f"method={method!r} is for proportions, such as accuracy or recall, "
            "of rows without weights or clusters; use 'bca'"
        )
    method = method or ("wilson" if is_binomial else "bca")
    known = Evidence(name, method, level, estimate, statistic.span, statistic.size, is_plain)
    return known, statistic if paired or method in BOOTSTRAP else None
