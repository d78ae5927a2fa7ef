"""Several measures of several models, each read once, on one set of resamples if any."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import as_weights, refuse_length
from watermelon._base.errors import InputError, InputTypeError, warn
from watermelon._base.frames import Frame, data_frame
from watermelon._base.labels import class_codes
from watermelon._base.results import Result
from watermelon._base.text import listing, printable, text_table
from watermelon.inference.intervals.bootstrap import BOOTSTRAP, ByResampling
from watermelon.inference.intervals.close_rankings import ByArea
from watermelon.inference.intervals.delong import DELONG, ByDeLong
from watermelon.inference.intervals.design import Design, Options
from watermelon.inference.intervals.influence import ByInfluence
from watermelon.inference.intervals.medians import ByOrder
from watermelon.inference.intervals.methods import PROPORTION, Distribution, Estimate
from watermelon.inference.intervals.resampling import replicate
from watermelon.inference.intervals.results import COLUMNS, Comparison, Interval, resampling_text
from watermelon.inference.intervals.samples import (
    Sample,
    estimated,
    refuse_without_groups,
    with_counts,
)
from watermelon.measures.groups import measured
from watermelon.measures.measure import SHARE, Declared, Definition, Measure
from watermelon.measures.registry import Metric, as_measure, full_name
from watermelon.summaries.counts import Confusion
from watermelon.summaries.curves import Curves, Ranking
from watermelon.summaries.groups import Groups
from watermelon.summaries.rows import Keeping
from watermelon.summaries.sums import Means

Key = tuple[Hashable, str]


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Result, Mapping[Key, Interval]):
    """An `Interval` for each `[model, metric]`, and the paired difference of any two models.

    Attributes
    ----------
    keys, values, items : method
        As of a dict. Where there is one model, or one metric, the other alone is a key.

    Examples
    --------
    >>> import watermelon as wm
    >>> models = {"new": [7, 5, 8, 6, 9, 7], "old": [6, 5, 6, 5, 7, 6]}
    >>> both = wm.confidence_interval("mean", None, models)
    >>> both["new"].estimate, round(both.compare("new", "old").pvalue, 3), len(both.to_frame())
    (7.0, 0.024, 2)
    """

    _keyed_by = ("model", "metric")

    _intervals: dict[Key, Interval]
    _estimates: dict[Key, Estimate]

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

    def compare(self, a: Hashable, b: Hashable, metric: Metric | None = None) -> Comparison:
        """Model `a` minus model `b`. The p-value is not corrected for other comparisons.

        Parameters
        ----------
        a, b : hashable
            The models' names.
        metric : str or function, optional
            By default the first that both models have.

        Returns
        -------
        Comparison
            As `compare` gives it.
        """
        models = self._metrics_by_model
        for model in (a, b):
            if model not in models:
                raise InputError(f"there is no model {model!r}; the models are {listing(models)}")
        shared = [name for name in models[a] if name in models[b]]
        if metric is None and shared:
            metric = shared[0]
        elif metric is not None and metric not in shared:
            metric = full_name(as_measure(metric))
        if metric not in shared:
            raise InputError(f"{a!r} and {b!r} can be compared only in [{listing(shared)}]")
        first, second = (self._estimates[model, metric] for model in (a, b))
        return first.against(second, self[a, metric].confidence_level, (str(a), str(b)))

    @cached_property
    def _metrics_by_model(self) -> dict[Hashable, list[str]]:
        metrics: dict[Hashable, list[str]] = {}
        for model, name in self:
            metrics.setdefault(model, []).append(name)
        return metrics

    def to_frame(self) -> Frame:
        """The intervals as a table.

        Returns
        -------
        DataFrame
            One row for each model and metric.
        """
        columns = {
            name: [getattr(interval, name) for interval in self.values()] for name in COLUMNS
        }
        return data_frame({"model": [model for model, _ in self]} | columns)

    def __repr__(self) -> str:
        rows = [
            [
                *key,
                interval.method,
                *(f"{x:.4g}" for x in (interval.estimate, interval.low, interval.high)),
            ]
            for key, interval in self.items()
        ]
        table = text_table(["model", "metric", "method", "estimate", "low", "high"], rows, left=3)
        worst = max(
            self.values(), key=lambda interval: (interval.n_resamples, interval.n_undefined)
        )
        resampling = resampling_text(worst.n_resamples, worst.n_undefined, worst.seed)
        warnings = "".join(
            f"\n{printable(model)}, {printable(metric)}: {interval.warning}"
            for (model, metric), interval in self.items()
            if interval.warning
        )
        return f"{table}\n{100 * worst.confidence_level:g}% intervals{resampling}{warnings}"


class Outputs(NamedTuple):
    """A model with outputs of more than one kind.

    Measures of scores and probabilities judge `scores`, and those of labels and of values judge
    `predictions`. A user's own function gets the scores if there are any. A measure that finds
    nothing to judge skips the model.
    """

    scores: Any = None
    predictions: Any = None


def named(metrics: Sequence[Any], pos_label: Any) -> dict[str, Measure]:
    measures: dict[str, Measure] = {}
    for measure in map(as_measure, metrics):
        if fixed := {"sample_weight", "axis"} & measure.options.keys():
            raise InputError(f"pass {listing(fixed)} to this call, not as an option of the metric")
        name = full_name(measure)
        name = f"{name} #{len(measures) + 1}" if name in measures else name
        measures[name] = measure.with_classes(pos_label)
    if not measures:
        raise InputError("the list of metrics is empty")
    return measures


def gather(
    measures: Mapping[str, Measure],
    y_true: Any,
    models: Mapping[Any, Any],
    design: Design,
    options: Options,
) -> dict[Key, Estimate]:
    """Each model's estimate of each measure that can judge it. A model is an array or `Outputs`."""
    estimates: dict[Key, Estimate] = {}
    waiting: dict[Sample, dict[Key, Definition]] = {}

    def examine(model: Hashable, outputs: Any) -> None:
        samples: dict[Any, Sample] = {}
        for name, measure in measures.items():
            if (output := _judged(measure, outputs)) is None and outputs is not None:
                continue
            definition = _definition(measure)
            if (key := (summariser := definition.summariser, id(output))) not in samples:
                rows = summariser.read(y_true, output, None, None)
                if y_true is None and len(output) != design.n_rows:
                    refuse_length("y_score", len(output), design.n_rows)
                samples[key] = Sample(summariser, rows, design)
            estimate, sample = _examined(name, measure, definition, samples[key], options)
            estimates[model, name] = estimate
            if sample:
                waiting.setdefault(sample, {})[model, name] = definition

    for model, outputs in models.items():
        try:  # a model's curves are freed before the next is read
            examine(model, outputs)
        except (InputError, InputTypeError) as error:
            if len(models) > 1:
                error.args = (f"for the model {model!r}: {error}",)
            raise
    if not estimates:
        raise InputError("there is no model with outputs that these metrics can judge")
    # A summary that is only too wide to differentiate needs the jackknife, and no resamples.
    wide = {s: own for s, own in waiting.items() if not (options.method or s.is_function)}
    if resampled := {sample: own for sample, own in waiting.items() if sample not in wide}:
        options.warn_if_too_few()
    for chosen, n_resamples in (resampled, options.n_resamples), (wide, 0):
        if not chosen:
            continue
        definitions = {sample: list(own.values()) for sample, own in chosen.items()}
        replicates = replicate(
            definitions, n_resamples, options.seed, options.method != "percentile"
        )
        keys = ((key, sample) for sample, own in chosen.items() for key in own)
        for (key, sample), own in zip(keys, replicates, strict=True):
            known = estimates[key].known
            known = (
                known if n_resamples else known._replace(size=min(known.size, len(own.left_out)))
            )
            if not own.vary(known.scale):
                known = _without_variation(known, y_true, sample)
            estimates[key] = ByResampling(known, options.method, own, options.seed)
    return estimates


