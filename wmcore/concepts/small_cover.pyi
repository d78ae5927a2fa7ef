import numpy as np
from numpy.typing import NDArray

def small_cover(
    options: NDArray[np.uint64], costs: NDArray[np.int64], most: int, to_beat: int, steps: int
) -> tuple[list[int] | None, bool]: ...
