from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Run: TypeAlias = Callable[[Callable[[int], None], Sequence[int]], object] | None

def ranked_sum(
    scores: NDArray[Any],
    positive: NDArray[np.bool_],
    weights: _Floats | None,
    kind: int,
    share: float,
    run: _Run,
) -> tuple[float, float, float]: ...
def ranked_sums(
    scores: NDArray[Any],
    positive: NDArray[np.bool_],
    weights: _Floats | None,
    offsets: NDArray[np.int64],
    kind: int,
    share: float,
) -> _Floats: ...
def segment_points(
    scores: NDArray[Any],
    positive: NDArray[np.bool_],
    weights: _Floats | None,
    offsets: NDArray[np.int64],
) -> tuple[_Floats, NDArray[np.int64]] | None: ...
def curve_points(
    scores: NDArray[Any], positive: NDArray[np.bool_], weights: _Floats | None, run: _Run
) -> _Floats | None: ...
def ranked_rows(
    scores: NDArray[Any], positive: NDArray[np.bool_], run: _Run
) -> tuple[NDArray[np.int64], _Floats] | None: ...
def points_sum(
    points: NDArray[np.float64], kind: int, share: float
) -> tuple[float, float, float]: ...
def drop_intermediate(points: NDArray[np.float64], by_recall: bool) -> int: ...
def convex_hull(points: NDArray[np.float64]) -> NDArray[np.int64]: ...
def thresholds_reached(
    scores: NDArray[np.float64], thresholds: NDArray[np.float64]
) -> NDArray[np.uint32] | None: ...
