"""Exact folds of whole curves: the shards of each range meet, and it is swept alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon.distributed.passes.graphs import computed, scratch_folder
from watermelon.distributed.passes.partitions import Partition, Partitions
from watermelon.distributed.passes.reading import weights_of
from watermelon.distributed.ranking.placements import Placements, in_range, on_border
from watermelon.distributed.ranking.ranges import problems
from watermelon.distributed.ranking.shards import Shard, gathered, pack, to_frame
from watermelon.inference.intervals.curves import knots_of
from watermelon.summaries.curves import Ranking, Totals
from watermelon.summaries.folds import Area, Fold
from watermelon.summaries.parts import read_part
from watermelon.summaries.scores import Scored, Sum, curves, sums
from watermelon.summaries.sort_keys import as_rankable, as_thresholds


class Plan(NamedTuple):
    """What to find out about one output's scores."""

    output: str
    ranking: Ranking
    classes: list[Any] | None  # of a table of scores
    is_multilabel: bool
    borders: list[Array]  # of each binary problem
    folds: Sequence[Fold]
    with_placements: bool
    with_knots: bool


class _Sweep(NamedTuple):
    """Of one range: each fold's parts for the range and for its border."""

    parts: list[list[Any]]
    placements: list[list[Placements]]
    knots: list[Array]
    totals: list[float]


@dataclass(frozen=True)
class Swept:
    """Curves of which only the planned folds are known, and any placements and knots."""

    folds: dict[Fold, Totals]
    classes: list[Any] | None
    is_multilabel: bool
    placements: list[list[Placements]]
    knots: list[Array]

    def fold(self, fold: Fold) -> Totals:
        return self.folds[fold]


def swept(parts: Partitions, plans: Sequence[Plan]) -> list[Swept]:
    """Carry out all the plans in one reading of the partitions, and one shuffle."""
    if not plans:
        return []
    ranges = [
        (plan, borders[::-1][i : i + 1])
        for plan in plans
        for borders in plan.borders
        for i in range(len(borders) + 1)
    ]
    send = partial(_sent, plans)
    shards = parts.as_series().map_partitions(send, meta=to_frame([]), enforce_metadata=False)
    shuffled = shards.set_index("range", divisions=list(range(len(ranges) + 1)))
    with scratch_folder() as folder:
        work = Partitions([shuffled]).each(partial(_received, ranges))
        sweeps = iter(computed("Ranking", work, temporary_directory=folder))
    return [_combined(plan, sweeps) for plan in plans]


def _sent(plans: Sequence[Plan], part: Partition, partition_info: dict[str, Any]) -> Any:
    """The shards for the ranges of each plan and problem in turn."""
    shards: list[Shard] = []
    for plan in plans:
        each: Any = [(np.empty(0, bool), np.empty(0), None)] * len(plan.borders)
        if len(part["y_true"]):
            columns = None if plan.is_multilabel else plan.classes
            given = part["y_true"], part[plan.output], weights_of(part), columns
            each = problems(plan.ranking, read_part(plan.ranking, *given)[0])
        for (positive, scores, weights, *_), borders in zip(each, plan.borders, strict=True):
            shards += pack(positive, scores, weights, borders, partition_info["number"])
    return to_frame(shards)


def _received(ranges: Sequence[tuple[Plan, Array]], frame: Any) -> _Sweep:
    plan, border = ranges[frame.index[0]]  # the last range has an empty border
    rows = gathered(frame, border.dtype)
    totals = rows.marks[:, -1].tolist()
    parts: list[list[Any]] = [[] for _ in plan.folds]
    stretches = [as_contiguous(np.vstack([rows.marks[:, 1:3], [0, 0]]))]
    knots = [border[: len(knots_of(stretches[0], *totals))]]
    placements = [on_border(rows)] if plan.with_placements and all(totals) else []
    if len(rows.scores):
        scores, scale = as_rankable(rows.scores)
        scored = Scored(rows.positive, scores, rows.weights, (), scores)
        if placements:
            placements.append(in_range(scored, rows.marks))
        if list(plan.folds) == [Area(Sum.ROC_AREA)] and not plan.with_knots:  # needs no sort
            area, _, fp = sums(scored, Sum.ROC_AREA)
            parts[0].append(area + rows.marks[0, 0] * fp)
        else:
            (points,) = curves(scored)
            points[:2] += rows.marks[:, :1]
            stretches.insert(0, points)
            knots.insert(0, as_thresholds(scale, knots_of(points, *totals)).astype(border.dtype))
    for fold, own in zip(plan.folds, parts, strict=True):
        own += [fold.part(points, *totals) for points in stretches]
    return _Sweep(parts, placements, knots, totals)


def _combined(plan: Plan, remaining: Iterator[_Sweep]) -> Swept:
    by_problem = [list(islice(remaining, len(borders) + 1)) for borders in plan.borders]

    def totals(i: int, fold: Fold) -> Totals:
        lines = [
            [fold.joined([part for sweep in sweeps for part in sweep.parts[i]]), *sweeps[0].totals]
            for sweeps in by_problem
        ]
        return Totals(*np.transpose(lines)[..., None])

    return Swept(
        {fold: totals(i, fold) for i, fold in enumerate(plan.folds)},
        plan.classes,
        plan.is_multilabel,
        [pair for sweep in by_problem[0] for pair in sweep.placements],
        [np.concatenate([k for sweep in sweeps for k in sweep.knots]) for sweeps in by_problem],
    )
