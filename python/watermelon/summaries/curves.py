"""The curve of true and false positives: the summary behind every measure of ranking."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from math import isqrt
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from watermelon._base.arrays import Array, as_numeric, same_index
from watermelon._base.errors import InputError
from watermelon._base.labels import one_hot
from watermelon._base.threads import in_threads
from watermelon.summaries.folds import Area, Fold
from watermelon.summaries.groups import Groups
from watermelon.summaries.rows import joined_weights, merged_pieces
from watermelon.summaries.scores import (
    Arranged,
    Points,
    Scored,
    ScoreTable,
    curves,
    read_scored,
    read_table,
    sums,
)
from watermelon.summaries.sort_keys import as_rankable, as_thresholds

_ROWS_WORTH_A_THREAD = 10_000
_ROWS_WORTH_COMPACTING = 1 << 12


class Totals(NamedTuple):
    """A fold's number, and the weights of both classes: each (binary problems, batch)."""

    total: Array
    n_positive: Array
    n_negative: Array


class Folded(Protocol):
    """All that a formula may ask of curves. `classes` are those of a table's columns."""

    @property
    def classes(self) -> list[Any] | None: ...

    @property
    def is_multilabel(self) -> bool: ...

    def fold(self, fold: Fold) -> Totals: ...


@dataclass(frozen=True)
class Ranking:
    """Summarises scores as `Curves`. Measures that differ only in their `fold` share them.

    A table of scores is `split` into binary problems: each class against the "rest", each against
    each other in "pairs", or all its "cells" as one.
    """

    fold: Fold = field(compare=False)
    pos_label: Any = None
    labels: tuple[Any, ...] | None = None
    split: Literal["rest", "pairs", "cells"] = "rest"

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Any:
        same_index(y_true=y_true, y_score=output, sample_weight=sample_weight)
        given = as_numeric("y_score", output)
        if axis is not None or given.ndim != 2 or given.shape[1] == 1:
            return read_scored(y_true, given, self.pos_label, sample_weight, axis)
        if self.pos_label not in (None, 1):
            raise InputError("with pos_label, y_score must be that class's one column of scores")
        return read_table(y_true, output, given, self.labels, sample_weight)

    def reduce(self, rows: Scored | ScoreTable, groups: Groups | None = None) -> "Curves":
        return Curves(self, (rows,), groups)

    def problems(self, rows: Scored | ScoreTable) -> list[Scored]:
        """The binary problems, each of one line of scores."""
        return [model for batch in self.batches(rows) for model in batch.models()]

    def batches(self, rows: Scored | ScoreTable) -> list[Scored]:
        """The binary problems, with those that have the same rows as one batch."""
        if isinstance(rows, Scored):
            return [rows]
        truth, given, weights, classes, _ = rows
        scores, scale = as_rankable(given)
        if self.split == "pairs" and not rows.is_multilabel:
            members = Groups(truth, 0, len(classes)).members()
            by_class = [scores.take(own, axis=0).T for own in members]

            def of_pair(first: int, second: int) -> Scored:
                own = np.concatenate([members[first], members[second]])
                both = np.concatenate([by_class[first][first], by_class[second][first]])
                positive = np.arange(len(own)) < len(members[first])
                return Scored(positive, both, _taken(weights, own), (), given, scale, own)

            return [of_pair(*pair) for pair in permutations(range(len(classes)), 2)]
        positive = truth.T if rows.is_multilabel else one_hot(truth, len(classes))
        if self.split != "cells":
            return [Scored(positive, scores.T, weights, (len(classes),), given, scale)]
        own = np.arange(len(scores)).repeat(len(classes))
        return [
            Scored(positive.T.ravel(), scores.ravel(), _taken(weights, own), (), given, scale, own)
        ]


