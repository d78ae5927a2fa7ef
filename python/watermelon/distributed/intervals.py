"""The default intervals and comparisons over partitions.

They are those in memory. After the summaries, one reading finds the totals of their features, and
one more sums the powers of the rows' influences.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.options import one_of
from watermelon.distributed.passes.partitions import Partitions, Rows
from watermelon.distributed.passes.reading import reduced
from watermelon.distributed.ranking.placements import error_and_size
from watermelon.distributed.summaries import read_outputs, summarised
from watermelon.inference.intervals import Comparison, Interval
from watermelon.inference.intervals.close_rankings import (
    are_close,
    exact_influences,
    exact_spread,
    is_area,
)
from watermelon.inference.intervals.curves import CurveFeatures
from watermelon.inference.intervals.delong import DELONG, delong_interval, refuse_unless_auc
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.features import Features, Part, tally
from watermelon.inference.intervals.influence import (
    Influence,
    distribution_of,
    has_only_counts,
    influence_powers,
    slopes_of,
)
from watermelon.inference.intervals.medians import ByOrder
from watermelon.inference.intervals.methods import Estimate, Names, Spread, comparison
from watermelon.inference.intervals.samples import (
    HITS,
    Sample,
    estimated,
    features_for,
    features_of,
    needs_only_hits,
    refuse_without_groups,
    with_counts,
)
from watermelon.inference.pvalues import as_level
from watermelon.measures.declaring import Label
from watermelon.measures.measure import Definition, Measure
from watermelon.measures.registry import Metric, as_measure, full_name
from watermelon.summaries.curves import Curves
from watermelon.summaries.parts import read_part, takes_scores
from watermelon.summaries.rows import KeptRows
from watermelon.summaries.terms import Items

Key = tuple[str, str]  # an output and a metric
Pair = tuple[str, str, str]  # two outputs and a metric

_MOST_SCORES_GATHERED = 10_000_000  # of one model; the client then needs about 2 GB


def confidence_interval(
    metric: Metric,
    y_true: Rows | None,
    y_score: Rows,
    *,
    method: Literal["delong_logit", "delong"] | None = None,
    confidence_level: float = 0.95,
    sample_weight: Rows | None = None,
    pos_label: Label = None,
) -> Interval:
    """A measure with its confidence interval: `watermelon.confidence_interval` over Dask.

    Parameters
    ----------
    metric : str, function or Measure
        A built-in measure, or one from `Measure.mean_of`. It must need no resampling.
    y_true : Dask array or column, or None
        The true class or value of each row. None for a mean of per-item scores.
    y_score : Dask array, column or data frame
        What the model gave for each row: labels, scores, probabilities or values.
    method : {"delong_logit", "delong"}, optional
        DeLong's interval of the AUC, in place of the default. It takes fewer passes over the data.
    confidence_level : float, default 0.95
        The chance that the interval holds the true value.
    sample_weight : Dask array or column, optional
        The sampling weight of each row.
    pos_label : label, optional
        The positive class. It is True or 1 for bools, {0, 1} and {-1, +1}. Other labels need it.

    Returns
    -------
    Interval
        The `estimate`, and the bounds `low` and `high`.

    Examples
    --------
    >>> import dask.array as da
    >>> import watermelon.distributed as wmd
    >>> round(wmd.confidence_interval("mae", da.zeros(50), da.arange(50) % 3).high, 2)
    1.21
    """
    one_of("method", method, (None, *DELONG))
    level, name = as_level(confidence_level), full_name(as_measure(metric))
    measure, parts, columns = _read(metric, y_true, {"y_score": y_score}, sample_weight, pos_label)
    if not method:
        found, _ = estimates(parts, {"y_score": {name: measure}}, [], columns)
        return _with_interval(found["y_score", name]).interval(level)
    is_binary = not columns and getattr(y_true, "ndim", 1) == 1
    refuse_unless_auc(name, measure.definition, method, is_binary)
    (curves,) = summarised(parts, {"y_score": [measure]}, with_placements=True).values()
    estimate = estimated(name, measure.definition, curves).estimate
    return delong_interval(name, estimate, *error_and_size(curves), level, method)


def compare(
    metric: Metric,
    y_true: Rows | None,
    a: Rows,
    b: Rows,
    *,
    confidence_level: float = 0.95,
    sample_weight: Rows | None = None,
    pos_label: Label = None,
) -> Comparison:
    """Test whether two models differ on the same rows: `watermelon.compare` over Dask.

    Parameters
    ----------
    metric : str, function or Measure
        A built-in measure, or one from `Measure.mean_of`. It must need no resampling.
    y_true : Dask array or column, or None
        The true class or value of each row. None for a mean of per-item scores.
    a, b : Dask array, column or data frame
        What each model gave for each row: labels, scores, probabilities or values.
    confidence_level : float, default 0.95
        The chance that the interval holds the true value.
    sample_weight : Dask array or column, optional
        The sampling weight of each row.
    pos_label : label, optional
        The positive class. It is True or 1 for bools, {0, 1} and {-1, +1}. Other labels need it.

    Returns
    -------
    Comparison
        The difference, with its interval and its p-value.

    Examples
    --------
    >>> import dask.array as da
    >>> import watermelon.distributed as wmd
    >>> wmd.compare("mae", da.zeros(50), da.arange(50) % 3, da.arange(50) % 5).significant
    True
    """
    level, name = as_level(confidence_level), full_name(as_measure(metric))
    measure, parts, columns = _read(metric, y_true, {"a": a, "b": b}, sample_weight, pos_label)
    wanted = {model: {name: measure} for model in "ab"}
    found, spreads = estimates(parts, wanted, [("a", "b", name)], columns)
    first, second = map(_with_interval, found.values())
    result = compared(first, second, spreads[0], level, ("a", "b"))
    return replace(result, higher_is_better=measure.higher_is_better)


def compared(
    first: Estimate, second: Estimate, spread: Spread, level: float, names: Names
) -> Comparison:
    """Only median errors keep their rows. For the others, `spread` comes from the partitions."""
    if isinstance(first, ByOrder):
        return first.against(second, level, names)
    return comparison(first.known, second.known, spread, level, names)


def estimates(
    parts: Partitions,
    wanted: Mapping[str, Mapping[str, Measure]],
    pairs: Sequence[Pair],
    columns: Mapping[str, list[Any]] | None = None,
    only_estimates: bool = False,
) -> tuple[dict[Key, Estimate], list[Spread]]:
    """Of each output in each of its measures, and the spread of each pair's difference."""
    listed = {output: list(measures.values()) for output, measures in wanted.items()}
    summaries = summarised(parts, listed, columns, with_knots=not only_estimates)
    definitions = {(o, name): m.definition for o in wanted for name, m in wanted[o].items()}
    summary = {key: summaries[key[0], own.summariser] for key, own in definitions.items()}
    known = {key: estimated(key[1], own, summary[key]) for key, own in definitions.items()}
    defined = {key: definitions[key] for key in known if known[key].is_defined}
    found = {key: Estimate(own, None) for key, own in known.items()}
    for key, definition in defined.items():
        if not only_estimates and ByOrder.suits(definition.summariser, summary[key]):
            found[key] = _by_order(key[1], definition, summary[key])
    if only_estimates or not (readers := _readers(defined, summary, columns or {})):
        return found, [Spread(math.nan)] * len(pairs)

    distinct = list(dict.fromkeys(readers.values()))
    jobs = [(reader.output, reader.tally) for reader in distinct]
    tallies = dict(zip(distinct, reduced(parts, *jobs), strict=True))
    features = {key: features_for(readers[key].features, definitions[key]) for key in readers}
    slopes = {k: slopes_of(definitions[k], features[k], tallies[readers[k]].sums) for k in readers}
    n_rows, weight, squares = tallies[distinct[0]].weights

    doubles = [((a, metric), (b, metric)) for a, b, metric in pairs]
    scales: dict[tuple[Key, ...], float] = {(key,): known[key].scale for key in readers}
    scales |= {(a, b): known[a].common_scale(known[b]) for a, b in doubles if {a, b} <= {*readers}}
    (sums,) = reduced(parts, (None, partial(_powers, readers, slopes, scales, squares / weight)))
    powers, is_even = (
        dict(zip(scales, sums, strict=False)),
        math.isclose(n_rows * squares, weight**2),
    )
    for key, reader in readers.items():
        own = known[key]._replace(n_units=int(n_rows), is_weighted=not is_even)
        own = with_counts(own, definitions[key], summary[key], squares / weight)
        totals, only_counts = tallies[reader].sums, tallies[reader].only_counts
        given = features[key], totals, slopes[key], powers[key,], only_counts, sums[-1]
        known[key] = distribution_of(own, definitions[key], *given)
        found[key] = Estimate(known[key], None)

    def spread(a: Key, b: Key) -> Spread:
        if (a, b) not in powers:
            return Spread(math.nan)
        rough, curves = known[a].spread_between(known[b], powers[a, b]), features[a]
        if not (is_area(curves) and are_close(known[a], known[b], rough)):
            return rough
        if n_rows * len(curves.knots) > _MOST_SCORES_GATHERED:
            return rough
        differences = _differences(parts, definitions[a], curves, readers[a], readers[b])
        return exact_spread(known[a], known[b], differences)

    return found, list(starmap(spread, doubles))


