from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def best_union(
    covers: NDArray[np.uint64],
    split: int,
    weights: NDArray[np.int64],
    lengths: NDArray[np.int64],
    max_rules: int,
    to_beat: tuple[int, int, int],
    best: list[int],
    spend: Callable[[int], object],
) -> None: ...
