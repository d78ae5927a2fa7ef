from collections.abc import Callable, Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class Rows:
    def __new__(
        cls,
        masks: Sequence[int],
        slice_masks: Sequence[int],
        slice_bits: int,
        n_upper: int,
        n_lower: int,
    ) -> Self: ...
    def tally(
        self, prefixes: NDArray[np.uint32], weights: NDArray[np.int64]
    ) -> NDArray[np.int64]: ...
    def select(
        self, prefixes: NDArray[np.uint32], most_terms: int, least_inside: int
    ) -> NDArray[np.uint32]: ...

@final
class Walk:
    def __new__(cls, masks: NDArray[np.uint32], first: Sequence[int], tail: int) -> Self: ...
    def take(self, count: int) -> NDArray[np.uint32]: ...

def orbit_sizes(permutations: NDArray[np.int64]) -> NDArray[np.int64]: ...
def finishing_terms(
    masks: NDArray[np.uint32], slices: NDArray[np.uint32], parts: NDArray[np.uint32]
) -> NDArray[np.uint8]: ...
def transitions(
    parts: NDArray[np.uint32],
    savings: NDArray[np.uint8],
    extra: NDArray[np.uint8],
    n_steps: int,
    poll: Callable[[float], None],
) -> NDArray[np.uint32]: ...
def count_words(
    table: NDArray[np.uint32],
    letters: NDArray[np.uint32],
    terms: NDArray[np.uint8],
    weights: NDArray[np.int64],
    n_steps: int,
    spanning: int,
    totals: NDArray[np.int64],
    poll: Callable[[float], None],
) -> None: ...
def fill_block(
    masks: NDArray[np.uint32],
    binomials: NDArray[np.int64],
    counts: NDArray[np.int64],
    start: int,
    stop: int,
) -> None: ...
