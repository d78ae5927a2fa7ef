from typing import Any

import numpy as np
from numpy.typing import NDArray

def distinct_texts(column: Any) -> tuple[NDArray[np.uint32], NDArray[np.int64]]: ...
