from typing import Any

from numpy.typing import NDArray

MOST_MODELS: int

def difference_moments(a: NDArray[Any], b: NDArray[Any]) -> tuple[float, float, float]: ...
def equal_texts(
    a_offsets: NDArray[Any], a_bytes: NDArray[Any], b_offsets: NDArray[Any], b_bytes: NDArray[Any]
) -> NDArray[Any]: ...
def count_right(
    truth: NDArray[Any], guesses: list[NDArray[Any]], start: int, stop: int
) -> NDArray[Any]: ...
