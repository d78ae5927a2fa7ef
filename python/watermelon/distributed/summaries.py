"""The summaries of any measures over partitions, from one reading, or two if scores must travel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from watermelon._base.arrays import Array
from watermelon._base.names import column_names, declared_order, table_classes
from watermelon.distributed.passes.graphs import is_local
from watermelon.distributed.passes.partitions import Partitions, partitions
from watermelon.distributed.passes.reading import reduced
from watermelon.distributed.ranking.ranges import survey
from watermelon.distributed.ranking.sweeps import Plan, swept
from watermelon.measures.measure import Measure
from watermelon.summaries.curves import Curves, Ranking
from watermelon.summaries.parts import Part, SeenLabels, present_labels, read_part
from watermelon.summaries.terms import Items

_MOST_BYTES_KEPT = 1 << 29  # of scores, which on one machine then need no second reading


def summarised(
    parts: Partitions,
    wanted: Mapping[str, Sequence[Measure]],
    columns: Mapping[str, list[Any]] | None = None,
    *,
    with_placements: bool = False,
    with_knots: bool = False,
) -> dict[tuple[str, Any], Any]:
    """The summary for each output and each summariser of its measures.

    `columns` gives the classes of those outputs that are tables of scores.
    """
    keys = dict.fromkeys((name, m.definition.summariser) for name in wanted for m in wanted[name])
    classes, n_rankings = columns or {}, sum(isinstance(own, Ranking) for _, own in keys)
    may_keep = is_local() and not with_placements
    room = _MOST_BYTES_KEPT // max(n_rankings * parts.sources[0].npartitions, 1) if may_keep else 0
    jobs = ((name, partial(_of_partition, own, classes.get(name), room)) for name, own in keys)
    summaries, plans = {}, {}
    for (name, summariser), part in zip(keys, reduced(parts, *jobs), strict=True):
        part.seen.check(summariser)
        summaries[name, summariser] = summary = part.summary
        if not isinstance(summariser, Ranking):
            continue
        if summary.kept is not None:
            summaries[name, summariser] = Curves(summariser, summary.kept)
            continue
        sharing: Any = (m.definition.summariser for m in wanted[name])
        folds = list(dict.fromkeys(own.fold for own in sharing if own == summariser))
        known = summary.classes, summary.is_multilabel, summary.borders()
        plans[name, summariser] = Plan(name, summariser, *known, folds, with_placements, with_knots)
    return summaries | dict(zip(plans, swept(parts, list(plans.values())), strict=True))


def read_outputs(
    y_true: Any, outputs: Mapping[str, Any], sample_weight: Any, labels: Any, needs_classes: bool
) -> tuple[Partitions, dict[str, list[Any]]]:
    """The partitions and, if needed, the classes of each output that is a table of scores.

    A partition may lack some classes, so without `labels` that costs a reading.
    """
    first = next(iter(outputs.values()))
    y_true = first if y_true is None else y_true  # the mean of per-item scores has none
    parts = partitions(y_true, sample_weight, **outputs)
    if not (needs_classes and first.shape[1:] > (1,) >= y_true.shape[1:]):
        return parts, {}
    if labels is None:
        (seen,) = reduced(parts, ("y_true", _labels_of_partition))
    present = seen.labels if labels is None else list(labels)[:1]

    def classes_of(table: Any) -> list[Any]:
        n_columns = len(column_names(table._meta) or ()) or table.shape[1]
        order = declared_order(y_true._meta)
        return table_classes(table._meta, "y_score", n_columns, labels, present, order)

    return parts, {name: classes_of(table) for name, table in outputs.items()}


def _labels_of_partition(y_true: Any, *rest: Any) -> SeenLabels:
    return SeenLabels(present_labels(y_true))


def _of_partition(
    summariser: Any, classes: Any, room: int, y_true: Any, output: Any, weights: Array | None
) -> Part:
    y_true = None if isinstance(summariser, Items) else y_true
    rows, seen = read_part(summariser, y_true, output, weights, classes)
    if not isinstance(summariser, Ranking):
        return Part(summariser.reduce(rows), seen)
    n_bytes = sum(column.nbytes for column in (rows[0], rows.given, weights) if column is not None)
    return Part(replace(survey(summariser, rows), kept=(rows,) if n_bytes <= room else None), seen)
