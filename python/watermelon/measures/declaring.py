"""How one definition becomes a named measure and a typed public function."""

import inspect
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import lru_cache, partial, wraps
from typing import Any, Literal, ParamSpec, Protocol, TypeAlias, TypedDict, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from watermelon._base.arrays import as_array, as_column
from watermelon.measures.docstrings import Function, documented
from watermelon.measures.measure import Declared, Definition, Measure, Takes

Arguments = ParamSpec("Arguments")
Floats: TypeAlias = NDArray[np.float64]
Value: TypeAlias = float | Floats  # an array for several classes or models
Data: TypeAlias = ArrayLike | Collection[Any]  # lists, arrays, columns, frames and tensors
Label: TypeAlias = Hashable
Average: TypeAlias = Literal["binary", "micro", "macro", "macro_pr", "weighted", "samples"] | None
ZeroDivision: TypeAlias = Literal["warn"] | float
MultiOutput: TypeAlias = Literal["uniform_average", "raw_values", "variance_weighted"] | Data

MEASURES: dict[str, Measure] = {}
FAMILIES: dict[str, Measure] = {}  # whose names hold a number, as "top_{k}_accuracy" does
BY_FUNCTION: dict[str, Measure] = {}

_IMMUTABLE = frozenset([str, int, float, bool, type(None)])


class _Options(TypedDict, total=False):
    sample_weight: Data | None
    pos_label: Label
    labels: Data | None
    zero_division: ZeroDivision
    beta: float
    k: int
    n_bins: int
    alpha: float
    power: float
    normalize: bool
    adjusted: bool
    weights: Literal["linear", "quadratic"] | None
    replace_undefined_by: float
    fn_cost: float | None
    fp_cost: float | None
    cost_matrix: Data | None
    max_fpr: float | None
    multi_class: Literal["raise", "ovr", "ovo"]
    scale_by_half: bool | Literal["auto"]
    force_finite: bool


class MeasureFunction(Protocol[Arguments]):
    """Gives an array with `axis=`, `average=None` or `multioutput="raw_values"`; else a float."""

    __name__: str

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self,
        y_true: Data,
        output: Data,
        /,
        *,
        axis: int,
        average: Average = ...,
        multioutput: MultiOutput = ...,
        **options: Unpack[_Options],
    ) -> Floats: ...
    @overload
    def __call__(
        self, y_true: Data, output: Data, /, *, average: None, **options: Unpack[_Options]
    ) -> Floats: ...
    @overload
    def __call__(  # type: ignore[overload-overlap]
        self,
        y_true: Data,
        output: Data,
        /,
        *,
        multioutput: Literal["raw_values"],
        **options: Unpack[_Options],
    ) -> Floats: ...
    @overload
    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> float: ...


def declare(
    name: str, title: str, takes: Takes, *, higher_is_better: bool, **defaults: Any
) -> Callable[[Callable[Arguments, Definition]], MeasureFunction[Arguments]]:
    """Make a named measure and its public function from one definition.

    The definition has the signature and the docstring that users see. Its body gets only the
    options, never the rows, and returns the `Definition` that every road then applies.
    """

    def decorate(define: Callable[..., Definition]) -> Any:
        signature = inspect.signature(define)
        defined = partial(define, None, None)
        remembered = lru_cache(32, typed=True)(defined)  # on few rows it is a third of the work

        @wraps(define)
        def function(*rows: Any, **options: Any) -> Any:
            if len(rows) != 2:
                call = signature.bind(*rows, **options)
                rows, options = call.args, call.kwargs
            weights = options.pop("sample_weight", None) if "sample_weight" in names else None
            is_immutable = not options or _IMMUTABLE.issuperset(map(type, options.values()))
            definition = (remembered if is_immutable else defined)(**options)
            given = *rows, weights, options.get("axis")
            value = definition.direct and definition.direct(*given)
            return definition.of(name, *given) if value is None else value

        names = signature.parameters
        function.__annotations__ = define.__annotations__ | {"return": Value}
        vars(function)["__signature__"] = signature.replace(return_annotation="float | Floats")
        named(name, title, takes, higher_is_better=higher_is_better, **defaults)(_Define(function))
        BY_FUNCTION[define.__name__] = (MEASURES | FAMILIES)[name]
        return documented(takes)(function)

    return decorate


def named(
    name: str, title: str, takes: Takes, *, higher_is_better: bool | None, **options: Any
) -> Callable[[Function], Function]:
    """Make a measure that has only a name, from a function of its options."""

    def decorate(define: Function) -> Function:
        measure = Declared(define, takes=takes, higher_is_better=higher_is_better, options=options)
        known = FAMILIES if "{" in name else MEASURES
        known.setdefault(name, replace(measure, name=name, title=title))
        return define

    return decorate


def variant(measure: str, name: str, title: str, **options: Any) -> None:
    """Give a name to another measure with these options."""
    MEASURES[name] = replace(MEASURES[measure], name=name, title=title, options=options)


def member(family: Measure, **options: Any) -> Measure:
    """The measure of a family that has these options, and its name from them."""
    measure = family.with_options(**options)
    values = {name: p.default for name, p in family.parameters.items()} | dict(measure.options)
    return replace(measure, name=family.name.format(**values), title=family.title.format(**values))


def as_labels(labels: Any, name: str = "labels") -> tuple[Any, ...] | None:
    """The option `labels`, as a summariser holds it."""
    return None if labels is None else tuple(as_column(name, as_array(name, labels)).tolist())


@dataclass(frozen=True)
class _Define:
    """From options to the `Definition`. It holds the public function, which pickles by name."""

    function: Any

    def __call__(self, **options: Any) -> Definition:
        return cast(Definition, self.function.__wrapped__(None, None, **options))

    @property
    def __signature__(self) -> inspect.Signature:
        _, _, *options = inspect.signature(self.function).parameters.values()
        return inspect.Signature([p for p in options if p.name not in ("sample_weight", "axis")])
