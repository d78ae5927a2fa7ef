"""The fewest terms for every k, by an automaton that reads a concept one slice at a time.

The longest attribute cuts a concept into slices, and there is an automaton for each intersection
that they may have. Inclusion and exclusion leave the concepts with just that intersection.
"""

import math
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from watermelon.concepts.space import conjunction_masks
from watermelon.concepts.unions.pieces import Poll, in_pieces
from watermelon.concepts.unions.shapes import Shape, orbits, renamings
from wmcore.census import count_words, finishing_terms, orbit_sizes, transitions

MOST_INSTANCES = 16  # of a slice
_GENERATORS = 6  # drawn from a group; if they miss part of it, the count is only slower


def has_small_slices(shape: Shape) -> bool:
    return len(shape.counts) > 2 and shape.n_instances <= MOST_INSTANCES * shape.counts[0]


def seconds(shape: Shape, k: int) -> float:
    """Fitted to measured times. Each step moves a polynomial along each edge of each automaton."""
    if not has_small_slices(shape):
        return math.inf
    n_steps = shape.counts[0]
    per_step = _n_edges(shape) * 4e-10 * (800 + (k + 1) * _n_limbs(shape, k) / 3)
    return 8e-4 * math.sqrt(1 << shape.n_instances // n_steps) + max(n_steps - 2.5, 0.3) * per_step


def n_tallies(shape: Shape) -> int:
    """How many are in memory at once: three for each state of the largest automaton."""
    return 3 * (8 + int(_n_edges(shape)) // 400)


def _n_edges(shape: Shape) -> float:
    """Roughly, over all the automata and their alphabets."""
    return 20 + 3.3 ** math.prod(shape.counts[1:]) * 2.5 ** (len(shape.counts) - 3) / 12


def _n_limbs(shape: Shape, k: int) -> int:
    return -(-shape.count_bits(k) // 32)


def by_fewest(shape: Shape, k: int) -> list[int]:
    n_steps, slice_shape = shape.counts[0], shape.counts[1:]
    masks = sorted(conjunction_masks(slice_shape), key=int.bit_count, reverse=True)
    group = renamings(slice_shape)
    totals, lock = np.zeros((k + 1, _n_limbs(shape, k)), np.int64), Lock()

    def add(orbit: tuple[int, int], poll: Poll) -> None:
        intersection, size = orbit
        counts = np.zeros_like(totals)
        _count_with_intersection(intersection, masks, group, n_steps, counts, poll)
        with lock:
            np.add(totals, size * counts, out=totals)

    firsts, sizes = orbits(slice_shape)
    in_pieces("Counting concepts", add, list(zip(firsts.tolist(), sizes.tolist(), strict=True)))
    return [sum(limb << 32 * i for i, limb in enumerate(limbs)) for limbs in totals.tolist()]


def _count_with_intersection(
    intersection: int,
    masks: list[int],
    group: NDArray[np.int64],
    n_steps: int,
    counts: NDArray[np.int64],
    poll: Poll,
) -> None:
    fewest = _unions_of_primes(intersection, masks)
    spanning = fewest[intersection]
    parts = sorted((part for part in fewest if fewest[part] < spanning), reverse=True)
    savings = np.array([spanning - fewest[part] for part in parts], np.uint8)
    slices, weights = _supersets(intersection, group)
    all_parts = np.array([intersection, *parts], np.uint32)
    terms = finishing_terms(np.array(masks, np.uint32), slices, all_parts)
    # Slices that take the same from every saving are one letter.
    extra = np.minimum(terms - terms[:, :1], np.append(np.uint8(0), savings))
    rows = extra.view(f"V{len(all_parts)}").ravel()
    _, examples, numbers = np.unique(rows, return_index=True, return_inverse=True)
    extra = np.ascontiguousarray(extra[examples, 1:].T)
    table = transitions(all_parts[1:], savings, extra, n_steps, poll)
    letters, terms = numbers.astype(np.uint32), terms[:, 0].copy()
    count_words(table, letters, terms, weights, n_steps, spanning, counts, poll)


def _unions_of_primes(concept: int, masks: list[int]) -> dict[int, int]:
    """With the fewest terms of each. The largest `masks` come first."""
    primes: list[int] = []
    fewest = {0: 0}
    for mask in masks:
        if not mask & ~concept and all(mask & ~prime for prime in primes):
            primes.append(mask)
            for part, n_terms in list(fewest.items()):
                if n_terms < fewest.get(part | mask, MOST_INSTANCES):
                    fewest[part | mask] = n_terms + 1
    return fewest


def _supersets(
    intersection: int, group: NDArray[np.int64]
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Each superset, and its weight in inclusion and exclusion, for which one stands for many."""
    is_outside = intersection >> np.arange(group.shape[1]) & 1 == 0
    (outside,) = is_outside.nonzero()
    slices, signs = np.array([intersection], np.uint32), np.ones(1, np.int64)
    for instance in outside.tolist():
        slices, signs = np.append(slices, slices | 1 << instance), np.append(signs, -signs)
    for instance in outside:
        group = group[is_outside[group[:, instance]]]
    generators = group[np.random.default_rng(0).integers(len(group), size=_GENERATORS)]
    return slices, signs * orbit_sizes(
        outside.searchsorted(generators[:, outside]).astype(np.int64)
    )
