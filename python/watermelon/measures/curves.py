"""The P-R, ROC and cost curves (sections 2.3.2 to 2.3.4), and those of DET, gain and lift."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar, cast

import numpy as np

from watermelon._base.arrays import Array, as_column, as_floats
from watermelon._base.batches import stacked
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.options import is_listed, switch
from watermelon._base.results import Result
from watermelon.measures.declaring import Data, Floats, Label, Value
from watermelon.measures.docstrings import documented
from watermelon.measures.ranking import envelope_area, per_pair, per_positive
from watermelon.measures.undefined import NO_POSITIVE, ONE_CLASS, ratio, warn_undefined
from watermelon.summaries.scores import Sum, curves, read_scored
from watermelon.summaries.sort_keys import as_thresholds
from wmcore.ranking import convex_hull, points_sum
from wmcore.ranking import drop_intermediate as move_kept_to_front

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROUNDING = 1e-12  # rates that differ by less are equal but for the rounding of weights
C = TypeVar("C", bound="Curve")
_PROBABILITY_COST = "Probability cost of the positive class"
_TOP_SHARE = "Share of the rows, highest scores first"
_DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
_RESOLUTION = 2000  # finer than any page shows


class Chart(NamedTuple):
    """The titles of the axes, the legend's place, and the x and y of a dashed guide."""

    x: str
    y: str
    legend: Any
    guide: tuple[list[float], list[float]] = [0, 1], [0, 1]


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Result):
    """Unpacks into its first three fields. In a batch, shorter curves repeat their last point."""

    _n_unpacked: ClassVar[int] = 3
    _chart: ClassVar[Chart]

    def __iter__(self) -> Iterator[Array]:
        return (getattr(self, field.name) for field in fields(self)[: len(self)])

    def __getitem__(self, index: Any) -> Array:
        return tuple(self)[index]  # type: ignore[no-any-return]

    def __len__(self) -> int:
        return self._n_unpacked

    def __repr__(self) -> str:
        numbers = (
            f"{field.name}={np.array2string(np.asarray(getattr(self, field.name)), precision=4)}"
            for field in fields(self)[3:]
        )
        return f"{type(self).__name__}({', '.join([f'{self[0].shape[-1]:,} points', *numbers])})"

    def to_frame(self) -> Frame:
        """One row for each point. A batch also has the column model.

        Returns
        -------
        DataFrame
            A pandas frame where pandas is installed, and a polars frame otherwise.

        Examples
        --------
        >>> import watermelon as wm
        >>> list(wm.roc_curve([0, 1], [0.2, 0.7]).to_frame().columns)
        ['fpr', 'tpr', 'threshold']
        """
        columns = {field.name: getattr(self, field.name) for field in fields(self)[:3]}
        if (thresholds := columns.pop("thresholds")).shape != self[0].shape:
            thresholds = np.insert(thresholds.astype(float), thresholds.shape[-1], np.nan, axis=-1)
        return long_frame(columns | {"threshold": thresholds})

    def plot(self, ax: Axes | None = None, *, label: object = None) -> Axes:
        """Draw the curve. To compare models, draw them on the same `ax`.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend. A batch takes a list of names.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the drawing; `.figure.savefig(...)` saves it.

        Examples
        --------
        >>> import watermelon as wm
        >>> ax = wm.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).plot(label="tree")
        >>> ax = wm.roc_curve([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.8]).plot(ax, label="forest")
        """
        models = self._models()
        if self[0].ndim == 1:
            names: Any = [label]
        elif label is None:
            names = [f"model {number}" for number in range(len(models))]
        elif not is_listed(label) or len(names := list(cast(Any, label))) != len(models):
            raise InputError(f"label must be a list of {len(models)} names, one for each model")
        x_title, y_title, legend, guide = self._chart
        with drawing(ax, (5, 4.8)) as ax:
            if not any(line.get_gid() == "guide" for line in ax.lines):
                ax.plot(*guide, "--", gid="guide", color="0.75", linewidth=0.8, zorder=0)
                ax.set(xlabel=x_title, ylabel=y_title, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
            for curve, name in zip(models, names, strict=True):
                parts = "" if name is None else figure_text(name), curve._caption()
                curve._draw(ax, text := ": ".join(filter(None, parts)))
                if text:
                    ax.legend(loc=legend)
        return ax

    def _draw(self, ax: Axes, label: str) -> None:
        ax.plot(*_thinned(self[0], self[1]), label=label)

    def _facts(self) -> dict[Any, Any]:
        return {**super()._facts(), "n_points": self[0].shape[-1]}

    def _models(self) -> list[Self]:
        values = [np.asarray(getattr(self, field.name)) for field in fields(self)]
        return [type(self)(*(v[model] for v in values)) for model in np.ndindex(self[0].shape[:-1])]

    def _check_rival(self: Any, other: Any) -> None:
        if type(other) is not type(self):
            expected, given = type(self).__name__, type(other).__name__
            raise InputTypeError(f"other must be a {expected}, not {given}")
        if any(curve[0].ndim > 1 or np.isnan(curve.area).any() for curve in (self, other)):
            raise InputError("only single curves that are defined can enclose each other")


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(Curve):
    """The result of `roc_curve`. It unpacks as `fpr, tpr, thresholds`.

    Attributes
    ----------
    fpr, tpr : ndarray
        The false and true positive rates, from flagging no row to flagging all.
    thresholds : ndarray
        The threshold of each point. A score at or above it is predicted positive.
    area : float or ndarray
        The AUC.

    Examples
    --------
    >>> import watermelon as wm
    >>> curve = wm.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.area
    0.75
    >>> wm.roc_curve([0, 0, 1, 1], [1, 2, 3, 4]).encloses(curve)
    True
    """

    fpr: Floats
    tpr: Floats
    thresholds: Array
    area: Value
    _chart = Chart("False positive rate", "True positive rate", "lower right")

    def encloses(self, other: RocCurve) -> bool:
        """Whether this curve is nowhere below the other.

        Parameters
        ----------
        other : RocCurve
            The curve of another model.

        Returns
        -------
        bool
            True if it is. Two curves that cross give False both ways.
        """
        self._check_rival(other)
        # Along fpr + tpr a curve has no vertical steps, so it is a function.
        ours, theirs = self.fpr + self.tpr, other.fpr + other.tpr
        return bool(
            (np.interp(theirs, ours, self.tpr) >= other.tpr - ROUNDING).all()
            and (np.interp(ours, theirs, other.tpr) <= self.tpr + ROUNDING).all()
        )

    def _caption(self) -> str:
        return "" if np.ndim(self.area) else f"AUC {self.area:.3f}"


@dataclass(frozen=True, eq=False, repr=False)
class PrecisionRecallCurve(Curve):
    """The result of `precision_recall_curve`. It unpacks as `precision, recall, thresholds`.

    Attributes
    ----------
    precision, recall : ndarray
        From flagging all rows to flagging none.
    thresholds : ndarray
        The threshold of each point but the last, which is precision 1 at recall 0.
    area : float or ndarray
        The average precision.
    break_even_point : float or ndarray
        The precision where it equals recall.

    Examples
    --------
    >>> import watermelon as wm
    >>> curve = wm.precision_recall_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> round(curve.area, 3), curve.break_even_point
    (0.833, 0.5)
    >>> wm.precision_recall_curve([0, 0, 1, 1], [1, 2, 3, 4]).encloses(curve)
    True
    """

    precision: Floats
    recall: Floats
    thresholds: Array
    area: Value
    break_even_point: Value
    _chart = Chart("Recall", "Precision", "lower left")

    def encloses(self, other: PrecisionRecallCurve) -> bool:
        """Whether this curve is nowhere below the other, at any recall.

        Parameters
        ----------
        other : PrecisionRecallCurve
            The curve of another model.

        Returns
        -------
        bool
            True if it is. Two curves that cross give False both ways.
        """
        self._check_rival(other)
        recalls = np.union1d(self.recall, other.recall)[1:] - ROUNDING
        ours, theirs = (
            curve.precision[::-1][np.searchsorted(curve.recall[::-1], recalls).clip(1)]
            for curve in (self, other)
        )
        return bool((ours >= theirs - ROUNDING).all())

    def _caption(self) -> str:
        area, point = self.area, self.break_even_point
        return "" if np.ndim(area) else f"AP {area:.3f}, break-even {point:.3f}"

    def _draw(self, ax: Axes, label: str) -> None:
        (line,) = ax.plot(*_thinned(self.recall, self.precision), ds="steps-post", label=label)
        ax.plot(*[self.break_even_point] * 2, "o", color=line.get_color(), markeredgecolor="white")


@dataclass(frozen=True, eq=False, repr=False)
class CostCurve(Curve):
    """The result of `cost_curve`. It unpacks as `probability_cost, cost, thresholds`.

    Attributes
    ----------
    probability_cost, cost : ndarray
        The corners of the lower envelope.
    thresholds : ndarray
        `thresholds[i]` is the best threshold from corner i to corner i + 1.
    area : float or ndarray
        The expected cost if every probability cost is equally likely.

    Examples
    --------
    >>> import watermelon as wm
    >>> curve = wm.cost_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.probability_cost, curve.cost
    (array([0. , 0.5, 1. ]), array([0.  , 0.25, 0.  ]))
    >>> ax = curve.plot(lines=True)
    """

    probability_cost: Floats
    cost: Floats
    thresholds: Array
    area: Value
    _chart = Chart(_PROBABILITY_COST, "Normalised cost", "upper right", ([0, 0.5, 1], [0, 0.5, 0]))

    def plot(self, ax: Axes | None = None, *, label: object = None, lines: bool = False) -> Axes:
        """Draw the curve. To compare models, draw them on the same `ax`.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.
        label : str, optional
            The model's name in the legend. A batch takes a list of names.
        lines : bool, default False
            Also draw each line of the envelope, as in figure 2.5.

        Returns
        -------
        matplotlib.axes.Axes
            The axes with the drawing; `.figure.savefig(...)` saves it.
        """
        lines, ax = switch("lines", lines), super().plot(ax, label=label)
        if lines:
            models = self._models()
            for curve, drawn in zip(models, ax.lines[-len(models) :], strict=True):
                x, first = np.unique(curve.probability_cost, return_index=True)
                slopes = np.diff(curve.cost[first]) / np.diff(x)
                fpr = curve.cost[first[:-1]] - slopes * x[:-1]
                ax.plot([0, 1], [fpr, fpr + slopes], color=drawn.get_color(), lw=0.6, alpha=0.5)
            ax.set(ylim=(0, 1), ylabel="Normalised cost: FPR on the left, FNR on the right")
            ax.legend(loc="upper center")
        return ax

    def _caption(self) -> str:
        return "" if np.ndim(self.area) else f"area {self.area:.3f}"

    def _draw(self, ax: Axes, label: str) -> None:
        (line,) = ax.plot(self.probability_cost, self.cost, label=label)
        ax.fill_between(self.probability_cost, self.cost, color=line.get_color(), alpha=0.1, lw=0)
        ax.set_ylim(0, 0.6)


@documented("scores")
def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = True,
    axis: int | None = None,
) -> RocCurve:
    """The ROC curve: the false and true positive rates at each distinct score, from the highest.

    The first point has the threshold inf, and flags no row.

    Parameters
    ----------
    drop_intermediate : bool, default True
        Leave out points that lie midway between their neighbours. The curve looks the same.

    Returns
    -------
    RocCurve
        It unpacks as `fpr, tpr, thresholds`, and has `.area` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> fpr, tpr, thresholds = wm.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> fpr, tpr
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """

    def of_model(points: Array) -> tuple[Any, ...]:
        area = per_pair(*points_sum(points, Sum.ROC_AREA, 1.0))
        n = move_kept_to_front(points, False) if drop_intermediate else None
        return _shares(points[1, :n]), _shares(points[0, :n]), points[2, :n], area

    switch("drop_intermediate", drop_intermediate)
    curve = _curve_of(RocCurve, of_model, y_true, y_score, pos_label, sample_weight, axis)
    warn_undefined("roc_auc", ONE_CLASS, curve.area, "the curve has NaN rates")
    return curve


