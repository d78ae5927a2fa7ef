from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class Members:
    def __new__(
        cls,
        literals: Sequence[tuple[int, int]],
        holds: NDArray[np.uint64],
        obstacles: NDArray[np.uint64],
        n_attributes: int,
        max_literals: int,
    ) -> Self: ...
    def take(self, most: int) -> NDArray[np.int32] | None: ...
