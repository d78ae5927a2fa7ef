"""Run single-threaded kernels over pieces of the work, on every core.

Callers cut the work by its size alone, so the thread count never changes a result, and keep
each piece short, so Ctrl-C is seen between pieces.
"""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from watermelon._base.machine import thread_count

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_ENDED: ContextVar[Sequence[bool]] = ContextVar("ended", default=())  # of the call being helped


def slices(size: int, step: int) -> list[slice]:
    """Cut `range(size)` into near-equal pieces of at most `step`."""
    count = -(-size // max(step, 1))
    return [slice(size * i // count, size * (i + 1) // count) for i in range(count)]


def in_threads(kernel: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`[kernel(piece) for piece in pieces]`, with the calling thread as one of the workers."""
    if len(pieces) < 2 or (threads := thread_count()) < 2:
        return [kernel(piece) for piece in pieces]
    results: list[Any] = [None] * len(pieces)
    waiting = list(range(len(pieces)))[::-1]

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = kernel(pieces[index])
        finally:
            waiting.clear()  # after an error or Ctrl-C the other threads stop too

    def assist() -> None:
        _ENDED.set(ended)
        work()

    ended: list[bool] = []
    helpers = []
    try:
        for _ in range(min(threads, len(pieces)) - 1):
            helpers.append(_pool(threads - 1).submit(copy_context().run, assist))
        work()
        # Never waiting for a helper that has not started keeps nested calls from deadlocking.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:
        waiting.clear()
        ended.append(True)
        for helper in helpers:  # they may be writing to memory that the caller is about to free
            if not helper.cancel():
                helper.exception()
        raise
    return results


def stop_if_ended() -> None:
    """For a piece that cannot be kept short to call often, as only the main thread sees Ctrl-C."""
    if _ENDED.get():
        raise KeyboardInterrupt


@cache
def _pool(size: int) -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size, thread_name_prefix="watermelon")


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads
