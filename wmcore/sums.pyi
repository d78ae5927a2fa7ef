from typing import Any

import numpy as np
from numpy.typing import NDArray

def count_pairs(
    truth: NDArray[Any],
    predicted: NDArray[Any],
    weights: NDArray[np.float64] | None,
    true_codes: tuple[int, int],
    predicted_codes: tuple[int, int],
) -> NDArray[Any]: ...
def count_bits(
    truth: NDArray[np.uint8], predicted: NDArray[np.uint8], n: int
) -> NDArray[np.int64]: ...
def against_rest(tables: NDArray[Any]) -> NDArray[Any]: ...
def error_sums(
    kind: int,
    alpha: float,
    truth: NDArray[Any],
    predicted: NDArray[Any],
    weights: NDArray[np.float64] | None,
    groups: NDArray[Any] | None = ...,
    codes: tuple[int, int] = ...,
) -> NDArray[np.float64]: ...
def class_places(table: NDArray[Any], columns: NDArray[np.int64]) -> NDArray[np.float64]: ...
def discounted_gains(
    scores: NDArray[Any],
    gains: NDArray[Any],
    offsets: NDArray[np.int64],
    reached: NDArray[np.float64],
    normalised: bool,
) -> NDArray[np.float64]: ...
