import os

import pytest

from inkling_runtime.settings import Settings
from inkling_vision import capacity

GIB = 2**30
V1_MEMBERSHIP = "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n2:cpuset:/docker/abc"


@pytest.fixture
def write_cgroup(monkeypatch, tmp_path):
    """Simulate a host with 64 CPUs and 256 GiB."""
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 256 * GIB // 4096, "SC_PAGE_SIZE": 4096}.get)
    monkeypatch.setattr(capacity, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(capacity, "CGROUP_MEMBERSHIP", tmp_path / "membership")

    def write_files(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write_files


@pytest.mark.parametrize(
    ("files", "expected_cpus", "expected_gib"),
    [
        ({}, 64, 256),
        ({"membership": "0::/", "cpu.max": "max 100000", "memory.max": "max"}, 64, 256),
        ({"membership": "0::/", "cpu.max": "150000 100000", "memory.max": 3 * GIB}, 2, 3),
        ({"membership": "0::/", "cpu.max": "10000 100000", "memory.max": 512 * GIB}, 1, 256),
        ({"membership": "0::/a/b", "a/cpu.max": "400000 100000", "a/b/cpu.max": "800000 100000"}, 4, 256),
        ({"membership": V1_MEMBERSHIP, "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64, 256),
        ({"membership": V1_MEMBERSHIP, "cpu/cpu.cfs_quota_us": 300000, "cpu/cpu.cfs_period_us": 100000}, 3, 256),
        ({"membership": V1_MEMBERSHIP, "memory/memory.limit_in_bytes": 2 * GIB}, 64, 2),
    ],
)
def test_cgroup_limits_cap_the_cpus_and_memory(write_cgroup, monkeypatch, files, expected_cpus, expected_gib):
    monkeypatch.delenv("INKLING_THREADS", raising=False)
    write_cgroup(files)
    assert (Settings().threads, capacity.get_memory_bytes()) == (expected_cpus, expected_gib * GIB)
