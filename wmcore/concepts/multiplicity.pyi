import numpy as np
from numpy.typing import NDArray

def fill_block(
    masks: NDArray[np.uint32],
    binomials: NDArray[np.int64],
    counts: NDArray[np.int64],
    start: int,
    stop: int,
) -> None: ...
def invert_across_blocks(blocks: NDArray[np.int64], start: int, stop: int) -> None: ...
