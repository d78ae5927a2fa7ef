"""The rule that names the positive class, and the rows that are of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column, as_contiguous
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.labels import Coded, code_labels
from watermelon._base.options import is_listed
from watermelon._base.text import listing

_BOOL = np.dtype(bool)
_FROM_ZERO, _SIGNS = frozenset([0, 1]), frozenset([-1, 1])


def implied_positive(labels: Sequence[Any]) -> int | None:
    """1 for bools, {0, 1} and {-1, +1}. Other labels imply no positive class."""
    if np.timedelta64 in map(type, labels):  # which NumPy warns not to compare with numbers
        return None
    return 1 if _FROM_ZERO.issuperset(labels) or _SIGNS.issuperset(labels) else None


def positive_label(labels: Sequence[Any], pos_label: Any) -> Any:
    """The positive class. Data with a single class may lack it, as a fold of rare data does."""
    if pos_label is None:
        if (implied := implied_positive(labels)) is None:
            raise InputError(
                f"the labels are {listing(labels)}; name the positive one by pos_label"
            )
        return implied
    if (pos_label := one_label(pos_label)) in labels:
        return labels[labels.index(pos_label)]
    if len(labels) > 1 or isinstance(pos_label, str) != isinstance(labels[0], str):
        raise InputError(f"pos_label={pos_label!r} is not among the labels {listing(labels)}")
    return pos_label


def one_label(value: Any, name: str = "pos_label") -> Any:
    """An option that names one label, or None, as a value that can be compared and hashed."""
    if is_listed(value):
        raise InputTypeError(f"{name} must be one label, not {value!r}")
    is_boxed = hasattr(value, "__array__") and not isinstance(value, np.generic)
    return value.item() if is_boxed else value


def positives(name: str, values: Any, pos_label: Any, *, against_rest: bool = False) -> Array:
    """Which rows are of the positive class. More than two classes need `against_rest`."""
    is_bools = type(values) is np.ndarray and values.dtype is _BOOL and values.ndim == 1
    if is_bools and pos_label is None and len(values):
        return as_contiguous(values)
    (codes,), low, classes = coded = code_labels(**{name: values})
    codes = as_column(name, codes)
    present = labels = classes.tolist()
    if len(labels) > 2:  # the first and the last class are always present
        present = classes[coded.present()].tolist()
    if len(present) > 2 and (pos_label is None or not against_rest):
        advice = "name the positive one by pos_label" if against_rest else "two are needed"
        raise InputError(
            f"has {len(present)} labels, {listing(present)}", argument=name, advice=advice
        )
    return _rows_of(positive_label(present, pos_label), codes, low, labels)


def indicators(codes: Array, low: int, classes: Array) -> Array:
    """A coded multilabel table, of 0 and 1 or of -1 and +1, as bools."""
    labels = classes.tolist()
    if implied_positive(labels) is None:
        present = classes[Coded([codes], low, classes).present()].tolist()
        if implied_positive(present) is None:
            fault = "labels in several columns are multilabel, and must be 0 or 1"
            raise InputError(f"{fault}, not {listing(present)}")
    return _rows_of(1, codes, low, labels)


def _rows_of(label: Any, codes: Array, low: int, labels: list[Any]) -> Array:
    if label not in labels:
        return np.zeros(codes.shape, bool)
    code = low + labels.index(label)
    if codes.dtype is _BOOL:
        return as_contiguous(codes) if code else ~codes
    rows: Array = codes == code
    return rows
