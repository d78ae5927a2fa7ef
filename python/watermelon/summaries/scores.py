"""From users' scores to binary problems, and from those to sums and points over one ordering."""

from enum import IntEnum
from typing import Any, NamedTuple, NoReturn

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_contiguous,
    as_numeric,
    as_weights,
    has_columns,
    refuse_length,
    refuse_nan,
    require_same_shape,
    same_index,
)
from watermelon._base.batches import Shape, as_models
from watermelon._base.errors import InputError
from watermelon._base.labels import code_labels
from watermelon._base.names import column_numbers, in_order_of
from watermelon._base.positive import indicators, positives
from watermelon._base.threads import in_threads, slices
from watermelon.summaries.groups import Groups
from watermelon.summaries.sort_keys import Scale, as_rankable
from wmcore.ranking import curve_points, ranked_sum, ranked_sums, segment_points

_SCORES_PER_PIECE = 1 << 17
_ROWS_FOR_ALL_THREADS = 1 << 19


class Sum(IntEnum):
    """The sums over a curve that the ranking kernel knows."""

    ROC_AREA = 0
    PRECISION_STEPS = 1
    TOP_HITS = 2


class Scored(NamedTuple):
    """A binary problem: `scores` is (rows,) for one model, and (models, rows) for a batch."""

    positive: Array
    scores: Array
    weights: Array | None
    shape: Shape
    given: Array  # the scores as the user laid them out
    scale: Scale = None
    rows: Array | None = None  # of the input, where the problem has only some or repeats them

    def models(self) -> list["Scored"]:
        """Each line of scores as a problem of its own."""
        if not self.shape:
            return [self]
        lines = zip(np.broadcast_to(self.positive, self.scores.shape), self.scores, strict=True)
        return [self._replace(positive=as_contiguous(p), scores=s, shape=()) for p, s in lines]


class ScoreTable(NamedTuple):
    """A column of scores for each class or label."""

    truth: Array  # each row's column number, or for multilabel data bools like the scores
    given: Array  # (rows, columns)
    weights: Array | None
    classes: list[Any]
    shape: Shape = ()

    @property
    def is_multilabel(self) -> bool:
        return self.truth.ndim == 2


class Points(NamedTuple):
    """Curves end to end, as the lines tp, fp and threshold. Each starts with (0, 0, inf)."""

    points: Array
    offsets: Array


def read_scored(
    y_true: Any,
    y_score: Any,
    pos_label: Any,
    sample_weight: Any,
    axis: int | None,
    against_rest: bool = False,
) -> Scored:
    if type(y_true) is not np.ndarray or type(y_score) is not np.ndarray:
        same_index(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    positive = positives("y_true", y_true, pos_label, against_rest=against_rest)
    given = as_numeric("y_score", y_score)
    scores, scale = as_rankable(given)
    shape: Shape = ()
    if axis is not None or scores.shape != positive.shape:
        scores, shape = as_models("y_score", scores, axis, len(positive))
        scores = scores if shape else scores[0]
    weights = None if sample_weight is None else as_weights(sample_weight, len(positive))
    return Scored(positive, scores, weights, shape, given, scale)


def read_table(y_true: Any, y_score: Any, given: Array, labels: Any, weights: Any) -> ScoreTable:
    """`given` is `y_score` as an array, which has lost its names."""
    if not has_columns(y_true):
        truth, classes = column_numbers(y_true, y_score, labels, "y_score", given.shape[1])
    else:
        (codes,), low, values = code_labels(y_true=y_true)
        require_same_shape("y_score", given.shape, codes.shape)
        truth, classes = indicators(codes, low, values), list(range(codes.shape[1]))
        given = as_numeric("y_score", in_order_of(y_true, y_score, "y_score"))
    if len(truth) != len(given):
        refuse_length("y_score", len(given), len(truth))
    return ScoreTable(truth, given, as_weights(weights, len(truth)), classes)


def sums(scored: Scored, kind: Sum, share: float = 1.0) -> Any:
    """The sum, the positives and the negatives: floats, or for a batch lines of its models."""
    positive, scores, weights, shape, given, _, _ = scored
    if not shape:
        three = ranked_sum(scores, positive, weights, kind, share, in_threads)
        return three if three[1] == three[1] else refuse_scores(given)
    n_models, n_rows = scores.shape
    if n_rows >= _ROWS_FOR_ALL_THREADS:
        return np.transpose([sums(model, kind, share) for model in scored.models()])

    def several(models: slice) -> Array:
        block = as_contiguous(scores[models])
        truth = positive if positive.ndim == 1 else as_contiguous(positive[models])
        offsets = np.arange(len(block) + 1) * n_rows
        return _checked(ranked_sums(block, truth, weights, offsets, kind, share), given)

    return np.hstack(in_threads(several, slices(n_models, _SCORES_PER_PIECE // n_rows)))


def curves(scored: Scored) -> list[Array]:
    """For each model, the lines tp, fp and threshold: (0, 0, inf), then each distinct score."""

    def of_model(model: Scored) -> Array:
        positive, scores, weights, *_ = model
        if weights is not None and not weights.all():  # a row of no weight makes no threshold
            if np.isnan(scores).any():
                refuse_scores(scored.given)
            kept = weights > 0
            positive, scores, weights = positive[kept], scores[kept], weights[kept]
        points = curve_points(scores, positive, weights, in_threads)
        return refuse_scores(scored.given) if points is None else points

    return in_threads(of_model, scored.models())


class Arranged:
    """One model's binary problem with its rows laid out group by group."""

    def __init__(self, scored: Scored, groups: Groups) -> None:
        groups, self._given = groups.of_rows(scored.rows), scored.given
        scores, positive, weights = groups.arranged(scored.scores, scored.positive, scored.weights)
        self._columns = scores, positive, weights
        self._runs = list(groups.runs(_SCORES_PER_PIECE // 2))

    def sums(self, kind: Sum, share: float) -> list[Array]:
        parts = in_threads(lambda run: ranked_sums(*self._columns, run, kind, share), self._runs)
        return [_checked(part, self._given) for part in parts]

    def points(self) -> list[Points]:
        parts = in_threads(lambda run: segment_points(*self._columns, run), self._runs)
        return [Points(*part) if part else refuse_scores(self._given) for part in parts]


def refuse_scores(given: Array) -> NoReturn:
    refuse_nan("y_score", given)
    raise InputError("y_score changed while it was being read")


def _checked(sums: Array, given: Array) -> Array:
    return refuse_scores(given) if np.isnan(sums[1]).any() else sums
