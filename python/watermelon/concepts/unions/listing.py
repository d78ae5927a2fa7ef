"""The masks of the concepts that k conjunctions can express, in increasing order."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon._base.threads import in_threads, slices
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import HypothesisSpace
from watermelon.concepts.unions import counting, rows
from watermelon.concepts.unions.pieces import in_pieces, joined
from watermelon.concepts.unions.shapes import Shape
from watermelon.concepts.unions.walk import as_masks, mask_dtype, packed_masks, walk

_PIECE = 2**19  # masks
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
    totals = {k: math.comb(space.size - 1, k) for k in sizes}
    unions, end = np.empty(sum(totals.values()), packed_masks(space).dtype), 0
    for k, total in totals.items():
        for chunk in walk(space, k, 0, total):
            unions[end : (end := end + len(chunk))] = chunk
    parts = [unions]
    while any(len(part) > _PIECE for part in parts):  # for threads, and so that Ctrl-C is seen
        parts = list(chain(*in_threads(_split, parts)))
    in_pieces("Listing concepts", lambda part, poll: part.sort(), parts, len)

    def distinct(piece: slice) -> Array:
        own = unions[max(piece.start - 1, 0) : piece.stop]
        return as_masks(own.compress(np.append(piece.start == 0, own[1:] != own[:-1])))

    return joined(in_threads(distinct, slices(len(unions), _PIECE)))


def _split(part: Array) -> list[Array]:
    """Move the lower values to the front, and give the two ends."""
    if len(part) <= _PIECE:
        return [part]
    if part.dtype.kind == "u":
        part.partition(len(part) // 2)
        return np.split(part, [len(part) // 2])
    # NumPy has no quick partition of bytes.
    sample = np.sort(part[:: len(part) // 100 + 1])
    pivot = sample[[len(sample) // 2]]  # as a scalar it would lose the zeros at its end
    low, high = part[part < pivot], part[part > pivot]
    start = len(part) - len(high)
    part[: len(low)], part[len(low) : start], part[start:] = low, pivot, high
    return [part[: len(low)], part[start:]]
