"""Keep freed memory for the next array.

Linux's malloc gives a large array's memory back to the system, and the next array faults it in again page
by page. That can take as long as our arithmetic: in Dask's workers, which ask for it, it does.
"""

import ctypes
import platform

M_TRIM_THRESHOLD = -1  # from malloc.h
M_MMAP_THRESHOLD = -3
LARGEST_KEPT = 32 * 2**20  # as far as malloc raises its limit by itself, once it has seen such blocks


def keep_freed_memory() -> None:
    """For the whole process, and only on Linux."""
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT)
