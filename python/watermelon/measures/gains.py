"""Discounted cumulative gain: how well scores order items of graded relevance."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_contiguous,
    as_numeric,
    as_weights,
    finite_range,
    refuse_nan,
    refuse_where,
    require_same_shape,
    same_index,
)
from watermelon._base.errors import InputError
from watermelon._base.machine import require_memory
from watermelon._base.names import in_order_of
from watermelon._base.options import number_between, switch, whole_number
from watermelon._base.positive import one_label, positives
from watermelon._base.threads import in_threads, slices
from watermelon.measures.declaring import Data, declare, named
from watermelon.measures.measure import SHARE, Definition
from watermelon.measures.undefined import ratio
from watermelon.summaries.curves import Ranking
from watermelon.summaries.folds import Steps, Stepwise
from watermelon.summaries.groups import Groups
from watermelon.summaries.rows import Keeping, KeptRows, Rows
from watermelon.summaries.scores import Scored
from watermelon.summaries.sort_keys import as_rankable
from watermelon.summaries.sums import Means, Terms, as_readable, error
from wmcore.sums import discounted_gains

_ITEMS_PER_PIECE = 1 << 17


def _check(gains: Array, scores: Array, normalised: bool) -> None:
    low = 0 if gains.dtype == bool else finite_range("y_true", as_contiguous(as_readable(gains)))[0]
    if low < 0 and normalised:
        refuse_where("y_true", gains < 0, "is a negative relevance")
    if scores.dtype == object or np.isnan(scores.max()):
        refuse_nan("y_score", scores)


def _reached(n_places: int, log_base: float | None) -> Array:
    """The sum of the discounts up to each place, from place 0."""
    return np.append(0, (np.log(log_base or 2) / np.log(np.arange(n_places) + 2)).cumsum())


def _of_lists(
    gains: Array, scores: Array, offsets: Array, k: int | None, log_base: float | None
) -> Array:
    """Each list's DCG; without a `log_base` its NDCG, which is NaN if nothing is relevant."""
    longest = max(int(np.diff(offsets).max()), 1)
    reached, n_lists = _reached(min(k or longest, longest), log_base), len(offsets) - 1

    def of_piece(lists: slice) -> Array:
        own = offsets[lists.start : lists.stop + 1]
        return discounted_gains(scores, gains, own, reached, not log_base)

    pieces = slices(n_lists, _ITEMS_PER_PIECE * n_lists // gains.size)
    return np.concatenate(in_threads(of_piece, pieces))


def _weighted_ndcg(
    gains: Array, models: Array, weights: Array, lists: Groups | None, k: int
) -> Array:
    """An item of weight 2 fills two places, and one of weight 0.5 half a place.

    Each item enters a curve twice: as a positive with its gain, and as a negative with its places.
    """
    n_places = math.ceil(min(k, weights.sum()))
    require_memory("the discounts of NDCG", 32 * n_places)
    reached = partial(np.interp, xp=np.arange(n_places + 1), fp=_reached(n_places, None))

    def term(steps: Steps) -> Array:
        terms = np.zeros(len(steps.fp))
        top = np.flatnonzero((steps.fp_before < k) & (steps.fp > steps.fp_before))
        start, stop = steps.fp_before[top], steps.fp[top]
        mean_gain = (steps.tp[top] - steps.tp_before[top]) / (stop - start)
        terms[top] = mean_gain * (reached(stop) - reached(start))
        return terms

    def dcg(scores: Array) -> Array:
        twice = Scored(is_gain, scores.repeat(2), amounts, (), scores)
        return np.asarray(Ranking(fold).reduce(twice, lists).fold(fold).total[0])

    amounts = np.column_stack([weights * gains, weights]).ravel()
    is_gain, fold = np.tile([True, False], len(gains)), Stepwise(term)
    lists = lists and Groups(lists.codes.repeat(2), lists.low, lists.size)
    return np.asarray(ratio(np.concatenate([dcg(scores) for scores in models]), dcg(gains)))


def _flat(gains: Array, scores: Array) -> tuple[Array, Array]:
    return as_readable(gains).reshape(-1), as_readable(as_rankable(scores)[0]).reshape(-1)


@dataclass(frozen=True)
class _Queries(Means):
    """Of tables with a query in each row. A query with nothing relevant counts as 0."""

    k: int | None
    log_base: float | None

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Terms:
        same_index(y_true=y_true, y_score=output, sample_weight=sample_weight)
        gains = as_numeric("y_true", y_true)
        scores = as_numeric("y_score", in_order_of(y_true, output, "y_score"))
        if gains.ndim != 2 or gains.shape[1] < 2 or axis is not None:
            raise InputError(
                "must be a table with a row for each query, and two or more items in it",
                argument="y_true",
                advice="for one item in each row, use 'ndcg@10' (any k) with by_group or within=",
            )
        require_same_shape("y_score", scores.shape, gains.shape)
        offsets = np.arange(len(gains) + 1) * gains.shape[1]
        _check(gains, scores, not self.log_base)
        values = np.nan_to_num(_of_lists(*_flat(gains, scores), offsets, self.k, self.log_base))
        return Terms(np.zeros(1), values[None], as_weights(sample_weight, len(gains)), (), error)


def _of_queries(k: int | None, log_base: float | None, ignore_ties: bool) -> Definition:
    switch("ignore_ties", ignore_ties)
    k = None if k is None else whole_number("k", k, minimum=1)
    definition = Definition(_Queries(k, log_base), lambda sums: sums.means()[0], is_row_mean=True)
    return definition if log_base else definition._replace(range=SHARE)


@dataclass(frozen=True)
class _Items(Keeping):
    """Of rows that are the items of one list, or in groups those of one list each."""

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Rows:
        rows = super().read(y_true, output, sample_weight, axis)
        if rows.truth.ndim > 1 or (rows.output.ndim > 1 and not rows.shape):
            raise InputError("ndcg@k takes one item in each row; for tables use ndcg_score")
        _check(as_numeric("y_true", rows.truth), as_numeric("y_score", rows.output), True)
        return rows


@dataclass(frozen=True)
class _Hits(_Items):
    """Of items in two classes. The positive ones have a relevance of 1, and the others of 0."""

    pos_label: Any = None
    labels: None = None

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Rows:
        same_index(y_true=y_true, y_score=output, sample_weight=sample_weight)
        hits = positives("y_true", y_true, self.pos_label)
        return super().read(hits, output, sample_weight, axis)


@named("ndcg@{k}", "NDCG@{k}", "scores", higher_is_better=True)
def _ndcg_at(k: int = 10, pos_label: Any = None) -> Definition:
    def formula(kept: KeptRows) -> Array:
        truth, output, weights, _ = kept.rows
        gains, scores = _flat(np.broadcast_to(truth, output.shape), output)
        n_models = len(np.atleast_2d(output))
        if weights is not None:
            gains, models = gains[: len(truth)].astype(float), scores.reshape(n_models, -1)
            return _weighted_ndcg(gains, models, weights, kept.groups, k)
        if kept.groups:
            gains, scores = kept.groups.arranged(gains, scores)
        offsets = kept.groups.offsets if kept.groups else np.arange(n_models + 1) * len(truth)
        return _of_lists(gains, scores, offsets, k, None)

    whole_number("k", k, minimum=1)
    items = _Items() if pos_label is None else _Hits(pos_label=one_label(pos_label))
    return Definition(
        items,
        formula,
        SHARE,
        "no item is relevant",
        0.0,
        uses_positive_class=True,
        takes_grades=pos_label is None,
    )


@declare("dcg", "DCG", "scores", higher_is_better=True)
def dcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> Definition:
    """The discounted cumulative gain, DCG, averaged over queries.

    A query's DCG is the sum of `relevance / log(place + 1)` over its items.

    Parameters
    ----------
    y_true : array-like of shape (queries, items)
        The relevance of each item, which is its gain.
    y_score : array-like of shape (queries, items)
        The scores that order each query's items.
    k : int, optional
        Count only the first `k` places.
    log_base : float, default 2
        The base of the logarithm.
    sample_weight : array-like of shape (queries,), optional
        The weight of each query.
    ignore_ties : bool, default False
        Has no effect: items with equal scores always share their places.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    return _of_queries(k, number_between("log_base", log_base, 1, ends=False), ignore_ties)


@declare("ndcg", "NDCG", "scores", higher_is_better=True)
def ndcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int | None = None,
    sample_weight: Data | None = None,
    ignore_ties: bool = False,
) -> Definition:
    """The normalised DCG: each query's DCG over that of its best order, averaged over queries.

    A query with nothing relevant counts as 0. For one item in each row, or queries of different
    lengths, use `by_group("ndcg@10", relevance, scores, queries)`.

    Parameters
    ----------
    y_true : array-like of shape (queries, items)
        The relevance of each item, which is its gain.
    y_score : array-like of shape (queries, items)
        The scores that order each query's items.
    k : int, optional
        Count only the first `k` places.
    sample_weight : array-like of shape (queries,), optional
        The weight of each query.
    ignore_ties : bool, default False
        Has no effect: items with equal scores always share their places.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.ndcg_score([[3, 0, 2]], [[0.9, 0.1, 0.5]])
    1.0
    """
    return _of_queries(k, None, ignore_ties)
