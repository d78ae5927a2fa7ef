"""Each measure of each model, in all the rows or in every segment at once."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

import numpy as np

from watermelon._base.arrays import Array
from watermelon.measures.groups import measured
from watermelon.measures.measure import Measure
from watermelon.report.inputs.sample import Sample
from watermelon.summaries.groups import Groups, read_groups

Key = tuple[str, str]  # a model and a metric


def keys_of(sample: Sample, measures: Mapping[str, Measure]) -> list[Key]:
    """Each model, with each measure that can judge it."""
    every = ((model, metric) for model in sample.models for metric in measures)
    return [
        (m, metric) for m, metric in every if sample.output_for(measures[metric], m) is not None
    ]


def estimates(
    sample: Sample, measures: Mapping[str, Measure], segmentations: Sequence[Groups] = ()
) -> dict[Key, Array]:
    """In all the rows, and then in each segment; NaN where undefined."""
    keys, values = keys_of(sample, measures), dict[Key, Array]()
    if sample.within is not None:
        segments = (rows for groups in segmentations for rows in groups.members() if len(rows))
        parts = [sample, *(sample.mapped(itemgetter(rows)) for rows in segments)]
        means = [_means_over_groups(part, measures) for part in parts]
        return {key: np.array([own.get(key, np.nan) for own in means]) for key in keys}
    places = np.flatnonzero(np.concatenate([[1], *(groups.n_rows for groups in segmentations)]))
    for model, outputs in sample.models.items():
        for output in outputs:  # whose measures share its summary, and so its sort
            own = {
                (model, k): m for k, m in measures.items() if sample.output_for(m, model) is output
            }
            if own and output is not None:
                rows = list(own.values()), sample.truth, output, sample.weights
                table = np.hstack([measured(*rows, groups) for groups in (None, *segmentations)])
                values |= zip(own, table[:, places], strict=True)
    return {key: values[key] for key in keys}


def within_groups(sample: Sample, measure: Measure) -> tuple[dict[str, Array], Array, Array]:
    """Each model's value in each group, the groups' weights, and where all models have a value."""
    groups, _ = read_groups("within", sample.within)
    values = {
        model: measured([measure], sample.truth, output, sample.weights, groups)[0][
            groups.n_rows > 0
        ]
        for model in sample.models
        if (output := sample.output_for(measure, model)) is not None
    }
    sizes = groups.sums(sample.weights)[groups.n_rows > 0]
    weights = sizes if measure.definition.weighs_groups else np.ones(len(sizes))
    return values, weights, np.asarray(np.isfinite(list(values.values())).all(0))


def _means_over_groups(sample: Sample, measures: Mapping[str, Measure]) -> dict[Key, float]:
    """Over the same groups for all models, so that they stay paired."""
    if sample.weights is not None and not sample.weights.any():
        return {}
    return {
        (model, metric): np.average(own[kept], weights=weights[kept]) if kept.any() else np.nan
        for metric, measure in measures.items()
        for values, weights, kept in [within_groups(sample, measure)]
        for model, own in values.items()
    }