@dataclass(frozen=True, eq=False)
class Curves:
    """An exact curve needs every distinct score, so this keeps rows, and sorts them when asked.

    The sort for an `Area` keeps nothing. Once `points` has been asked for, it serves every fold.
    """

    ranking: Ranking
    pieces: tuple[Any, ...]
    groups: Groups | None = None

    @property
    def classes(self) -> list[Any] | None:
        return self.pieces[0].classes if isinstance(self.pieces[0], ScoreTable) else None

    @property
    def is_multilabel(self) -> bool:
        return self.classes is not None and bool(self.pieces[0].is_multilabel)

    @cached_property
    def rows(self) -> Any:
        return self.pieces[0] if len(self.pieces) == 1 else _joined(*self.pieces)

    @cached_property
    def points(self) -> list[Points]:
        """Problem by problem, and within each the models or the groups."""
        if self.groups:
            return [run for problem in self._arranged for run in problem.points()]
        each = (points for batch in self.ranking.batches(self.rows) for points in curves(batch))
        return [Points(points, np.array([0, points.shape[1]])) for points in each]

    def fold(self, fold: Fold) -> Totals:
        if not isinstance(fold, Area) or ("points" in vars(self) and not self.groups):
            parts: Any = [(fold.of(p), *p.points[:2, p.offsets[1:] - 1]) for p in self.points]
        elif self.groups:
            parts = [run for problem in self._arranged for run in problem.sums(*fold)]
        else:
            batches = self.ranking.batches(self.rows)
            run: Any = in_threads if batches[0].scores.size > _ROWS_WORTH_A_THREAD else map
            parts = list(run(lambda batch: sums(batch, *fold), batches))
        table = np.concatenate([np.reshape(part, (3, -1)) for part in parts], axis=1)
        if self.rows.shape:
            return Totals(*table[:, None])
        return Totals(*table.reshape(3, -1, self.groups.size if self.groups else 1))

    def __add__(self, other: "Curves") -> "Curves":
        if self.classes != other.classes:
            raise InputError("all parts of the scores must have the same columns")
        pieces = merged_pieces(self.pieces, other.pieces, lambda rows: len(rows.given), _compacted)
        return Curves(self.ranking, pieces)

    def __getstate__(self) -> dict[str, Any]:
        return {"ranking": self.ranking, "pieces": self.pieces, "groups": self.groups}

    @cached_property
    def _arranged(self) -> list[Arranged]:
        assert self.groups
        return [Arranged(problem, self.groups) for problem in self.ranking.problems(self.rows)]


def _taken(weights: Array | None, rows: Array) -> Array | None:
    return None if weights is None else weights[rows]


def _joined(*pieces: Any) -> Any:
    truth = np.concatenate([rows[0] for rows in pieces])
    weights = joined_weights([(rows.weights, len(rows.given)) for rows in pieces])
    if isinstance(pieces[0], ScoreTable):
        given = np.concatenate([rows.given for rows in pieces])
        return ScoreTable(truth, given, weights, pieces[0].classes)
    given = np.concatenate([rows.given.ravel() for rows in pieces])
    return read_scored(truth, given, None, None, None)._replace(weights=weights)


def _compacted(*pieces: Any) -> Any:
    """Joined; and if many scores tie, with one weighted row for each score and class."""
    rows = _joined(*pieces)
    if isinstance(rows, ScoreTable) or len(rows.given) < _ROWS_WORTH_COMPACTING:
        return rows
    # If half of the rows could go, a sample of this size would hold about 16 ties.
    sample = np.random.default_rng(0).choice(rows.scores, 4 * isqrt(len(rows.given)), False)
    if len(sample) - len(np.unique(sample)) < 6:
        return rows
    (points,) = curves(rows)
    positive, step = np.nonzero(gains := np.diff(points[1::-1]))
    if not 0 < 2 * len(step) < len(rows.given):
        return rows
    given = as_thresholds(rows.scale, points[2, 1:])[step].astype(rows.given.dtype)
    return read_scored(positive > 0, given, None, None, None)._replace(
        weights=gains[positive, step]
    )
