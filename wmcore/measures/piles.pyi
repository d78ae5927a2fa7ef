from typing import Any

import numpy as np
from numpy.typing import NDArray

def deal(
    scores: NDArray[Any],
    positive: NDArray[np.bool_],
    weights: NDArray[np.float64] | None,
    borders: NDArray[Any],
    reached: NDArray[np.uint32],
) -> tuple[NDArray[Any], NDArray[np.float64] | None, NDArray[np.int64]]: ...
