from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar("_T")

def hypotheses(kind: type[_T], space: object, rows: Iterable[tuple[int, ...]]) -> Iterator[_T]: ...
