"""From a table of labels and models' outputs to an `Evaluation`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from watermelon._base.errors import InputError, warn
from watermelon._base.options import number_between, switch, whole_number
from watermelon._base.seeds import Seed, as_seed
from watermelon.inference.pvalues import as_level
from watermelon.io.filters import as_conditions
from watermelon.measures.registry import Metric
from watermelon.report.analysis.analyse import analyse
from watermelon.report.analysis.estimates import within_groups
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
from watermelon.report.inputs.sample import read_sample
from watermelon.report.inputs.segments import read_segmentations
from watermelon.report.inputs.sources import read_wide
from watermelon.report.result import Evaluation
from watermelon.report.text.notes import undefined_measures

Column: TypeAlias = str | int | None
Columns: TypeAlias = Column | Collection[str | int]


def evaluate(
    data: Any,
    *,
    label: Column = None,
    scores: Columns = None,
    predictions: Columns = None,
    probabilities: Columns | Mapping[str, Any] = None,
    values: Columns = None,
    higher_is_better: bool | None = None,
    model: Column = None,
    id: Columns = None,
    where: Mapping[Any, Any] | None = None,
    task: Literal["classification", "regression"] | None = None,
    pos_label: object = None,
    weight: Column = None,
    by: Columns | Sequence[Columns] = None,
    cluster: Column = None,
    within: Column = None,
    costs: Mapping[str, float] | Sequence[float] | None = None,
    threshold: float | Mapping[str, float] | None = None,
    metrics: Metric | Sequence[Metric] | Mapping[str, Metric] | None = None,
    baseline: Column = None,
    margin: float | None = None,
    keep_all: bool = False,
    confidence_level: float | None = 0.95,
    n_resamples: int = 2000,
    rng: Seed = None,
    sheet: str | None = None,
    header: bool = True,
    encoding: str | None = None,
) -> Evaluation:
    """Measure each model with intervals, compare the models, and say which is best.

    Parameters
    ----------
    data : path, data frame, dict of columns, or list of paths
        The table. Several paths are one file for each model.
    label : str, optional
        The column of true classes or values. `"FILE:COLUMN"` names one of several files too.
    scores : str or list of str, optional
        Columns with each model's scores for the positive class.
    predictions : str or list of str, optional
        Columns with each model's predicted classes or values.
    probabilities : dict, optional
        For each model, a column for each class that is named after it. A pattern such as `"p_*"`
        may stand for the columns, or `{class: column}` may name their classes.
    values : str or list of str, optional
        Columns with each model's own score on each item. These need no label.
    higher_is_better : bool, optional
        The direction of `values`. Without one, no model is called the best.
    model : str, optional
        In a long table, the column that names the model of each row.
    id : str or list of str, optional
        The columns that tell the items apart.
    where : dict, optional
        `{column: value}`, or a list of values. Only those rows are used.
    task : {"classification", "regression"}, optional
        Needed where the table allows both. With the first, class names count exactly as written.
    pos_label : object, optional
        The positive class. It is implied for bools, {0, 1} and {-1, +1}.
    weight : str, optional
        The column of sampling weights.
    by : str or list, optional
        Each combination of these columns' values is a segment. Lists in a list, as in
        `[["region"], ["month"]]`, divide the rows in several ways, side by side.
    cluster : str, optional
        The column that tells which rows belong together, such as those of one customer.
    within : str, optional
        The column of groups, such as users or queries. Each measure is taken in every group and
        then averaged, and the groups are the units of the intervals.
    costs : dict or pair, optional
        Of a missed positive and of a false alarm, as `{"fn": 5, "fp": 1}` or `(5, 1)`. Each column
        of scores then gets its threshold of least cost.
    threshold : float or dict, optional
        Judge the scores at this threshold, or at one for each model, and do not choose one.
    metrics : str, function or list, optional
        By default those that are usual for the task. The first one decides.
    baseline : str, optional
        The model from which the differences are taken.
    margin : float, optional
        By how much a model may be worse than the baseline, in the first metric, and still pass.
    keep_all : bool, default False
        Take every row as data, even one that looks like the total or the mean of the others; and
        all rows of one item as its samples, even if another column tells them apart.
    confidence_level : float or None, default 0.95
        None gives the estimates alone, with no intervals or comparisons.
    n_resamples : int, default 2000
        For measures that need the bootstrap, such as your own functions.
    rng : int or Generator, optional
        The seed of the bootstrap, and of the folds that judge a chosen threshold.
    sheet : str, optional
        The sheet of a workbook.
    header : bool, default True
        Whether a file's columns have names. If not, they are called 1, 2 and so on.
    encoding : str, optional
        Of a text file.

    Returns
    -------
    Evaluation
        It prints as a report, and has `.verdict`, `.best`, `.to_frame()` and `.save(path)`.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> rng = np.random.default_rng(0)
    >>> y = rng.random(1000) < 0.3
    >>> data = {"y": y, "old": y + rng.normal(size=1000), "new": 2 * y + rng.normal(size=1000)}
    >>> result = wm.evaluate(data, label="y", scores=["old", "new"])
    >>> result.verdict
    'new is the best model. Its AUC is 0.9...'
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
        where=as_conditions(where),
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
    table, request, sentences, paths = read_wide(data, request.with_task(task, asked), options)
    sample, reading = read_sample(table, request, asked)
    measures = chosen_measures(request, reading, asked)
    segmentations = read_segmentations(table, request.segmentations)
    del table  # its cells take more memory than the sample
    findings = analyse(sample, request, measures, segmentations)
    sentences = [reading.sentences[0], *sentences, *reading.sentences[1:]]
    if request.within:
        first = next(iter(measures.values()))
        kept = within_groups(sample.as_measures_see_it(), first)[2]
        left_out = f"{np.count_nonzero(~kept):,} of {len(kept):,} groups have no {first.title}"
        sentences += [] if kept.all() else [f"{left_out}, and are left out."]
    for message in undefined_measures(findings):
        warn(message)
    sample = findings.sample or sample
    if not paths:  # the page is drawn later, when the frame may have changed
        sample = sample.mapped(lambda column: column if column.flags.owndata else column.copy())
    return Evaluation(replace(findings, reading=sentences, sources=paths, sample=sample))
