from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Places: TypeAlias = NDArray[np.int64]

def step_runs(
    rows: _Places, points: _Floats, positive: NDArray[np.bool_]
) -> tuple[_Places, _Places]: ...
def rivals_above(
    rows: _Places,
    points: _Floats,
    positive: NDArray[np.bool_],
    weights: _Floats | None,
    origins: tuple[float, float] = ...,
    scales: tuple[float, float] = ...,
) -> _Floats: ...
