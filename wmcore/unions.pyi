from collections.abc import Callable, Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

@final
class ColumnSets:
    def __new__(
        cls,
        n_rows: int,
        patterns: NDArray[np.uint64],
        images: NDArray[np.uint16],
        orbits: NDArray[np.uint16],
        columns: Sequence[tuple[int, int, int, bool]],
    ) -> Self: ...
    def tally(
        self, scores_lines: bool, share: int, n_shares: int, poll: Callable[[float], None]
    ) -> dict[int, int]: ...
