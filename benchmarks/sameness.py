"""Regenerate every table as if on another machine, and compare the CSV files byte for byte.

The last row installs the latest commit under FODLIB_OTHER_PYTHON: use the newest that the pins support.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path

import nbformat

from benchmarks.running import FODLIB, ONE_CORE, ROOT, run
from fodlib.compendium.notebooks import CLAIMS
from fodlib.utils.cache import CHECKSUM_SIZE

PAPERS = ("debris", "micro_parts", *CLAIMS)
ANOTHER_PROCESSOR = {
    "OPENBLAS_CORETYPE": "Sandybridge",
    "NUMBA_CPU_NAME": "generic",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX2,FP16,AVX,SSE4.2,SSE4.1",
    "OPENCV_IPP": "disabled",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
}


def measure(folder: Path) -> Iterator[list[str]]:
    def tables(cache: str, *names: str, fodlib: object = FODLIB, **variables: str) -> dict[str, bytes]:
        out = folder / f"results-{len(list(folder.iterdir()))}"
        run(fodlib, "reproduce", *names, "--out", out, FODLIB_CACHE=str(folder / cache), **variables)
        return {name: (out / name).read_bytes() for name in _untimed_tables(out)}

    def row(change: str, scope: str, found: dict[str, bytes]) -> list[str]:
        different = [name for name in found if found[name] != expected[name]]
        return [change, scope, str(len(found)), ", ".join(different) or "none"]

    yield ["Change", "Notebooks", "Tables compared", "Tables that differ"]
    expected = tables("plain", "all")
    _forget_executions(folder / "plain")
    yield row("A warm result cache", "papers and claims", tables("plain", *PAPERS))
    two_threads = dict.fromkeys(ONE_CORE, "2")
    yield row(
        "Two threads a notebook instead of one", "papers and claims", tables("two", *PAPERS, **two_threads)
    )
    python = os.environ.get("FODLIB_OTHER_PYTHON", sys.executable)
    run(python, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", "-c", "constraints.txt", f"git+{ROOT.as_uri()}")
    version = run(python, "--version").output.strip()
    change = (
        f"The oldest vector instructions in BLAS, Numba, OpenCV and NumPy, on a new install under {version}"
    )
    yield row(change, "all", tables("old", "all", fodlib=folder / "venv/bin/fodlib", **ANOTHER_PROCESSOR))


def _untimed_tables(out: Path) -> Iterator[str]:
    for path in out.rglob("*.ipynb"):
        for cell in nbformat.read(path, as_version=4).cells:
            if "nbval-ignore-output" not in cell.metadata.get("tags", []):
                records = (output.get("metadata", {}).get("fodlib", {}) for output in cell.get("outputs", []))
                yield from (
                    name for record in records for name in record.get("files", []) if name.endswith(".csv")
                )


def _forget_executions(cache: Path) -> None:
    """Keep the cached objects, features and predictions, but make the notebooks run again."""
    for path in cache.rglob("*.pickle"):
        if type(pickle.loads(path.read_bytes()[CHECKSUM_SIZE:])).__name__ == "Execution":
            path.unlink()
