"""A trained method in one file, which holds no code and outlives changes to fodlib's modules.

The file is an .npz archive. Its `fodlib.json` lists each step by a name of our own, with its parameters
and what it learnt; arrays stand beside it as .npy entries.
"""

import hashlib
import io
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

import fodlib
from fodlib.detection.finder import Finder
from fodlib.detection.framing import Framing
from fodlib.methods import TRAINABLE, Method
from fodlib.utils.errors import FodlibError
from fodlib.utils.files import atomic

FORMAT = 2  # raise it when an older fodlib would misread a new file
HEADER = "fodlib.json"
HEADER_LIMIT = 10**7  # bytes, unpacked
SIZE_LIMIT = 10**9
WORTH_PACKING = 10**7  # larger arrays are features, which shrink by a fifth and slow every `predict`
# The names on the left are in users' files, and never change. Those on the right are in `fodlib`.
STEPS = {
    "integrated-features": "IntegratedFeatures",
    "shape-features": "ShapeFeatures",
    "robust-features": "RobustFeatures",
    "pretrained-features": "PretrainedFeatures",
    "rough-set-selector": "RoughSetSelector",
    "elm": "ELMClassifier",
    "multi-kernel-elm": "MultiKernelELM",
    "svm": "SVMClassifier",
    "linear": "LinearClassifier",
}
FORMAT_1_ROBUST = {
    "blocks": ["edges", "shading", "outline", "rings", "parts", "color", "texture", "size"],
    "trim": False,
}
# What a file of format 1 means by leaving out a parameter, or a learnt attribute, that its step has gained.
FORMAT_1_VALUES: dict[str, dict[str, Any]] = {
    "integrated-features": {"view": "crop", "color_weight": 1.0, "shortlist": None},
    # The shape of a part.
    "shape-features": {"detect_symmetry": False},
    "rough-set-selector": {},
    # Ours.
    "robust-features": FORMAT_1_ROBUST,
    "pretrained-features": {"robust_settings": FORMAT_1_ROBUST | {"augment": True}, "quantised": False},
    "multi-kernel-elm": {"nearest_mirror_": True, "reach_": None, "familiarities_": np.empty(0)},
    # The papers' classifiers.
    "elm": {"familiarities_": np.empty(0)},
    "svm": {"familiarities_": np.empty(0)},
}
# What `train` adds to a method, as its attributes finder_ and framing_.
PARTS = {"finder": Finder, "framing": Framing}
Entries = dict[str, bytes]


def save_model(model: Pipeline, path: str | Path) -> None:
    """Write a fitted method to a file, whole or not at all.

    Parameters
    ----------
    model : from `train`, or one of `fodlib.methods.TRAINABLE` that you fitted yourself.
    path : where to. The only file that it will replace is another model.

    Examples
    --------
    >>> data = fodlib.load_dataset("rendered-parts").subset(slice(None, None, 8))
    >>> model = fodlib.make_method("moments-svm").fit(data.objects(), data.labels)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, Path(folder, "parts.fodlib"))
    """
    if not isinstance(model, Pipeline) or not hasattr(model, "classes_"):
        raise FodlibError("Only a fitted method can be saved: see fodlib.make_method")
    path = Path(path)
    arrays = Entries()
    check_destination(path)
    steps = [_packed_step(name, step, arrays) for name, step in model.steps]
    header = {"format": FORMAT, "fodlib": fodlib.__version__, "about": getattr(model, "about_", {})}
    parts = {
        name: _packed(vars(getattr(model, f"{name}_")), arrays)
        for name in PARTS
        if hasattr(model, f"{name}_")
    }
    header |= {"classes": model.classes_.tolist(), "steps": steps, "parts": parts}
    header["sha256"] = _digest(header, arrays)
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in {HEADER: json.dumps(header, indent=1).encode(), **arrays}.items():
            packing = zipfile.ZIP_DEFLATED if len(content) < WORTH_PACKING else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, packing)  # undated
        _check_size(archive, path)


def load_model(path: str | Path) -> Method:
    """Read a model file, of this version of fodlib or an earlier one.

    Parameters
    ----------
    path : a file from `fodlib train` or `save_model`.

    Returns
    -------
    The fitted method. If `train` made it, `about_` says from what.

    Examples
    --------
    >>> data = fodlib.load_dataset("rendered-parts").subset(slice(None, None, 8))
    >>> model = fodlib.make_method("moments-svm").fit(data.objects(), data.labels)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, Path(folder, "parts.fodlib"))
    ...     load_model(Path(folder, "parts.fodlib")).classes_.tolist() == model.classes_.tolist()
    True
    """
    if not isinstance(path, str | os.PathLike):
        raise FodlibError(f"load_model takes the path of a model file, not {type(path).__name__}")
    with _opened(Path(path)) as archive:
        header = json.loads(_read(archive, HEADER))
        if header["format"] > FORMAT or any(step["kind"] not in STEPS for step in header["steps"]):
            raise FodlibError(f"{path} was saved by a newer fodlib. Upgrade fodlib to open it.")
        arrays = {name: _read(archive, name) for name in archive.namelist() if name != HEADER}
        if header["sha256"] != _digest(header, arrays):
            raise ValueError("the checksum differs")
        steps = map(_upgraded, header["steps"]) if header["format"] == 1 else header["steps"]
        model = Method([(step["name"], _unpacked_step(step, arrays)) for step in steps])
        model.about_ = header["about"]
        for name, values in header.get("parts", {}).items():
            setattr(model, f"{name}_", PARTS[name](**_unpacked(values, arrays)))
        if header["format"] == 1 and "frame" in model.about_:
            model.framing_ = Framing(sizes=[model.about_["frame"]])
        return model


