"""Compute shared work once, across notebooks, processes and runs.

An entry's name is a hash of its inputs, of the source code that makes it and of the numerical
libraries' versions, so a stale entry is never found. What such a name cannot pin down is not cached:
the user's own code, an estimator with no seed, and a library file edited since it was imported.
An entry appears atomically, under a lock, and opens with a checksum of its content.
"""

import hashlib
import io
import os
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import joblib
from filelock import FileLock

from fodlib.utils.errors import FodlibError
from fodlib.utils.files import atomic, cache_folder
from fodlib.utils.sources import is_foreign, source_digest

T = TypeVar("T")
LIBRARIES = ("numba", "numpy", "opencv-python-headless", "pandas", "pillow", "scikit-learn", "scipy")
SIZE_LIMIT = 4 * 2**30
CHECKSUM_SIZE = hashlib.sha256().digest_size


class Entry(NamedTuple):
    """The file that holds, or will hold, a result; and the parts of the package that make it."""

    path: Path
    code: Sequence[str]

    def exists(self) -> bool:
        return self.path.exists()


def entry(inputs: object, code: Sequence[str]) -> Entry | None:
    """Where the result of running `code` on `inputs` is kept, or None if it must not be.

    `code` names files or folders of the package. Whatever they can import counts too.
    """
    sources = source_digest(code)
    if sources is None or not _is_repeatable(inputs):
        return None
    name = joblib.hash((inputs, sources, library_versions()), "sha1")
    return Entry(cache_folder() / f"{name}.pickle", code)


def remember(stored: Entry | None, compute: Callable[[], T]) -> T:
    """The result at an `entry`, computed first if nobody has yet."""
    if stored is None:
        return compute()
    path = stored.path
    _make_writable_folder(path.parent)
    with FileLock(path.with_suffix(".lock")):
        with suppress(OSError, pickle.UnpicklingError):
            return _load(path)
        result = compute()
        if source_digest(stored.code):  # the work may have imported a file that was edited meanwhile
            _store(path, result)
    _drop_least_used(path.parent)
    return result


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that compute our numbers."""
    return {name: version(name) for name in LIBRARIES}


def _is_repeatable(inputs: object) -> bool:
    try:
        _RepeatableOnly(io.BytesIO()).dump(inputs)
    except (pickle.PicklingError, TypeError):
        return False
    return True


class _RepeatableOnly(pickle.Pickler):
    """Visits everything inside a value, and stops at foreign code or a missing seed."""

    def reducer_override(self, value: object) -> Any:
        if is_foreign(value) or getattr(value, "random_state", 0) is None:
            raise pickle.PicklingError(value)
        if not isinstance(value, type) and hasattr(value, "get_params"):  # a forest seeds its own trees
            return tuple, ([type(value), value.get_params(deep=False)],)
        return NotImplemented


def _make_writable_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise FodlibError(f"Cannot write to {folder}; set FODLIB_CACHE to a folder that is yours")


def _load(path: Path) -> Any:
    with path.open("rb") as file:
        if file.read(CHECKSUM_SIZE) != _checksum(file, path):
            raise pickle.UnpicklingError(f"{path} is damaged")
        file.seek(CHECKSUM_SIZE)
        result = pickle.load(file)
    path.touch()
    return result


def _store(path: Path, result: object) -> None:
    with atomic(path) as temporary, temporary.open("w+b") as file:
        file.seek(CHECKSUM_SIZE)
        pickle.dump(result, file, protocol=5)
        checksum = _checksum(file, path)
        file.seek(0)
        file.write(checksum)


def _checksum(file: Any, path: Path) -> bytes:
    """Of the entry's name and content, so that another entry's file is not believed either."""
    file.seek(CHECKSUM_SIZE)
    return hashlib.file_digest(file, lambda: hashlib.sha256(path.name.encode())).digest()


def _drop_least_used(folder: Path) -> None:
    with suppress(OSError):  # another run may be tidying too
        size = 0
        for path in sorted(folder.glob("*.pickle"), key=lambda path: -path.stat().st_mtime):
            size += path.stat().st_size
            if size > SIZE_LIMIT:
                path.unlink()
