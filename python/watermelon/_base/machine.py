"""How many cores and how much memory this process may use."""

import math
import os
import sys
from contextlib import suppress
from functools import cache

from watermelon._base.errors import InputError, LimitError

_LITTLE_MEMORY = 1 << 16  # bytes that are quicker to take than to ask for
_GROUPS_OF_PROCESS, _GROUP_TREES = "/proc/self/cgroup", "/sys/fs/cgroup"


def thread_count() -> int:
    if wanted := os.environ.get("WATERMELON_NUM_THREADS", "").strip():
        if not wanted.isdecimal() or int(wanted) < 1:
            raise InputError(f"WATERMELON_NUM_THREADS must be 1 or more, not {wanted!r}")
        return int(wanted)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    cores = min([cores, *_cpu_limits()])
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
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total)
    import resource

    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return min(n for n in (physical, address_space, *_memory_limits()) if n > 0)


def _in_units(n_bytes: int) -> str:
    if n_bytes >= 1024**7:
        return f"about 10^{math.log10(n_bytes):.0f} bytes"
    power = max(n_bytes.bit_length() - 1, 0) // 10
    return f"{n_bytes / 1024**power:.1f} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[power]}"


def _inside_joblib() -> bool:
    get_backend = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return get_backend is not None and bool(get_backend()[0].nesting_level)


@cache
def _cpu_limits() -> list[int]:
    quotas = _limits("", "cpu.max") + _limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return [math.ceil(quota / period) for quota, period in quotas if quota > 0]


@cache
def _memory_limits() -> list[int]:
    return [n for (n,) in _limits("", "memory.max") + _limits("memory", "memory.limit_in_bytes")]


def _limits(controller: str, *files: str) -> list[list[int]]:
    """The numbers in these files of the process's control group, and of each group above it.

    Version 2 has one tree with no controller's name. A file may be absent, or say "max".
    """
    folders, limits = [], []
    with suppress(OSError), open(_GROUPS_OF_PROCESS, encoding="utf-8") as lines:
        for _, controllers, group in (line.strip().split(":", 2) for line in lines):
            if controller in controllers.split(","):
                names = group.rstrip("/").split("/")
                folders = [[_GROUP_TREES, controller, *names[: i + 1]] for i in range(len(names))]
    for folder in folders:
        with suppress(OSError, ValueError):
            words = []
            for name in files:
                with open(os.path.join(*folder, name), encoding="utf-8") as file:
                    words += file.read().split()
            limits.append(list(map(int, words)))
    return limits
