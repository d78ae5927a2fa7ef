import numpy as np
from numpy.typing import NDArray

def hitting_subsets(sets: NDArray[np.uint64], n_items: int) -> NDArray[np.int32]: ...
