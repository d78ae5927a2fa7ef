"""Cutting the scores into ranges of about as many rows each, from a sample of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_numeric, plain, refuse_nan
from watermelon._base.errors import InputTypeError
from watermelon.distributed.passes.binary import Labels, read_truth

# A range is as large as the largest partition, within these bounds: a worker has room for that
# much, and the shards, one for each partition and range, stay few.
_SMALLEST_RANGE, _LARGEST_RANGE = 1 << 20, 1 << 23
_FEWEST_RANGES = 8
_DRAWS_PER_RANGE = 256
_FEWEST_DRAWS = 64  # from a partition
_MOST_LABELS_GATHERED = 1000  # for an error that counts them all; a column of IDs would never end


@dataclass(frozen=True)
class Survey:
    """Scores drawn from the rows, each with the number of rows that it stands for."""

    labels: Labels
    scores: Array
    n_rows: Array
    largest_partition: int

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.labels + other.labels,
            np.concatenate([self.scores, other.scores]),
            np.concatenate([self.n_rows, other.n_rows]),
            max(self.largest_partition, other.largest_partition),
        )

    @property
    def total(self) -> int:
        return int(self.n_rows.sum())

    def checked_borders(self, pos_label: Any) -> Array:
        """Ascending scores. One that holds more than a range's share of the rows is among them."""
        self.labels.check(pos_label)
        order = self.scores.argsort()
        reached = self.n_rows[order].cumsum()
        size = min(max(self.largest_partition, _SMALLEST_RANGE), _LARGEST_RANGE)
        n_ranges = max(round(reached[-1] / size), _FEWEST_RANGES)
        places = reached.searchsorted(np.arange(1, n_ranges) * reached[-1] / n_ranges)
        return np.unique(self.scores[order[places]])


def survey(pos_label: Any, y_true: Any, y_score: Any, weights: Array | None) -> Survey:
    _, labels = read_truth(y_true, pos_label)
    if len(labels.seen) > _MOST_LABELS_GATHERED:
        labels.check(pos_label)
    scores = read_scores(y_score)
    refuse_nan("y_score", scores)
    n_rows = len(scores)
    n_draws = min(n_rows, max(n_rows * _DRAWS_PER_RANGE // _SMALLEST_RANGE, _FEWEST_DRAWS))
    # One row from each of equal stretches, at random, so that no order or period misleads.
    starts = np.arange(n_draws + 1) * n_rows // n_draws
    drawn = np.random.default_rng(n_rows).integers(starts[:-1], starts[1:])
    return Survey(labels, scores[drawn], np.diff(starts), n_rows)


def read_scores(y_score: Any) -> Array:
    """As float32, float64, int64 or uint64, whatever the values in this partition are."""
    scores = as_column("y_score", as_numeric("y_score", y_score))
    if scores.itemsize <= 2 or scores.dtype.char == "f":
        return plain(scores, np.float32)
    if scores.itemsize == 8 and scores.dtype.kind in "fiu":
        return plain(scores)
    refuse_nan("y_score", scores)
    floats = scores.astype(np.float64)
    if (floats != scores).any():
        raise InputTypeError(
            "y_score has numbers, such as decimals, that float64 would round; "
            "if that is fine, pass y_score.astype(float)"
        )
    return floats
