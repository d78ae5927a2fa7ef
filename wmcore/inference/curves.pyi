import numpy as np
from numpy.typing import NDArray

def running_totals(
    gains: NDArray[np.float64], places: NDArray[np.int64], n_points: int
) -> NDArray[np.float64]: ...
def heights(
    points: NDArray[np.float64], shares: NDArray[np.float64], is_roc: bool
) -> NDArray[np.float64]: ...
