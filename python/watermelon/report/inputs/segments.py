"""The segments of the rows, and how much evidence each segment holds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.distinct import translated
from watermelon._base.names import declared_order
from watermelon.inference.numbering import tallied
from watermelon.io.coding import text_of
from watermelon.io.labels import refuse_lookalikes
from watermelon.io.table import Table
from watermelon.measures.undefined import ratio
from watermelon.report.inputs.request import Task
from watermelon.report.inputs.sample import Sample
from watermelon.report.inputs.times import time_order
from watermelon.summaries.groups import Groups
from watermelon.summaries.pairs import count_tables
from wmcore.columns import extremes

FEWEST_ROWS = 30
FEWEST_OF_A_CLASS = 10
_EMPTY = "(empty)"
_MOST_TYPED = 1000  # more names are made by a program, and may differ in case alone


class Segments(NamedTuple):
    """One way to divide the rows. Only the `groups` with rows have `names`.

    If they are ordered, as times are, the names are in that order.
    """

    groups: Groups
    names: list[str]
    title: str = ""
    is_ordered: bool = False

    def by_group(self, values: Sequence[int], dtype: DTypeLike) -> Array:
        """A value for each name, as an array by the groups' numbers."""
        spread = np.zeros(self.groups.size, dtype)
        spread[self.groups.n_rows > 0] = values
        return spread

    def samples(self, sample: Sample) -> Iterator[Sample]:
        """The rows of each segment."""
        columns = sample.columns()
        moved = dict(zip(map(id, columns), self.groups.arranged(*columns), strict=True))
        arranged = sample.mapped(lambda column: moved[id(column)])
        return starmap(arranged.rows, pairwise(np.unique(self.groups.offsets)))


class Sizes(NamedTuple):
    """Of each segment. Only a binary task has positives."""

    n_rows: Array
    n_positive: Array | None
    is_small: Array


def read_segmentations(table: Table, crossings: Sequence[tuple[str, ...]]) -> list[Segments]:
    """Side by side, the segments' names begin with their columns, so that they stay apart."""
    segmentations = []
    for columns in crossings:
        segments = _crossed(table, columns)._replace(title=" / ".join(columns))
        if len(columns) == 1:
            segments = _in_order(segments, declared_order(table.cells(columns[0])))
        if len(crossings) > 1:
            segments = segments._replace(names=[f"{segments.title}: {n}" for n in segments.names])
        segmentations.append(segments)
    return segmentations


def _in_order(segments: Segments, declared: list[Any] | None) -> Segments:
    """That of ordered categories, or of times. Rows with no value come last."""
    names = [name for name in segments.names if name != _EMPTY]
    order = list(map(text_of, declared)) if declared else time_order(segments.title, names)
    if not order or len(names) < 2 or not {*names} <= {*order}:
        return segments
    place = {name: i for i, name in enumerate(order)}
    groups, names = segments.groups, sorted(segments.names, key=lambda n: place.get(n, len(place)))
    if names != segments.names:
        place = {name: i for i, name in enumerate(names)}
        codes = segments.by_group(
            [place[n] for n in segments.names], np.min_scalar_type(len(names))
        )
        groups = Groups(translated(groups.codes, codes, groups.low), 0, len(names))
    return Segments(groups, names, segments.title, is_ordered=True)


def _crossed(table: Table, columns: tuple[str, ...]) -> Segments:
    """One for each combination of the columns' values that occurs."""
    numbers = None if columns[1:] else table.stored_integers(columns[0])
    if numbers is not None and numbers.dtype != bool:
        low, high, _ = extremes(numbers)
        if high - low < len(numbers) and max(-low, high) < 2**53:
            groups = Groups(numbers, int(low), int(high - low) + 1)  # their own codes
            present = np.flatnonzero(groups.n_rows) + groups.low
            return Segments(groups, list(map(str, present.tolist())))

    def read(column: str) -> tuple[Array, list[str]]:
        codes, names = table.names(column, gaps=True)
        if len(names) <= _MOST_TYPED:
            refuse_lookalikes(f"in column {column!r}, the segments", names)
        if not names[0]:
            names = [_EMPTY, *names[1:]]
            while names[0] in names[1:]:
                names[0] = f"({names[0]})"
        if len(columns) > 1:  # or else two combinations could get one name
            names = [repr(name) if "/" in name.split() else name for name in names]
        return codes, names

    codes, names = read(columns[0])
    for inner_codes, inner in map(read, columns[1:]):
        pairs = np.multiply(codes, len(inner), dtype=np.int64) + inner_codes
        used, codes = tallied(pairs, len(names) * len(inner))[:2]
        names = [f"{names[i // len(inner)]} / {inner[i % len(inner)]}" for i in used.tolist()]
    return Segments(Groups(as_contiguous(codes), 0, len(names)), names)


def sizes_of(sample: Sample, segmentations: Sequence[Groups]) -> Sizes:
    """Of all the rows, and then of each segment."""
    n_rows = np.concatenate([[len(sample)], *(groups.n_rows for groups in segmentations)])
    counts, n_positive = np.array([n_rows]), None
    if sample.task == Task.BINARY:
        tables = (
            count_tables(groups.codes, sample.truth[None], None, (groups.low, groups.size), (0, 2))
            for groups in segmentations
        )
        n_positive = np.concatenate(
            [[np.count_nonzero(sample.truth)], *(t[0, :, 1] for t in tables)]
        )
        counts, n_positive = (
            np.array([n_rows, n_positive, n_rows - n_positive]),
            n_positive[n_rows > 0],
        )
    if any(column is not None for column in (sample.weights, sample.clusters, sample.within)):
        whole = Groups(np.zeros(len(sample), np.uint8), 0, 1)
        counts = np.hstack([_effective_sizes(sample, groups) for groups in (whole, *segmentations)])
    is_small = (counts[0] < FEWEST_ROWS) | (counts[1:] < FEWEST_OF_A_CLASS).any(0)
    return Sizes(n_rows[n_rows > 0], n_positive, is_small[n_rows > 0])


def _effective_sizes(sample: Sample, groups: Groups) -> Array:
    """Kish's number of independent, equal rows: among all rows, and in each of two classes."""
    amounts = [np.ones(len(sample), bool)]
    if sample.task == Task.BINARY:
        amounts += [sample.truth, ~sample.truth]
    amounts = [amount * (1.0 if sample.weights is None else sample.weights) for amount in amounts]
    if (units := sample.within if sample.clusters is None else sample.clusters) is not None:
        n_units = int(units.max()) + 1
        used, units = tallied(groups.numbers() * n_units + units, groups.size * n_units)[:2]
        amounts = [np.bincount(units, amount) for amount in amounts]
        groups = Groups(used // n_units, 0, groups.size)
    sizes = [ratio(groups.sums(amount) ** 2, groups.sums(amount**2)) for amount in amounts]
    return np.asarray(np.nan_to_num(sizes).round(6))
