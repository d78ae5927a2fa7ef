from typing import Any

from numpy.typing import NDArray

def distinct_unions(
    masks: tuple[int, ...], k: int, exactly: bool, room: NDArray[Any]
) -> NDArray[Any]: ...
