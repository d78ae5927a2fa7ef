from typing import Any

import numpy as np
from numpy.typing import NDArray

def group_sizes(codes: NDArray[Any], low: int, n_groups: int) -> NDArray[np.int64]: ...
def grouped(
    values: NDArray[Any], codes: NDArray[Any], low: int, sizes: NDArray[np.int64]
) -> NDArray[Any]: ...