@documented("scores")
def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
    axis: int | None = None,
) -> PrecisionRecallCurve:
    """The P-R curve: precision and recall at each distinct score, from the lowest.

    Parameters
    ----------
    drop_intermediate : bool, default False
        Leave out points that have the same recall as both their neighbours.

    Returns
    -------
    PrecisionRecallCurve
        It unpacks as `precision, recall, thresholds`, and has `.area` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> y_true, y_score = [0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]
    >>> precision, recall, thresholds = wm.precision_recall_curve(y_true, y_score)
    >>> recall, thresholds
    (array([1. , 1. , 0.5, 0.5, 0. ]), array([0.1 , 0.35, 0.4 , 0.8 ]))
    """

    def of_model(points: Array) -> tuple[Any, ...]:
        kinds = Sum.PRECISION_STEPS, Sum.TOP_HITS
        numbers = [per_positive(*points_sum(points, kind, 1.0)) for kind in kinds]
        n = move_kept_to_front(points, True) if drop_intermediate else None
        tp, precision = points[0, :n], points[1, :n]
        precision[0] = 1
        flagged = precision[1:]  # in place: a million points leave no time for copies
        np.divide(tp[1:], np.add(flagged, tp[1:], out=flagged), out=flagged)
        recall = _shares(tp) if tp[-1] else np.minimum(np.arange(len(tp)), 1.0)  # as scikit-learn
        return precision[::-1], recall[::-1], points[2, 1:n][::-1], *numbers

    switch("drop_intermediate", drop_intermediate)
    curve = _curve_of(
        PrecisionRecallCurve, of_model, y_true, y_score, pos_label, sample_weight, axis
    )
    warn_undefined("average_precision", NO_POSITIVE, curve.area, "the recall counts as 1")
    return curve


