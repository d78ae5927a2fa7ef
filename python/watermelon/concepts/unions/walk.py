"""The combinations of k conjunctions: walked one by one, or counted by their union."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from watermelon._base.arrays import Array
from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon._base.options import whole_number
from watermelon._base.threads import slices
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import HypothesisSpace, SpaceLike, as_space
from watermelon.concepts.unions.pieces import Poll, in_pieces
from wmcore.census import Walk, fill_block

# Both are in 32-bit words. A chunk is still in the core's cache when the caller reads it, which
# is worth more than a second thread; to use more cores, give each a range of ranks.
_CHUNK = 2**17
_TAIL = 2**12

_MOST_INSTANCES = 32  # for a count of each concept
_BLOCK = 2**18  # concepts
_CONCEPTS_PER_VISIT = 4  # that inversion does in the time it takes to count one combination


def iter_unions(
    space: SpaceLike, k: int, *, start: int = 0, stop: int | None = None
) -> Iterator[Array]:
    """Walk through every combination of `k` conjunctions, and give the union of each.

    The order is that of `itertools.combinations(space.masks, k)`. Equal unions are not merged.
    The walk takes constant memory.

    Parameters
    ----------
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    k : int
        The number of conjunctions.
    start, stop : int, optional
        Walk only these positions of that order, as a slice does. They may be of any size, so
        several processes can each take a range.

    Returns
    -------
    iterator of numpy.ndarray
        The masks, in chunks that you may keep: uint32 for up to 32 instances, uint64 for up to
        64, and Python ints for more.

    Examples
    --------
    >>> import watermelon as wm
    >>> [chunk.tolist() for chunk in wm.iter_unions([3], 2, start=2)]
    [[7, 3, 5, 6]]
    """
    space, k, start = as_space(space), whole_number("k", k), whole_number("start", start)
    if stop is not None:
        stop = whole_number("stop", stop, minimum=start)
    if k >= space.size:
        return iter(())
    total = math.comb(len(space.masks), k)
    return map(as_masks, walk(space, k, start, total if stop is None else min(stop, total)))


def mask_dtype(space: HypothesisSpace) -> np.dtype[np.generic]:
    """Of the masks that users get."""
    return np.dtype("u4" if space.n_instances <= 32 else "u8" if space.n_instances <= 64 else "O")


def packed_masks(space: HypothesisSpace) -> Array:
    """A mask too wide for an integer is packed as big-endian bytes, which sort as it does."""
    if space.n_instances <= 64:
        return np.array(space.masks, mask_dtype(space))
    n_bytes = 4 * -(-space.n_instances // 32)
    return np.array([mask.to_bytes(n_bytes) for mask in space.masks], f"S{n_bytes}")


def as_masks(packed: Array) -> Array:
    if packed.dtype.kind == "u":
        return packed
    return np.fromiter(map(int.from_bytes, packed.view(f"V{packed.itemsize}").tolist()), object)


def walk(space: HypothesisSpace, k: int, start: int, stop: int) -> Iterator[Array]:
    """The unions with these ranks, packed."""
    masks = packed_masks(space)
    words = masks[:, None].view(np.uint32)
    n_masks, width = words.shape
    tail = max(1, _TAIL // width)
    require_memory(f"a walk over {k} conjunctions", 4 * (k + 1) * (tail + 1) * (width + 1))
    if start >= stop:
        return iter(())
    kernel = Walk(words, _combination(n_masks, k, start), min(tail, stop))
    step = max(1, _CHUNK // width)
    chunks = (kernel.take(min(step, stop - rank)) for rank in range(start, stop, step))
    return (chunk.view(masks.dtype).ravel() for chunk in chunks)


def _combination(n: int, k: int, rank: int) -> list[int]:
    """The `rank`-th of `itertools.combinations(range(n), k)`."""
    terms: list[int] = []
    total, term = math.comb(n, k), 0
    while len(terms) < k:
        with_term = total * (k - len(terms)) // (n - term)
        if rank < with_term:
            terms.append(term)
            total = with_term
        else:
            rank, total = rank - with_term, total - with_term
        term += 1
    return terms


def union_counts(space: SpaceLike, k: int) -> NDArray[np.int64]:
    """Count, for each concept, the combinations of `k` conjunctions whose union it is.

    Parameters
    ----------
    space : HypothesisSpace, dict or list
        The space, or what makes one: `{name: values}` or a list of value counts.
    k : int
        The number of conjunctions.

    Returns
    -------
    numpy.ndarray
        Exact int64 counts, indexed by mask. They sum to C(number of conjunctions, k).

    Raises
    ------
    LimitError
        If the space has over 32 instances, or the counts do not fit in memory or in int64.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.union_counts([3], 2).tolist()
    [0, 0, 0, 1, 0, 1, 1, 3]
    """
    space, k = as_space(space), whole_number("k", k)
    if (n := space.n_instances) > _MOST_INSTANCES:
        raise LimitError(
            f"the space has {in_figures(n)} instances, and the limit is {_MOST_INSTANCES}: "
            "a count for each concept would need at least 64 GiB of memory"
        )
    if (total := math.comb(space.size - 1, k) if k < space.size else 0) >= 2**63:
        raise LimitError(
            f"the counts sum to C({space.size - 1}, {k}) = {total:.3g}, which would overflow int64"
        )
    require_memory(f"a count for each of 2^{n} concepts", 8 * 2**n)
    if total * _CONCEPTS_PER_VISIT < 2**n:
        counts = np.zeros(2**n, np.int64)
        for unions in iter_unions(space, k):
            np.add.at(counts, unions, 1)
        return counts
    masks = np.array(space.masks, np.uint32)
    binomials = np.array([math.comb(inside, k) for inside in range(space.size)], np.int64)
    counts = np.empty(2**n, np.int64)

    def fill(block: slice, poll: Poll) -> None:
        fill_block(masks, binomials, counts, block.start, block.stop)

    def subtract(pair: Array, poll: Poll) -> None:
        pair[1] -= pair[0]

    # The kernel inverts over the instances that vary within a block, and NumPy over the others.
    in_pieces("Counting combinations", fill, slices(len(counts), _BLOCK))
    for bit in range((len(counts) // _BLOCK).bit_length() - 1):
        groups = counts.reshape(-1, 2, 2**bit, _BLOCK).swapaxes(1, 2)
        in_pieces("Counting combinations", subtract, [pair for group in groups for pair in group])
    return counts
