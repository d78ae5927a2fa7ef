import numpy as np
from numpy.typing import NDArray

BATCH: int

def draw_counts(
    counts: NDArray[np.uint8], strata: NDArray[np.int64], keys: NDArray[np.uint64]
) -> None: ...
def held_rows(counts: NDArray[np.uint8]) -> NDArray[np.int64]: ...
