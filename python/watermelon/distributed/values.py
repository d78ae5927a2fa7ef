"""The regression measures."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon.distributed.passes.partitions import partitions
from watermelon.distributed.passes.summaries import Summariser, summarised
from watermelon.measures.values.losses import Loss, absolute_error, error, mean_loss, squared_error
from watermelon.measures.values.regression import (
    checked_mean,
    mean_and_variance,
    over_outputs,
    r2_over_outputs,
    read_values,
)


@dataclass(frozen=True)
class Moments:
    """Of values that weigh `mass` together.

    The mean is `origin + offset`, in two floats, so that a small spread far from zero keeps its
    digits.
    """

    mass: float = 0.0
    origin: Any = 0.0
    offset: Any = 0.0
    variance: Any = 0.0

    @staticmethod
    def of(values: Array, weights: Array | None) -> "Moments":
        """Of each row of `values`."""
        mass = values.shape[1] if weights is None else weights.sum()
        if not mass:
            return Moments()
        origin, spread = mean_and_variance(values, weights)
        offset = mean_loss(error, origin[:, None], values, weights)
        return Moments(mass, origin, offset, spread - offset**2)

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.mass and other.mass):
            return self if self.mass else other
        if other.mass > self.mass:  # the origin stays where the weight is
            return other + self
        mass = self.mass + other.mass
        ours, theirs = self.mass / mass, other.mass / mass
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        variance = ours * self.variance + theirs * other.variance + ours * theirs * gap**2
        return Moments(mass, self.origin, self.offset + theirs * gap, variance)


@dataclass(frozen=True)
class Losses:
    """Each output's summed loss and, if asked for, the moments of its true values."""

    n_rows: int
    mass: float
    total: Array
    truth: Moments

    def __add__(self, other: "Losses") -> "Losses":
        return Losses(
            self.n_rows + other.n_rows,
            self.mass + other.mass,
            self.total + other.total,
            self.truth + other.truth,
        )

    def mean(self, multioutput: Any = "uniform_average") -> Any:
        return over_outputs(self.total / self.mass, None, multioutput)

    def root(self, multioutput: Any = "uniform_average") -> Any:
        return over_outputs(np.sqrt(self.total / self.mass), None, multioutput)

    def r2(self, multioutput: Any = "uniform_average", force_finite: bool = True) -> Any:
        mse, variance = self.total / self.mass, self.truth.variance
        return r2_over_outputs(mse, variance, self.n_rows, None, multioutput, force_finite)


def sum_losses(
    loss: Loss, y_true: Any, y_pred: Any, weights: Array | None, *, with_moments: bool = False
) -> Losses:
    values = read_values(y_true, y_pred, None, None)
    mass = len(y_true) if weights is None else weights.sum()
    total = mass * checked_mean(loss, values._replace(weights=weights) if mass else values)
    truth = Moments.of(np.atleast_2d(values.truth), weights) if with_moments else Moments()
    return Losses(len(y_true), mass, total, truth)


SQUARES = partial(sum_losses, squared_error)
DISTANCES = partial(sum_losses, absolute_error)
SQUARES_AND_MOMENTS = partial(SQUARES, with_moments=True)


def mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """`watermelon.mean_squared_error` over Dask collections, in one pass."""
    return _losses(SQUARES, y_true, y_pred, sample_weight).mean(multioutput)


def root_mean_squared_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """`watermelon.root_mean_squared_error` over Dask collections, in one pass."""
    return _losses(SQUARES, y_true, y_pred, sample_weight).root(multioutput)


def mean_absolute_error(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, multioutput: Any = "uniform_average"
) -> Any:
    """`watermelon.mean_absolute_error` over Dask collections, in one pass."""
    return _losses(DISTANCES, y_true, y_pred, sample_weight).mean(multioutput)


def r2_score(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    multioutput: Any = "uniform_average",
    force_finite: bool = True,
) -> Any:
    """`watermelon.r2_score` over Dask collections, in one pass."""
    losses = _losses(SQUARES_AND_MOMENTS, y_true, y_pred, sample_weight)
    return losses.r2(multioutput, force_finite)


def _losses(summarise: Summariser, y_true: Any, y_pred: Any, weights: Any) -> Losses:
    parts = partitions(y_true, weights, y_pred=y_pred)
    losses: Losses = summarised(parts, ("y_pred", summarise))[0]
    return losses