def gather_within(
    measures: Mapping[str, Measure],
    y_true: Any,
    models: Mapping[Any, Any],
    groups: Groups,
    weights: Any,
    options: Options,
) -> dict[Key, Estimate]:
    """As `gather`, of the mean over the groups in which every model has a value."""
    estimates: dict[Key, Estimate] = {}
    for name, measure in measures.items():
        outputs = {model: _judged(measure, own) for model, own in models.items()}
        values = {
            model: measured([measure], y_true, output, weights, groups)[0][groups.n_rows > 0]
            for model, output in outputs.items()
            if output is not None
        }
        defined = np.asarray(np.isfinite(list(values.values())).all(0))
        if not defined.any():
            raise InputError(f"{name} is undefined in every group of within")
        if not defined.all():
            where = f"{np.count_nonzero(~defined):,} of {len(defined):,} groups"
            warn(f"{name} is undefined in {where}; the mean leaves them out")
        mean = as_measure("mean").definition._replace(range=measure.definition.range)
        of_groups = {name: Declared(lambda mean=mean: mean, takes="values")}
        values = {model: own[defined] for model, own in values.items()}
        sizes = groups.sums(as_weights(weights, len(groups.codes)))[groups.n_rows > 0][defined]
        by_rows = sizes.astype(float) if measure.definition.weighs_groups else None
        design = Design.of_rows(len(sizes), by_rows)
        estimates |= gather(of_groups, None, values, design, options)
    keys = ((model, name) for model in models for name in measures)
    return {key: estimates[key] for key in keys if key in estimates}


