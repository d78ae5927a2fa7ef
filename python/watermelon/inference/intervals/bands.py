"""Confidence bands of the ROC, P-R and cost curves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TYPE_CHECKING

import numpy as np

from watermelon._base.arrays import Array, as_contiguous, refuse_lazy, same_index
from watermelon._base.errors import InputError
from watermelon._base.figures import drawing, figure_text
from watermelon._base.frames import Frame, data_frame
from watermelon._base.machine import require_memory
from watermelon._base.options import one_of
from watermelon._base.positive import one_label
from watermelon._base.results import Result
from watermelon._base.seeds import Seed
from watermelon.inference.intervals.curves import CurveFeatures
from watermelon.inference.intervals.delong import WHOLE_AUC
from watermelon.inference.intervals.design import Options, count_rows, read_design
from watermelon.inference.intervals.influence import RESAMPLED_GAIN
from watermelon.inference.intervals.resampling import Resampler, by_unit
from watermelon.inference.intervals.results import resampling_text
from watermelon.inference.intervals.samples import Sample
from watermelon.inference.intervals.woodruff import fold_each, with_rates_at_bounds
from watermelon.measures.declaring import Data
from watermelon.measures.undefined import ratio
from watermelon.summaries.curves import Ranking
from watermelon.summaries.folds import Hull
from watermelon.summaries.scores import read_scored
from wmcore.resampling import heights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False, repr=False)
class Band(Result):
    """A curve with an interval at each point. The level does not hold for all points at once.

    Attributes
    ----------
    curve : str
        "roc", "precision_recall" or "cost".
    x, estimate, low, high : ndarray of shape (101,)
        The places on the horizontal axis, the curve's height there, and the ends of its interval.
    confidence_level, n_resamples, n_undefined, seed : number
        As in an `Interval`.

    Examples
    --------
    >>> import watermelon as wm
    >>> band = wm.confidence_band("roc", [0, 0, 1, 1] * 10, range(40), rng=0)
    >>> len(band.to_frame()), band.plot().get_xlabel()
    (101, 'False positive rate')
    """

    curve: str
    x: Array
    estimate: Array
    low: Array
    high: Array
    confidence_level: float
    n_resamples: int
    n_undefined: int
    seed: int

    def to_frame(self) -> Frame:
        """The band as a table.

        Returns
        -------
        DataFrame
            One row for each point.
        """
        return data_frame({name: getattr(self, name) for name in ("x", "estimate", "low", "high")})

    def plot(self, ax: Axes | None = None, *, label: object = None) -> Axes:
        """Draw the curve in its band.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw; by default in a new figure. Pass the same one to compare models.
        label : str, optional
            The model's name in the legend.

        Returns
        -------
        Axes
            The drawing.
        """
        _, x_name, y_name = _CURVES[self.curve]
        name = "" if label is None else f"{figure_text(label)}: "
        with drawing(ax, (5, 4.8)) as ax:
            (line,) = ax.plot(self.x, self.estimate, label=f"{name}{self._level} pointwise band")
            ax.fill_between(self.x, self.low, self.high, color=line.get_color(), alpha=0.2, lw=0)
            top = 0.6 if self.curve == "cost" else 1.01
            ax.set(xlabel=x_name, ylabel=y_name, xlim=(-0.01, 1.01), ylim=(-0.01, top))
            ax.legend(loc="best")
        return ax

    @property
    def _level(self) -> str:
        return f"{100 * self.confidence_level:g}%"

    def __repr__(self) -> str:
        resampling = resampling_text(self.n_resamples, self.n_undefined, self.seed)
        return f"Band({self.curve}, {self._level} at each of {len(self.x)} points{resampling})"


def confidence_band(
    curve: str,
    y_true: Data,
    y_score: Data,
    *,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    sample_weight: Data | None = None,
    cluster: Data | None = None,
    stratify: bool = False,
    pos_label: object = None,
    rng: Seed = None,
) -> Band:
    """A curve at each hundredth of its horizontal axis, with a percentile interval at each.

    Resamples show too little doubt near a curve's ends, so the band also holds the curve with
    either of its rates moved to the ends of Wilson's interval.

    Parameters
    ----------
    curve : {"roc", "precision_recall", "cost"}
        Which curve.
    y_true, y_score : array of shape (rows,)
        The true labels, and the scores for the positive class.
    confidence_level, n_resamples, sample_weight, cluster, stratify, pos_label, rng : optional
        As for `confidence_interval`.

    Returns
    -------
    Band
        With `.x`, `.estimate`, `.low`, `.high` and `.plot()`.

    Examples
    --------
    >>> import watermelon as wm
    >>> band = wm.confidence_band("roc", [0, 0, 1, 1] * 10, range(40), rng=0)
    >>> bool(band.low[50] < 0.5 < band.high[50])
    True
    """
    heights_of = _CURVES[one_of("curve", curve, _CURVES)][0]
    options = Options(confidence_level, n_resamples, rng)
    level, n_resamples, seed = options.level, options.n_resamples, options.seed
    require_memory(f"{n_resamples:,} resampled curves", 32 * n_resamples * len(_GRID))
    refuse_lazy("y_true", y_true)
    same_index(y_true=y_true, y_score=y_score, sample_weight=sample_weight, cluster=cluster)
    design = read_design(count_rows("y_true", y_true), sample_weight, cluster, stratify, y_true)
    scored = read_scored(y_true, y_score, one_label(pos_label), None, None, against_rest=True)
    sizes = design.size_of(scored.positive), design.size_of(~scored.positive)
    if not all(sizes):
        raise InputError("a band needs rows of both classes, but the true labels are all of one")
    sample = Sample(Ranking(WHOLE_AUC), scored, design)
    features, resampler = sample.features, Resampler(sample, design.numbered)
    assert isinstance(features, CurveFeatures)

    def of_resamples(counts: Array) -> Array:
        return heights_of(features.points(resampler.totals(counts))[0]).T

    options.warn_if_too_few()
    width = features.size // 16  # a resampled curve takes the memory of this many folds
    values = by_unit(of_resamples, design.numbered, n_resamples, seed, n_curves=width)[0]
    values = values[:, :n_resamples].compress(~np.isnan(values[0, :n_resamples]), 1)
    points = sample.summary.points[0].points[:2]
    estimate = heights_of(points[None])[0]
    bounds = [estimate, *_wilson_heights(curve, points, np.array(sizes), level)]
    if not values.size:
        bounds.append(np.nan * _GRID)
    else:
        centred = _without_optimism(values, estimate) if curve == "cost" else values
        bounds.extend(np.quantile(centred, [(1 - level) / 2, (1 + level) / 2], axis=1))
    highest = np.minimum(_GRID, 1 - _GRID) if curve == "cost" else 1
    low, high = np.clip([np.min(bounds, 0), np.max(bounds, 0)], 0, np.maximum(highest, estimate))
    n_undefined = n_resamples - values.shape[1]
    return Band(curve, _GRID.copy(), estimate, low, high, level, n_resamples, n_undefined, seed)


def _without_optimism(values: Array, estimate: Array) -> Array:
    """Resampled costs at the best threshold, scaled to lie around the true cost.

    The optimism is taken as a ratio, since a cost that comes out too low also varies too little.
    """
    mean = values.mean(1)
    growth = np.fmax(ratio(estimate, mean), 1) ** (1 / RESAMPLED_GAIN)
    return np.asarray(growth * (values.T - mean + estimate)).T


def _wilson_heights(curve: str, points: Array, sizes: Array, level: float) -> list[Array]:
    """The curve with either rate at either bound of its Wilson interval."""
    if curve == "cost":
        points = Hull(_lowest_costs).part(points[[0, 1, 1]])[:2]
    return [*_CURVES[curve][0](with_rates_at_bounds(points, sizes, level))]


def _heights(points: Array, is_roc: bool) -> Array:
    return heights(as_contiguous(points), _GRID, is_roc)


def _lowest_costs(tp: Array, fp: Array) -> Array:
    corners = zip(fp.T / fp[:, -1], 1 - tp.T / tp[:, -1], strict=True)
    lines = (np.outer(fpr, 1 - _GRID) + np.outer(fnr, _GRID) for fpr, fnr in corners)
    return np.asarray(reduce(np.minimum, lines))


def _costs(points: Array) -> Array:
    costs, defined = np.full((len(points), len(_GRID)), np.nan), points[..., -1].all(1)
    if defined.any():
        costs[defined] = fold_each(Hull(_lowest_costs), points[defined])
    return costs


_CURVES: dict[str, tuple[Callable[[Array], Array], str, str]] = {
    "roc": (partial(_heights, is_roc=True), "False positive rate", "True positive rate"),
    "precision_recall": (partial(_heights, is_roc=False), "Recall", "Precision"),
    "cost": (_costs, "Probability cost of the positive class", "Normalised cost"),
}
