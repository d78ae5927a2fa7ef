"""Where the slices of a concept do not interact, the slice automaton has a closed form.

Write x^j for a slice that costs j, and add up the slices that contain a set J. The n-th power of
that polynomial counts by cost the concepts whose n slices all contain J. Inclusion and exclusion
over J then fix the intersection of the slices, whose own cost is a factor in front.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from watermelon._base.progress import progress
from watermelon.concepts.space import conjunction_masks
from watermelon.concepts.unions.shapes import Shape, orbits
from watermelon.concepts.unions.slices import has_small_slices

_Polynomial: TypeAlias = dict[int, int]  # power: coefficient
_Term: TypeAlias = tuple[_Polynomial, _Polynomial]  # a factor, and what is raised to the power


def fewest_seconds(shape: Shape, k: int) -> float:
    if not 0 < len(shape.counts) <= 2:
        return math.inf
    height = min(shape.n_instances // shape.counts[0], k)
    n_powers = height if k < shape.counts[0] else height * (height + 7) // 8
    return _seconds(shape, k, n_powers * height)


def inside_seconds(shape: Shape, k: int) -> float:
    if 0 < len(shape.counts) <= 2:
        height = min(shape.n_instances // shape.counts[0], k) + 1
        return _seconds(shape, k, height * min(height, k // shape.counts[0] + 1))
    if not has_small_slices(shape):
        return math.inf
    bits = shape.n_instances // shape.counts[0]
    return 1e-3 + 2 ** (1.5 * bits) * 1e-8 + _seconds(shape, k, int(2 ** (bits / 2)) * bits)


def _seconds(shape: Shape, k: int, products_per_count: int) -> float:
    return 1e-4 + k * products_per_count * (3e-7 + 1e-10 * shape.count_bits(k))


def by_fewest(shape: Shape, k: int) -> list[int]:
    """For one or two attributes: a shortest formula takes every full row and column.

    Beside the `shared` instances of the intersection, a slice then costs one term for each of its
    instances, or one in all if it is full.
    """
    n_slices, height = shape.counts[0], shape.n_instances // shape.counts[0]
    terms: list[_Term] = [({1: 1}, {0: 1})]  # the concept of every instance
    for shared in range(min(height, k + 1)):
        for size in range(shared, height + 1 if k >= n_slices else shared + 1):
            free, extra = height - size, size - shared
            slices = Counter({extra + j: math.comb(free, j) for j in range(min(free, k + 1))})
            slices[1] += 1
            ways = (-1) ** extra * math.comb(height, size) * math.comb(size, shared)
            terms.append(({shared: ways}, slices))
    return _sum_of_powers(terms, n_slices, k)


def by_inside(shape: Shape, k: int) -> list[int]:
    """A conjunction inside a concept lies in one slice, or spans them in their intersection."""
    terms = _terms_of_lines(shape, k) if len(shape.counts) <= 2 else _terms_of_orbits(shape)
    return _sum_of_powers(list(terms), shape.counts[0], k)


def _terms_of_lines(shape: Shape, k: int) -> Iterator[_Term]:
    height = shape.n_instances // shape.counts[0]

    def inside(size: int) -> int:
        return size + (size == height > 1)

    for size in range(min(height, k // shape.counts[0]) + 1):
        ways, free = math.comb(height, size), height - size
        yield (
            {inside(j): (-1) ** (size - j) * ways * math.comb(size, j) for j in range(size + 1)},
            {inside(size + j): math.comb(free, j) for j in range(min(free, k) + 1)},
        )


def _terms_of_orbits(shape: Shape) -> Iterator[_Term]:
    slices = np.arange(2 ** math.prod(shape.counts[1:]), dtype=np.uint16)
    inside = np.sum([slices & mask == mask for mask in conjunction_masks(shape.counts[1:])], axis=0)
    for shared, ways in zip(*map(np.ndarray.tolist, orbits(shape.counts[1:])), strict=True):
        (subsets,) = (slices | shared == shared).nonzero()
        signs = (-1.0) ** np.bitwise_count(subsets ^ shared)
        factor = ways * np.bincount(inside[subsets], signs)
        supersets = np.bincount(inside[slices & shared == shared])
        yield _polynomial(factor.tolist()), _polynomial(supersets.tolist())


def _polynomial(coefficients: Sequence[float]) -> _Polynomial:
    return {power: int(c) for power, c in enumerate(coefficients) if c}


def _sum_of_powers(terms: Sequence[_Term], exponent: int, k: int) -> list[int]:
    """The coefficients up to x^k of the sum of factor * base ** exponent."""
    total = [0] * (k + 1)
    with progress("Counting concepts", len(terms)) as advance:
        for factor, base in terms:
            start = exponent * min(base)
            power = _power(base, exponent, k - start)
            for shift, coefficient in factor.items():
                for j, count in zip(range(start + shift, k + 1), power, strict=False):
                    total[j] += coefficient * count
            advance(1)
    return total


def _power(base: _Polynomial, exponent: int, degree: int) -> list[int]:
    """By J. C. P. Miller's recurrence: from the lowest power, and for `degree` more."""
    if degree < 0:
        return []
    (lowest, first), *others = sorted(base.items())
    steps = [(power - lowest, coefficient) for power, coefficient in others]
    counts = [first**exponent]
    for j in range(1, min(degree, exponent * (max(base) - lowest)) + 1):
        terms = [((exponent + 1) * i - j) * c * counts[j - i] for i, c in steps if i <= j]
        counts.append(sum(terms) // (j * first))
    return counts
