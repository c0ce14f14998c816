"""Give a long walk over frames to other processes too.

A small frame takes hundreds of short calls, and between them threads queue for the interpreter lock.
Processes do not, but each takes a second or two to start and 0.4 GB to hold, so only long work gets any.
"""

import gc
import io
import multiprocessing
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from fodlib.utils.cluster import uses_own_threads, worker_count
from fodlib.utils.sources import LAYERS, is_foreign, source_digest

T = TypeVar("T")
R = TypeVar("R")
FRAMES_A_PROCESS = 2000
IDLE_SECONDS = 30  # after which a process leaves, as it must if its parent was killed
ONE_CORE = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "LOKY_MAX_CPU_COUNT"], "1"
)
_work: list[Callable[[Any], Any]] = []  # in each of the other processes


@contextmanager
def with_processes(
    work: Callable[[T], R], frames: int, n_jobs: int | None = -1
) -> Iterator[Callable[[T], R]]:
    """`work` for the threads of parallel.py, some of which now hand their items to a process and wait.

    `frames` is how long all of the work is, in small frames. A process that fails leaves its items to us.
    """
    threads = worker_count(n_jobs) if uses_own_threads() else 1
    count = min(threads - 1, frames // FRAMES_A_PROCESS)
    pool = _started(work, count) if count > 0 else None
    if pool is None:
        yield work
        return
    places_here = threading.Semaphore(threads - count)

    def shared(item: T) -> R:
        if not places_here.acquire(blocking=False):
            try:
                return pool.submit(_do, item).result()
            except (BrokenExecutor, OSError):
                places_here.acquire()
        try:
            return work(item)
        finally:
            places_here.release()

    try:
        yield shared
    finally:
        pool.shutdown(wait=False)


def _started(work: Callable[[Any], Any], count: int) -> ProcessPoolExecutor | None:
    """None if there can be no processes, or if they might run other code than this one does."""
    if multiprocessing.current_process().daemon or source_digest(LAYERS) is None:
        return None
    packed = io.BytesIO()
    try:
        _OwnCodeOnly(packed, protocol=5).dump(work)
        return ProcessPoolExecutor(
            count, timeout=IDLE_SECONDS, initializer=_keep, initargs=(packed.getvalue(),), env=ONE_CORE
        )
    except (pickle.PicklingError, AttributeError, TypeError, OSError, NotImplementedError):
        return None


class _OwnCodeOnly(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        if is_foreign(value) or getattr(value, "too_large_to_copy", False):
            raise pickle.PicklingError(value)
        return NotImplemented


def _keep(packed: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    gc.disable()  # imports make many objects and no garbage, and the collector would visit them all
    _work.append(pickle.loads(packed))
    gc.freeze()
    gc.enable()


def _do(item: Any) -> Any:
    return _work[0](item)
