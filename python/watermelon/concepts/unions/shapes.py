"""What the value counts of a space settle by themselves: its extremes, and its symmetries."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from watermelon.concepts.space import HypothesisSpace
from wmcore.census import orbit_sizes


class Shape(NamedTuple):
    """Neither the order of the attributes nor an attribute with one value changes any count."""

    counts: tuple[int, ...]  # of values: the largest first, and no ones
    n_instances: int
    n_conjunctions: int

    @classmethod
    def of(cls, space: HypothesisSpace) -> "Shape":
        counts = sorted([count for count in space.shape if count > 1], reverse=True)
        return cls(tuple(counts), space.n_instances, space.size - 1)

    @property
    def most_terms(self) -> int:
        """What the hardest concepts need.

        A line along the shortest attribute, of n values, needs at most n - 1 terms. Leaving out
        the instances whose values add up to a multiple of n breaks every line, and needs that many.
        """
        return self.n_instances - self.n_instances // self.counts[-1] if self.counts else 1

    @property
    def most_inside(self) -> int:
        """The conjunctions inside a concept that lacks one instance."""
        return self.n_conjunctions - (1 << len(self.counts))

    def count_bits(self, k: int) -> int:
        """Enough bits for any count of concepts that need at most k terms."""
        return min(self.n_instances, k * self.n_conjunctions.bit_length()) + 1


def orbits(shape: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The first set of instances in each orbit of a sorted `shape`, and the size of the orbit.

    Renaming values or attributes changes no count, so one set can stand for its orbit.
    """
    grid, generators = _grid(shape), []
    for axis, count in enumerate(shape):
        generators.append(grid.take([*range(1, count), 0], axis))
        if count > 2:
            generators.append(grid.take([1, 0, *range(2, count)], axis))
        if axis and count == shape[axis - 1]:
            generators.append(grid.swapaxes(axis - 1, axis))
    sizes = orbit_sizes(np.array([renaming.ravel() for renaming in generators]))
    (firsts,) = sizes.nonzero()
    return firsts, sizes[firsts]


def renamings(shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Every renaming, as a row that reorders the instances."""
    transposed = map(_grid(shape).transpose, permutations(range(len(shape))))
    grids = np.array([grid for grid in transposed if grid.shape == shape])
    for axis, count in enumerate(shape, 1):
        orders = np.array(list(permutations(range(count))))
        grids = np.moveaxis(grids.take(orders, axis), axis, 0).reshape(-1, *shape)
    return grids.reshape(len(grids), -1)


def _grid(shape: Sequence[int]) -> NDArray[np.int64]:
    return np.arange(math.prod(shape), dtype=np.int64).reshape(shape)
