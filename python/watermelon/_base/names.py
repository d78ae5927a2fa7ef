"""The names in users' data: those of a frame's columns, and the order of ordered categories."""

import re
from collections.abc import Iterator, Sequence
from itertools import product, takewhile
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, as_column
from watermelon._base.distinct import library_of, translated
from watermelon._base.errors import InputError
from watermelon._base.labels import code_labels, listed_labels
from watermelon._base.text import listing


def column_names(table: Any) -> list[Any] | None:
    """Of a data frame, unless they are only the numbers that its library gives by default."""
    if not library_of(table) or not hasattr(type(table), "columns"):
        return None
    names = list(table.column_names if library_of(table) == "pyarrow" else table.columns)
    numbers = range(len(names))
    return None if names in (list(numbers), [f"column_{i}" for i in numbers]) else names


def in_order_of(reference: Any, table: Any, name: str, other: str = "y_true") -> Any:
    """The table with its columns in the reference's order, where "a_pred" stands for "a_true"."""
    if not (theirs := column_names(table)) or not (ours := column_names(reference)):
        return table
    if ours == theirs or len(ours) != len(theirs):
        return table
    for a, b in (ours, theirs), *product(_keys(ours), _keys(theirs)):
        if len(set(a)) == len(a) and set(a) == set(b):
            name_of = dict(zip(b, theirs, strict=True))
            order = [name_of[stem] for stem in a]
            return table.select(order) if library_of(table) == "pyarrow" else table[order]
    if any(column in ours and ours[i] != column for i, column in enumerate(theirs)):
        raise InputError(
            f"has the columns {listing(theirs)}, but {other} {listing(ours)}",
            argument=name,
            advice="name them alike, or pass an array to pair them by position",
        )
    return table


def declared_order(*columns: Any) -> list[Any] | None:
    """The categories of those columns that are ordered, which must agree."""
    orders = [order for order in map(_categories, columns) if order is not None]
    longest = max(orders, key=len, default=None)
    for order in orders:
        if (
            longest
            and order is not longest
            and order != [label for label in longest if label in set(order)]
        ):
            raise InputError(
                f"the categories are ordered as {listing(longest)}, but also as {listing(order)}"
            )
    return longest


def classes_named(table: Any, name: str, present: Sequence[Any]) -> list[Any] | None:
    """The classes that a frame's columns are named for, as in "cat" or "p_cat"; else None."""
    return classes_of_names(names, name, present) if (names := column_names(table)) else None


def classes_of_names(names: list[Any], name: str, present: Sequence[Any]) -> list[Any] | None:
    if set(present) <= set(names):
        return names
    for spell in str, _spelled:  # classes such as "a" and "A" may differ in nothing but case
        label_of = {spell(label): label for label in present}
        for stems in _stems(names) if len(label_of) == len(present) else ():
            spelled = list(map(spell, stems))
            if label_of.keys() <= set(spelled) and len(set(spelled)) == len(names):
                is_numbered = not isinstance(present[0], str) and all(map(_is_whole, spelled))
                absent = map(int, spelled) if is_numbered else stems
                return [label_of.get(key, own) for key, own in zip(spelled, absent, strict=True)]
    if label_of.keys() & set(map(_spelled, names)):
        raise InputError(
            f"has the columns {listing(names)}, but the classes are {listing(present)}",
            argument=name,
            advice="name them alike, or pass an array and its classes by labels=",
        )
    return None


