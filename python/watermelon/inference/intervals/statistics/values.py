"""Measures of predicted numbers and probabilities, from resampled sums of each row's loss."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, plain
from watermelon._base.labels import one_hot
from watermelon.inference.intervals.design import Design
from watermelon.inference.intervals.resampling.sums import Resamples, Statistic
from watermelon.measures.catalogue import Measure
from watermelon.measures.undefined import ratio
from watermelon.measures.values import losses
from watermelon.measures.values.probabilities import read_forecast
from watermelon.measures.values.regression import mean_and_variance, r2, read_values

Total = Callable[[Resamples], Array]
_ROUNDING = 1e-12


class Totals:
    """Resampled sums of a value per row, each computed once however many measures need it."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._totals: dict[Any, Total] = {}

    def of(self, key: Any, values: Callable[[], Array]) -> Total:
        if key not in self._totals:
            amounts = plain(self.design.by_unit(self.design.weighted(values())), np.float64)
            self._totals[key] = lambda resamples: resamples.of_units(amounts)
        total = self._totals[key]
        return lambda resamples: resamples.shared(total)

    def mean(self, key: Any, values: Callable[[], Array]) -> Total:
        total, n_rows = self.of(key, values), self.design.n_rows
        weight = self.of("weight", lambda: np.ones(n_rows))
        return lambda resamples: ratio(total(resamples), weight(resamples))

    def statistic(self, of: Total, span: tuple[float, float] | None = None) -> Statistic:
        return Statistic(of, self.design.size_of(np.ones(self.design.n_rows, bool)), span)


def value_statistic(measure: Measure, y_true: Any, y_pred: Any, totals: Totals) -> Statistic | None:
    """None for several outputs, which take the slow road."""
    truth, predicted, *_ = read_values(y_true, y_pred, None, None)
    if truth.ndim > 1:
        return None
    loss = losses.absolute_error if measure.name == "mae" else losses.squared_error
    mean = totals.mean((loss, id(y_pred)), lambda: loss(truth, predicted[0]))
    if measure.name == "rmse":
        return totals.statistic(lambda resamples: np.sqrt(mean(resamples)))
    if measure.name != "r2":
        return totals.statistic(mean)
    centre, _ = mean_and_variance(truth[None], totals.design.weights)
    shift = totals.mean("truth", lambda: losses.error(centre, truth))
    square = totals.mean("truth squared", lambda: losses.squared_error(centre, truth))

    def explained(resamples: Resamples) -> Any:
        variance = square(resamples) - shift(resamples) ** 2
        variance[variance <= _ROUNDING * square(resamples)] = np.nan
        return r2(mean(resamples), variance, force_finite=False)

    return totals.statistic(explained)


def forecast_statistic(
    measure: Measure, y_true: Any, y_proba: Any, totals: Totals, pos_label: Any
) -> Statistic:
    options = measure.options
    pos_label = options.get("pos_label", pos_label)
    with warnings.catch_warnings(action="ignore"):  # the estimate has already warned
        forecast = read_forecast(y_true, y_proba, pos_label, options.get("labels"), None, None)
    truth, given = forecast.truth, forecast.probabilities
    if measure.name == "log_loss":
        if not forecast.is_binary:
            given, truth = np.take_along_axis(given, truth[:, None], 1).T, np.ones(len(truth), bool)
        total = totals.mean if options.get("normalize", True) else totals.of
        return totals.statistic(total(object(), lambda: losses.surprise(truth, given[0])))
    if forecast.is_binary:
        n_classes, errors = 2, 2 * losses.squared_error(truth, given[0])
    else:
        n_classes = given.shape[1]
        errors = losses.squared_error(one_hot(truth, n_classes), given.T).sum(0)
    halved = options.get("scale_by_half", "auto")
    scale = 0.5 if (n_classes == 2 if halved == "auto" else halved) else 1.0
    return totals.statistic(totals.mean(object(), lambda: scale * errors), (0, 2 * scale))
