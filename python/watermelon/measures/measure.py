"""What a measure is: a summary of the rows, and a formula on that summary."""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial, update_wrapper
from typing import Any, Literal, NamedTuple, Self, TypeAlias, cast

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.batches import Shape, unbatched
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.options import one_of
from watermelon.measures.undefined import has_nan, warn_undefined
from watermelon.summaries import Summariser
from watermelon.summaries.rows import Keeping, KeptRows, Rows
from watermelon.summaries.terms import Losses

Takes: TypeAlias = Literal["labels", "scores", "probabilities", "values"]
SHARE, NOT_NEGATIVE = (0.0, 1.0), (0.0, math.inf)


class Definition(NamedTuple):
    """A measure with its options fixed.

    `formula` gives a value for each member of a summary's batch, and NaN where there is none,
    which is for the reason `undefined`. There the measure's function warns, unless the reason is
    empty, and gives the `fallback`: a number, or another formula.

    `direct` is for the public function alone, which sees all rows at once. It takes the arguments
    of `Summariser.read`, and gives the value, or None to go by the summary.
    """

    summariser: Summariser
    formula: Callable[[Any], Array]
    range: tuple[float, float] = (-math.inf, math.inf)
    undefined: str = "no row has weight"
    fallback: float | Callable[[Any], Array] = math.nan
    trials: Callable[[Any], Array] | None = None  # if it is a proportion: of how many rows
    is_row_mean: bool = False  # so that one row alone has a value
    is_biased: bool = False  # on few rows, as the best of many thresholds or a sum of gaps is
    is_stepped: bool = False  # it jumps, so a small change of the rows shows no slope
    uses_positive_class: bool = False
    takes_grades: bool = False  # of relevance, so it needs no positive class
    weighs_groups: bool = False  # by their rows, in a mean over groups
    among: Callable[[Any, list[Any]], Any] | None = None  # the summary of some classes alone
    direct: Callable[[Any, Any, Any, Any], Any] | None = None

    def of(self, name: str, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Any:
        """The value on a user's rows."""
        rows = self.summariser.read(y_true, output, sample_weight, axis)
        return self.value(name, self.summariser.reduce(rows), rows.shape)

    def one_number(self, name: str, summary: Any) -> Array:
        """The formula, for those who need a single value for each member of the batch."""
        if (values := self.formula(summary)).ndim > 1:
            raise InputError(f"a measure must give one number, but {name} gives {len(values)}")
        return values

    def value(self, name: str, summary: Any, shape: Shape = ()) -> Any:
        """As the measure's function gives it. A formula itself warns of single classes."""
        values = self.formula(summary)
        if not shape and values.ndim == 1 and (number := values.item()) == number:
            return number
        if has_nan(values):
            fallback = self.fallback(summary) if callable(self.fallback) else self.fallback
            if self.undefined and np.isnan(values).reshape(-1, values.shape[-1]).all(0).any():
                warn_undefined(name, self.undefined, values, np.ravel(fallback)[0])
            values = np.where(np.isnan(values), fallback, values)
        return unbatched(values.T, shape)


@dataclass(frozen=True, repr=False)
class Measure:
    """Your own measure, declared so that every part of the library can use it.

    Call it as you call the function. For the mean of a loss, `Measure.mean_of` is faster.

    Parameters
    ----------
    function : callable
        `function(y_true, output)` gives one number. With weights it also gets `sample_weight=`.
    takes : {"labels", "scores", "probabilities", "values"}
        The kind of output that the function judges.
    higher_is_better : bool, optional
        The direction. A measure without one never names a best model.
    name : str, optional
        The name in results and messages. By default, the function's name.
    title : str, optional
        The name in the text of a report. By default, `name`.
    options : mapping, optional
        Keyword arguments for the function.

    Examples
    --------
    >>> import numpy as np
    >>> import watermelon as wm
    >>> def worst(y_true, y_pred, power=1):
    ...     return float(np.abs(y_true - y_pred).max() ** power)
    >>> measure = wm.Measure(worst, takes="values", higher_is_better=False)
    >>> y_true, y_pred = np.array([1.0, 2.0, 3.0]), np.array([1.5, 4.0, 3.0])
    >>> wm.by_group(measure, y_true, y_pred, ["a", "a", "b"]).values
    array([2., 0.])
    >>> measure.with_options(power=2)(y_true, y_pred)
    4.0
    """

    function: Callable[..., Any]
    _: KW_ONLY
    takes: Takes | None
    higher_is_better: bool | None = None
    name: str = ""
    title: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputTypeError(f"expected a function, not {type(self.function).__name__}")
        one_of("takes", self.takes, ("labels", "scores", "probabilities", "values", None))
        one_of("higher_is_better", self.higher_is_better, (None, True, False))
        name = str(self.name or getattr(self.function, "__name__", type(self.function).__name__))
        vars(self).update(name=name, title=self.title or name)

    @staticmethod
    def mean_of(
        loss: Callable[[Any, Any], Any],
        *,
        takes: Takes = "values",
        higher_is_better: bool | None = False,
        name: str | None = None,
    ) -> "Measure":
        """Declare the mean of a loss. Groups, streams and Dask sum it as they do a built-in one.

        Parameters
        ----------
        loss : callable
            `loss(y_true, output)` gives one number for each row. It gets read-only NumPy arrays
            of some of the rows at a time, perhaps on several threads. Integers come in 64 bits.
        takes : {"labels", "scores", "probabilities", "values"}, default "values"
            The kind of output that the loss judges.
        higher_is_better : bool or None, default False
            The direction.
        name : str, optional
            The name in results and messages. By default, the function's name.

        Returns
        -------
        Measure
            Call it with `y_true` and the output, or pass it as a `metric`.

        Examples
        --------
        >>> import numpy as np
        >>> import watermelon as wm
        >>> late = wm.Measure.mean_of(lambda y, p: np.maximum(y - p, 0), name="late")
        >>> late([3, 5], [4, 2])
        1.5
        """
        name = Measure(loss, takes=takes, name=name or "").name
        define = partial(_mean_of, Losses(loss, takes == "labels"))
        return Declared(define, takes=takes, higher_is_better=higher_is_better, name=name)

    @cached_property
    def definition(self) -> Definition:
        """The summary and the formula by which the library computes it."""
        return Definition(
            Keeping(self.takes == "labels"),
            self._of_each,
            undefined="its function gives NaN",
            uses_positive_class="pos_label" in self.parameters,
        )

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The parameters of its function."""
        try:
            return inspect.signature(self.function).parameters
        except ValueError:  # some compiled functions have none to show
            return {}

    @property
    def __name__(self) -> str:
        """As a function has one; scikit-learn's scorers ask for it."""
        return self.name

    @property
    def needs_positive_class(self) -> bool:
        """Whether its value depends on which class is the positive one."""
        return self.definition.uses_positive_class

    def with_options(self, **options: Any) -> Self:
        """Fix keyword arguments of the function.

        Parameters
        ----------
        **options
            Such as `beta=2`.

        Returns
        -------
        Measure
            A copy with these options.
        """
        changed = replace(self, options={**self.options, **options})
        vars(changed)["parameters"] = self.parameters  # which are slow to find
        return changed

    def with_classes(self, pos_label: Hashable = None, labels: Any = None) -> Self:
        """Tell the measure about the classes, if it uses them and has not been told yet.

        Parameters
        ----------
        pos_label : label, optional
            The positive class.
        labels : array-like, optional
            All classes, in order.

        Returns
        -------
        Measure
            A copy with these options.

        Examples
        --------
        >>> import watermelon as wm
        >>> def found(y_true, y_pred, pos_label):
        ...     return sum(y == p == pos_label for y, p in zip(y_true, y_pred))
        >>> wm.Measure(found, takes="labels").with_classes("ripe")(["ripe"], ["ripe"])
        1
        """
        options: dict[str, Any] = {}
        if pos_label is not None and self.needs_positive_class:
            options["pos_label"] = pos_label
        if labels is not None and "labels" in self.parameters:
            options["labels"] = labels
        return self.with_options(**options | dict(self.options)) if options else self

    def among(self, classes: list[Any]) -> Self:
        """Allow for predictions that name no class, such as a language model's refusals.

        A built-in measure then counts them as wrong, but not as a class of their own. Your own
        function decides that for itself.

        Parameters
        ----------
        classes : list
            The real classes.

        Returns
        -------
        Measure
            The measure among these classes.

        Examples
        --------
        >>> import watermelon as wm
        >>> right = wm.Measure.mean_of(lambda y, p: y == p, takes="labels", higher_is_better=True)
        >>> right.among(["yes", "no"])(["yes", "no"], ["yes", "I cannot say"])
        0.5
        """
        if self.definition.among is None:
            return self
        return replace(self, function=update_wrapper(partial(_among, self, classes), self.function))

    def __call__(
        self, y_true: Any, output: Any, *, sample_weight: Any = None, **options: Any
    ) -> float:
        if sample_weight is not None:
            takes_any = any(p.kind is p.VAR_KEYWORD for p in self.parameters.values())
            if not (takes_any or "sample_weight" in self.parameters):
                raise InputTypeError(
                    f"with sample_weight, the metric must take sample_weight= too, but {self.name} "
                    "does not"
                )
            options["sample_weight"] = sample_weight
        return cast(float, self.function(y_true, output, **{**self.options, **options}))

    def __repr__(self) -> str:
        declared = f"takes={self.takes!r}, higher_is_better={self.higher_is_better}"
        return f"Measure({self.name!r}, {declared})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _of_each(self, kept: KeptRows) -> Array:
        """A function may raise in a group where it is undefined, but not in all."""
        values, errors = [], []
        for rows in kept:
            try:
                values.append(self._one_number(rows))
            except (ValueError, ZeroDivisionError) as error:
                values.append(math.nan)
                errors.append(error)
        if errors and np.isnan(values).all():
            raise errors[0]
        return np.array(values)

    def _one_number(self, rows: Rows) -> float:
        if not len(rows.truth):
            return math.nan
        value: Any = self(rows.truth, rows.output, sample_weight=rows.weights)
        if (
            (isinstance(value, Iterable) and not hasattr(value, "ndim"))
            or np.ndim(value)
            or np.asarray(value).dtype.kind not in "iuf"
        ):
            given = f"a {type(value).__name__}"
            given = f"the shape {value.shape}" if getattr(value, "ndim", 0) else given
            raise InputError(f"a measure must give one number, but {self.name} gives {given}")
        return float(value)


class Declared(Measure):
    """A measure whose `function` takes its options alone, and gives its `Definition`."""

    @cached_property
    def definition(self) -> Definition:
        if unknown := self.options.keys() - self.parameters.keys():
            raise InputTypeError(f"{self.name} has no option {min(unknown)!r}")
        definition: Definition = self.function(**self.options)
        return definition

    def __call__(
        self,
        y_true: Any,
        output: Any,
        *,
        sample_weight: Any = None,
        axis: int | None = None,
        **options: Any,
    ) -> Any:
        definition = self.function(**{**self.options, **options}) if options else self.definition
        return definition.of(self.name, y_true, output, sample_weight, axis)


def _among(measure: Measure, classes: list[Any], **options: Any) -> Definition:
    usual: Definition = measure.function(**options)
    among: Any = usual.among

    def narrowed(formula: Any) -> Any:
        return formula and (lambda summary: formula(among(summary, classes)))

    return usual._replace(formula=narrowed(usual.formula), trials=narrowed(usual.trials))


def _mean_of(losses: Losses) -> Definition:
    return Definition(losses, lambda s: s.means()[0], undefined="a loss is NaN", is_row_mean=True)
