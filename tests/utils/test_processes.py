import multiprocessing
import operator
import os
import time
from functools import partial

import joblib
import numpy as np
import pytest

import fodlib
from fodlib.utils import processes
from fodlib.utils.parallel import parallel_map

LONG = processes.FRAMES_A_PROCESS
HERE = os.getpid()


def processes_used(work=operator.call, frames=LONG):
    return set(parallel_map(work, [lambda: time.sleep(0.2) or os.getpid()] * 4, n_jobs=2, frames=frames))


def test_only_long_work_gets_another_process():
    assert len(processes_used()) == 2
    assert processes_used(frames=LONG - 1) == {HERE}


def test_work_stays_here_if_another_process_might_do_it_differently(monkeypatch):
    assert processes_used(lambda item: item()) == {HERE}
    with joblib.parallel_config(backend="threading"):
        assert processes_used() == {HERE}
    monkeypatch.setattr(processes, "source_digest", lambda _: None)
    assert processes_used() == {HERE}


@pytest.mark.filterwarnings("error")
def test_a_process_that_may_have_no_children_uses_its_threads(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert processes_used() == {HERE}


def test_networks_are_never_loaded_twice():
    work = partial(fodlib.PretrainedFeatures().transform)
    with processes.with_processes(work, LONG, n_jobs=2) as shared:
        assert shared is work


def test_a_process_that_dies_loses_no_item():
    def item(number, parent=HERE):
        time.sleep(0.1)
        return number if os.getpid() == parent else os._exit(1)

    items = [partial(item, number) for number in range(6)]
    assert parallel_map(operator.call, items, n_jobs=2, frames=LONG) == list(range(6))


def test_an_error_in_another_process_arrives_as_it_is():
    def item(parent=HERE):
        time.sleep(0.2)
        if os.getpid() != parent:
            raise fodlib.FodlibError("unreadable")

    with pytest.raises(fodlib.FodlibError, match="unreadable"):
        parallel_map(operator.call, [item] * 4, n_jobs=2, frames=LONG)


def test_features_are_the_same_from_another_process(monkeypatch):
    objects = fodlib.load_dataset("rendered-clips").subset(slice(None, None, 5)).objects()
    expected = fodlib.RobustFeatures(n_jobs=1).transform(objects)
    monkeypatch.setattr(processes, "FRAMES_A_PROCESS", 1)
    np.testing.assert_array_equal(fodlib.RobustFeatures(n_jobs=2).transform(objects), expected)
