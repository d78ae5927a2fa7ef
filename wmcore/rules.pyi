from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Problem: TypeAlias = tuple[
    NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64], int, NDArray[np.int64]
]

def best_growth(
    problem: _Problem,
    starts: list[tuple[int, ...]],
    max_literals: int,
    width: int,
    penalty: float,
    price: float,
    to_beat: float,
    spend: Callable[[int], object],
) -> tuple[tuple[int, ...], float] | None: ...
def best_conjunctions(
    problem: _Problem,
    max_literals: int,
    by_precision: bool,
    rules: dict[bytes, tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
def irredundant_conjunctions(
    problem: _Problem,
    max_literals: int,
    least_positive: int,
    most_negative: int,
    rules: list[tuple[int, ...]],
    spend: Callable[[int], object],
) -> None: ...
def best_union(
    problem: _Problem,
    max_rules: int,
    to_beat: tuple[int, int, int],
    best: list[int],
    spend: Callable[[int], object],
) -> None: ...
def small_cover(
    options: NDArray[np.uint64], costs: NDArray[np.int64], most: int, to_beat: int, steps: int
) -> tuple[list[int] | None, bool]: ...
def rows_covered(
    holds: NDArray[np.uint64], rows: NDArray[np.uint64], conjunctions: Sequence[Sequence[int]]
) -> NDArray[np.uint64]: ...
