from typing import Any

import numpy as np
from numpy.typing import NDArray

def held_classes(codes: NDArray[Any], low: int, n_classes: int) -> NDArray[np.bool_]: ...
def translate(codes: NDArray[Any], low: int, lookup: NDArray[Any], out: NDArray[Any]) -> None: ...
