"""Confusion counts at many thresholds, and the choice of one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_contiguous, as_numeric, refuse_nan
from watermelon._base.batches import stacked, summed_in_pieces
from watermelon._base.errors import InputError, silenced
from watermelon._base.figures import drawing
from watermelon._base.frames import Frame
from watermelon._base.machine import require_memory
from watermelon._base.options import number_between, one_of
from watermelon._base.threads import in_threads, slices
from watermelon.measures import rates
from watermelon.measures.attributes import OF_ALL_CLASSES, CountMeasures
from watermelon.measures.costs import error_costs
from watermelon.measures.curves import ROUNDING, flagging_nobody, long_frame
from watermelon.measures.declaring import Data, Floats, Label, Value
from watermelon.measures.docstrings import documented
from watermelon.measures.undefined import NO_POSITIVE, ONE_CLASS, warn_undefined
from watermelon.summaries.counts import Counts
from watermelon.summaries.scores import Scored, curves, read_scored, refuse_scores
from watermelon.summaries.sort_keys import as_edges, as_thresholds
from wmcore.ranking import thresholds_reached
from wmcore.sums import count_pairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 4000
_SCORES_PER_PIECE = 1 << 17
_THRESHOLDS_PER_PIECE = 1 << 15  # so that a formula's temporaries stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(CountMeasures[float | Array, Value]):
    """A threshold that a `ThresholdSweep` chose, with every measure of a confusion matrix at it.

    The value is optimistic on the rows that it was chosen on.

    Attributes
    ----------
    threshold : float or ndarray
        A score at or above it is predicted positive. To flag no row it is inf, or NaN if a score
        is inf.
    value : float or ndarray
        The measure for which it was chosen.

    Examples
    --------
    >>> import watermelon as wm
    >>> best = wm.threshold_sweep([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).best_fbeta()
    >>> best.threshold, best.value, best.recall
    (0.35, 0.8, 1.0)
    """

    threshold: float | Array
    value: Value
    _chosen: Counts

    @property
    def _counts(self) -> Counts:
        return self._chosen

    def _facts(self) -> dict[Any, Any]:
        return super()._facts() | ({"n_models": np.size(self.value)} if np.ndim(self.value) else {})

    def __repr__(self) -> str:
        shown = ("threshold", "value", *Counts._fields)
        return f"OperatingPoint({', '.join(f'{name}={getattr(self, name)}' for name in shown)})"


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdSweep(CountMeasures[Array, Floats]):
    """Every count and measure of a confusion matrix, as an array over thresholds.

    `threshold_sweep` makes it. Its methods choose among these thresholds and flagging no row. Of
    equally good ones they take the one that flags the fewest rows, unless they say otherwise.

    Attributes
    ----------
    thresholds : ndarray
        They run along the last axis of every other attribute.

    Examples
    --------
    >>> import watermelon as wm
    >>> sweep = wm.threshold_sweep([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> sweep.thresholds, sweep.tp
    (array([0.8 , 0.4 , 0.35, 0.1 ]), array([1, 1, 2, 2]))
    >>> sweep.best_fbeta(beta=2).threshold, sweep.least_cost(fp_cost=5).threshold
    (0.35, 0.8)
    >>> sweep.precision_at_recall(0.5).value, sweep.tpr_at_fpr(0.5).value
    (1.0, 1.0)
    >>> len(sweep.to_frame())
    4
    >>> ax = sweep.plot(measures=["precision", "recall"])
    """

    thresholds: Array
    _tp: Array
    _fp: Array
    _positives: Array
    _negatives: Array
    _nobody: Any

    @cached_property
    def _counts(self) -> Counts:
        return self._counts_at(self._tp, self._fp)

    def best_fbeta(self, beta: float = 1.0) -> OperatingPoint:
        """Choose the threshold with the highest F-beta.

        Parameters
        ----------
        beta : float, default 1
            Recall counts this many times as much as precision.

        Returns
        -------
        OperatingPoint
            Its `value` is that F-beta.
        """
        beta = number_between("beta", beta, 0)
        defined = np.where(self._positives > 0, 1.0, np.nan)
        return _checked(
            "recall", NO_POSITIVE, self._best(lambda counts: rates.fbeta(beta)(counts) * defined)
        )

    def least_cost(self, *, fn_cost: float = 1.0, fp_cost: float = 1.0) -> OperatingPoint:
        """Choose the threshold with the lowest mean cost (formula 2.23).

        Parameters
        ----------
        fn_cost, fp_cost : float, default 1
            The cost of missing a positive row, and that of a false alarm.

        Returns
        -------
        OperatingPoint
            Its `value` is that cost.
        """
        costs = error_costs(fn_cost, fp_cost)
        return self._best(lambda c: rates.cost(c, *costs), pick=np.fmin)

    def precision_at_recall(self, recall: float) -> OperatingPoint:
        """Choose the highest precision that has enough recall; of equals, the one with most recall.

        Parameters
        ----------
        recall : float
            The least recall allowed.

        Returns
        -------
        OperatingPoint
            Its `value` is that precision.
        """
        least = number_between("recall", recall, 0, 1) * (1 - ROUNDING)
        point = self._best(
            lambda c: np.where(rates.recall(c) >= least, rates.precision(c), np.nan),
            most_flagged=True,
        )
        if (np.isnan(point.value) & (self._positives[..., 0] > 0)).any():
            raise InputError(f"none of the thresholds reaches a recall of {recall}")
        return _checked("recall", NO_POSITIVE, point)

    def tpr_at_fpr(self, fpr: float) -> OperatingPoint:
        """Choose the highest true positive rate that has few enough false positives.

        Parameters
        ----------
        fpr : float
            The highest false positive rate allowed.

        Returns
        -------
        OperatingPoint
            Its `value` is that true positive rate.
        """
        most = number_between("fpr", fpr, 0, 1) * (1 + ROUNDING)
        point = self._best(lambda c: np.where(rates.fpr(c) <= most, rates.recall(c), np.nan))
        return _checked("the TPR at an FPR", ONE_CLASS, point)

    def to_frame(self) -> Frame:
        """One row for each threshold, with the counts and the main rates; NaN where undefined.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.
        """
        counts = self._counts
        shown = {name: rates.BY_NAME[name](counts) for name in ("precision", "recall", "fpr", "f1")}
        shown["accuracy"] = rates.accuracy(self._per_class)
        return long_frame({"threshold": self.thresholds} | counts._asdict() | shown)

    def plot(
        self, ax: Axes | None = None, *, measures: Iterable[str] = ("precision", "recall", "f1")
    ) -> Axes:
        """Draw some measures of one model against the threshold.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        measures : iterable of str
            Names of attributes. By default, precision, recall and f1.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the drawing; `.figure.savefig(...)` saves it.
        """
        if self._tp.ndim > 1:
            raise InputError("a batch of sweeps has no one figure; sweep each model on its own")
        order = np.argsort(thresholds := self.thresholds.astype(float))
        order = order[np.isfinite(thresholds[order])]
        order = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_DRAWN), dtype=int)]
        with drawing(ax, (6, 4)) as ax, silenced():
            for name in [measures] if isinstance(measures, str) else measures:
                values = getattr(self, one_of("measures", name, [*rates.BY_NAME, *OF_ALL_CLASSES]))
                ax.plot(thresholds[order], values[order], drawstyle="steps-pre", label=name)
            ax.set_xlabel("Threshold")
            ax.legend()
        return ax

    def __repr__(self) -> str:
        models = f" for models of the shape {self._tp.shape[:-1]}" if self._tp.ndim > 1 else ""
        return f"ThresholdSweep({self._tp.shape[-1]:,} thresholds{models})"

    def _facts(self) -> dict[Any, Any]:
        return {"n_thresholds": self._tp.shape[-1]}

    def _counts_at(self, tp: Array, fp: Array) -> Counts:
        return Counts(tp, fp, self._positives - tp, self._negatives - fp)

    def _best(
        self, value_of: Callable[[Counts], Array], pick: Any = np.fmax, most_flagged: bool = False
    ) -> OperatingPoint:
        def leaders(tp: Array, fp: Array) -> tuple[Array, Array]:
            values = value_of(self._counts_at(tp, fp))
            best = pick.reduce(values, axis=-1, keepdims=True)
            return best, np.abs(values - best) <= best * ROUNDING

        def shortlist(part: slice) -> Array:
            _, leads = leaders(self._tp[..., part], self._fp[..., part])
            return np.asarray(part.start + np.flatnonzero(leads.reshape(n_models, -1).any(0)))

        n_models, parts = self._positives.size, slices(self._tp.shape[-1], _THRESHOLDS_PER_PIECE)
        places = np.concatenate([[0], *in_threads(shortlist, parts)])
        tp, fp = self._tp[..., places], self._fp[..., places]
        tp[..., 0] = fp[..., 0] = 0  # the first place stands for flagging nobody
        best, leads = leaders(tp, fp)
        winner = np.where(leads, -tp - fp if most_flagged else tp + fp, np.inf).argmin(-1)
        models = np.indices(winner.shape, sparse=True)
        threshold = np.broadcast_to(self.thresholds, self._tp.shape)[*models, places[winner], ...]
        if not winner.all():
            threshold = np.where(winner == 0, self._nobody, threshold)
        counts = self._counts_at(tp[*models, winner, None], fp[*models, winner, None])
        threshold, value = (x if x.ndim else x.item() for x in (threshold, best[..., 0]))
        return OperatingPoint(threshold, value, counts.at(np.s_[..., 0]))


def merged(first: ThresholdSweep, second: ThresholdSweep) -> ThresholdSweep:
    """Of other rows at the same thresholds. Flagging nobody takes inf or NaN, which add up too."""
    names = ("_tp", "_fp", "_positives", "_negatives", "_nobody")
    return replace(first, **{name: getattr(first, name) + getattr(second, name) for name in names})


def _checked(name: str, why: str, point: OperatingPoint) -> OperatingPoint:
    warn_undefined(name, why, point.value)
    return point


@documented("scores")
def threshold_sweep(
    y_true: Data,
    y_score: Data,
    *,
    thresholds: Data | None = None,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> ThresholdSweep:
    """The confusion counts at many thresholds, from which to choose one.

    A score at or above a threshold is predicted positive.

    Parameters
    ----------
    thresholds : array-like, optional
        They stay in the order given. By default, the distinct scores from the highest down. In a
        batch each model then has its own, and shorter lists repeat their last.

    Returns
    -------
    ThresholdSweep
        Arrays such as `.precision` and `.f1`, and methods such as `.least_cost()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.threshold_sweep([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], thresholds=[0.3, 0.5]).recall
    array([1. , 0.5])
    """
    scored = read_scored(y_true, y_score, pos_label, sample_weight, axis, against_rest=True)
    if thresholds is not None:
        return at_thresholds(scored, thresholds)
    models = curves(scored)
    tp, fp, scores_reached = (
        stacked([points[i, 1:] for points in models], scored.shape) for i in range(3)
    )
    if scored.weights is None:
        tp, fp = _as_integers(tp), _as_integers(fp)
    scores_reached = as_thresholds(scored.scale, scores_reached)
    return ThresholdSweep(
        scores_reached, tp, fp, tp[..., -1:], fp[..., -1:], flagging_nobody(scores_reached[..., 0])
    )


def _as_integers(counts: Array) -> Array:
    """In place and piece by piece, since a copy of this length takes longer than the counting."""
    integers = counts.view(np.int64)

    def convert(part: slice) -> None:
        integers[..., part] = counts[..., part].astype(np.int64)

    in_threads(convert, slices(counts.shape[-1], _THRESHOLDS_PER_PIECE))
    return integers


def at_thresholds(scored: Scored, thresholds: Any) -> ThresholdSweep:
    listed = [thresholds] if np.isscalar(thresholds) else thresholds
    given = as_contiguous(as_column("thresholds", as_numeric("thresholds", listed))).copy()
    refuse_nan("thresholds", given)
    compared = given
    if scored.given.dtype.char in "fe" and all(type(value) is float for value in listed):
        with np.errstate(over="ignore"):  # NumPy compares a Python float in the array's precision
            compared = given.astype(scored.given.dtype)
    # A last edge at inf keeps infinite scores in a bin of their own.
    edges, place = np.unique(
        np.append(as_edges(scored.scale, compared), np.inf), return_inverse=True
    )
    positive, scores, weights = scored.positive, np.atleast_2d(scored.scores), scored.weights
    require_memory("the counts at every threshold", 64 * len(scores) * len(edges))

    def count(models: slice, rows: slice) -> Array:
        bins = thresholds_reached(as_contiguous(scores[models, rows], np.float64), edges)
        if bins is None:
            refuse_scores(scored.given)
        some_weights = None if weights is None else weights[rows]
        return count_pairs(positive[rows], bins, some_weights, (0, 2), (0, len(edges) + 1))

    step = max(_SCORES_PER_PIECE, 8 * len(edges))
    tables = summed_in_pieces(count, len(scores), len(positive), step)
    fp, tp = (
        np.cumsum(tables[..., ::-1], -1)[..., ::-1].swapaxes(0, 1).reshape(2, *scored.shape, -1)
    )
    nobody = flagging_nobody(np.where(tp[..., -1] + fp[..., -1] > 0, np.inf, 0))
    place = place[:-1] + 1
    return ThresholdSweep(given, tp[..., place], fp[..., place], tp[..., :1], fp[..., :1], nobody)
