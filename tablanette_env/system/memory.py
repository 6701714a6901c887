"""Refuses a batch that cannot fit in memory, before any of it is allocated."""

import contextlib
import ctypes
import functools
import os
import sys
from pathlib import Path

from ..errors import TablanetteError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(needed: int, what: str, fix: str) -> None:
    if needed > (limit := memory_limit()):
        raise TablanetteError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, and this process can have "
            f"{limit / 1e9:,.1f} GB. {fix}"
        )


@functools.cache
def memory_limit() -> int:
    """In bytes: the machine's memory, or less in a container or under `ulimit -v`."""
    limits = [sys.maxsize]
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        if ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes)):
            limits.append(1024 * kilobytes.value)
    else:
        import resource

        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        for path in _CONTAINER_LIMITS:
            with contextlib.suppress(OSError, ValueError):
                limits.append(int(Path(path).read_bytes()))
    return min(limit for limit in limits if limit > 0)
