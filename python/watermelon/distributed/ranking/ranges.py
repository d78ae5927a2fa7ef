"""Cutting the scores into ranges of about as many rows each, from a sample of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, refuse_nan
from watermelon._base.errors import InputTypeError
from watermelon.summaries.curves import Ranking
from watermelon.summaries.scores import Scored, ScoreTable

# A range is as large as the largest partition, within these bounds: a worker has room for that
# much, and the shards, one for each partition and range, stay few.
_SMALLEST_RANGE, _LARGEST_RANGE = 1 << 20, 1 << 23
_FEWEST_RANGES = 8
_DRAWS_PER_RANGE = 256
_FEWEST_DRAWS = 64  # from a partition


@dataclass(frozen=True)
class Survey:
    """For each binary problem, some of its scores and the number of rows that each stands for.

    If they are few enough, the rows are `kept` whole as well.
    """

    scores: list[Array]
    n_rows: list[Array]
    largest_partition: int
    classes: list[Any] | None
    is_multilabel: bool
    kept: tuple[Any, ...] | None = None

    def __add__(self, other: "Survey") -> "Survey":
        return replace(
            self,
            scores=list(map(np.append, self.scores, other.scores)),
            n_rows=list(map(np.append, self.n_rows, other.n_rows)),
            largest_partition=max(self.largest_partition, other.largest_partition),
            kept=self.kept and other.kept and self.kept + other.kept,
        )

    def borders(self) -> list[Array]:
        """Ascending scores. One that holds more than a range's share of the rows is among them."""
        size = min(max(self.largest_partition, _SMALLEST_RANGE), _LARGEST_RANGE)

        def of_problem(scores: Array, n_rows: Array) -> Array:
            if not len(scores):
                return np.zeros(1, scores.dtype)
            n_ranges = max(round(n_rows.sum() / size), _FEWEST_RANGES // len(self.scores), 2)
            order = scores.argsort()
            quantiles = np.arange(1, n_ranges) * n_rows.sum() / n_ranges
            return np.unique(scores[order[n_rows[order].cumsum().searchsorted(quantiles)]])

        return list(map(of_problem, self.scores, self.n_rows))


def survey(ranking: Ranking, rows: Scored | ScoreTable) -> Survey:
    if rows.given.dtype.kind != "f" or np.isnan(rows.given.max()):
        refuse_nan("y_score", rows.given)
    scores, n_rows = [], []
    for problem in problems(ranking, rows):
        n = len(problem.scores)
        n_draws = min(n, max(n * _DRAWS_PER_RANGE // _SMALLEST_RANGE, _FEWEST_DRAWS))
        # One row from each of equal stretches, at random, so that no order or period misleads.
        starts = np.arange(n_draws + 1) * n // max(n_draws, 1)
        scores.append(problem.scores[np.random.default_rng(n).integers(starts[:-1], starts[1:])])
        n_rows.append(np.diff(starts))
    curves = ranking.reduce(rows)
    return Survey(scores, n_rows, len(rows.given), curves.classes, curves.is_multilabel)


def problems(ranking: Ranking, rows: Scored | ScoreTable) -> list[Scored]:
    """With scores whose dtype does not depend on the values that this partition happens to hold."""
    scores = rows.given
    is_column = isinstance(rows, Scored)
    if scores.itemsize <= 2 or scores.dtype.char == "f":
        scores = as_contiguous(scores, np.float32)
    elif scores.itemsize != 8 or scores.dtype.kind not in ("fiu" if is_column else "f"):
        if ((floats := scores.astype(np.float64)) != scores).any():
            raise InputTypeError(
                "has numbers, such as decimals, that float64 would round",
                argument="y_score",
                advice="if that is fine, pass it .astype(float)",
            )
        scores = floats
    if isinstance(rows, Scored):
        return [rows._replace(scores=scores.ravel())]
    return ranking.problems(rows._replace(given=scores))
