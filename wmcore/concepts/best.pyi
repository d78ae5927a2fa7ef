from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def best_conjunctions(
    evidence: tuple[
        NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64], int, NDArray[np.int64]
    ],
    max_literals: int,
    by_precision: bool,
    found: dict[bytes, tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
