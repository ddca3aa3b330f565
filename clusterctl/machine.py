"""The processors and memory that this process may use, container quotas included."""

import math
import os
from contextlib import suppress
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def cpus() -> int:
    """The number of threads that can run at once."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = _limits("", "cpu.max") + _limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([visible or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory() -> int:
    """The bytes of memory that the machine or container has."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    quotas = _limits("", "memory.max") + _limits("", "memory.high")  # past which it is throttled
    quotas += _limits("memory", "memory.limit_in_bytes")
    return min([physical, *(quota for (quota,) in quotas)])


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these files, for each enclosing control group that sets a limit.

    Version 1 has a tree of groups for each controller. Version 2 has one, which has no name.
    """
    own, limits = _group(controller), []
    for group in (own, *own.parents):
        with suppress(OSError):
            folder = CGROUPS / controller / group
            words = " ".join((folder / name).read_text() for name in names).split()
            if words and all(word.isdigit() for word in words):  # "max" and -1 mean no limit
                limits.append([int(word) for word in words])
    return limits


def _group(controller: str) -> Path:
    """This process's place in a controller's tree."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                return Path(group.lstrip("/"))
    return Path()
