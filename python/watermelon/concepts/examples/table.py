"""Examples as the codes of a hypothesis space, whose value sets are found or declared."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, LimitError
from watermelon._base.options import whole_number
from watermelon._base.text import listing
from watermelon.concepts.examples.columns import Column, read_columns
from watermelon.concepts.space import (
    Hypothesis,
    HypothesisSpace,
    SpaceLike,
    as_space,
    numbered_names,
    restated,
)
from wmcore.columns import translate
from wmcore.numbering import number_column

MOST_COUNTED_VALUES = 2**20  # of one attribute that is declared by a count


@dataclass(frozen=True)
class Unseen:
    """A value that a declared count allows for, and that no example has named."""

    number: int

    def __repr__(self) -> str:
        return f"<unseen {self.number}>"


@dataclass(frozen=True, eq=False)
class CodedExamples:
    """`codes[j][i]` is the position of row i's value among those of attribute j.

    A value that the space lacks has the code after the last, which no condition asks for.
    """

    space: HypothesisSpace
    codes: Sequence[Array]

    def __len__(self) -> int:
        return len(self.codes[0])

    def __getitem__(self, rows: slice | Array) -> CodedExamples:
        return replace(self, codes=[column[rows] for column in self.codes])

    def row(self, i: int) -> tuple[int, ...]:
        return tuple(int(column[i]) for column in self.codes)

    def instance(self, i: int) -> tuple[Any, ...]:
        return tuple(v[code] for v, code in zip(self.space.values, self.row(i), strict=True))

    def distinct(self) -> tuple[CodedExamples, Array]:
        """The distinct rows in order of their codes, and where each row is among them."""
        rows, places = distinct_rows(self.codes, self.space.shape)
        return self[rows], places


def require_labels(n_rows: int, y: Array) -> None:
    if len(y) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {len(y)}")


def distinct_rows(codes: Sequence[Array], shape: Sequence[int]) -> tuple[Array, Array]:
    """One row of each kind, in order of their codes, and the kind of each row."""
    keys, span = np.zeros(len(codes[0]), np.int64), 1
    for column, count in zip(codes, shape, strict=True):
        if span * (count + 1) >= 2**63:
            ranked, keys = np.unique(keys, return_inverse=True)
            if (span := len(ranked)) == len(keys):
                break
        keys *= count + 1
        keys += column
        span *= count + 1
    kinds, rows = number_column(keys)
    order, places = keys[rows].argsort(), np.empty(len(rows), np.intp)
    places[order] = np.arange(len(rows))
    return rows[order], places.take(kinds)


def training_table(
    names: Sequence[Hashable] | None, columns: list[Column], declared: SpaceLike | None = None
) -> CodedExamples:
    """Code the columns in the declared space, or in the one that their own values make."""
    numbered = numbered_names(len(columns))
    if declared is None:
        names = names or numbered
        values: list[Sequence[Any]] = list(map(_value_set, columns))
    else:
        space = as_space(declared)
        if names and space.names == numbered and set(names) != set(numbered):
            space = HypothesisSpace(dict(zip(names, space.values, strict=True)))
        if names and set(names) > set(space.names):
            extra = [name for name in names if name not in space.names]
            raise InputError(f"the space does not declare the columns {listing(extra)}")
        names, columns = space.names, [columns[j] for j in places_of(space, names, len(columns))]
        values = list(map(_filled, names, space.values, columns))
    space = HypothesisSpace(dict(zip(names, values, strict=True)))
    return _coded(space, columns, strict=True)


def new_table(X: Any, space: HypothesisSpace, *, strict: bool = False) -> CodedExamples:
    """Code new rows in a space. With `strict`, a value that it lacks is an error."""
    names, columns = read_columns(X)
    return _coded(space, [columns[j] for j in places_of(space, names, len(columns))], strict=strict)


def require_instances(space: HypothesisSpace, most: int) -> None:
    if (n := space.n_instances) > most:
        count = f"{n:,}" if n < 10**18 else f"about 2^{n.bit_length() - 1}"
        raise LimitError(f"the space has {count} instances; the limit for this call is {most:,}")


def all_instances(space: HypothesisSpace) -> CodedExamples:
    """Every instance, in the order of a mask's bits."""
    ranks, codes = np.arange(space.n_instances, dtype=np.int32), []
    for count in reversed(space.shape):
        ranks, column = np.divmod(ranks, count)
        codes.append(column.astype(np.min_scalar_type(count)))
    return CodedExamples(space, codes[::-1])