def _differences(
    parts: Partitions, definition: Definition, features: CurveFeatures, *readers: _Reader
) -> Array:
    """Of two rankings' exact influences. Each takes a sort of its own, so the rows come here."""
    gathered = reduced(parts, *((reader.output, reader.rows) for reader in readers))
    both = [Curves(features.ranking, pieces).rows for pieces in gathered]
    design = Design.of_rows(len(both[0].given), both[0].weights)
    first, second = (exact_influences(definition, features, rows, design) for rows in both)
    return np.asarray(first - second)


def _by_order(name: str, definition: Definition, kept: KeptRows) -> ByOrder:
    """The median has brought its errors to the client, so the interval takes no further reading."""
    rows = kept.rows
    design = Design.of_rows(len(rows.output), rows.weights)
    known = estimated(name, definition, kept, design)
    return ByOrder.of(known, Sample(definition.summariser, rows, design))


def _readers(
    definitions: Mapping[Key, Definition], summaries: Mapping[Key, Any], columns: Mapping[str, Any]
) -> dict[Key, _Reader]:
    """Of the measures that need no resampling. Those with one summary share their reader."""
    readers, shared = {}, dict[Any, _Reader | None]()
    for key, definition in definitions.items():
        output, summariser = key[0], definition.summariser
        as_hits = needs_only_hits(definition, summaries[key])
        if (own := (output, summariser, as_hits)) not in shared:
            features = HITS if as_hits else features_of(summariser, summaries[key])
            classes = columns.get(output)
            shared[own] = _Reader(output, summariser, classes, features) if features else None
        if reader := shared[own]:
            readers[key] = reader
    return readers


