"""Settings for a whole process, which the library must leave to the program that uses it."""

import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8


def tune_process() -> None:
    # The matrices are small: BLAS would start a thread for each of the node's cores, to spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch allocates thousands of objects and no cycles; the default would scan them all often.
    gc.set_threshold(50_000)
    if platform.libc_ver()[0] == "glibc":
        # Threads take turns in Python, so a heap for each only keeps freed memory from the others.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
