"""A learner at several values of one parameter, and curves over those values."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.figures import drawing, figure_text
from watermelon.experiments.fitting.fits import Learner, read_learner


def read_sweep(learner: Any, parameter: Any, values: Any) -> tuple[Any, list[Learner]]:
    """The values, and a learner for each; without a parameter, the learner as it is."""
    if parameter is None and values is None:
        return (), [read_learner(learner)]
    is_listed = isinstance(values, Iterable) and not isinstance(values, str)
    if not isinstance(parameter, str) or not is_listed or not (values := tuple(values)):
        raise InputError("a sweep needs both the name of a parameter and a list of its values")
    return values, [read_learner(learner, {parameter: value}) for value in values]


def plot_sweep(ax: Any, parameter: str, values: Any, measure: str, lines: dict[str, Array]) -> Any:
    is_numeric = all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values)
    places = np.array(values, float) if is_numeric else np.arange(len(values))
    order = places.argsort()
    with drawing(ax, (5.5, 4)) as ax:
        for name, line in lines.items():
            ax.plot(places[order], line[order], "o-", markersize=4, label=name)
        if not is_numeric:
            ax.set_xticks(places, [figure_text(value) for value in values])
        elif 0 < 100 * places.min() <= places.max():
            ax.set_xscale("log")
        elif all(isinstance(value, numbers.Integral) for value in values):
            ax.locator_params(axis="x", integer=True)
        ax.set(xlabel=figure_text(parameter), ylabel=figure_text(measure))
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(lines), frameon=False)
    return ax
