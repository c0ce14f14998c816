"""One way to spread work: over threads, or whatever backend `joblib.parallel_config` names, such as Dask.

Our kernels, NumPy and OpenCV release the interpreter lock, so threads go far; processes.py helps the
longest work. Work inside work runs serially, and BLAS and OpenCV keep to one thread meanwhile, so cores
are never oversubscribed.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar

import cv2
import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from fodlib.utils.arrays import Array
from fodlib.utils.cluster import default_backend, sent_once
from fodlib.utils.errors import FodlibError
from fodlib.utils.processes import with_processes
from fodlib.utils.progress import track

T = TypeVar("T")
R = TypeVar("R")
MOST_BLAS_THREADS = 8  # each holds matrices of its own
_task = threading.local()


def parallel_map(
    work: Callable[[T], R],
    items: Sequence[T],
    n_jobs: int | None = -1,
    description: str | None = None,
    frames: int = 0,
) -> list[R]:
    """`[work(item) for item in items]`, by `n_jobs` workers. One job always stays in this thread.

    `frames` says how many small frames the work amounts to, if it would gain from `with_processes`.
    """
    return list(_results(work, items, n_jobs, description, frames))


def parallel_rows(
    work: Callable[[Any], Array],
    items: Any,
    size: int,
    n_jobs: int | None = -1,
    description: str | None = None,
    frames: int = 0,
) -> Array:
    """The rows that `work` gives for each batch of `size` items, stacked without a second copy."""
    if not len(items):
        raise FodlibError("There are no objects to describe")
    parts = batches(len(items), size)
    results = _results(work, [items[part] for part in parts], n_jobs, description, frames)
    stacked = np.empty(0)
    for part, rows in zip(parts, results, strict=True):
        if part.start == 0:
            stacked = np.empty((len(items), *rows.shape[1:]), rows.dtype)
        stacked[part] = rows
    return stacked


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a BLAS. When calls alternate, the idle threads of one starve the other's."""
    return _blas().limit(limits=1)


def on_blas_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, for linear algebra on shared arrays: in place of each of BLAS's threads, one takes whole items.

    It never leaves this process, and obeys whatever limit has been put on BLAS.
    """
    threads = min([pool.num_threads for pool in _blas().lib_controllers] or [1]) if len(items) > 1 else 1
    if threads == 1:
        yield from map(work, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(min(threads, MOST_BLAS_THREADS)) as pool:
        yield from pool.map(work, items)


def batches(count: int, size: int) -> list[slice]:
    """Slices that cut `count` items into runs of `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def _results(
    work: Callable[[T], R], items: Sequence[T], n_jobs: int | None, description: str | None, frames: int
) -> Iterator[R]:
    if getattr(_task, "running", False) or len(items) <= 1:
        yield from map(work, items)
        return
    with _libraries_on_one_thread():
        if n_jobs == 1:  # joblib's Dask backend would ignore it
            yield from track((_run(work, item) for item in items), len(items), description)
            return
        with with_processes(work, frames, n_jobs) as work, default_backend():
            pool = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
            shared = sent_once(work)  # it may hold every object, or a whole model
            tasks = (joblib.delayed(_run)(shared, item) for item in items)
            yield from track(pool(tasks), len(items), description)


def _run(work: Callable[[T], R], item: T) -> R:
    _task.running = True
    try:
        return work(item)
    finally:
        _task.running = False


@contextmanager
def _libraries_on_one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with one_blas_thread():
            yield
    finally:
        cv2.setNumThreads(threads)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only the BLAS libraries already loaded)

    return ThreadpoolController().select(user_api="blas")
