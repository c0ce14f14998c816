"""Run notebooks through papermill, on this Python, and collect what they publish."""

import os
import re
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import nbformat

from fodlib.compendium.notebooks import Notebook, Plan, title_of
from fodlib.utils.cache import entry, remember
from fodlib.utils.errors import FodlibError
from fodlib.utils.files import bundled
from fodlib.utils.user_code import is_address

MOST_KERNELS = 4  # each holds its own copy of the data
# Otherwise the garbage collector takes a third of the time of a kernel's imports, and most of its exit.
LESS_TIDYING = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)"
THREAD_LIMITS = ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


@dataclass(frozen=True)
class Execution:
    """What running one notebook gave: its entry in run.json, and its files by their place in the results."""

    record: dict[str, Any]
    files: dict[str, bytes]


def execute_all(plan: Plan, data_checksum: str | None) -> Iterator[Execution]:
    """Run several kernels at once, each with its share of the cores, and yield each as it finishes."""
    kernels = min(joblib.cpu_count(), MOST_KERNELS, len(plan))
    share = str(joblib.cpu_count() // kernels)
    limits = {name: os.environ.get(name, share) for name in THREAD_LIMITS}
    queue = _Queue(plan)
    tables = joblib.hash([file.read_bytes() for file in sorted(bundled("data").rglob("*.csv"))])
    with tempfile.TemporaryDirectory() as staging, _environment(FODLIB_STAGING=staging, **limits):

        def run_next() -> Execution:
            with queue.next_notebook() as notebook:
                return _execute_unless_unchanged(
                    data_checksum, tables, Path(staging), notebook, plan[notebook]
                )

        jobs = (joblib.delayed(run_next)() for _ in plan)
        yield from joblib.Parallel(kernels, "threading", return_as="generator_unordered")(jobs)


class _Queue:
    """Neighbours in a folder share work and would wait for each other, so kernels keep to a folder each."""

    def __init__(self, plan: Plan) -> None:
        sizes = Counter(notebook.folder for notebook in plan)
        self.waiting = sorted(plan, key=lambda notebook: -sizes[notebook.folder])
        self.running: list[str] = []
        self.lock = threading.Lock()

    @contextmanager
    def next_notebook(self) -> Iterator[Notebook]:
        with self.lock:
            notebook = min(self.waiting, key=lambda notebook: self.running.count(notebook.folder))
            self.waiting.remove(notebook)
            self.running.append(notebook.folder)
        yield notebook
        self.running.remove(notebook.folder)


def now() -> str:
    """The time, as run.json gives it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def _execute_unless_unchanged(
    data_checksum: str | None, tables: str, staging: Path, notebook: Notebook, values: dict[str, Any]
) -> Execution:
    inputs = notebook.name, notebook.path.read_bytes(), values, tables, "data" in values and data_checksum
    stored = None if _touches_unseen_files(notebook, values) else entry(inputs, ["compendium"])
    reused = stored is not None and stored.exists()
    execution = remember(stored, partial(_execute, notebook, values, staging))
    return Execution(execution.record | {"reused": reused}, execution.files)


def _touches_unseen_files(notebook: Notebook, values: dict[str, Any]) -> bool:
    """We hash the data set, but not the user's other photos or code, nor a file written to `out`."""
    if notebook.file or "out" in values:
        return True
    others = [value for name, value in _changed(notebook, values).items() if name != "data"]
    words = [str(word) for value in others for word in (value if isinstance(value, list) else [value])]
    return any(is_address(word) or _is_path(word) for word in words)


def _execute(notebook: Notebook, values: dict[str, Any], staging: Path) -> Execution:
    started = time.perf_counter()
    executed = _through_papermill(notebook, _changed(notebook, values))
    seconds = round(time.perf_counter() - started, 1)
    del executed.metadata["papermill"]  # it holds this machine's paths; run.json has the parameters
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    published = [output.metadata["fodlib"] for output in outputs if "fodlib" in output.get("metadata", {})]
    files = {name: (staging / name).read_bytes() for item in published for name in item["files"]}
    files[f"notebooks/{notebook.name}.ipynb"] = nbformat.writes(executed).encode()
    record = {
        "name": notebook.name,
        "title": title_of(executed) or notebook.path.stem,
        "parameters": values,
        "data_checksums": {item["data"]: item["checksum"] for item in published if item["checksum"]},
        "seconds": seconds,
        "finished": now(),
        "published": published,
        "files": sorted(files),
    }
    return Execution(record, files)


def _through_papermill(notebook: Notebook, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    import papermill
    from nbclient.exceptions import DeadKernelError

    from fodlib.compendium.kernel import ThisPython

    # The user's own notebook runs in its folder, as in Jupyter. --data and --method start from ours.
    folder = notebook.file.parent if notebook.file else Path.cwd()
    if folder != Path.cwd():
        parameters |= {name: _absolute(parameters[name]) for name in {"data", "methods"} & set(parameters)}
    settings = [] if notebook.file else [f"--IPKernelApp.code_to_run={LESS_TIDYING}"]
    try:
        return papermill.execute_notebook(
            nbformat.read(notebook.path, as_version=4),
            None,
            parameters,
            kernel_name="python3",
            language="python",
            kernel_manager_class=ThisPython,
            resources={"metadata": {"path": str(folder)}},
            progress_bar=False,
            request_save_on_cell_execute=False,
            extra_arguments=["--log-level=CRITICAL", "--HistoryManager.enabled=False", *settings],
        )
    except papermill.PapermillExecutionError as error:
        first_line = error.source.strip().partition("\n")[0]
        cause = re.sub(r"\s+", " ", f"{error.ename}: {error.evalue}")
        problem = f"{notebook.name} failed in cell [{error.exec_count}] `{first_line}`: {cause}"
        raise FodlibError(problem) from None
    except DeadKernelError:
        raise FodlibError(f"{notebook.name} failed: its kernel died, perhaps for lack of memory") from None


def _changed(notebook: Notebook, values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != notebook.parameters[name].default}


def _absolute(value: Any) -> Any:
    """A path, or an address in a file, as it reads from any folder."""
    if isinstance(value, list):
        return [_absolute(item) for item in value]
    if isinstance(value, str) and _is_path(re.sub(r":\w+$", "", value)):
        return str(Path(value).absolute())
    return value


def _is_path(word: str) -> bool:
    return bool(word) and os.path.exists(os.path.expanduser(word))  # noqa: PTH110, PTH111  (any text is safe)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """Set variables for the kernels to inherit."""
    before = os.environ.copy()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
