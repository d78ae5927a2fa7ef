"""Measures of predicted numbers and probabilities, from resampled sums of each row's loss."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, plain
from watermelon._base.errors import silenced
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
        weight = _n_units if self.design.is_plain else self.of("weight", lambda: np.ones(n_rows))
        return lambda resamples: ratio(total(resamples), resamples.shared(weight))

    def statistic(self, of: Total, span: tuple[float, float] | None = None) -> Statistic:
        return Statistic(of, self.design.size_of(np.ones(self.design.n_rows, bool)), span)


def _n_units(resamples: Resamples) -> Array:
    return resamples.of_units(None)


def value_statistic(measure: Measure, y_true: Any, y_pred: Any, totals: Totals) -> Statistic:
    truth, predicted, *_ = read_values(y_true, y_pred, None, None)
    truth, by_output = np.atleast_2d(truth), measure.options.get("multioutput", "uniform_average")
    given = (
        np.ones((len(truth), 1)) if isinstance(by_output, str) else np.reshape(by_output, (-1, 1))
    )

    def means(key: Any, loss: losses.Loss, a: Array, b: Array) -> Total:
        each = [totals.mean((key, loss, i), partial(loss, a[i], b[i])) for i in range(len(truth))]
        return lambda resamples: np.array([mean(resamples) for mean in each])

    loss = losses.absolute_error if measure.name == "mae" else losses.squared_error
    if len(truth) > 1 and measure.name in ("mse", "mae"):  # one sum then serves all outputs
        of_rows = np.average(loss(truth, predicted), 0, given[:, 0])
        return totals.statistic(totals.mean(object(), lambda: of_rows))
    errors = means(id(y_pred), loss, truth, predicted)
    if measure.name == "r2":
        centres = mean_and_variance(truth, totals.design.weights)[0][:, None]
        shifts, squares = (
            means("truth", power, centres, truth) for power in (losses.error, losses.squared_error)
        )

    def of(resamples: Resamples) -> Array:
        values, weights = errors(resamples), given
        if measure.name == "rmse":
            values = np.sqrt(values)
        elif measure.name == "r2":
            variances = squares(resamples) - shifts(resamples) ** 2
            variances[variances <= _ROUNDING * squares(resamples)] = 0
            # Beside others that vary, a constant output counts as the function counts it.
            values = r2(values, variances, measure.options.get("force_finite", True))
            values[:, ~(variances > 0).any(0)] = np.nan
            if isinstance(by_output, str) and by_output == "variance_weighted":
                weights = variances
        with np.errstate(invalid="ignore"):
            return np.asarray(ratio((values * weights).sum(0), weights.sum(0)))

    return totals.statistic(of)


def forecast_statistic(
    measure: Measure, y_true: Any, y_proba: Any, totals: Totals, pos_label: Any
) -> Statistic:
    options = measure.options
    pos_label = options.get("pos_label", pos_label)
    with silenced():  # the estimate has already warned
        forecast = read_forecast(y_true, y_proba, pos_label, options.get("labels"), None, None)
    if measure.name == "log_loss":
        total = totals.mean if options.get("normalize", True) else totals.of
        return totals.statistic(total(object(), lambda: losses.surprise(*forecast.log_terms())[0]))
    happened, given, factor = forecast.brier_terms(options.get("scale_by_half", "auto"))
    mean = totals.mean(object(), lambda: factor * losses.squared_error(happened, given).sum(0))
    return totals.statistic(mean, (0, factor if forecast.is_binary else 2 * factor))
