from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Evidence: TypeAlias = tuple[
    NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64], int, NDArray[np.int64]
]

def irredundant_conjunctions(
    evidence: _Evidence,
    max_literals: int,
    least_positive: int,
    most_negative: int,
    found: list[tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
def best_conjunctions(
    evidence: _Evidence,
    max_literals: int,
    by_precision: bool,
    found: dict[bytes, tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
