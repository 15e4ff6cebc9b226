"""What one run of a command costs, with all the processes that it starts."""

import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss * 1024e-6)
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # the peak of its largest process


def cost_of(*command: object) -> Cost:
    metered = subprocess.check_output([sys.executable, "-c", _METER, *map(str, command)])
    return Cost(*map(float, metered.split()))
