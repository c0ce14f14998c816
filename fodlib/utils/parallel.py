"""One way to spread work: over threads, or whatever backend `joblib.parallel_config` names, such as Dask.

Our kernels, NumPy and OpenCV release the interpreter lock, so threads go far; processes.py helps the
longest work. Work inside work runs serially, and BLAS and OpenCV keep to one thread meanwhile, so cores
are never oversubscribed.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

import cv2
import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from fodlib.utils.arrays import Array
from fodlib.utils.cluster import default_backend, sent_once, worker_count
from fodlib.utils.errors import FodlibError
from fodlib.utils.memory import keep_freed_memory
from fodlib.utils.processes import with_processes
from fodlib.utils.progress import track

T = TypeVar("T")
R = TypeVar("R")
TURN = 4  # items of a stream for each worker
MOST_BLAS_THREADS = 8  # each holds matrices of its own
_task = threading.local()
keep_freed_memory()  # every process that does our work imports this module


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


def parallel_stream(work: Callable[[T], R], items: Iterator[T], frames: int = 0) -> Iterator[R]:
    """As `parallel_map`, but a few items at a time, for more of them than memory holds."""
    first = list(islice(items, 2))
    items = chain(first, items)
    if _stays_here(first):
        yield from map(work, items)
        return
    with _workers(work, -1, frames) as results_of:
        while turn := list(islice(items, TURN * worker_count(-1))):
            with _libraries_on_one_thread():
                results = list(results_of(turn))
            yield from results


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a BLAS. When calls alternate, the idle threads of one starve the other's."""
    return _blas().limit(limits=1)


def on_blas_threads(work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, for linear algebra on shared arrays: in place of each of BLAS's threads, one takes whole items.

    It never leaves this process, and obeys whatever limit has been put on BLAS.
    """
    threads = min((pool.num_threads or 1 for pool in _blas().lib_controllers), default=1)
    if min(threads, len(items)) <= 1:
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
    if _stays_here(items):
        yield from map(work, items)
        return
    with _libraries_on_one_thread(), _workers(work, n_jobs, frames) as results_of:
        yield from track(results_of(items), len(items), description)


def _stays_here(items: Sequence[object]) -> bool:
    return getattr(_task, "running", False) or len(items) <= 1


@contextmanager
def _workers(
    work: Callable[[T], R], n_jobs: int | None, frames: int
) -> Iterator[Callable[[Iterable[T]], Iterator[R]]]:
    """A function from items to their results, which may be called many times."""
    if n_jobs == 1:  # joblib's Dask backend would ignore it
        yield partial(map, partial(_run, work))
        return
    with with_processes(work, frames, n_jobs) as work, default_backend():
        pool = joblib.Parallel(n_jobs, prefer="threads", return_as="generator")
        shared = sent_once(work)  # it may hold every object, or a whole model
        yield lambda items: pool(joblib.delayed(_run)(shared, item) for item in items)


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
