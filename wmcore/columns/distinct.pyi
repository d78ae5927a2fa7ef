from typing import Any

import numpy as np
from numpy.typing import NDArray

def distinct_items(values: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[Any]]: ...
def distinct_objects(values: list[Any] | NDArray[Any]) -> tuple[NDArray[np.int32], list[Any]]: ...
