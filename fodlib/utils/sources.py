"""The library's own source files: in which order they may import each other, and whether they were edited.

Python goes on running the code that it loaded, whatever happens to the files. So `import fodlib` notes
the state of every file, and nothing is cached under the name of code that has changed since.
"""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import FunctionType

PACKAGE = Path(__file__).parents[1]
# Each imports only from those before it.
LAYERS = (
    "utils",
    "imaging",
    "learn",
    "features",
    "datasets",
    "methods.py",
    "scores.py",
    "plots.py",
    "evaluation.py",
    "detection",
    "model_files.py",
    "scenes.py",
    "training.py",
    "prediction.py",
    "assessment.py",
    "studies",
    "compendium",
    "cli",
)
KNOWN_CODE = {"builtins", "copyreg", "fodlib", "functools", "numpy", "pathlib", "sklearn"}
SUFFIXES = (".py", ".j2", ".html", ".css")
States = tuple[tuple[str, int, int], ...]


def source_digest(parts: Sequence[str]) -> str | None:
    """A hash of these parts of the package and of all that they can import; None if any was edited."""
    top = max((LAYERS.index(part.split("/")[0]) for part in parts), default=0)
    layers = LAYERS[: top + 1]
    if any(_states(layer) != _AT_IMPORT[layer] for layer in layers):
        return None
    return "".join(map(_digest, layers))


def is_foreign(value: object) -> bool:
    """Whether it is a class or a function of the user's, or of a library that we do not keep track of."""
    return isinstance(value, type | FunctionType) and value.__module__.split(".")[0] not in KNOWN_CODE


def _states(layer: str) -> States:
    """Each file of a layer, with when it was last written and its size."""
    path = PACKAGE / layer
    files = [f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names] or [str(path)]
    sources = sorted(file for file in files if file.endswith(SUFFIXES) and os.access(file, os.F_OK))
    statuses = zip(sources, map(os.stat, sources), strict=True)
    return tuple((file, status.st_mtime_ns, status.st_size) for file, status in statuses)


@cache
def _digest(layer: str) -> str:
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file, _, _ in _AT_IMPORT[layer])).hexdigest()


_AT_IMPORT = {layer: _states(layer) for layer in LAYERS}
