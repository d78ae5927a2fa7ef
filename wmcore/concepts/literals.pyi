from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

def rows_holding(
    columns: Sequence[NDArray[Any]], literals: list[tuple[int, int]], n_rows: int
) -> NDArray[np.uint64]: ...
def rows_covered(
    holds: NDArray[np.uint64], rows: NDArray[np.uint64], conjunctions: Sequence[Sequence[int]]
) -> NDArray[np.uint64]: ...
