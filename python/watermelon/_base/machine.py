"""How many cores and how much memory this process may use."""

import math
import os
import sys
from functools import cache

from watermelon._base.errors import InputError, LimitError

_LITTLE_MEMORY = 1 << 16  # bytes that are quicker to take than to ask for


def thread_count() -> int:
    if wanted := os.environ.get("WATERMELON_NUM_THREADS", "").strip():
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"WATERMELON_NUM_THREADS must be 1 or more, not {wanted!r}")
        return int(wanted)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    if quota := _container_limit("cpu.max"):
        cores = min(cores, math.ceil(quota[0] / quota[1]))
    # This is how joblib and Dask tell a worker process its share of the cores.
    if (share := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(1, min(cores, int(share)))
    return 1 if _inside_joblib() else cores


def require_memory(work: str, n_bytes: int) -> None:
    """Refuse `work` if it needs more than half of the memory that the process may use."""
    if n_bytes > _LITTLE_MEMORY and n_bytes > (limit := _total_memory() // 2):
        raise LimitError(
            f"{work} would need {_in_units(n_bytes)} of memory; "
            f"the limit is {_in_units(limit)}, half of what this process may use"
        )


def _total_memory() -> int:
    import resource

    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return min(n for n in (physical, address_space, *_container_limit("memory.max")) if n > 0)


def _in_units(n_bytes: int) -> str:
    if n_bytes >= 1024**7:
        return f"about 10^{math.log10(n_bytes):.0f} bytes"
    power = max(n_bytes.bit_length() - 1, 0) // 10
    return f"{n_bytes / 1024**power:.1f} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[power]}"


def _inside_joblib() -> bool:
    get_backend = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return get_backend is not None and bool(get_backend()[0].nesting_level)


@cache
def _container_limit(name: str) -> tuple[int, ...]:
    """The numbers in a control group's file; none if it is absent or says "max"."""
    try:
        with open(f"/sys/fs/cgroup/{name}") as file:
            return tuple(int(word) for word in file.read().split())
    except (OSError, ValueError):
        return ()
