"""A model that gives every row the same answer, which any real one should beat."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from watermelon._base.errors import silenced
from watermelon.inference.intervals import Outputs, compare
from watermelon.measures.measure import Declared, Measure
from watermelon.report.analysis.estimates import estimates
from watermelon.report.analysis.findings import Findings, Trivial
from watermelon.report.analysis.uncertainty import sampling
from watermelon.report.inputs.request import Task
from watermelon.report.inputs.sample import Sample


def trivial(findings: Findings, sample: Sample, measures: Mapping[str, Measure]) -> Trivial | None:
    """Of the usual constant answers, the best one in the first measure that tells them apart."""
    # A user's function might not take weights, or not expect a constant.
    declared = {metric: m for metric, m in measures.items() if isinstance(m, Declared)}
    if not declared or sample.task == Task.ITEMS or findings.request.within:
        return None
    rows = _with_constants(sample).as_measures_see_it()
    values: dict[str, dict[str, float]] = {answer: {} for answer in rows.models}
    for (answer, metric), (value,) in estimates(rows, declared).items():
        values[answer][metric] = float(value)
    signs = {metric: 1 if m.higher_is_better else -1 for metric, m in declared.items()}

    def merits(answer: str) -> list[float]:
        return [-math.inf if math.isnan(x) else signs[m] * x for m, x in values[answer].items()]

    answer = max(values, key=merits)
    gains = {
        (model, metric): signs[metric] * (own[:, 0] - values[answer][metric])
        for (model, metric), own in findings.numbers.items()
        if metric in declared and declared[metric].higher_is_better is not None
    }
    first, measure = next(iter(measures.items()))

    def beats(model: str) -> bool:
        """The model's own interval mostly settles it; a paired test is sharper, and dearer."""
        estimate, *bounds = gains[model, first]
        if not (estimate > 0 and min(bounds) <= 0):
            return not estimate <= 0
        seen, constant = sample.as_measures_see_it(), rows.output_for(measure, answer)[0]
        outputs = (
            seen.output_for(measure, model),
            np.broadcast_to(constant, (len(seen), *np.shape(constant))),
        )
        with silenced():
            return compare(
                measure, seen.truth, *outputs, **sampling(seen, findings.request)
            ).significant

    unbeaten = [model for model, metric in gains if metric == first and not beats(model)]
    worse = (
        m for (m, k), gain in gains.items() if declared[k].takes == "scores" and gain.max() < 0
    )
    return Trivial(answer, values[answer], unbeaten, list(dict.fromkeys(worse)))


def _with_constants(sample: Sample) -> Sample:
    """With each constant answer as a model. The rows of a class are then one weighted row."""
    truth, weights, is_binary = sample.truth, sample.weights, sample.task == Task.BINARY
    if sample.task == Task.REGRESSION:
        mean = np.full(len(truth), np.average(truth, weights=weights))
        return replace(sample, models={"the mean": Outputs(None, mean)})
    if is_binary and weights is None:
        sizes = np.array([len(truth) - (n_positive := np.count_nonzero(truth)), n_positive], float)
    else:
        sizes = np.bincount(truth, weights, len(sample.classes)).astype(float)
    present, shares = np.flatnonzero(sizes), sizes / sizes.sum()
    scores, words = None, []
    if any(outputs.scores is not None for outputs in sample.models.values()):
        scores = np.repeat([shares[1] if is_binary else shares], len(present), axis=0)
        words = ["the same score" if is_binary else "the classes' shares"]
    models = {"".join(words): Outputs(scores, None)}
    if any(outputs.predictions is not None for outputs in sample.models.values()):
        models = {
            " and ".join([*words, f"the class {sample.classes[code]}"]): Outputs(
                scores, np.full(len(present), code, truth.dtype)
            )
            for code in ((0, 1) if is_binary else (int(sizes.argmax()),))
        }
    return replace(sample, truth=present.astype(truth.dtype), models=models, weights=sizes[present])
