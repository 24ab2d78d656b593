"""The CPUs and memory that this process may use: the machine's, or less under a container's cgroup limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")


def count_cpus() -> int:
    """Return the CPUs in the affinity mask, capped by the CPU quota (`docker run --cpus`), rounded up."""
    quotas = _read_limits("cpu", v2_file="cpu.max", v1_files=("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    return min([os.process_cpu_count() or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def get_memory_bytes() -> int:
    """Return the physical memory, capped by the memory limit (`docker run --memory`)."""
    limits = _read_limits("memory", v2_file="memory.max", v1_files=("memory.limit_in_bytes",))
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *(limit for (limit,) in limits)])


def _read_limits(controller: str, v2_file: str, v1_files: tuple[str, ...]) -> Iterator[list[int]]:
    """Yield the numbers of each limit that is set on this process's cgroup or on one of its ancestors."""
    try:
        memberships = [line.split(":", 2) for line in CGROUP_MEMBERSHIP.read_text().splitlines()]
    except OSError:  # not Linux
        return
    for _, controllers, path in memberships:
        if controllers and controller not in controllers.split(","):
            continue
        mount, names = (CGROUP_ROOT / controller, v1_files) if controllers else (CGROUP_ROOT, (v2_file,))
        # Without a cgroup namespace, `path` is the host's, and the container's own cgroup is mounted at the root.
        group = Path(path.lstrip("/"))
        for directory in (group, *group.parents):
            with suppress(OSError, ValueError):  # "max" means no limit in version 2, and -1 in version 1
                numbers = [int(word) for name in names for word in (mount / directory / name).read_text().split()]
                if numbers[0] > 0:
                    yield numbers
