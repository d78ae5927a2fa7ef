"""The literal walk over every combination of k conjunctions."""

import math
from collections.abc import Iterator

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.machine import require_memory
from watermelon._base.options import whole_number
from watermelon.concepts.space import HypothesisSpace, SpaceLike, as_space
from wmcore.census import Walk

# Both are in 32-bit words. A chunk is still in the core's cache when the caller reads it, which
# is worth more than a second thread; to use more cores, give each a range of ranks.
_CHUNK = 2**17
_TAIL = 2**12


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
