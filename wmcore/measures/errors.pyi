from typing import Any

import numpy as np
from numpy.typing import NDArray

def error_sums(
    kind: int, truth: NDArray[Any], predicted: NDArray[Any], weights: NDArray[np.float64] | None
) -> NDArray[np.float64]: ...
