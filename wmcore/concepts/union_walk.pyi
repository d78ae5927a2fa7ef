from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class Walk:
    def __new__(cls, masks: NDArray[np.uint32], first: Sequence[int], tail: int) -> Self: ...
    def take(self, count: int) -> NDArray[np.uint32]: ...
