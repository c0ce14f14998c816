import itertools
import operator
import os
import threading

import cv2
import joblib
from threadpoolctl import threadpool_info, threadpool_limits

from fodlib.utils.parallel import TURN, on_blas_threads, parallel_map, parallel_stream


def place(_):
    return os.getpid(), threading.get_ident()


def test_one_job_stays_here_whatever_is_configured(monkeypatch):
    monkeypatch.setenv("FODLIB_SCHEDULER", "not an address")
    with joblib.parallel_config(backend="loky"):
        assert set(parallel_map(place, range(3), n_jobs=1)) == {place(0)}
    assert set(parallel_map(place, range(3), n_jobs=1)) == {place(0)}


def test_joblibs_configuration_chooses_the_backend_before_the_environment(monkeypatch):
    assert {process for process, _ in parallel_map(place, range(4), n_jobs=2)} == {os.getpid()}
    monkeypatch.setenv("FODLIB_SCHEDULER", "not an address")
    with joblib.parallel_config(backend="sequential"):
        assert set(parallel_map(place, range(4), n_jobs=2)) == {place(0)}


def test_a_stream_keeps_its_order_and_reads_only_a_little_ahead():
    numbers = itertools.count()
    assert list(itertools.islice(parallel_stream(operator.neg, numbers), 50)) == list(range(0, -50, -1))
    assert next(numbers) <= 50 + TURN * joblib.cpu_count()


def test_libraries_keep_to_one_thread_only_while_the_work_runs():
    def threads(_=None):
        return cv2.getNumThreads(), [
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        ]

    before = threads()
    for inside in parallel_stream(threads, iter(range(4))):
        assert set(inside[1]) <= {1}
        assert threads() == before


def test_blas_threads_are_taken_over_only_as_far_as_they_are_allowed(monkeypatch):
    monkeypatch.setenv("FODLIB_SCHEDULER", "not an address")
    assert list(on_blas_threads(operator.neg, range(9))) == list(range(0, -9, -1))
    with threadpool_limits(1):
        assert set(on_blas_threads(place, range(9))) == {place(0)}
