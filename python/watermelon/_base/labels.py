"""Class labels as integer codes, and the rule that names the positive class."""

import numbers
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    is_missing,
    plain,
    position,
    refuse_where,
)
from watermelon._base.distinct import coded_by_library, distinct
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.text import listing
from watermelon._base.threads import in_threads
from wmcore.columns.distinct import distinct_items
from wmcore.columns.scan import extremes

_BYTES_WORTH_A_THREAD = 1 << 21
_BOOLS = np.array([False, True])
_BOOLS.flags.writeable = False


class Coded(NamedTuple):
    """Columns in one code: the number `low + i` stands for `classes[i]`.

    The classes are sorted, and some may be held by no row. Whole numbers from a short range are
    their own codes, in their own dtype, so that they are never copied.
    """

    columns: list[Array]
    low: int
    classes: Array


class _Column(NamedTuple):
    codes: Array
    values: list[Any] | None  # None: the codes are the labels, and lie in low..high
    low: int = 0
    high: int = 0


def code_labels(**inputs: Any) -> Coded:
    """Check label arrays, given by argument name, and put them in one code."""
    items = list(inputs.items())
    run: Any = in_threads if _worth_a_thread(items[0][1]) else map
    columns: list[_Column] = list(run(lambda item: _read(*item), items))
    arrays, values, lows, highs = zip(*columns, strict=True)
    low, high = min(lows), max(highs)
    if not any(values) and -(2**24) <= low <= high <= 2**24:  # which every float holds exactly
        dtype = np.result_type(*arrays)
        if high - low < max(16, arrays[0].size // 8):
            classes = _BOOLS if dtype == np.bool_ else np.arange(low, high + 1, dtype=dtype)
            return Coded(list(arrays), low, classes)
    if not any(values) and len({array.dtype for array in arrays}) == 1:
        numbered = list(run(distinct_items, [plain(array) for array in arrays]))
        classes = np.unique(np.concatenate([found for _, found in numbered]))
        lookups = [(codes, np.searchsorted(classes, found)) for codes, found in numbered]
    else:
        coded = {
            name: (column.codes, column.values) if column.values else distinct(name, column.codes)
            for name, column in zip(inputs, columns, strict=True)
        }
        labels = sorted_labels({name: found for name, (_, found) in coded.items()})
        classes, index = label_array(labels), {label: code for code, label in enumerate(labels)}
        lookups = [(codes, np.array([index[v] for v in found])) for codes, found in coded.values()]
    narrow = np.min_scalar_type(len(classes))
    return Coded(list(run(lambda pair: pair[1].astype(narrow).take(pair[0]), lookups)), 0, classes)


def indicators(codes: Array, low: int, classes: Array) -> Array:
    """A coded multilabel table, of 0 and 1 or of -1 and +1, as bools."""
    labels = classes.tolist()
    if not set(labels) <= {0, 1}:
        held = classes[_held(codes, low, len(classes))].tolist()
        if implied_positive(held) is None:
            raise InputError(
                f"labels in several columns are multilabel, and must be 0 or 1, not {listing(held)}"
            )
    if codes.dtype == np.bool_:
        return codes
    return (
        np.asarray(codes == low + labels.index(1)) if 1 in labels else np.zeros(codes.shape, bool)
    )


def class_codes(**inputs: Any) -> tuple[list[Array], Array]:
    """As `code_labels`, with codes from 0 and only the classes that some row holds."""
    columns, low, classes = code_labels(**inputs)
    columns = [from_zero(column, low) for column in columns]
    held = sum(np.bincount(column.ravel(), minlength=len(classes)) for column in columns) > 0
    if np.all(held):
        return columns, classes
    return [(np.cumsum(held) - 1).take(column) for column in columns], classes[held]


def from_zero(codes: Array, low: int) -> Array:
    """Codes as places among the classes."""
    return np.asarray(np.subtract(codes, low, dtype=np.intp, casting="unsafe"))


def column_numbers(
    coded: Coded, labels: Any, name: str, n_columns: int, *, numbered: bool = False
) -> tuple[Array, list[Any]]:
    """For a table `name` with a column per class: each true row's column, and their classes.

    With `numbered`, whole numbers from 0 name their columns even if some never occur.
    """
    codes = as_column("y_true", coded.columns[0])
    places = from_zero(codes, coded.low)
    held = np.bincount(places, minlength=len(coded.classes)) > 0
    classes = found = coded.classes[held].tolist()
    if labels is not None:
        classes = listed_labels(labels, found)
    elif numbered and found[0] == 0 and set(found) <= set(range(n_columns)):
        classes = list(range(n_columns))
    if len(classes) != n_columns:
        raise InputError(
            f"{name} has {n_columns} columns, but the classes are {listing(classes)}; name the "
            "columns' classes by labels=, or pass axis=0 if the columns are models"
        )
    index = {label: column for column, label in enumerate(classes)}
    if unlisted := [label for label in found if label not in index]:
        raise InputError(f"y_true has {listing(unlisted)}, which labels does not list")
    columns = [index.get(label, 0) for label in coded.classes.tolist()]
    return np.array(columns, np.min_scalar_type(n_columns)).take(places), classes


def one_hot(numbers: Array, n_classes: int) -> Array:
    """Bools of the shape (classes, rows)."""
    return np.asarray(numbers == np.arange(n_classes, dtype=numbers.dtype)[:, None])


def sorted_labels(found: dict[str, Sequence[Any]]) -> list[Any]:
    """The union of the labels found in each named input, which must be of one kind."""
    try:
        return sorted(set(chain(*found.values())))
    except TypeError:
        kinds = "; ".join(f"{name} has {listing(labels)}" for name, labels in found.items())
        raise InputError(f"the labels mix kinds, such as text and numbers: {kinds}") from None


def label_array(labels: list[Any]) -> Array:
    """An array of the natural dtype, unless that would change a label."""
    if all(isinstance(label, str | bytes | numbers.Real) for label in labels):
        array = np.array(labels)
        if array.tolist() == labels:
            return array
    return np.fromiter(labels, object, len(labels))


def listed_labels(labels: Any, found: list[Any]) -> list[Any]:
    """The `labels=` option: different labels, of the same kind as those `found` in the data."""
    wanted: list[Any] = as_column("labels", as_array("labels", labels)).tolist()
    if len(set(wanted)) < len(wanted) or any(map(is_missing, wanted)):
        raise InputError(f"labels must be all different, and none missing: {listing(wanted)}")
    sorted_labels({"labels": wanted, "the data": found[:10]})
    return wanted


def implied_positive(labels: Sequence[Any]) -> int | None:
    """1 for bools, {0, 1} and {-1, +1}. Other labels imply no positive class."""
    return 1 if len(labels) <= 2 and (set(labels) <= {0, 1} or set(labels) <= {-1, 1}) else None


def positive_label(labels: Sequence[Any], pos_label: Any) -> Any:
    """The positive class. Data with a single class may lack it, as a fold of rare data does."""
    if pos_label is None:
        if (implied := implied_positive(labels)) is None:
            raise InputError(
                f"the labels are {listing(labels)}; name the positive one by pos_label"
            )
        return implied
    if not np.isscalar(pos_label) and np.ndim(pos_label):
        raise InputTypeError(f"pos_label must be one label, not {pos_label!r}")
    if pos_label not in labels and (
        len(labels) > 1 or isinstance(pos_label, str) != isinstance(labels[0], str)
    ):
        raise InputError(f"pos_label={pos_label!r} is not among the labels {listing(labels)}")
    return pos_label


def positives(name: str, values: Any, pos_label: Any, *, against_rest: bool = False) -> Array:
    """Which rows are of the positive class. More than two classes need `against_rest`."""
    is_bools = type(values) is np.ndarray and values.dtype is _BOOLS.dtype and values.ndim == 1
    if is_bools and pos_label is None and len(values):
        return plain(values)
    (codes,), low, classes = code_labels(**{name: values})
    codes = as_column(name, codes)
    if len(classes) == 2 and pos_label is None and classes.tolist() == [0, 1]:
        return np.asarray(codes == low + 1)
    held = classes[_held(codes, low, len(classes))].tolist()
    if len(held) > 2 and (pos_label is None or not against_rest):
        advice = "name the positive one by pos_label" if against_rest else "two are needed"
        raise InputError(f"{name} has {len(held)} labels, {listing(held)}; {advice}")
    positive = positive_label(held, pos_label)
    if positive not in held:
        return np.zeros(len(codes), bool)
    code = low + classes.tolist().index(positive)
    if codes.dtype == np.bool_:
        return plain(codes) if code else ~codes
    return np.asarray(codes == code)


def _held(codes: Array, low: int, n_classes: int) -> Array:
    """Which classes some row holds; bools always have both."""
    if codes.dtype == np.bool_:
        return np.ones(n_classes, bool)
    if n_classes <= 3:
        return np.array([np.count_nonzero(codes == low + i) > 0 for i in range(n_classes)])
    return np.bincount(from_zero(codes, low).ravel(), minlength=n_classes) > 0


def _worth_a_thread(values: Any) -> bool:
    if type(values) is np.ndarray:
        return values.nbytes >= _BYTES_WORTH_A_THREAD and values.dtype.kind not in "bO"
    is_column = type(values).__module__.startswith(("pandas", "polars", "pyarrow"))
    return is_column and hasattr(values, "__len__") and len(values) >= _BYTES_WORTH_A_THREAD // 16


def _read(name: str, values: Any) -> _Column:
    if type(values) is np.ndarray or not (coded := coded_by_library(values)):
        array = as_array(name, values)
        if array.dtype.kind == "b":
            return _Column(array, None, 0, 1)
        if array.dtype.kind in "iuf" and array.itemsize <= 8:
            array = plain(array, np.float32 if array.dtype.char == "e" else None)
            low, high, whole = extremes(array)
            if whole:
                return _Column(array, None, int(low), int(high))
            refuse_where(name, np.isnan(array), "is missing")
            _refuse_scores(name, array, ~np.isfinite(array) | (array != np.trunc(array)))
        coded = distinct(name, array)
    codes, labels = coded
    if not all(type(label) is str for label in labels):
        refuse_where(name, np.array([is_missing(label) for label in labels])[codes], "is missing")
        odd = np.array([isinstance(x, float | np.floating) and not x.is_integer() for x in labels])
        if odd.any() and odd[codes].any():
            _refuse_scores(name, label_array(labels)[codes], odd[codes])
    return _Column(codes, labels)


def _refuse_scores(name: str, values: Array, odd: Array) -> None:
    raise InputError(
        f"{name} must hold class labels, but has {values.flat[odd.argmax()]} {position(odd)}; "
        "scores become labels through a threshold"
    )
