"""What a second core gains: in `predict`, and as a Dask worker of `evaluate`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.photos import write_clips
from benchmarks.running import FODLIB, ONE_CORE, run

IN_PYTHON = """
import sys, time, fodlib.prediction
model = fodlib.load_model(sys.argv[1])
next(fodlib.prediction.predict_files(model, sys.argv[2]))
started = time.perf_counter()
list(fodlib.prediction.predict_files(model, sys.argv[2]))
print(time.perf_counter() - started)
"""


def measure(folder: Path) -> Iterator[list[str]]:
    def row(work: str, one: float, two: float) -> list[str]:
        return [work, f"{one:.1f} s", f"{two:.1f} s", f"**{one / two:.2f}×**"]

    yield ["Work", "One", "Two", "Speed-up"]
    few, many = (write_clips(folder / str(count), count) for count in (1500, 6000))
    model = folder / "model.fodlib"
    run(FODLIB, "train", few, "--out", model, "--method", "robust")
    run(FODLIB, "predict", model, next(few.rglob("*.jpg")))  # compiles the kernels
    settings = [dict.fromkeys(ONE_CORE, cores) for cores in "12"]
    seconds = [float(run(sys.executable, "-c", IN_PYTHON, model, few, **cores).output) for cores in settings]
    yield row("Cores: `predict_files`, `robust`, 1,500 frames", *seconds)
    for photos in (few, many):
        seconds = [run(FODLIB, "predict", model, photos, **cores).seconds for cores in settings]
        yield row(f"Cores: `fodlib predict`, with its start, {int(photos.name):,} frames", *seconds)
    seconds = [_evaluate_on_dask(many, workers, folder / f"cache-{workers}") for workers in (1, 2)]
    yield row("Dask workers of one core: `evaluate`, `robust`, 6,000 frames", *seconds)


def _evaluate_on_dask(photos: Path, workers: int, cache: Path) -> float:
    """Seconds from an empty cache, once the workers have loaded fodlib. Needs the `cluster` extra.

    With a single worker joblib stays in the calling process, so that time includes no sending.
    """
    from distributed import LocalCluster

    variables = ONE_CORE | {"FODLIB_CACHE": str(cache)}
    code = "import sys, fodlib; fodlib.evaluate('robust', fodlib.load_dataset(sys.argv[1]))"
    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, env=variables
    ) as cluster:
        variables = variables | {"FODLIB_SCHEDULER": cluster.scheduler_address}
        run(sys.executable, "-c", code, "rendered-clips", **variables)
        return run(sys.executable, "-c", code, photos, **variables).seconds
