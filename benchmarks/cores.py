"""What a second core gains: in `predict`, and as a Dask worker."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.photos import write_clips
from benchmarks.running import FODLIB, ONE_CORE, run

ROUNDS = 2
PREDICT = """
import sys, time, fodlib.prediction
model = fodlib.load_model(sys.argv[1])
next(fodlib.prediction.predict_files(model, sys.argv[2]))
started = time.perf_counter()
list(fodlib.prediction.predict_files(model, sys.argv[2]))
print(time.perf_counter() - started)
"""
EVALUATE = """
import sys, time, fodlib
fodlib.evaluate("robust", fodlib.load_dataset("rendered-clips").subset(slice(None, None, 5)))
started = time.perf_counter()
fodlib.evaluate("robust", fodlib.load_dataset(sys.argv[1]))
print(time.perf_counter() - started)
"""


def measure(folder: Path) -> Iterator[list[str]]:
    few, many = (write_clips(folder / str(count), count) for count in (1500, 6000))
    model = folder / "model.fodlib"
    run(FODLIB, "train", few, "--out", model, "--method", "robust")

    def in_python(cores: int) -> float:
        return float(run(sys.executable, "-c", PREDICT, model, few, **_limited_to(cores)).output)

    def by_command(photos: Path, cores: int) -> float:
        return run(FODLIB, "predict", model, photos, **_limited_to(cores)).seconds

    yield ["Work, with `robust`", "One", "Two", "Speed-up"]
    yield _row("Cores: `predict_files`, 1,500 frames", in_python)
    yield _row("Cores: `fodlib predict`, with its start, 1,500 frames", partial(by_command, few))
    yield _row("Cores: `fodlib predict`, with its start, 6,000 frames", partial(by_command, many))
    yield _row("Dask workers of one core: `evaluate`, 1,500 files", partial(_evaluate_on_dask, few))


def _row(work: str, seconds_with: Callable[[int], float]) -> list[str]:
    one, two = np.min([[seconds_with(1), seconds_with(2)] for _ in range(ROUNDS)], axis=0)
    return [work, f"{one:.1f} s", f"{two:.1f} s", f"**{one / two:.2f}×**"]


def _limited_to(cores: int) -> dict[str, str]:
    return dict.fromkeys(ONE_CORE, str(cores))


def _evaluate_on_dask(photos: Path, workers: int) -> float:
    """Seconds from an empty cache, once the workers have loaded fodlib. Needs the `cluster` extra.

    With a single worker joblib stays in the calling process, so that time includes no sending.
    """
    from distributed import LocalCluster

    variables = ONE_CORE | {"FODLIB_CACHE": tempfile.mkdtemp(dir=photos.parent)}
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=variables
    ) as cluster:
        variables = variables | {"FODLIB_SCHEDULER": cluster.scheduler_address}
        return float(run(sys.executable, "-c", EVALUATE, photos, **variables).output)
