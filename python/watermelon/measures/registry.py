"""From whatever users give as a `metric` to a `Measure`."""

import difflib
import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.options import is_listed
from watermelon._base.text import listing

# Importing a family declares its measures.
from watermelon.measures import (  # noqa: F401
    costs,
    gains,
    operating_points,
    overall,
    per_class,
    probabilities,
    ranking,
    regression,
)
from watermelon.measures.declaring import BY_FUNCTION, FAMILIES, MEASURES, member
from watermelon.measures.measure import Declared, Measure

Metric: TypeAlias = str | Callable[..., Any]
_ALIASES = {"auc": "roc_auc", "pr_auc": "average_precision"}


def as_measure(metric: Any) -> Measure:
    """From a name, our function or scikit-learn's of that name, a `partial`, or any callable."""
    if isinstance(metric, Measure):
        return metric
    if isinstance(metric, str):
        if measure := _named(metric):
            return measure
        names = [*MEASURES, *(member(family).name for family in FAMILIES.values())]
        near = difflib.get_close_matches(metric.lower(), names, cutoff=0.4) or names
        raise InputError(f"there is no measure {metric!r}; did you mean {listing(near)}?")
    if not callable(metric):
        raise InputTypeError(f"metric must be a name or a function, not {type(metric).__name__}")
    function, options = metric, {}
    if isinstance(metric, partial) and not metric.args:
        function, options = metric.func, metric.keywords
    if isinstance(function, Measure):
        return function.with_options(**options)
    packages = "watermelon.measures.", "watermelon.metrics", "sklearn.metrics."
    is_known = inspect.isfunction(function) and (function.__module__ or "").startswith(packages)
    if is_known and (measure := BY_FUNCTION.get(function.__name__)):
        return member(measure, **options)
    return Measure(function, takes=None, options=options)


def named_measures(metrics: Any) -> dict[str, Measure]:
    """One metric, a list or {name: metric}, by the names that results give them."""
    if isinstance(metrics, dict):
        named = {name: as_measure(metric) for name, metric in metrics.items()}
    else:
        listed = list(metrics) if is_listed(metrics) else [metrics]
        names = [m if isinstance(m, str) else full_name(as_measure(m)) for m in listed]
        named = dict(zip(names, map(as_measure, listed), strict=True))
        if len(named) < len(names):
            raise InputError(f"the metrics {listing(names)} share a name; pass {{name: metric}}")
    if not named:
        raise InputError("the list of metrics is empty")
    return named


def full_name(measure: Measure) -> str:
    """The measure's name, with those options that the name does not imply."""
    twin = _named(measure.name) if isinstance(measure, Declared) else None
    implied = twin.options if twin else {}
    options = [
        f"{option}={value!r}" if isinstance(value, str | int | float | None) else option
        for option, value in measure.options.items()
        if option not in implied or implied[option] != value
    ]
    return f"{measure.name}({', '.join(options)})" if options else measure.name


def _named(name: str) -> Measure | None:
    if measure := MEASURES.get(_ALIASES.get(name, name)):
        return measure
    if name in BY_FUNCTION:
        return member(BY_FUNCTION[name])
    for template, family in FAMILIES.items():
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>\\d*\\.?\\d+(?:e-\\d+)?)", re.escape(template))
        if match := re.fullmatch(pattern, name):
            numbers = match.groupdict().items()
            return member(family, **{k: int(v) if v.isdecimal() else float(v) for k, v in numbers})
    return None
