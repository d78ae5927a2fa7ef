import pytest

from watermelon._base import machine
from watermelon._base.errors import LimitError

VERSION_1 = (
    "4:memory:/job/7\n3:cpu,cpuacct:/job/7\n0::/\n",
    {
        "memory/job/7/memory.limit_in_bytes": 2**63 - 4096,
        "memory/job/memory.limit_in_bytes": 2**21,
        "cpu/job/7/cpu.cfs_quota_us": 50_000,
        "cpu/job/7/cpu.cfs_period_us": 100_000,
        "cpu/cpu.cfs_quota_us": -1,
        "cpu/cpu.cfs_period_us": 100_000,
    },
)
NESTED = (
    "0::/user/job\n",
    {
        "user/job/memory.max": "max",
        "user/memory.max": 2**21,
        "user/job/cpu.max": "50000 100000",
        "user/cpu.max": "max 100000",
    },
)
CONTAINER = "0::/\n", {"memory.max": 2**21, "cpu.max": "100000 100000"}


@pytest.mark.posix
@pytest.mark.parametrize(("groups", "files"), [VERSION_1, NESTED, CONTAINER])
def test_the_limits_of_control_groups(tmp_path, monkeypatch, groups, files):
    for name, content in {"groups": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(machine, "_GROUPS_OF_PROCESS", tmp_path / "groups")
    monkeypatch.setattr(machine, "_GROUP_TREES", tmp_path)
    monkeypatch.delenv("WATERMELON_NUM_THREADS", raising=False)
    for name in ("_cpu_limits", "_memory_limits"):
        monkeypatch.setattr(machine, name, getattr(machine, name).__wrapped__)
    assert machine._cpu_limits() == [1]
    assert machine.thread_count() == 1
    with pytest.raises(LimitError, match=r"the limit is 1\.0 MiB"):
        machine.require_memory("it", 2**21)
