"""Measures at one point of the ranking: at a rate, or among the top rows.

Where the top ends among tied scores, a measure is its mean over all their orders.
"""

from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon._base.options import number_between, whole_number
from watermelon.measures.curves import ROUNDING
from watermelon.measures.declaring import named
from watermelon.measures.measure import Definition
from watermelon.measures.ranking import of_two_classes
from watermelon.measures.undefined import NO_POSITIVE, ratio
from watermelon.summaries.folds import Steps, Stepwise


def _if_positives(total: Any, n_positive: Any, n_negative: Any) -> Any:
    return np.where(n_positive > 0, total, np.nan)


def _recall_within(fpr: float, steps: Steps) -> Array:
    is_allowed = steps.fp / steps.n_negative <= fpr * (1 + ROUNDING)
    recalls = is_allowed * steps.tp / steps.n_positive
    return np.where(steps.n_negative > 0, recalls, np.nan)


@named("recall@fpr={fpr}", "recall at an FPR of {fpr}", "scores", higher_is_better=True)
def _recall_at_fpr(fpr: float = 0.01, pos_label: Any = None) -> Definition:
    fold = Stepwise(partial(_recall_within, number_between("fpr", fpr, 0, 1)), np.maximum)
    return of_two_classes(fold, None, pos_label, is_stepped=True)


def _precision_from(recall: float, steps: Steps) -> Array:
    is_reached = steps.tp >= recall * (1 - ROUNDING) * steps.n_positive
    return np.where(is_reached & (steps.tp > 0), steps.tp / (steps.tp + steps.fp), 0)


@named(
    "precision@recall={recall}",
    "precision at a recall of {recall}",
    "scores",
    higher_is_better=True,
)
def _precision_at_recall(recall: float = 0.9, pos_label: Any = None) -> Definition:
    fold = Stepwise(partial(_precision_from, number_between("recall", recall, 0, 1)), np.maximum)
    options = {"is_stepped": True, "is_biased": True}  # it is the best of many thresholds
    return of_two_classes(fold, _if_positives, pos_label, NO_POSITIVE, **options)


def _hits_in_top(n_rows: float, share: float, steps: Steps) -> Array:
    """Among the first `n_rows`, and that `share` of all rows more."""
    before, after = steps.tp_before + steps.fp_before, steps.tp + steps.fp
    room = n_rows + share * (steps.n_positive + steps.n_negative) - before
    taken = np.where(after > before, np.clip(room / (after - before), 0, 1), 0)
    return np.asarray((steps.tp - steps.tp_before) * taken)


@named("precision@{k}", "precision@{k}", "scores", higher_is_better=True)
def _precision_at(k: int = 10, pos_label: Any = None) -> Definition:
    fold = Stepwise(partial(_hits_in_top, whole_number("k", k, minimum=1), 0))
    return of_two_classes(fold, lambda hits, *_: hits / k, pos_label, "no row has weight")


@named("lift@{percent}%", "lift in the top {percent}%", "scores", higher_is_better=True)
def _lift(percent: float = 1, pos_label: Any = None) -> Definition:
    share = number_between("the percentage of a lift", percent, 1e-9, 100) / 100
    return of_two_classes(
        Stepwise(partial(_hits_in_top, 0, share)),
        lambda hits, n_positive, _: ratio(hits, share * n_positive),
        pos_label,
        NO_POSITIVE,
        range=(0.0, 1 / share),
    )


def _reciprocal_ranks(steps: Steps) -> Array:
    """At the first positive row's step. Any number of tied negatives may come before it."""
    from scipy.special import betaln

    terms, is_first = np.zeros(np.shape(steps.tp)), (steps.tp_before == 0) & (steps.tp > 0)
    before, hits, tied = (own[is_first] for own in (steps.fp_before, steps.tp, steps.fp))
    tied = tied - before
    # Past 40 times the mean wait, the chances are below the precision of a float.
    sizes = np.ceil(np.minimum(tied, 40 * (tied + hits) / hits)).astype(np.int64)
    require_memory("the reciprocal rank among tied scores", 64 * int(sizes.sum()))
    owner = np.arange(len(sizes)).repeat(sizes)
    n_first = np.arange(1, len(owner) + 1) - (sizes.cumsum() - sizes)[owner]
    rank, hits, tied = before[owner] + n_first, hits[owner], tied[owner]
    # The chance that at least `n_first` of the tied negatives come before every tied positive.
    chance = np.exp(betaln(tied + 1, hits) - betaln(tied + 1 - n_first, hits))
    terms[is_first] = 1 / (before + 1) - np.bincount(
        owner, chance / (rank * (rank + 1)), len(sizes)
    )
    return terms


@named("mrr", "MRR", "scores", higher_is_better=True)
def _mrr(pos_label: Any = None) -> Definition:
    return of_two_classes(
        Stepwise(_reciprocal_ranks), _if_positives, pos_label, NO_POSITIVE, is_stepped=True
    )
