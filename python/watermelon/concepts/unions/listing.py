"""The masks of the concepts that k conjunctions can express, in increasing order."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import HypothesisSpace
from watermelon.concepts.unions import counting, rows
from watermelon.concepts.unions.pieces import Poll, in_pieces
from watermelon.concepts.unions.shapes import Shape
from watermelon.concepts.unions.walk import as_masks, mask_dtype, walk

_PIECE = 2**25  # bytes of masks
_FEW_INSTANCES = 20  # whose concepts can all be listed without a thought for memory
_INTEGER_BYTES = 40  # of a Python int, beside its digits


def concepts(space: HypothesisSpace, k: int, exactly: bool) -> Array:
    with counting.naming_largest_k(k, partial(_method, space, exactly=exactly)):
        method = _method(space, k, exactly)
    return method()


def _method(space: HypothesisSpace, k: int, exactly: bool) -> Callable[[], Array]:
    """The quickest way that fits in memory."""
    shape, dtype, n = Shape.of(space), mask_dtype(space), space.n_instances
    if k == 0 or (exactly and k > shape.n_conjunctions):
        return lambda: np.zeros(int(k == 0), dtype)
    if exactly and k > shape.most_inside:
        require_memory("the mask of every instance", n // 7)
        return lambda: np.array([(1 << n) - 1], dtype)
    has_rows, most_terms = n <= rows.MOST_INSTANCES, min(k, shape.most_terms)
    by_rows = partial(rows.concepts, space, most_terms, k if exactly else 0)
    if not (exactly and k >= shape.most_terms):
        sizes = range(k if exactly else 0, most_terms + 1)
        if not has_rows:
            return _sorting(space, sizes)
        if sum(math.comb(shape.n_conjunctions, j) for j in sizes) < 2**13 + 2**n // 8:
            with suppress(LimitError):  # the rows, if slower here, need less memory
                return _sorting(space, sizes)
    if n <= _FEW_INSTANCES:
        return by_rows
    # With enough terms for any concept, all that counts is that a concept holds k conjunctions.
    total = counting.count(shape, k, exactly)
    by_holding = exactly and k >= shape.most_terms and not (has_rows and total > 2**n // 256)
    copies = 4 if by_holding else 2
    require_memory(f"listing {in_figures(total)} concepts", copies * total * _mask_bytes(space))
    return partial(rows.holding, space, k, first_instance=0) if by_holding else by_rows


def _mask_bytes(space: HypothesisSpace) -> int:
    dtype = mask_dtype(space)
    return _INTEGER_BYTES + space.n_instances // 7 if dtype.hasobject else dtype.itemsize


def _sorting(space: HypothesisSpace, sizes: range) -> Callable[[], Array]:
    """Refuses as soon as the unions cannot fit, as their number may be too large to work out."""
    n_masks, total = space.size - 1, 0
    for size in sizes:
        j = min(size, n_masks - size, 50)
        work = f"the unions of {j} of the {in_figures(n_masks)} conjunctions"
        require_memory(work, 3 * _mask_bytes(space) * (total + math.comb(n_masks, j)))
        total += math.comb(n_masks, size)
    return partial(_by_sorting, space, sizes)


def _by_sorting(space: HypothesisSpace, sizes: range) -> Array:
    """Walk every combination of these sizes, sort the unions, and keep one of each."""

    def distinct(unions: Array, poll: Poll) -> Array:
        unions.sort()
        return as_masks(unions.compress(np.append(True, unions[1:] != unions[:-1])))

    chunks = (c for k in sizes for c in walk(space, k, 0, math.comb(space.size - 1, k)))
    pieces = list(_ranges(np.concatenate(list(chunks))))
    return np.concatenate(in_pieces("Listing concepts", distinct, pieces, len))


def _ranges(unions: Array) -> Iterator[Array]:
    """Pieces of rising values, which threads can share and between which Ctrl-C is seen."""
    if unions.nbytes > _PIECE:
        sample = np.sort(unions[:: len(unions) // 1000 + 1])
        pivot = sample[len(sample) // 2 :][:1]
        yield from _ranges(unions.compress(unions < pivot))
        yield pivot
        yield from _ranges(unions.compress(unions > pivot))
    elif len(unions):
        yield unions
