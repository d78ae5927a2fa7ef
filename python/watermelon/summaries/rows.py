"""The rows themselves: the summary of last resort, for medians and users' plain functions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from watermelon._base.arrays import Array, as_array, as_weights, refuse_length, same_index
from watermelon._base.batches import Shape, as_models
from watermelon._base.machine import require_memory
from watermelon._base.names import in_order_of
from watermelon.summaries.groups import Groups

Piece = TypeVar("Piece")


class Rows(NamedTuple):
    """With a `shape`, `output` is (models, rows)."""

    truth: Array
    output: Array
    weights: Array | None
    shape: Shape = ()


@dataclass(frozen=True, eq=False)
class KeptRows:
    """Iterates over the `Rows` of each member of the batch."""

    pieces: tuple[Rows, ...]
    groups: Groups | None = None

    @property
    def rows(self) -> Rows:
        return self.pieces[0] if len(self.pieces) == 1 else _joined(*self.pieces)

    def __iter__(self) -> Iterator[Rows]:
        truth, output, weights, shape = _joined(*self.pieces)
        if not self.groups:
            return (Rows(truth.copy(), line, weights) for line in (output if shape else [output]))
        members = self.groups.members()
        return (Rows(truth[i], output[i], None if weights is None else weights[i]) for i in members)

    def __add__(self, other: "KeptRows") -> "KeptRows":
        return KeptRows(merged_pieces(self.pieces, other.pieces, lambda r: len(r.truth), _joined))


@dataclass(frozen=True)
class Keeping:
    """Summarises any input as `KeptRows`."""

    takes_labels: bool = False

    def read(self, y_true: Any, output: Any, sample_weight: Any, axis: int | None) -> Rows:
        same_index(y_true=y_true, y_pred=output, sample_weight=sample_weight)
        output = in_order_of(y_true, output, "y_pred")
        truth, given = as_array("y_true", y_true), as_array("y_pred", output)
        if axis is None and len(given) != len(truth):
            refuse_length("y_pred", len(given), len(truth))
        lines, shape = (given, ()) if axis is None else as_models("y_pred", given, axis, len(truth))
        lines = lines[0] if axis is not None and not shape else lines
        return Rows(truth, lines, as_weights(sample_weight, len(truth)), shape)

    def reduce(self, rows: Rows, groups: Groups | None = None) -> KeptRows:
        return KeptRows((rows,), groups)


def merged_pieces(
    first: Sequence[Piece],
    second: Sequence[Piece],
    size: Callable[[Piece], int],
    join: Callable[[Piece, Piece], Piece],
) -> tuple[Piece, ...]:
    """Each piece stays over twice the size of the next, so they are few, and seldom copied."""
    pieces = list(first)
    for piece in second:
        while pieces and size(pieces[-1]) <= 2 * size(piece):
            piece = join(pieces.pop(), piece)
        pieces.append(piece)
    return tuple(pieces)


def joined_weights(parts: Sequence[tuple[Array | None, int]]) -> Array | None:
    """From each part's weights and number of rows. A row without a weight counts 1."""
    if all(weights is None for weights, _ in parts):
        return None
    return np.concatenate([np.ones(n) if weights is None else weights for weights, n in parts])


def _joined(*pieces: Rows) -> Rows:
    """Always a copy, as a user's function may change what it is given."""
    require_memory(
        "keeping every row", sum(rows.truth.nbytes + rows.output.nbytes for rows in pieces)
    )
    truth, output = (np.concatenate([rows[side] for rows in pieces]) for side in range(2))
    weights = joined_weights([(rows.weights, len(rows.truth)) for rows in pieces])
    return Rows(truth, output, weights, pieces[0].shape)
