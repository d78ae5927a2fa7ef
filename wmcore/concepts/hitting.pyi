from collections.abc import Callable
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class HittingSets:
    def __new__(cls, spend: Callable[[int], object]) -> Self: ...
    def count(self, sets: NDArray[np.uint64], allowed: NDArray[np.uint64]) -> int: ...