@documented("scores")
def cost_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data | None = None,
    axis: int | None = None,
) -> CostCurve:
    """The cost curve: the least normalised cost (2.25) at each probability cost (2.24).

    Each point of the ROC curve is a line from (0, FPR) to (1, FNR). The cost curve is the exact
    lower envelope of these lines.

    Returns
    -------
    CostCurve
        It unpacks as `probability_cost, cost, thresholds`, and has `.area` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.cost_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).area
    0.125
    """

    def of_model(points: Array) -> tuple[Any, ...]:
        if not points[0, -1] or not points[1, -1]:
            return np.array([0.0, 1.0]), np.full(2, np.nan), np.full(1, np.nan), np.nan
        points[2, 0] = flagging_nobody(points[2, 1])
        tp, fp, thresholds = points[:, convex_hull(points)]
        tpr, fpr = tp / tp[-1], fp / fp[-1]
        run, rise = fpr[1:] - fpr[:-1], tpr[1:] - tpr[:-1]
        x = np.concatenate([[0.0], run / (run + rise), [1.0]])  # where each line takes over
        y = np.append(fpr * (1 - x[:-1]) + (1 - tpr) * x[:-1], 0.0)
        corner, area = np.append(x[1:] > x[:-1], True), float(envelope_area(tp, fp))
        return x[corner], y[corner], thresholds[corner[:-1]], area

    curve = _curve_of(CostCurve, of_model, y_true, y_score, pos_label, sample_weight, axis)
    warn_undefined("cost_curve", ONE_CLASS, curve.area)
    return curve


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
    _chart = Chart("False positive rate", "False negative rate", "upper right", ([-1, 1], [1, -1]))

    def _draw(self, ax: Axes, label: str) -> None:
        from scipy.special import ndtri

        x, y = (ndtri(rates.clip(1e-9, 1 - 1e-9)) / 8 for rates in (self.fpr, self.fnr))
        ticks, names = ndtri(_DET_TICKS) / 8, [f"{100 * tick:g}%" for tick in _DET_TICKS]
        ax.plot(*_thinned(x, y), label=label)
        for axis in ax.xaxis, ax.yaxis:
            axis.set_ticks(ticks, names)
        ax.axis((ticks[0] - 0.02, ticks[-1] + 0.02) * 2)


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
    return _curve_of(DetCurve, of_model, y_true, y_score, pos_label, sample_weight, axis)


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
    _chart = Chart(_TOP_SHARE, "Share of the positives found", "lower right")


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
    _chart = Chart(_TOP_SHARE, "Lift", "upper right", ([0, 1], [1, 1]))

    def _draw(self, ax: Axes, label: str) -> None:
        super()._draw(ax, label)
        ax.set_ylim(0, max(np.nan_to_num(self.lift).max() * 1.05, ax.get_ylim()[1]))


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

    curve = _curve_of(GainCurve, of_model, y_true, y_score, pos_label, sample_weight, axis)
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


