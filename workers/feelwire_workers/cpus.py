"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from pathlib import Path


def available_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The container's CPU limit where there is one: more threads than that only get throttled."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = math.inf
    with suppress(OSError, ValueError):  # no cgroup, or "max"
        allowed, period = (cgroup / "cpu.max").read_text().split()
        quota = int(allowed) / int(period)
    return max(1, int(min(cores or 1, quota)))
