"""From a table of labels and models' outputs to an `Evaluation`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from watermelon._base.errors import InputError, warn
from watermelon._base.options import number_between, switch, whole_number
from watermelon._base.seeds import as_seed
from watermelon.inference.pvalues import as_level
from watermelon.measures.groups import measured
from watermelon.measures.measure import Measure
from watermelon.report.analysis.analyse import analyse
from watermelon.report.analysis.findings import Findings
from watermelon.report.inputs.metrics import as_measures, chosen_measures
from watermelon.report.inputs.request import (
    Request,
    as_costs,
    as_probabilities,
    as_segmentations,
    as_threshold,
    column_name,
    column_names,
)
from watermelon.report.inputs.sample import Sample, read_sample
from watermelon.report.inputs.segments import read_segmentations
from watermelon.report.inputs.sources import read_wide
from watermelon.report.result import Evaluation
from watermelon.report.text.notes import undefined_measures
from watermelon.summaries.groups import read_groups


def evaluate(
    data: Any,
    *,
    label: Any = None,
    scores: Any = None,
    predictions: Any = None,
    probabilities: Any = None,
    values: Any = None,
    higher_is_better: bool | None = None,
    model: Any = None,
    id: Any = None,
    task: Literal["classification", "regression"] | None = None,
    pos_label: Any = None,
    weight: Any = None,
    by: Any = None,
    cluster: Any = None,
    within: Any = None,
    costs: Any = None,
    threshold: float | Mapping[str, float] | None = None,
    metrics: Any = None,
    baseline: Any = None,
    margin: float | None = None,
    keep_all: bool = False,
    confidence_level: float | None = 0.95,
    n_resamples: int = 2000,
    rng: Any = None,
    sheet: str | None = None,
    header: bool = True,
    encoding: str | None = None,
) -> Evaluation:
    """Measure each model with intervals, compare the models, and say which is best.

    Parameters
    ----------
    data : a path, a data frame or a dict of columns; or a list of paths, one for each model
    label : the column of true classes or values
    scores : one column or several, each a model's scores for the positive class
    predictions : one column or several, each a model's predicted classes or values
    probabilities : {model: columns}, with a column for each class that is named for it. A pattern
        such as "p_*" may stand for the columns, or {class: column} may name their classes
    values : one column or several, each a model's own score on each item; these need no label
    higher_is_better : of the values. Without a direction no model is called the best
    model : in a long table, the column that names the model of each row
    id : one column or several that tell the items apart. Rows of one item belong together
    task : "classification" or "regression", where the table allows both. With the first,
        class names are taken exactly as they are written
    pos_label : the positive class; implied for bools, {0, 1} and {-1, +1}
    weight : the column of sampling weights
    by : one column or several; each combination of their values is a segment. Lists in a list,
        as in [["region"], ["month"]], are segmentations side by side
    cluster : the column that tells which rows belong together, such as one customer's
    within : the column of groups, such as users or queries. Each measure is taken in every group
        and averaged over the groups, which are then the units of the intervals
    costs : of a missed positive and of a false alarm, as {"fn": 5, "fp": 1} or (5, 1).
        Each column of scores then gets its threshold of least cost
    threshold : judge the scores at this threshold, in place of a chosen one; or {model: threshold}
    metrics : names or functions, by default those usual for the task. The first decides
    baseline : the model from which the differences are taken
    margin : by how much a model may be worse than the baseline, in the first metric, and pass
    keep_all : every row is data, even one that looks like the total or the mean of the others
    confidence_level : None gives the estimates alone, with no intervals or comparisons
    n_resamples, rng : of the bootstrap; `rng` also draws the folds that judge a threshold
    sheet, header, encoding : of a file: the sheet of a workbook, whether the columns have names
        or else are called 1, 2 and so on, and the encoding of text

    Returns
    -------
    Evaluation : prints as a report, and has `.verdict`, `.best`, `.to_frame()` and `.save(path)`

    >>> data = {"y": [0, 0, 1, 1], "model": [0.1, 0.4, 0.35, 0.8]}
    >>> evaluate(data, label="y", scores="model").to_frame()["estimate"][0].item()
    0.75
    """
    if values is None and label is None:
        raise InputError(remedy="name the truth by {label}, or per-item scores by {values}")
    if values is not None and any(
        x is not None for x in (label, scores, predictions, probabilities)
    ):
        raise InputError(remedy="{values} need no {label}, and go with no other output")
    if values is None and higher_is_better is not None:
        raise InputError(remedy="{higher_is_better} is for {values}; a measure has its own")
    request = Request(
        label=None if label is None else column_name(label),
        scores=column_names(scores),
        predictions=column_names(predictions if values is None else values),
        probabilities=as_probabilities(probabilities),
        higher_is_better=None
        if higher_is_better is None
        else switch("higher_is_better", higher_is_better),
        model=None if model is None else column_name(model),
        id=column_names(id),
        pos_label=pos_label,
        weight=None if weight is None else column_name(weight),
        segmentations=as_segmentations(by),
        cluster=None if cluster is None else column_name(cluster),
        within=None if within is None else column_name(within),
        costs=as_costs(costs),
        threshold=as_threshold(threshold),
        baseline=None if baseline is None else column_name(baseline),
        margin=None if margin is None else number_between("margin", margin, 0),
        keep_all=switch("keep_all", keep_all),
        confidence_level=None if confidence_level is None else as_level(confidence_level),
        n_resamples=whole_number("n_resamples", n_resamples, minimum=2),
        seed=as_seed(rng),
    )
    asked, options = as_measures(metrics), {"sheet": sheet, "header": header, "encoding": encoding}
    findings = _findings(data, options, request.with_task(task, asked), asked)
    for message in undefined_measures(findings):
        warn(message)
    return Evaluation(findings)


def _findings(
    data: Any, options: Mapping[str, Any], request: Request, asked: list[Measure]
) -> Findings:
    table, request, sentences, paths = read_wide(data, request, options)
    sample, reading = read_sample(table, request, asked)
    measures = chosen_measures(request, reading, asked)
    segmentations = read_segmentations(table, request.segmentations)
    del table  # its cells take more memory than the sample
    findings = analyse(sample, request, measures, segmentations, paths)
    overview, *remarks = reading.sentences
    remarks += [] if sample.within is None else _groups_left_out(sample, request, measures)
    return replace(findings, reading=[overview, *sentences, *remarks])


def _groups_left_out(sample: Sample, request: Request, measures: dict[str, Measure]) -> list[str]:
    """In the first measure, which decides the verdict."""
    measure, seen = next(iter(measures.values())), sample.as_measures_see_it()
    groups, _ = read_groups("within", sample.within)
    values = [
        measured([measure], seen.truth, output, seen.weights, groups)[0][groups.n_rows > 0]
        for model in request.judged_by(measure)
        if (output := seen.output_for(measure, model)) is not None
    ]
    is_left_out = np.isnan(values).any(0)
    counted = f"{np.count_nonzero(is_left_out):,} of {len(values[0]):,} groups"
    return [f"{counted} have no {measure.title}, and are left out."] * bool(is_left_out.any())