def check_destination(path: Path) -> None:
    """Refuse a place where a model cannot be saved, or would replace something else."""
    if path.exists() and not _begins_as_model(path):
        raise FodlibError(f"Will not overwrite {path}: it is not a fodlib model.")
    try:
        tempfile.TemporaryFile(dir=next(up for up in path.absolute().parents if up.exists())).close()
    except OSError as error:
        raise FodlibError(f"Cannot write {path}: {error.strerror}") from None


def _begins_as_model(path: Path) -> bool:
    """Is it a zip archive whose first entry is our header? A model that was cut short still is."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(30 + len(HEADER))  # an entry's name follows 30 bytes of fixed fields
    return start.startswith(b"PK") and start[30:] == HEADER.encode()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """A model's archive. Whatever goes wrong in reading it becomes a FodlibError."""
    if not path.is_file():
        raise FodlibError(f"There is no model file at {path}. `fodlib train` makes one.")
    with path.open("rb") as file:
        ours = _begins_as_model(path)
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(archive, path)
                yield archive
        except FodlibError:
            raise
        except Exception as error:  # zipfile, zlib, json and NumPy raise many kinds
            fault = "is cut off or damaged: copy or train it again" if ours else "is not a fodlib model"
            raise FodlibError(f"{path} {fault}.") from error


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    sizes = [entry.file_size for entry in archive.infolist()]
    if archive.getinfo(HEADER).file_size > HEADER_LIMIT or sum(sizes) > SIZE_LIMIT:
        raise FodlibError(f"{path} is over the limit for a model: 1 GB unpacked, with 10 MB of JSON.")


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as entry:
        return entry.read(archive.getinfo(name).file_size)  # never unpack more than was declared


def _digest(header: dict[str, Any], arrays: Entries) -> str:
    texts = [json.dumps(header[key]).encode() for key in ("steps", "parts") if key in header]
    return hashlib.sha256(b"".join([*texts, *map(arrays.__getitem__, sorted(arrays))])).hexdigest()


def _packed_step(name: str, step: Any, arrays: Entries) -> dict[str, Any]:
    kind = next((kind for kind, public in STEPS.items() if public == type(step).__name__), None)
    if kind is None or type(step) is not getattr(fodlib, STEPS[kind]):
        raise FodlibError(f"A model file cannot hold {type(step).__name__}. Use {', '.join(TRAINABLE)}.")
    learnt = {key: value for key, value in vars(step).items() if _is_learnt(key)}
    parameters = _packed(step.get_params(), arrays)
    return {"name": name, "kind": kind, "parameters": parameters, "learnt": _packed(learnt, arrays)}


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """A step of format 1, as the setting of today's step that computes the same."""
    values = FORMAT_1_VALUES[stored["kind"]]
    parameters = {key: value for key, value in values.items() if not _is_learnt(key)}
    learnt = {key: value for key, value in values.items() if _is_learnt(key)}
    return stored | {"parameters": parameters | stored["parameters"], "learnt": learnt | stored["learnt"]}


def _unpacked_step(stored: dict[str, Any], arrays: Entries) -> Any:
    step = getattr(fodlib, STEPS[stored["kind"]])(**_unpacked(stored["parameters"], arrays))
    vars(step).update({k: v for k, v in _unpacked(stored["learnt"], arrays).items() if _is_learnt(k)})
    return step


def _is_learnt(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")


def _packed(value: Any, arrays: Entries) -> Any:
    """The value as JSON, with each array moved into `arrays` and a reference left in its place."""
    if isinstance(value, np.ndarray | np.generic):
        name = f"{len(arrays)}.npy"
        content = io.BytesIO()
        np.save(content, np.array(value.tolist()) if value.dtype == object else value, allow_pickle=False)
        arrays[name] = content.getvalue()
        return {"$array": name}
    if isinstance(value, dict):
        return {key: _packed(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item, arrays) for item in value]
    if not isinstance(value, str | int | float | None):
        raise FodlibError(f"A model file holds only arrays, numbers and text, not {type(value).__name__}")
    return value


def _unpacked(value: Any, arrays: Entries) -> Any:
    if isinstance(value, dict) and "$array" in value:
        return np.load(io.BytesIO(arrays[value["$array"]]), allow_pickle=False)[()]
    if isinstance(value, dict):
        return {key: _unpacked(item, arrays) for key, item in value.items()}
    return [_unpacked(item, arrays) for item in value] if isinstance(value, list) else value
