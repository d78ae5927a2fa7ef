"""The options of a call, and how the rows were sampled: their weights, clusters and strata."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_column,
    as_weights,
    refuse_lazy,
    refuse_length,
    same_index,
)
from watermelon._base.errors import InputError, InputTypeError, LimitError, warn
from watermelon._base.labels import class_codes
from watermelon._base.options import whole_number
from watermelon._base.positive import one_label
from watermelon._base.seeds import as_seed
from watermelon.inference.numbering import by_appearance
from watermelon.inference.pvalues import as_level

_MOST_ROWS = 2**32 - 1
_TRIAL_RUN = 100  # fewer resamples than this are asked for only to try code out


class Options:
    """What every call here takes, in the order of their signatures."""

    def __init__(
        self,
        confidence_level: float,
        n_resamples: int,
        sample_weight: Any,
        cluster: Any,
        stratify: bool,
        pos_label: Any,
        rng: Any,
    ) -> None:
        self.level = as_level(confidence_level)
        self._seed = None if rng is None else as_seed(rng)
        self.n_resamples = whole_number("n_resamples", n_resamples, minimum=2)
        self.pos_label, self._sampling = one_label(pos_label), (sample_weight, cluster, stratify)

    @cached_property
    def seed(self) -> int:
        """Fresh entropy costs as much as an interval that needs none."""
        return as_seed(self._seed)

    def design(self, y_true: Any, **outputs: Any) -> "Design":
        """Of the rows, with which the models' `outputs` must line up."""
        weights, cluster, _ = self._sampling
        refuse_lazy("y_true", y_true)
        same_index(y_true=y_true, sample_weight=weights, cluster=cluster, **outputs)
        return read_design(y_true, *self._sampling)

    def warn_if_too_few(self) -> None:
        """No interval reaches past the lowest and the highest resample."""
        needed = math.ceil(round(2 / (1 - self.level), 6)) - 1
        if _TRIAL_RUN <= self.n_resamples < needed:
            warn(
                f"{self.n_resamples:,} resamples give too narrow an interval for the level "
                f"{self.level}; that takes n_resamples={needed:_} or more"
            )


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is what was sampled independently: a cluster, or else a row.

    Units are numbered so that each stratum lies between two neighbours in `strata`.
    """

    n_rows: int
    weights: Array | None
    units: Array | None  # of each row; None if that is the row's own number
    strata: Array
    is_clustered: bool

    @property
    def n_units(self) -> int:
        return int(self.strata[-1])

    @property
    def is_plain(self) -> bool:
        return self.weights is None and not self.is_clustered

    def units_of(self, rows: Array | slice) -> Array:
        if self.units is not None:
            return self.units[rows]
        return np.arange(self.n_rows)[rows] if isinstance(rows, slice) else rows

    def by_unit(self, values: Array) -> Array:
        """The sum of the rows' values in each unit."""
        return values if self.units is None else np.bincount(self.units, values, self.n_units)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def size_of(self, chosen: Array) -> float:
        """As how many equal, independent rows the chosen ones count at least."""
        if self.is_plain:
            return int(np.count_nonzero(chosen))
        return effective_size(self.by_unit(self.weighted(chosen)))

    def size_of_rarest(self, classes: Array) -> float:
        """`size_of` the class with the fewest rows, given each row's class number."""
        if classes.dtype == np.bool_:
            return min(filter(None, (self.size_of(classes), self.size_of(~classes))))
        sizes = np.bincount(classes, None if self.weights is None else self.weights > 0)
        return self.size_of(classes == np.where(sizes > 0, sizes, np.inf).argmin())


def effective_size(amounts: Array) -> float:
    """As how many equal units these count (Kish's number)."""
    squares = float(np.square(amounts).sum())
    return squares and float(amounts.sum()) ** 2 / squares


def read_design(y_true: Any, sample_weight: Any, cluster: Any, stratify: Any) -> Design:
    try:
        n_rows = y_true.shape[0] if hasattr(y_true, "shape") else len(y_true)
    except (TypeError, IndexError):
        kind = type(y_true).__name__
        raise InputTypeError(f"y_true must be an array or a list, not {kind}") from None
    if not n_rows:
        raise InputError("y_true is empty")
    if n_rows > _MOST_ROWS:
        raise LimitError(f"y_true has {n_rows:,} rows; intervals take at most {_MOST_ROWS:,}")
    weights = as_weights(sample_weight, n_rows)
    units, n_units = None, n_rows
    if cluster is not None:  # numbered so that a seed's result does not depend on their names
        codes, names = by_appearance("cluster", cluster)
        if len(codes) != n_rows:
            refuse_length("cluster", len(codes), n_rows)
        units, n_units = codes.astype(np.intp), len(names)
    strata = np.array([0, n_units])
    if not isinstance(stratify, bool | np.bool_):
        raise InputTypeError("stratify must be True or False; the strata are the true classes")
    if stratify:
        units, strata = _by_class(y_true, units, n_units)
    return Design(n_rows, weights, units, strata, cluster is not None)


def _by_class(y_true: Any, units: Array | None, n_units: int) -> tuple[Array, Array]:
    """A stratum for each class, and one more for the clusters that mix classes."""
    try:
        (classes,), labels = class_codes(y_true=y_true)
        classes = as_column("y_true", classes)
    except InputError as error:
        raise InputError(f"stratify needs one class label per row: {error}") from None
    strata = classes
    if units is not None:
        strata = np.empty(n_units, np.intp)
        strata[units] = classes
        strata[units[strata.take(units) != classes]] = len(labels)
    places = np.empty(n_units, np.intp)
    places[strata.astype(np.min_scalar_type(len(labels))).argsort(kind="stable")] = np.arange(
        n_units
    )
    borders = np.unique(np.append(0, np.bincount(strata).cumsum()))
    return places if units is None else places.take(units), borders