def _definition(measure: Measure) -> Definition:
    """What has no slopes is resampled as a user's function is: a summary that is not made of
    sums, and a sum over a curve that jumps.
    """
    refuse_without_groups(measure)
    definition = measure.definition
    combine = getattr(getattr(definition.summariser, "fold", None), "combine", None)
    is_known = isinstance(definition.summariser, Means | Confusion | Ranking | Keeping)
    if is_known and not (definition.is_stepped and combine is np.add):
        return definition
    return Measure(measure, takes=measure.takes).definition._replace(range=definition.range)


def _judged(measure: Measure, outputs: Any) -> Any:
    """The output that the measure takes, or None."""
    if not isinstance(outputs, Outputs):
        return outputs
    wants_scores = measure.takes in ("scores", "probabilities")
    if wants_scores or (measure.takes is None and outputs.scores is not None):
        return outputs.scores
    return outputs.predictions


def _examined(
    name: str, measure: Measure, definition: Definition, sample: Sample, options: Options
) -> tuple[Estimate, Sample | None]:
    """The estimate short of resampling, and the sample to resample if there is need."""
    design, method = sample.design, options.method
    if method in DELONG:
        return ByDeLong.of(name, method, definition, sample), None
    if not method and isinstance(sample.summary, Curves):
        _ = sample.features  # they keep the sorted curves, so the estimate needs no sort of its own
    if not (known := estimated(name, definition, sample.summary, design)).is_defined:
        return Estimate(known, None), None
    known = with_counts(known, definition, sample.summary, design.usual_weight)
    if method in PROPORTION and not known.trials:
        raise InputError(
            f"method={method!r} is for proportions, such as accuracy or recall, "
            "of rows without weights or clusters; leave method= out"
        )
    if known.trials and not options.paired and method not in BOOTSTRAP:
        return Estimate(known, method), None
    if not method and ByOrder.suits(sample.summariser, sample.summary):
        return ByOrder.of(known, sample), None
    sample = sample.suited_to(definition)
    if method in BOOTSTRAP or sample.features is None:
        known = known._replace(size=known.trials or design.size_of(), trials=0)
        return Estimate(known, method), sample
    estimate = ByInfluence.of(known, method, definition, sample)
    if not options.paired:
        return Estimate(estimate.known, method), None
    return ByArea.if_suited(estimate, measure, sample), None


def _without_variation(known: Distribution, y_true: Any, sample: Sample) -> Distribution:
    """Resamples that all agree vouch for no more rows than the rarest class has.

    A user's function of classes is taken to range from 0 to 1, if its value lies there.
    """
    try:
        (classes,), _ = class_codes(y_true=y_true)
    except (InputError, TypeError):
        return known
    if sample.is_function and 0 <= known.estimate <= 1:
        known = known._replace(range=SHARE)
    if known.is_proportion or classes.ndim > 1:
        return known
    sizes = np.bincount(classes, sample.design.weights)
    rarest = classes == np.where(sizes > 0, sizes, np.inf).argmin()
    return known._replace(size=sample.design.size_of(rarest))
