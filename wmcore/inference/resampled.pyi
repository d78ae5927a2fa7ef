from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]

def run_sums(
    counts: NDArray[np.uint8],
    units: NDArray[np.uint32],
    amounts: _Floats | None,
    borders: NDArray[np.int64],
) -> _Floats: ...
def curve_sums(
    counts: NDArray[np.uint8],
    units: NDArray[np.uint32],
    amounts: _Floats | None,
    borders: NDArray[np.int64],
    kind: int,
    share: float,
) -> _Floats: ...