def checked_mask(name: str, concept: Any, space: HypothesisSpace) -> int:
    """The mask of a concept, which is a mask already, a hypothesis or a formula."""
    terms = getattr(concept, "terms", [concept])
    if all(isinstance(term, Hypothesis) for term in terms):
        return reduce(or_, (restated(term, space).mask for term in terms), 0)
    mask = whole_number(name, concept)
    if mask.bit_length() > (n := space.n_instances):
        raise InputError(f"{name} has {mask.bit_length()} bits, but the space has {n} instances")
    return mask


def mask_flags(name: str, concept: Any, space: HypothesisSpace) -> Array:
    """Whether each instance is in the concept."""
    n = space.n_instances
    as_bytes = checked_mask(name, concept, space).to_bytes(n // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(as_bytes, np.uint8), count=n, bitorder="little").view(bool)


def _value_set(column: Column) -> list[Any]:
    if column.is_ordered:
        return [*column.declared, *[None] * (None in column.values)]
    return _in_order([*column.values, *column.declared])


def _in_order(values: Iterable[Any]) -> list[Any]:
    """Sorted, so that no result depends on the order of the rows. Missing comes last."""

    def key(value: Any) -> tuple[int, Any]:
        if isinstance(value, numbers.Real):
            return 0, value
        return (1, value) if isinstance(value, str) else (2 + (value is None), repr(value))

    return sorted(set(values), key=key)


def places_of(
    space: HypothesisSpace, names: Sequence[Hashable] | None, width: int, owner: str = "the space"
) -> Sequence[int]:
    """The column of each attribute: by name where both sides have names, else by position."""
    places = {name: j for j, name in enumerate(names or ())}
    absent = [name for name in space.names if name not in places]
    if not absent:
        return [places[name] for name in space.names]
    is_unnamed = space.names == numbered_names(len(absent))
    if names and names != tuple(range(len(names))) and not is_unnamed:
        raise InputError(f"X lacks the columns {listing(absent)}; it has {listing(names)}")
    if width != len(space.names):
        raise InputError(
            f"X has {width} features, but {owner} is expecting {len(space.names)} features as input"
        )
    return range(width)


def _filled(name: Hashable, declared: Sequence[Any], column: Column) -> Sequence[Any]:
    """For a column of text, a declared count says only how many values there are."""
    if isinstance(declared, range) and len(declared) > MOST_COUNTED_VALUES:
        raise LimitError(
            f"the space gives {name!r} {len(declared):,} values; "
            f"the limit for a table is {MOST_COUNTED_VALUES:,}"
        )
    if not isinstance(declared, range) or any(isinstance(v, numbers.Number) for v in column.values):
        return declared
    seen = _in_order(column.values)
    if len(seen) > len(declared):
        raise InputError(
            f"the space gives {name!r} {len(declared)} values, "
            f"but its column holds {len(seen)}: {listing(seen)}"
        )
    return seen + [Unseen(i + 1) for i in range(len(declared) - len(seen))]


def refuse_lookalikes(name: Hashable, values: Sequence[Any], unseen: list[Any]) -> None:
    """A column that is read once as numbers and once as text would silently meet no condition."""
    by_text = {str(value): value for value in unseen if value is not None}
    for value in values:
        if value is not None and str(value) in by_text:
            raise InputError(
                f"column {name!r} has {by_text[str(value)]!r}, but the known value is {value!r}; "
                "give the column the same type in both"
            )


def _coded(space: HypothesisSpace, columns: list[Column], *, strict: bool) -> CodedExamples:
    codes = []
    for name, values, column in zip(space.names, space.values, columns, strict=True):
        positions = {value: i for i, value in enumerate(values)}
        if unseen := [value for value in column.values if value not in positions]:
            refuse_lookalikes(name, values, unseen)
        other = positions.get(Unseen(1), len(values))
        dtype = np.uint8 if len(values) < 256 else np.int32
        lookup: Array = np.array([positions.get(value, other) for value in column.values], dtype)
        if strict and (outside := lookup == len(values)).any():
            row = int(outside[column.codes].argmax())
            raise InputError(
                f"row {row} has {name}={column.values[column.codes[row]]!r}, "
                f"but the declared values are {listing(values)}"
            )
        is_ours = column.codes.flags.writeable and column.codes.dtype == dtype
        codes.append(column.codes if is_ours else np.empty(len(column.codes), dtype))
        translate(column.codes, 0, lookup, codes[-1])  # in place, as new pages are slow
    return CodedExamples(space, codes)
