"""Run single-threaded kernels over pieces of the work, on every core.

Callers cut the work by its size alone, so the thread count never changes a result, and keep
each piece short, so Ctrl-C is seen between pieces. `ThreadPoolExecutor` would not do: Ctrl-C can
leave one of its locks taken, and every later call then hangs.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from watermelon._base.machine import thread_count

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_HELPED: ContextVar[list[Any] | None] = ContextVar("helped", default=None)  # a call's open work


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

    def assist(working: "Lock") -> None:
        _HELPED.set(open_work)
        with working:
            try:
                for job in open_work:
                    job()
            except BaseException as error:
                errors.append(error)

    def wait() -> None:
        # A helper that has not started holds no lock, so nested calls cannot deadlock.
        for working in locks:
            with working:
                pass

    open_work = [work]  # emptied at the end, so that a helper who comes late keeps nothing alive
    errors: list[BaseException] = []
    locks = [Lock() for _ in range(min(threads, len(pieces)) - 1)]
    try:
        for index, working in enumerate(locks):
            _helper(threads, index).put(partial(copy_context().run, assist, working))
        work()
        wait()
    finally:
        waiting.clear()
        open_work.clear()
        wait()  # after Ctrl-C too: helpers may be writing to memory that the caller will free
    if errors:
        raise errors[0]
    return results


def stop_if_ended() -> None:
    """For a piece that cannot be kept short to call often, as only the main thread sees Ctrl-C."""
    if _HELPED.get() == []:
        raise KeyboardInterrupt


@cache
def _helper(n_threads: int, index: int) -> SimpleQueue[Callable[[], None]]:
    """Start a helper on first use, and give the queue that it shares with the others."""
    jobs = _helper(n_threads, 0) if index else SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    Thread(target=serve, name=f"watermelon_{index}", daemon=True).start()
    return jobs


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_helper.cache_clear)  # a child inherits no threads
