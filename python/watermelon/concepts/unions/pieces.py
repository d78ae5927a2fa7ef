"""Work in pieces, on threads and under a progress bar."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeAlias, TypeVar

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.progress import progress
from watermelon._base.threads import in_threads, stop_if_ended

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Poll: TypeAlias = Callable[[float], None]


def in_pieces(
    description: str,
    work: Callable[[Piece, Poll], Result],
    pieces: Sequence[Piece],
    size: Callable[[Piece], float] = lambda piece: 1,
) -> list[Result]:
    """A long piece often tells its `poll` what share is done, which also lets Ctrl-C through."""
    with progress(description, sum(map(size, pieces))) as advance:

        def run(piece: Piece) -> Result:
            shown = 0.0

            def poll(done: float) -> None:
                nonlocal shown
                stop_if_ended()
                advance((done - shown) * size(piece))
                shown = done

            result = work(piece, poll)
            poll(1)
            return result

        return in_threads(run, pieces)


def joined(parts: Sequence[Array]) -> Array:
    """`np.concatenate`, on threads if there are many parts."""
    if len(parts) < 8:
        return np.concatenate(parts)
    offsets = [0, *accumulate(map(len, parts))]
    whole = np.empty(offsets[-1], parts[0].dtype)
    in_threads(lambda i: np.copyto(whole[offsets[i] : offsets[i + 1]], parts[i]), range(len(parts)))
    return whole
