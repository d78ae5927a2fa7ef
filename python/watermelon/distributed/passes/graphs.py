"""From a Dask collection to its partitions' values, or their sum, on the current scheduler.

The graph is optimised once and then extended by hand: `delayed` and `compute` would copy and
order it again, which costs more than measuring a small partition does.
"""

import operator
import os
import threading
import uuid
from functools import reduce
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask.array as da
from dask.base import get_scheduler
from dask.task_spec import Task, TaskRef

from watermelon._base.progress import progress

_FAN_IN = 16
_ROWS_PER_HANDOVER = 1 << 21
_configuring = threading.RLock()  # all threads share Dask's settings


def computed(description: str, collection: Any, *, add: bool = False, **settings: Any) -> Any:
    """The list of the partitions' values, or with `add` their sum."""
    graph, keys = planned(collection, **settings)
    # Sums follow a fixed tree, so that no schedule changes how they round.
    while add and len(keys) > _FAN_IN:
        name, groups = f"add-{uuid.uuid4().hex}", range(0, len(keys), _FAN_IN)
        terms = {(name, i): map(TaskRef, keys[i : i + _FAN_IN]) for i in groups}
        graph |= {key: Task(key, _sum, *refs) for key, refs in terms.items()}
        keys = list(terms)
    with progress(description, None) as advance:
        timer = threading.Timer(1.0, advance, [0])  # a sign of life on a terminal
        timer.start()
        try:
            values = get_scheduler(collections=[collection])(graph, keys, **_batches(collection))
        finally:
            timer.cancel()
            timer.join()
    return _sum(*values) if add else values


def planned(collection: Any, **settings: Any) -> tuple[dict[Any, Any], list[Any]]:
    """The optimised graph and the partitions' keys; a data frame's under Dask `settings`."""
    if isinstance(collection, da.Array):
        keys = collection.__dask_keys__()
        return dict(collection.__dask_optimize__(collection.__dask_graph__(), keys)), keys
    # Tuning joins files into fewer partitions, each source in its own way, which unpairs them.
    with _configuring, dask.config.set({"optimization.tune.active": False}, **settings):
        frame = collection.optimize()
        return dict(frame.__dask_graph__()), frame.__dask_keys__()


def is_local() -> bool:
    """Whether tasks run on this machine's own scheduler, and not through a client's method."""
    return not hasattr(get_scheduler(), "__self__")


def scratch_folder() -> "TemporaryDirectory[str]":
    """For Dask's local shuffle, which would otherwise keep its files until Python exits."""
    with _configuring:
        parent = dask.config.get("temporary_directory", None)  # it may exist only on the workers
    parent = parent if parent and os.path.isdir(parent) else None
    return TemporaryDirectory(dir=parent, ignore_cleanup_errors=True)  # Ctrl-C leaves tasks writing


def _batches(collection: Any) -> dict[str, int]:
    """The local scheduler hands small blocks to a thread several at a time."""
    if not isinstance(collection, da.Array):
        return {}
    n_blocks = _ROWS_PER_HANDOVER // max(*collection.chunks[0], 1)
    return {"chunksize": max(1, min(n_blocks, collection.npartitions // _FAN_IN))}


def _sum(*summaries: Any) -> Any:
    return reduce(operator.add, summaries)
