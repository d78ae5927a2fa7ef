"""The ROC curve's points on other axes: the DET curve, and the charts of gain and lift."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_floats
from watermelon._base.errors import InputError
from watermelon._base.options import switch
from watermelon.measures import plots
from watermelon.measures.curves import Curve, curve_of
from watermelon.measures.declaring import Data, Floats, Label
from watermelon.measures.docstrings import documented
from watermelon.measures.undefined import NO_POSITIVE, ratio, warn_undefined
from watermelon.summaries.scores import read_scored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])


@dataclass(frozen=True, eq=False, repr=False)
class DetCurve(Curve):
    """The result of `det_curve`. It unpacks as `fpr, fnr, thresholds`.

    Its plot has both axes on the scale of normal quantiles.

    Attributes
    ----------
    fpr, fnr : ndarray
        The false positive and false negative rates.
    thresholds : ndarray
        The threshold of each point. A score at or above it is predicted positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> ax = wm.det_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot()
    """

    fpr: Floats
    fnr: Floats
    thresholds: Array

    def _draw(self, ax: Axes, name: str) -> None:
        from scipy.special import ndtri

        x, y = (ndtri(rates.clip(1e-9, 1 - 1e-9)) / 8 for rates in (self.fpr, self.fnr))
        ticks, names = ndtri(_DET_TICKS) / 8, [f"{100 * tick:g}%" for tick in _DET_TICKS]
        plots.frame(ax, "False positive rate", "False negative rate", [-1, 1], [1, -1])
        ax.plot(*plots.thinned(x, y), label=name.removesuffix(": "))
        span = ticks[0] - 0.02, ticks[-1] + 0.02
        ax.set_xticks(ticks, names)
        ax.set_yticks(ticks, names)
        ax.set(xlim=span, ylim=span)
        if name:
            ax.legend(loc="upper right")


@documented("scores")
def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
    *,
    axis: int | None = None,
) -> DetCurve:
    """The detection error trade-off (DET): both error rates at each score, from the lowest.

    It runs from the last threshold with no miss to the first with no false alarm.

    Parameters
    ----------
    drop_intermediate : bool, default False
        Leave out points that have the same false negative rate as both their neighbours.

    Returns
    -------
    DetCurve
        It unpacks as `fpr, fnr, thresholds`, and has `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.det_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).fnr
    array([0. , 0.5, 0.5])
    """

    def of_model(points: Array) -> tuple[Array, ...]:
        if not points[:2, -1].all():
            raise InputError("has one class, so there is no DET curve", argument="y_true")
        if drop_intermediate:
            points = points[:, np.r_[True, points[0, :-2] != points[0, 2:], True]]
        tp, fp, thresholds = points
        kept = np.arange(fp.searchsorted(0, "right") - 1, tp.searchsorted(tp[-1]) + 1)[::-1]
        return fp[kept] / fp[-1], 1 - tp[kept] / tp[-1], thresholds[kept]

    switch("drop_intermediate", drop_intermediate)
    scored = read_scored(y_true, y_score, pos_label, sample_weight, axis)
    return curve_of(DetCurve, of_model, scored)


@dataclass(frozen=True, eq=False, repr=False)
class GainCurve(Curve):
    """The result of `gain_curve`. It unpacks as `share, gain, thresholds`.

    Attributes
    ----------
    share : ndarray
        The share of all rows that are flagged.
    gain : ndarray
        The share of the positive rows that are flagged.
    thresholds : ndarray
        The threshold of each point. A score at or above it is predicted positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> ax = wm.gain_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot()
    """

    share: Floats
    gain: Floats
    thresholds: Array

    def _draw(self, ax: Axes, name: str) -> None:
        title = "Share of the positives found"
        _draw_over_shares(ax, name, title, self.share, self.gain, [0, 1], "lower right")


@dataclass(frozen=True, eq=False, repr=False)
class LiftCurve(Curve):
    """The result of `lift_curve`. It unpacks as `share, lift, thresholds`.

    Attributes
    ----------
    share : ndarray
        The share of all rows that are flagged.
    lift : ndarray
        The share of positives among the flagged rows, over that among all rows.
    thresholds : ndarray
        The threshold of each point. A score at or above it is predicted positive.

    Examples
    --------
    >>> import watermelon as wm
    >>> ax = wm.lift_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot()
    """

    share: Floats
    lift: Floats
    thresholds: Array

    def _draw(self, ax: Axes, name: str) -> None:
        highest = max(np.nan_to_num(self.lift).max() * 1.05, ax.get_ylim()[1])
        _draw_over_shares(ax, name, "Lift", self.share, self.lift, [1, 1], "upper right")
        ax.set_ylim(0, highest)


@documented("scores")
def gain_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> GainCurve:
    """The cumulative gain: the share of the positives that the top rows hold, at each score.

    Returns
    -------
    GainCurve
        It unpacks as `share, gain, thresholds`, and has `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.gain_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).gain
    array([0. , 0.5, 0.5, 1. , 1. ])
    """

    def of_model(points: Array) -> tuple[Array, ...]:
        tp, fp, thresholds = points
        return (tp + fp) / (tp[-1] + fp[-1]), ratio(tp, tp[-1]), thresholds

    scored = read_scored(y_true, y_score, pos_label, sample_weight, axis, against_rest=True)
    curve = curve_of(GainCurve, of_model, scored)
    warn_undefined("the gain", NO_POSITIVE, curve.gain[..., -1])
    return curve


@documented("scores")
def lift_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> LiftCurve:
    """The lift: how many times as often the top rows are positive as all rows, at each score.

    Returns
    -------
    LiftCurve
        It unpacks as `share, lift, thresholds`, and has `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.lift_curve([0, 0, 1, 1], [0.1, 0.35, 0.4, 0.8]).lift.round(2)
    array([2.  , 2.  , 1.33, 1.  ])
    """
    curve = gain_curve(y_true, y_score, pos_label=pos_label, sample_weight=sample_weight, axis=axis)
    share, gain, thresholds = (line[..., 1:] for line in curve)
    return LiftCurve(share, gain / share, thresholds)


def auc(x: Data, y: Data) -> float:
    """The area under any curve, by trapezoids. For labels and scores, use `roc_auc_score`.

    Parameters
    ----------
    x : array-like of shape (points,)
        It must only rise or only fall.
    y : array-like of shape (points,)
        The height at each `x`.

    Returns
    -------
    float
        The area.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    xs, ys = (as_column(name, as_floats(name, own)) for name, own in (("x", x), ("y", y)))
    if len(xs) != len(ys) or len(xs) < 2:
        raise InputError(f"x and y must be two or more points, but have {len(xs)} and {len(ys)}")
    if (steps := np.diff(xs)).min() < 0 < steps.max():
        raise InputError("must only rise or only fall", argument="x")
    return float((np.abs(steps) * (ys[1:] + ys[:-1])).sum() / 2)


def _draw_over_shares(
    ax: Axes, name: str, title: str, share: Array, y: Array, guide: list[float], corner: Any
) -> None:
    plots.frame(ax, "Share of the rows, highest scores first", title, [0, 1], guide)
    ax.plot(*plots.thinned(share, y), label=name.removesuffix(": "))
    if name:
        ax.legend(loc=corner)
