"""Settings for a whole process, which the library must leave to the program that uses it."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # The matrices are small: BLAS would start a thread for each of the node's cores, to spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch allocates thousands of objects and no cycles; the default would scan them all often.
    gc.set_threshold(50_000)
    if platform.libc_ver()[0] == "glibc":
        set_malloc = ctypes.CDLL(None).mallopt
        # Threads take turns in Python, so a heap for each only keeps freed memory from the others.
        set_malloc(_M_ARENA_MAX, 1)
        # Or a batch's arrays would go back to the system, which must clear them for the next.
        set_malloc(_M_MMAP_THRESHOLD, 32 << 20)
        set_malloc(_M_TRIM_THRESHOLD, 64 << 20)
