"""Exact sums over the whole curve: Dask shuffles the shards, and each range is swept alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.delayed import delayed

from watermelon._base.arrays import Array, plain
from watermelon.distributed.passes.binary import read_truth
from watermelon.distributed.passes.partitions import (
    Partition,
    Partitions,
    as_series,
    each,
    scratch_folder,
)
from watermelon.distributed.passes.summaries import computed, weights_of
from watermelon.distributed.ranking.placements import Placements, of_rows, of_steps, on_border
from watermelon.distributed.ranking.ranges import Survey, read_scores
from watermelon.distributed.ranking.shards import pack, unpack
from watermelon.measures.scores.formulas import ROC_AUC, Ranked
from watermelon.measures.scores.ordering import Sum, refuse_scores
from watermelon.measures.scores.stand_ins import as_rankable
from watermelon.measures.undefined import told
from wmcore.measures.curves import points_sum
from wmcore.measures.ranking import curve_points, ranked_sum


class Plan(NamedTuple):
    """What to find out about one column of scores."""

    output: str
    survey: Survey
    measures: Sequence[Ranked]
    with_placements: bool = False


class _Order(NamedTuple):
    """What the workers need of a plan."""

    output: str
    borders: Array
    measures: Sequence[Ranked]
    with_placements: bool


class _Found(NamedTuple):
    """In one range."""

    sums: list[float]
    placements: list[list[Placements]]
    totals: list[float]


@dataclass(frozen=True)
class Swept:
    """Each measure's sum over the whole curve, and the placements of each stretch's classes."""

    sums: dict[Ranked, float]
    placements: list[list[Placements]]
    n_positive: float
    n_negative: float
    n_rows: int

    def value(self, measure: Ranked) -> Any:
        return told(measure.name, measure.of(self.sums[measure], self.n_positive, self.n_negative))


def swept(parts: Partitions, plans: Sequence[Plan], pos_label: Any) -> list[Swept]:
    """Carry out all the plans in one reading of the partitions."""
    for plan in plans:
        plan.survey.labels.check(pos_label)
    orders = [_Order(p.output, p.survey.borders(), p.measures, p.with_placements) for p in plans]
    order_of_range = [order for order in orders for _ in range(len(order.borders) + 1)]
    shards_of = partial(_shards, orders, pos_label)
    shards = as_series(parts).map_partitions(
        shards_of, meta=shards_of({"y_true": []}, {"number": 0})[:0], enforce_metadata=False
    )
    ranges = shards.set_index("range", divisions=list(range(len(order_of_range) + 1)))
    with scratch_folder() as folder:
        sweeps = each(ranges, partial(_sweep, order_of_range), temporary_directory=folder)
        found = iter(computed("Ranking", delayed(sweeps)))
    return [
        _combined(plan, list(islice(found, len(order.borders) + 1)))
        for plan, order in zip(plans, orders, strict=True)
    ]


def _combined(plan: Plan, ranges: list[_Found]) -> Swept:
    sums = {m: math.fsum(found.sums[i] for found in ranges) for i, m in enumerate(plan.measures)}
    placements = [pair for found in ranges for pair in found.placements]
    n_positive, n_negative = ranges[0].totals
    return Swept(sums, placements, n_positive, n_negative, int(plan.survey.n_rows.sum()))


def _shards(
    orders: Sequence[_Order], pos_label: Any, part: Partition, partition_info: dict[str, Any]
) -> pd.DataFrame:
    if len(part["y_true"]):
        (positive, _), weights = read_truth(part["y_true"], pos_label), weights_of(part)
        frames = [pack(positive, read_scores(part[o.output]), weights, o.borders) for o in orders]
    else:
        frames = [pack(np.empty(0, bool), np.empty(0), None, order.borders) for order in orders]
    shards = pd.concat(frames, ignore_index=True).reset_index(names="range")
    return shards.assign(partition=partition_info["number"])


def _sweep(order_of_range: Sequence[_Order], shards: pd.DataFrame) -> _Found:
    _, borders, measures, with_placements = order_of_range[shards.index[0]]
    if not shards["partition"].is_monotonic_increasing:  # their order changes how weights round
        shards = shards.sort_values("partition")
    rows = unpack(shards, borders.dtype)
    totals = rows.marks[:, -1].tolist()
    border = plain(np.vstack([rows.marks[:, 1:3], [0, 0]]))
    sums = np.array([_stretch_sum(border, measure, *totals) for measure in measures])
    with_placements = with_placements and all(totals)
    placements = [on_border(rows)] if with_placements else []
    if not len(rows.scores):
        return _Found(sums.tolist(), placements, totals)
    scores, positive, weights = as_rankable(rows.scores)[0], rows.positive, rows.weights
    places_steps = with_placements and weights is None
    if set(measures) == {ROC_AUC} and not places_steps:  # the area alone needs no points
        area, _, fp = ranked_sum(scores, positive, weights, Sum.ROC_AREA, 1.0, None)
        sums += area + rows.marks[0, 0] * fp
    else:
        points = curve_points(scores, positive, weights, None)
        if points is None:
            refuse_scores(scores)
        points[:2] += rows.marks[:, :1]
        sums += [_stretch_sum(points, measure, *totals) for measure in measures]
        if places_steps:
            placements.append(of_steps(points, totals))
    if with_placements and weights is not None:
        placements.append(of_rows(rows._replace(scores=scores), weights))
    return _Found(sums.tolist(), placements, totals)


def _stretch_sum(points: Array, measure: Ranked, n_positive: float, n_negative: float) -> float:
    """`points_sum` takes its limit as a share of the last point, not of the whole curve's."""
    tp, fp, _ = points[:, -1]
    whole, reached = (n_negative, fp) if measure.kind == Sum.ROC_AREA else (n_positive, tp)
    return points_sum(points, measure.kind, measure.share * whole / reached)[0] if reached else 0.0
