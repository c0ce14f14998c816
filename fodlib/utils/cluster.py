"""Send joblib's work, and so ours, to a Dask scheduler."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from fodlib.utils.errors import FodlibError


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """`joblib.parallel_config(backend="dask")`, with a client of the scheduler at this address."""
    try:
        from dask import config
        from distributed import Client
    except ImportError:
        raise FodlibError("A scheduler needs Dask. In the fodlib folder: pip install '.[cluster]'") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise FodlibError(f"No Dask scheduler answers at {address}: {error}") from None
    large_tasks_are_meant = config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
    with client, large_tasks_are_meant, joblib.parallel_config(backend="dask"):
        yield


def default_backend() -> AbstractContextManager[None]:
    """The cluster in FODLIB_SCHEDULER, unless the caller has configured joblib to use another backend."""
    address = os.environ.get("FODLIB_SCHEDULER")
    return on_cluster(address) if address and not _backend_is_chosen() else nullcontext()


def uses_own_threads() -> bool:
    """Whether nobody has named a cluster or another backend."""
    return not os.environ.get("FODLIB_SCHEDULER") and not _backend_is_chosen()


def worker_count(n_jobs: int | None) -> int:
    """How many workers `n_jobs` means now: threads, unless another backend is chosen."""
    backend, _ = get_active_backend(prefer="threads")
    return int(backend.effective_n_jobs(n_jobs))


def sent_once(value: object) -> Any:
    """An argument for many tasks: on a cluster, a reference to one copy on each worker; else the value.

    It is a task's result, which Dask makes again if a worker dies. Scattered data would be lost.
    """
    backend, _ = get_active_backend()
    client = getattr(backend, "client", None)
    if client is None or joblib.effective_n_jobs(-1) == 1:  # joblib keeps the work of one core here
        return value
    reference = client.submit(lambda: value, pure=False)
    try:
        client.replicate([reference])  # or the first tasks would all queue at the one worker that has it
    except (AssertionError, ValueError):  # a worker left meanwhile
        return value
    return reference


def _backend_is_chosen() -> bool:
    """A chosen backend overrides any preference."""
    return len({type(get_active_backend(prefer)[0]) for prefer in ("threads", "processes")}) == 1
