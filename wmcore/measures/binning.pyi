import numpy as np
from numpy.typing import NDArray

def thresholds_reached(
    scores: NDArray[np.float64], thresholds: NDArray[np.float64]
) -> NDArray[np.uint32] | None: ...
