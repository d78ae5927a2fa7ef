"""Every concept of a space of up to 32 instances, row by row; the kernel has the method."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from watermelon._base.threads import slices
from watermelon.concepts.space import HypothesisSpace, conjunction_masks
from watermelon.concepts.unions.pieces import in_pieces, joined
from watermelon.concepts.unions.shapes import Shape, orbits
from watermelon.concepts.unions.walk import mask_dtype
from wmcore.census import Rows

MOST_INSTANCES = 32
_LANES = 64  # the kernel does this many rows for the price of one
_PIECE = 2**19  # concepts

T = TypeVar("T")


def seconds(shape: Shape, k: int) -> float:
    if shape.n_instances > MOST_INSTANCES:
        return math.inf
    return 1.5e-9 * math.pow(2, shape.n_instances - math.prod(shape.counts[1:]) / 2)


def by_fewest(shape: Shape, k: int) -> list[int]:
    cut = _Cut(shape.counts)
    prefixes, weights = cut.distinct_prefixes()
    tallies = cut.over_rows(
        "Counting concepts", lambda p: cut.rows.tally(prefixes[p], weights[p]), len(prefixes)
    )
    return list(sum(tallies[1:], tallies[0])[: k + 1].tolist())


def concepts(space: HypothesisSpace, most_terms: int, least_inside: int) -> NDArray[np.uint32]:
    """The sorted concepts that need at most so many terms, and hold at least so many."""
    cut = _Cut(space.shape)
    if least_inside and cut.n_rows << cut.row_bits > _PIECE:
        prefixes = holding(space, least_inside, cut.row_bits) >> cut.row_bits
    else:
        prefixes = np.arange(cut.n_rows, dtype=np.uint32)

    def select(piece: slice) -> NDArray[np.uint32]:
        return cut.rows.select(prefixes[piece], most_terms, least_inside)

    return joined(cut.over_rows("Listing concepts", select, len(prefixes)))


def holding(space: HypothesisSpace, k: int, first_instance: int) -> NDArray[Any]:
    """The sorted concepts that hold k conjunctions, and every instance before `first_instance`."""
    concepts = np.array([(1 << space.n_instances) - 1], mask_dtype(space))
    spare = np.array([space.size - 1 - k], np.int32)
    for instance in range(first_instance, space.n_instances):
        (can_lose,) = spare.nonzero()
        larger, left = concepts[can_lose], spare[can_lose]
        for mask in space.masks:
            if mask >> instance & 1:
                left -= larger & mask == mask
        concepts = np.concatenate([larger[left >= 0] ^ 1 << instance, concepts])
        spare = np.concatenate([left[left >= 0], spare])
    return concepts


class _Cut:
    """A space cut into slices by its first attribute; the lower slices make up a row."""

    def __init__(self, counts: Sequence[int]) -> None:
        n_slices, *rest = [count for count in counts if count > 1] or [1]
        self.slice_counts = rest or [1]
        self.slice_bits = math.prod(rest)
        n_lower = max(1, min(n_slices - 1, 8 // self.slice_bits))
        self.row_bits = self.slice_bits * n_lower
        self.n_rows = 2 ** (self.slice_bits * (n_slices - n_lower))
        masks, slice_masks = conjunction_masks((n_slices, *rest)), conjunction_masks(rest)
        self.rows = Rows(masks, slice_masks, self.slice_bits, n_slices - n_lower, n_lower)

    def over_rows(self, description: str, work: Callable[[slice], T], n_rows: int) -> list[T]:
        step = max(_LANES, _PIECE >> self.row_bits)
        if n_rows <= step:
            return [work(slice(0, n_rows))]
        return in_pieces(description, lambda piece, poll: work(piece), slices(n_rows, step))

    def distinct_prefixes(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The prefixes whose first slice is the first of its orbit, and the size of that orbit."""
        if self.n_rows <= _LANES:
            return np.arange(self.n_rows, dtype=np.uint32), np.ones(self.n_rows, np.int64)
        firsts, sizes = orbits(self.slice_counts)
        others = np.arange(0, self.n_rows, 1 << self.slice_bits)
        prefixes = (others[:, None] | firsts).astype(np.uint32)
        return prefixes.ravel(), sizes[None].repeat(len(others), axis=0).ravel()
