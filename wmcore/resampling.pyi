from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

BATCH: int
_Floats: TypeAlias = NDArray[np.float64]
_Places: TypeAlias = NDArray[np.int64]

def draw_counts(
    counts: NDArray[np.uint8], strata: NDArray[np.int64], keys: NDArray[np.uint64]
) -> None: ...
def held_rows(counts: NDArray[np.uint8]) -> NDArray[np.int64]: ...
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
def running_totals(
    gains: NDArray[np.float64], places: NDArray[np.int64], n_points: int
) -> NDArray[np.float64]: ...
def heights(
    points: NDArray[np.float64], shares: NDArray[np.float64], is_roc: bool
) -> NDArray[np.float64]: ...
def step_runs(
    rows: _Places, points: _Floats, positive: NDArray[np.bool_]
) -> tuple[_Places, _Places]: ...
def placements(
    rows: _Places,
    points: _Floats,
    positive: NDArray[np.bool_],
    weights: _Floats | None,
    origins: tuple[float, float] = ...,
    scales: tuple[float, float] = ...,
) -> _Floats: ...
def add_influence(
    totals: _Floats,
    units: NDArray[np.uint32] | None,
    slopes: _Floats,
    codes: NDArray[Any] | None,
    amounts: _Floats | None,
    weights: _Floats | None,
) -> None: ...
def cell_sums(
    codes: NDArray[np.uint16 | np.uint32],
    n_cells: int,
    amounts: _Floats | None,
    weights: _Floats | None,
) -> _Floats: ...
def product_sums(amounts: _Floats | None, weights: _Floats | None) -> tuple[float, float]: ...
def curve_cells(
    scores: _Floats, positive: NDArray[np.bool_], knots: _Floats, cells: NDArray[np.uint16]
) -> None: ...
def power_sums(values: _Floats, scale: float) -> tuple[float, float, float]: ...
