"""How many combinations of k conjunctions give each concept."""

import math

import numpy as np
from numpy.typing import NDArray

from watermelon._base.errors import LimitError
from watermelon._base.machine import require_memory
from watermelon._base.options import whole_number
from watermelon._base.threads import slices
from watermelon.concepts.counts import in_figures
from watermelon.concepts.space import SpaceLike, as_space
from watermelon.concepts.unions.pieces import Poll, in_pieces
from watermelon.concepts.unions.rows import MOST_INSTANCES
from watermelon.concepts.unions.walk import iter_unions
from wmcore.census import fill_block

_BLOCK = 2**18  # concepts
_CONCEPTS_PER_VISIT = 4  # that inversion does in the time it takes to count one combination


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
    if (n := space.n_instances) > MOST_INSTANCES:
        raise LimitError(
            f"the space has {in_figures(n)} instances, and the limit is {MOST_INSTANCES}: "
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

    def subtract(pair: NDArray[np.int64], poll: Poll) -> None:
        pair[1] -= pair[0]

    # The kernel inverts over the instances that vary within a block, and NumPy over the others.
    in_pieces("Counting combinations", fill, slices(len(counts), _BLOCK))
    for bit in range((len(counts) // _BLOCK).bit_length() - 1):
        groups = counts.reshape(-1, 2, 2**bit, _BLOCK).swapaxes(1, 2)
        in_pieces("Counting combinations", subtract, [pair for group in groups for pair in group])
    return counts
