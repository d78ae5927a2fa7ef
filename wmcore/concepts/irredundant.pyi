from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def irredundant_conjunctions(
    evidence: tuple[
        NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64], int, NDArray[np.int64]
    ],
    max_literals: int,
    least_positive: int,
    most_negative: int,
    found: list[tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