def table_classes(
    table: Any, name: str, n_columns: int, labels: Any, present: list[Any], order: list[Any] | None
) -> list[Any]:
    """The class of each column: by `labels`, by the columns' names, or else sorted."""
    if labels is not None:
        classes = listed_labels(labels, present)
        named = classes_named(table, name, classes) if len(classes) == n_columns else None
        if named and named != classes:
            raise InputError(
                f"has the columns {listing(named)}, but labels is {listing(classes)}",
                argument=name,
                advice="leave labels out, or pass an array",
            )
    elif named := classes_named(table, name, present):
        classes = named
    elif _are_out_of_order(names := column_names(table) or [], present):
        raise InputError(
            f"has the columns {listing(names)}, but the classes are {listing(present)}",
            argument=name,
            advice="name them alike, or give the columns' classes by labels=",
        )
    elif order and [label for label in order if label in set(present)] != present:
        raise InputError(
            f"the classes are ordered as {listing(order)}, but sort as {listing(present)}; "
            f"say by labels= which is the order of the columns of {name}"
        )
    else:  # only with both ends can whole numbers be nothing but the columns' numbers
        is_numbered = {0, n_columns - 1} <= set(present) <= set(range(n_columns))
        classes = list(range(n_columns)) if is_numbered and len(present) < n_columns else present
    if len(classes) != n_columns:
        raise InputError(
            f"has {n_columns} columns, but the classes are {listing(classes)}",
            argument=name,
            advice="name the columns' classes by labels=, or pass axis=0 if the columns are models",
        )
    if unlisted := set(present) - set(classes):
        raise InputError(
            f"has {listing(sorted(unlisted))}, which labels does not list", argument="y_true"
        )
    return classes


def column_numbers(
    y_true: Any, table: Any, labels: Any, name: str, n_columns: int
) -> tuple[Array, list[Any]]:
    """For a table with a column for each class: each row's true column, and their classes."""
    coded = code_labels(y_true=y_true)
    codes, present = as_column("y_true", coded.columns[0]), coded.classes[coded.present()].tolist()
    classes = table_classes(table, name, n_columns, labels, present, declared_order(y_true))
    column_of = {label: column for column, label in enumerate(classes)}
    columns = [column_of.get(label, 0) for label in coded.classes.tolist()]
    return translated(codes, np.array(columns, np.min_scalar_type(n_columns)), coded.low), classes


def _are_out_of_order(names: list[Any], classes: list[Any]) -> bool:
    """Columns that name no class may stand for the sorted ones, if they are sorted too.

    Any words may stand for classes that are numbers.
    """
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(9), str(name)) for name in names]
    are_numbered = all(any(map(str.isdecimal, key)) for key in keys)
    return keys != sorted(keys) and (are_numbered or isinstance(classes[0], str))


def _stems(names: list[Any]) -> Iterator[list[str]]:
    """The names without each part of what they all start and end with, the whole names first."""
    texts = list(map(str, names))
    n_before, n_after = _n_shared(texts), _n_shared([text[::-1] for text in texts])
    for start, stop in product(range(n_before + 1), range(n_after + 1)):
        yield [text[start : len(text) - stop] for text in texts]


def _keys(names: list[Any]) -> list[list[str]]:
    """The names as they are spelled, and without all that they share."""
    whole, *shorter = _stems(names)
    return [list(map(_spelled, own)) for own in (whole, *shorter[-1:])]


def _n_shared(texts: list[str]) -> int:
    """How many letters all the texts start with."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def _spelled(label: Any) -> str:
    """As a column's name may have it: 1, 1.0 and True are one, and so are Sea lion and sea_lion."""
    text = re.sub(r"(?<=[^\W\d_])[ _.-]+(?=\w)", " ", str(label).removesuffix(".0")).casefold()
    return {"true": "1", "false": "0"}.get(text, text)


def _is_whole(text: str) -> bool:
    return text.removeprefix("-").isdecimal()


def _categories(column: Any) -> list[Any] | None:
    library = library_of(column)
    if library == "pyarrow" and getattr(getattr(column, "type", None), "ordered", False):
        whole = column.combine_chunks() if hasattr(column, "chunks") else column
        return list(whole.dictionary.to_pylist())
    dtype = column.dtype if library and hasattr(type(column), "dtype") else None
    if type(dtype).__name__ == "Enum" or getattr(dtype, "ordered", False):
        return list(dtype.categories.to_list())  # type: ignore[union-attr]
    return None