@dataclass(frozen=True)
class _Tally:
    sums: Array
    weights: Array  # the sums of their powers 0, 1 and 2
    only_counts: bool

    def __add__(self, other: _Tally) -> _Tally:
        sums, weights = self.sums + other.sums, self.weights + other.weights
        return _Tally(sums, weights, self.only_counts and other.only_counts)


@dataclass(frozen=True, eq=False)
class _Reader:
    """From one output of a partition to what its rows add to the totals."""

    output: str
    summariser: Any
    columns: list[Any] | None
    features: Features

    def rows(self, y_true: Any, output: Any, weights: Array | None = None) -> tuple[Any]:
        """In a tuple, so that those of the partitions add up."""
        y_true = None if isinstance(self.summariser, Items) else y_true
        return read_part(self.summariser, y_true, output, weights, self.columns)[:1]

    def parts(self, y_true: Any, output: Any) -> list[Part]:
        return self.features.parts(*self.rows(y_true, output))

    def tally(self, y_true: Any, output: Any, weights: Array | None) -> _Tally:
        parts, n_rows = self.parts(y_true, output), len(y_true)
        sums = [n_rows] * 2 if weights is None else [weights.sum(), np.square(weights).sum()]
        totals = tally(parts, self.features.size, Design.of_rows(n_rows, weights))
        return _Tally(totals, np.array([n_rows, *sums], float), has_only_counts(parts))


def _powers(
    readers: Mapping[Key, _Reader],
    slopes: Mapping[Key, Any],
    scales: Mapping[tuple[Key, ...], float],
    usual_weight: float,
    y_true: Any,
    outputs: Mapping[str, Any],
    weights: Array | None,
) -> Array:
    """A line for each estimate or pair in `scales`, and a last one for the weights."""
    design = Design.of_rows(len(y_true), weights)
    parts = {r: r.parts(y_true, outputs[r.output]) for r in set(readers.values())}
    influences = {key: Influence(parts[r], slopes[key], design) for key, r in readers.items()}
    lines = [influence_powers(s, *map(influences.__getitem__, k)) for k, s in scales.items()]
    return np.array([*lines, design.weight_powers(usual_weight)])


def _read(
    metric: Metric, y_true: Any, outputs: dict[str, Any], sample_weight: Any, pos_label: Any
) -> tuple[Measure, Partitions, dict[str, list[Any]]]:
    measure = as_measure(metric).with_classes(pos_label)
    refuse_without_groups(measure)
    labels, summariser = measure.options.get("labels"), measure.definition.summariser
    return measure, *read_outputs(y_true, outputs, sample_weight, labels, takes_scores(summariser))


def _with_interval(estimate: Estimate) -> Estimate:
    known = estimate.known
    if known.is_defined and not (known.size or isinstance(estimate, ByOrder)):
        raise InputError(
            f"an interval of {known.metric} needs resampling here, which takes the rows in memory"
        )
    return estimate
