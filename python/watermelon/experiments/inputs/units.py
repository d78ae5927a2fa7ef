"""What a splitter deals out: rows, or whole groups of rows, each in a stratum."""

from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    is_missing,
    refuse_lazy,
    refuse_where,
    same_index,
)
from watermelon._base.distinct import distinct
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.labels import class_codes

_FEW_LABELS = 20
_ROWS_PER_LABEL = 5


class Units(NamedTuple):
    """`strata` has a number per unit. `unit_of` and `class_of` have one per row, if they apply."""

    strata: Array
    unit_of: Array | None
    class_of: Array | None
    classes: Array

    @property
    def noun(self) -> str:
        return "rows" if self.unit_of is None else "groups"

    def rows(self, times: Array) -> Array:
        """The rows of the units, each as often as `times` says of its unit."""
        times = times if self.unit_of is None else times[self.unit_of]
        if times.dtype == np.bool_:
            return np.flatnonzero(times)
        return np.repeat(np.arange(len(times)), times)

    def shuffled(self, rng: np.random.Generator) -> Array:
        """The units by stratum, and in random order within each."""
        order = rng.permutation(len(self.strata))
        return order[self.strata[order].argsort(kind="stable")]


def read_units(X: Any, y: Any, groups: Any, stratify: Any) -> Units:
    n_rows = common_rows(X=X, y=y, groups=groups)
    unit_of = None if groups is None else group_codes(groups)
    n_units = n_rows if unit_of is None else int(unit_of.max()) + 1
    if stratify is True and y is None:
        raise InputError("stratify=True needs the class labels, y")
    if y is None or not (holds_classes(y) if stratify == "auto" else stratify):
        return Units(np.zeros(n_units, np.uint8), unit_of, None, np.empty(0))
    (codes,), classes = class_codes(y=y)
    strata = class_of = as_column("y", codes)
    if unit_of is not None:  # a group stands for its rarest class, which most needs spreading
        rarity = np.bincount(class_of).argsort(kind="stable").argsort()
        rarest = np.full(n_units, len(classes))
        np.minimum.at(rarest, unit_of, rarity[class_of])
        strata = np.unique(rarest, return_inverse=True)[1]
    return Units(strata.astype(np.min_scalar_type(len(classes))), unit_of, class_of, classes)


def holds_classes(y: Any) -> bool:
    """Text is; whole numbers are unless so many differ that they look like counts or prices."""
    values = as_array("y", y)
    if values.size != len(values):
        return False
    if values.dtype.kind not in "fiu":
        return values.dtype.kind in "bSUT" or (
            values.dtype.kind == "O" and not isinstance(values.flat[0], float)
        )
    if values.dtype.kind == "f" and (values != np.trunc(values)).any():
        return False
    n_labels = len(distinct("y", values)[1])
    return n_labels <= max(min(_FEW_LABELS, len(values) - 1), len(values) / _ROWS_PER_LABEL)


def group_codes(groups: Any) -> Array:
    """Each row's group as a number from 0, in order of first appearance."""
    codes, values = distinct("groups", groups)
    codes = as_column("groups", codes)
    refuse_where("groups", np.array([is_missing(value) for value in values])[codes], "is missing")
    code_of = {value: code for code, value in enumerate(values)}  # 0.0 and -0.0 are one group
    codes = np.array([code_of[value] for value in values])[codes]
    _, first_rows, codes = np.unique(codes, return_index=True, return_inverse=True)
    return first_rows.argsort().argsort()[codes]


def common_rows(**inputs: Any) -> int:
    """The number of rows, on which all the inputs that are given must agree."""
    counts = {name: _rows(name, values) for name, values in inputs.items() if values is not None}
    if not counts:
        raise InputError("there are no data to split")
    first, n_rows = next(iter(counts.items()))
    for name, count in counts.items():
        if count != n_rows:
            raise InputError(f"{name} has {count} rows, but {first} has {n_rows}")
    if n_rows == 0:
        raise InputError(f"{first} is empty")
    same_index(**inputs)
    return n_rows


def _rows(name: str, values: Any) -> int:
    refuse_lazy(name, values)
    if shape := getattr(values, "shape", None):
        return int(shape[0])
    if isinstance(values, str | dict | np.ndarray) or not hasattr(values, "__len__"):
        raise InputTypeError(f"{name} must be an array, list or table, not {type(values).__name__}")
    return len(values)