def flagging_nobody(top_score: Any) -> Any:
    """A threshold that no score reaches: inf, or NaN if a score is inf."""
    return np.where(top_score == np.inf, np.nan, np.inf)


def _curve_of(kind: type[C], of_model: Callable[[Array], Sequence[Any]], *given: Any) -> C:
    """A curve from the fields that `of_model` makes of each model's points."""
    scored = read_scored(*given, against_rest=kind is not DetCurve)  # type: ignore[misc]
    fields = map(of_model, curves(scored))
    models = [(x, y, as_thresholds(scored.scale, keys), *rest) for x, y, keys, *rest in fields]
    if not scored.shape:
        return kind(*models[0])
    columns = list(zip(*models, strict=True))
    arrays = (stacked(column, scored.shape) for column in columns[:3])
    return kind(*arrays, *(np.reshape(column, scored.shape) for column in columns[3:]))


def long_frame(columns: dict[str, Array]) -> Frame:
    """Arrays with the models on their leading axes, as one row per value."""
    arrays = np.broadcast_arrays(*columns.values())
    flat = {name: array.ravel() for name, array in zip(columns, arrays, strict=True)}
    if arrays[0].ndim > 1:
        flat = {"model": np.arange(arrays[0].size) // arrays[0].shape[-1]} | flat
    return data_frame(flat)


def _shares(running: Array) -> Array:
    return np.divide(running, running.item(-1) or np.nan, out=running)


def _thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """The points that show: those on both sides of a move into another pixel."""
    if len(x) <= _RESOLUTION:
        return x, y
    moves = np.diff(np.floor(x * _RESOLUTION)) != 0
    moves |= np.diff(np.floor(y * _RESOLUTION)) != 0
    kept = np.concatenate([[True], moves[1:] | moves[:-1], [True]])
    return x[kept], y[kept]
