"""Label the objects in images and videos, a few pictures at a time, so that memory stays small."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from fodlib.detection import NO_OBJECT
from fodlib.imaging.drawing import as_jpeg, reduced_to, stand_in_names, with_boxes
from fodlib.imaging.objects import Object
from fodlib.imaging.pictures import Picture, picture_batches, picture_files, picture_names
from fodlib.imaging.types import Box, Image
from fodlib.scenes import check_model, find_objects, name_objects
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import parallel_stream

COLUMNS = ("path", "label", "score", "x0", "y0", "x1", "y1")
COUNT_COLUMNS = ("path", "label", "count")
BATCH = 48  # pictures at a time on each core
DRAWING_BATCH = 4  # one to be drawn on takes far more memory
DRAWING_SIDE = 1600  # larger photos are reduced to this


class Prediction(NamedTuple):
    """One object of a picture."""

    label: str  # a class, or "unknown"
    score: float  # the probability of the likeliest class
    box: Box


class Result(NamedTuple):
    """What one picture gave: its objects, most prominent first, or why it could not be read."""

    path: Path
    predictions: list[Prediction]
    problem: str | None = None
    drawing: bytes = b""  # a JPEG, if asked for

    def rows(self) -> list[tuple[Any, ...]]:
        """The `COLUMNS` for each object. A frame with none gets one row that says so."""
        rows = [(str(self.path), label, round(score, 4), *box) for label, score, box in self.predictions]
        return rows if rows or self.problem else [(str(self.path), NO_OBJECT, *[None] * 5)]

    def counts(self) -> list[tuple[str, str, int]]:
        """The `COUNT_COLUMNS` for each label in the picture. A frame with no object gets a count of 0."""
        counts = Counter(label for label, _, _ in self.predictions)
        rows = [(str(self.path), label, counts[label]) for label in sorted(counts)]
        return rows if rows or self.problem else [(str(self.path), NO_OBJECT, 0)]


class _Look(NamedTuple):
    """All that we keep of a frame while its batch is read."""

    objects: list[Object]
    boxes: list[Box]
    problem: str | None = None
    canvas: Image | None = None
    scale: float = 1


def predict_files(
    model: Any, *paths: str | Path, all_objects: bool = False, draw: bool = False, always_name: bool = False
) -> Iterator[Result]:
    """Label images, and each frame of videos, as `fodlib predict` does.

    Parameters
    ----------
    model : from `train` or `load_model`.
    paths : files and folders.
    all_objects : label every object, not only the main one.
    draw : give each result a JPEG with labelled boxes.
    always_name : give the likeliest class even of an object that is unlike them all.

    Returns
    -------
    A `Result` for each picture, in order, as it is ready.

    Examples
    --------
    >>> import fodlib, skimage.data
    >>> data = fodlib.load_dataset("rendered-parts").subset(slice(None, None, 8))
    >>> model = fodlib.make_method("moments-svm").fit(data.objects(), data.labels)
    >>> [result] = predict_files(model, Path(skimage.data.__file__).with_name("coins.png"))
    >>> len(result.predictions)
    1
    """
    check_model(model)
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise FodlibError("Give paths, as in predict_files(model, *paths). scenes.identify takes an array.")
    files = picture_files(paths)
    cores = joblib.cpu_count()
    count = sum(len(picture_names(file)) for file in files)
    batches = picture_batches(files, size=min(DRAWING_BATCH if draw else BATCH, count // cores + 1))
    work = partial(_predict_batch, model, all_objects, draw, always_name)
    for results in parallel_stream(work, batches, frames=len(files)):
        yield from results


def _predict_batch(
    model: Any, all_objects: bool, draw: bool, always_name: bool, pictures: list[Picture]
) -> list[Result]:
    looks = [_look_at(model, picture, all_objects, draw) for picture in pictures]
    names = iter(name_objects(model, [item for look in looks for item in look.objects], always_name))
    results = []
    for picture, look in zip(pictures, looks, strict=True):
        named = zip(look.boxes, names, strict=False)
        found = [Prediction(str(label), score, box) for box, (label, score) in named]
        drawing = b"" if look.canvas is None else _drawing(model, look.canvas, look.scale, found)
        results.append(Result(picture.path, found, look.problem, drawing))
    return results


def _drawing(model: Any, canvas: Image, scale: float, found: list[Prediction]) -> bytes:
    stand_ins = stand_in_names(model.classes_)
    names = [stand_ins.get(one.label, one.label) for one in found]
    tags = [(f"{name} {one.score:.0%}", one.box) for name, one in zip(names, found, strict=True)]
    return as_jpeg(with_boxes(canvas, tags or [(NO_OBJECT, (0, 0, 0, 0))], scale, names))


def _look_at(model: Any, picture: Picture, all_objects: bool, draw: bool) -> _Look:
    try:
        frame = picture.read()
    except FodlibError as error:
        return _Look([], [], problem=str(error))
    corners, objects = find_objects(model, frame, all_objects)
    boxes = [tuple(box) for box in corners.tolist()]
    return _Look(objects, boxes, None, *reduced_to(DRAWING_SIDE, frame)) if draw else _Look(objects, boxes)
