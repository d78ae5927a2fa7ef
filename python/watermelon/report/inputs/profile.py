"""Facts about the labels and the predictions, which add up over the parts of a table.

They are all that decides how a table is read, so neither the order of its rows nor the way that
it is cut into files can change that.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array, as_contiguous
from watermelon._base.distinct import distinct_items
from watermelon.io.table import Names, Table
from watermelon.report.inputs.request import Request
from wmcore.columns import extremes, group_sizes

_MOST_FRACTIONS, _MOST_WHOLE_NUMBERS = 500, 30_000
_ROWS_GLANCED = 2000


class Crosstab(NamedTuple):
    """`counts[i]` rows have the label `labels[label[i]]` and the answer `answers[answer[i]]`."""

    labels: list[str]
    answers: list[str]
    label: Array
    answer: Array
    counts: Array

    @staticmethod
    def of(labels: Names, answers: Names, counts: Array | None = None) -> "Crosstab":
        width = len(answers.names)
        size = len(labels.names) * width
        cells = np.multiply(labels.codes, width, dtype=np.min_scalar_type(size), casting="unsafe")
        np.add(cells, answers.codes, out=cells, casting="unsafe")
        if counts is not None:
            used, places = np.unique(cells, return_inverse=True)
            counts = np.bincount(places, counts).astype(np.int64)
        elif size > max(4 * len(cells), 1024):
            used, counts = np.unique(cells, return_counts=True)
        else:
            counts = group_sizes(cells, 0, size)
            counts = counts[used := np.flatnonzero(counts)]
        return Crosstab(labels.names, answers.names, *np.divmod(used.astype(int), width), counts)

    def joined(self, other: "Crosstab") -> "Crosstab":
        labels = _end_to_end(Names(self.label, self.labels), Names(other.label, other.labels))
        answers = _end_to_end(Names(self.answer, self.answers), Names(other.answer, other.answers))
        return Crosstab.of(labels, answers, np.append(self.counts, other.counts))


@dataclass(frozen=True)
class Profile:
    """Cells are as they are spelled. A column of too many numbers to tally is `varied`."""

    n_rows: int
    labels: Counter[str]
    crosstabs: dict[str, Crosstab]  # of the models, unless their column or the label's is varied
    varied: frozenset[str] = frozenset()
    has_fractions: bool = False  # in a varied column
    n_equal: int = 0  # predictions, of all models together, that equal a varied label

    def __add__(self, other: "Profile") -> "Profile":
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        theirs = other.crosstabs
        return Profile(
            self.n_rows + other.n_rows,
            self.labels + other.labels,
            {name: c.joined(theirs[name]) for name, c in self.crosstabs.items() if name in theirs},
            self.varied | other.varied,
            self.has_fractions or other.has_fractions,
            self.n_equal + other.n_equal,
        )


def profile(table: Table, request: Request) -> tuple[Profile, dict[str, Names]]:
    """The facts, and the coded columns that they came from."""
    label, models = request.label, request.predictions
    if label is None or request.task == "regression":
        return Profile(len(table), Counter(), {}), {}
    open_to_doubt = () if request.task else (label, *models)
    amounts = {name: table.amounts(name, more_than=_MOST_FRACTIONS) for name in open_to_doubt}
    varied = {name: own for name, own in amounts.items() if own is not None and is_varied(own)}
    if label in varied:
        amounts = {name: table.amounts(name) for name in amounts}
        has_fractions = any(map(_has_fractions, amounts.values()))
        equal = (amounts[model] == varied[label] for model in models if not has_fractions)
        n_equal = sum(map(np.count_nonzero, equal))
        return Profile(len(table), Counter(), {}, frozenset(varied), has_fractions, n_equal), {}
    codes, names = labels = coded_cells(table, label)
    if len(names) > _MOST_FRACTIONS and amounts.get(label) is None:
        varied = {}  # of many codes, a model may predict only those that look like numbers
    answers = {model: coded_cells(table, model) for model in models if model not in varied}
    facts = Profile(
        len(table),
        Counter(
            dict(zip(names, group_sizes(as_contiguous(codes), 0, len(names)).tolist(), strict=True))
        ),
        {model: Crosstab.of(labels, own) for model, own in answers.items()},
        frozenset(varied),
        any(map(_has_fractions, varied.values())),
    )
    return facts, {label: labels, **answers}


def coded_cells(table: Table, column: str) -> Names:
    """A code for each row, and the cells as they are spelled; an empty one is ""."""
    if (stored := table.stored(column)) is None:
        return table.names(column, gaps=True)
    if stored.dtype == bool and stored.any() and not stored.all():
        return Names(stored.view(np.uint8), ["false", "true"])
    codes, values = distinct_items(column, stored + 0.0 if stored.dtype.kind == "f" else stored)
    cells = ("" if x != x else str(x).lower().removesuffix(".0") for x in values)
    return Names(codes, list(cells))


def is_varied(numbers: Array) -> bool:
    """Whether there are more different numbers than classes can be told from amounts by."""
    if len(numbers) <= _MOST_FRACTIONS or numbers.dtype == bool:
        return False
    if len(numbers) > _ROWS_GLANCED and is_varied(numbers[:_ROWS_GLANCED]):
        return True
    low, high, is_whole = extremes(as_contiguous(numbers))
    if is_whole and int(high) - int(low) < _MOST_WHOLE_NUMBERS:
        return False
    return len(np.unique(numbers)) > (_MOST_WHOLE_NUMBERS if is_whole else _MOST_FRACTIONS)


def _has_fractions(numbers: Array | None) -> bool:
    if numbers is None or numbers.dtype.kind != "f":
        return False
    return not all(extremes(as_contiguous(some))[2] for some in (numbers[:_ROWS_GLANCED], numbers))


def _end_to_end(first: Names, second: Names) -> Names:
    names = list(dict.fromkeys([*first.names, *second.names]))
    place = {name: i for i, name in enumerate(names)}
    places = np.array([place[name] for name in second.names])
    return Names(np.append(first.codes, places[second.codes]), names)
