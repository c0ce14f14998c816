"""How a data set's objects sit in their frames, and so how to cut out new objects to look the same.

Size and sharpness are features. They must mean the same in training and in prediction, so both cut
their objects through one `Framing`, which brings every frame to the usual resolution for its proportions.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from fodlib.datasets.dataset import Boxes, Dataset, Source
from fodlib.detection.collages import sticker_of
from fodlib.detection.finder import View
from fodlib.imaging.localisation import locate_all
from fodlib.imaging.objects import CROP_SIDE, Needs, Object, cut_out, overlap, resize, whole_object
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array

SAME_OBJECT = 0.5  # the least IoU of a found box and its annotation
SURVEYED = 60  # frames
WELL_OUTLINED = 0.8  # the share of annotated objects that `locate_all` must find, for its boxes to be used
CLOSE = 0.6  # an object fills this much of a close-up's width or height
TIGHT = 0.85  # and this much of a tight crop's
OTHER_SCALE = 1.5  # sizes that differ by more come from another camera or distance


@dataclass(frozen=True)
class Framing:
    """The default is that of a model which knows nothing of its training frames.

    Parameters
    ----------
    boxes : "located", "annotated" or "whole".
    outlined : whether objects are boxed as `locate_all` does it, rather than as the annotations do.
    sizes : for each of the frames' proportions, the usual shorter and longer side.
    fill : how much of its frame's width or height a typical object takes up.
    longest : the longest side of any frame.
    length : a typical object's longer side, at the usual size.
    """

    boxes: Boxes = "located"
    outlined: bool = True
    sizes: Sequence[Sequence[int]] = ()
    fill: float = 0
    longest: int = 0
    length: float = 0

    @property
    def close_ups(self) -> bool:
        """Whether each training picture showed one object and little else."""
        return self.fill >= CLOSE

    def is_close_up(self, frame: Image) -> bool:
        """Is the frame likely to be another close-up, rather than a scene?"""
        return self.close_ups and max(frame.shape[:2]) <= OTHER_SCALE * self.longest

    def main_box(self, view: View) -> Array:
        """The box of a frame's one object, if any.

        A close-up in which nothing is located is all object. So is a tight crop with only a detail located.
        """
        if self.boxes == "whole":
            return view.whole
        main = view.located[:1]
        least = CLOSE if self.fill >= TIGHT else 0
        return view.whole if self.is_close_up(view.frame) and _fill(view.frame, main) <= least else main

    def zoom(self, frame: Image) -> float:
        """What brings a frame to the usual size for its proportions; 1 if no training frame had them."""
        shorter, longer = sorted(frame.shape[:2])
        return next((size[1] / longer for size in self.sizes if _in_proportion(size, (shorter, longer))), 1)

    def cut(self, frame: Image, boxes: Array, needs: Needs = "photo") -> list[Object]:
        """The objects in these boxes, at the scale of the training objects."""
        in_scene = self.close_ups and len(boxes) > 0 and _fill(frame, boxes) < self.fill / 2
        zoom = self._zoom_of_scene(frame, boxes) if in_scene else self.zoom(frame)
        objects = []
        for box in boxes:
            if self.boxes == "whole":
                picture = (
                    self._close_up_of(frame, box, zoom)
                    if in_scene
                    else frame[box[1] : box[3], box[0] : box[2]]
                )
                objects.append(_zoomed(whole_object(picture), 1 if in_scene else zoom).keeping(needs))
                continue
            item = cut_out(frame, box)
            # A frame that the object fills may be a crop, and then its pixels are those of a usual frame.
            is_crop = zoom > 1 and not self.close_ups and item.extent > max(frame.shape[:2]) / 2
            scaled = _zoomed(item, 1 if is_crop else zoom).keeping(needs)
            objects.append(drop_neighbours_pieces(scaled, box, boxes))
        return objects

    def _zoom_of_scene(self, frame: Image, boxes: Array) -> float:
        """Close-ups say nothing of a scene's size. Its pixels are taken for theirs, unless that cannot be."""
        zoom = self.length / float(np.median((boxes[:, 2:] - boxes[:, :2]).max(axis=1)))
        if self.is_close_up(frame):
            return self.zoom(frame)
        return 1 if 1 / OTHER_SCALE < zoom < OTHER_SCALE else zoom

    def _close_up_of(self, frame: Image, box: Array, zoom: float) -> Image:
        """A picture of one object of a scene, with as much around it as the training pictures had."""
        sides = box[2:] - box[:2]
        span = np.maximum(sides, self.sizes[0][1] / zoom) if self.sizes else sides / self.fill
        start = np.maximum((box[:2] + box[2:] - span) / 2, 0).astype(int)
        end = start + np.ceil(span).astype(int)
        crop = frame[start[1] : end[1], start[0] : end[0]]
        return resize(crop, math.ceil(zoom * crop.shape[1]), math.ceil(zoom * crop.shape[0]))


def drop_neighbours_pieces(item: Object, box: Array, boxes: Array) -> Object:
    """A slanted object's box may take in part of a neighbour. Clear such pieces from its mask."""
    if len(boxes) == 1:
        return item
    ious = overlap(boxes, box)
    others = boxes[(ious > 0) & (ious < 1)]
    if len(others):
        _, pieces, facts, centres = cv2.connectedComponentsWithStats(item.mask.view(np.uint8))
        for piece in 1 + np.argsort(facts[1:, cv2.CC_STAT_AREA], kind="stable")[:-1]:
            centre = in_frame(centres[piece], replace(item, box=tuple(box)))
            if ((others[:, :2] <= centre) & (centre < others[:, 2:])).all(axis=1).any():
                item.mask[pieces == piece] = False
    return item


def in_frame(point: Array, item: Object) -> Array:
    """Where a point of an object's crop lies in its frame."""
    corner = (np.add(item.box[:2], item.box[2:]) - item.extent) // 2
    return (corner + (point + 0.5) * item.extent / CROP_SIDE - 0.5).round(6)


class _Glance(NamedTuple):
    """What the survey notes of a labelled object."""

    sides: tuple[int, int]
    fill: float
    length: float  # as a share of the frame's longer side
    outlined: bool
    alone: bool


def survey(data: Dataset, boxes: Boxes) -> Framing:
    """The framing of a data set, from a sample of its frames. It does not look at the labels."""
    images = data.table["image"].unique()
    sample = data.subset(data.table["image"].isin(images[:: 1 + len(images) // SURVEYED]).to_numpy())
    glances = sample.map_frames(partial(_glance_at, data.source), "Looking at the frames")
    sides, fills, lengths, outlined, alone = zip(*glances, strict=True)
    fill = float(np.median([fill for fill in fills if fill] or [0]))
    framing = Framing(
        boxes,
        outlined=boxes != "annotated" and bool(np.mean(outlined) >= WELL_OUTLINED and np.mean(alone) > 0.5),
        fill=round(fill, 3),
        longest=max(longer for _, longer in sides),
    )
    sizes = _usual_sizes(sides, least=len(sides) / 2 if framing.close_ups or boxes == "whole" else 0)
    usual = [next((size for size in sizes if _in_proportion(size, own)), own) for own in sides]
    in_pixels = [length * size[1] for length, size in zip(lengths, usual, strict=True) if length]
    return replace(framing, sizes=sizes, length=round(float(np.median(in_pixels or [0])), 1))


def _glance_at(source: Source, job: tuple[str, Array]) -> list[_Glance]:
    image, annotations = job
    frame = source.read(image)
    shorter, longer = sorted(frame.shape[:2])
    located = np.array(locate_all(frame), int).reshape(-1, 4)
    glances = []
    for corners in annotations:
        boxed = not np.isnan(corners).any()
        box = corners[None] if boxed else located[:1]
        outlined = not boxed or overlap(located, corners).max(initial=0) >= SAME_OBJECT
        length = _length(cut_out(frame, box[0])) if len(box) else 0
        glances.append(
            _Glance((shorter, longer), _fill(frame, box), length / longer, outlined, len(annotations) == 1)
        )
    return glances


def _length(item: Object) -> float:
    """The object's own longer side, which in a close-up may be less than its box's."""
    opaque = sticker_of(item, close_up=True)[..., 3] > 127
    return max(cv2.boundingRect(opaque.view(np.uint8))[2:]) * item.extent / len(opaque)


def _usual_sizes(sides: Sequence[tuple[int, int]], least: float) -> list[list[int]]:
    """The commonest size in each proportion, if it occurs more than `least` times.

    Crops of many sizes have no usual one: there it is the objects that differ, and not the resolution.
    """
    sizes: list[list[int]] = []
    for size, count in Counter(sides).most_common():
        if count > least and not any(_in_proportion(size, known) for known in sizes):
            sizes.append(list(size))
    return sizes


def _in_proportion(first: Sequence[int], second: Sequence[int]) -> bool:
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= 0.01


def _fill(frame: Image, boxes: Array) -> float:
    """The most of the frame's width or height that any of the boxes takes up."""
    return float(((boxes[:, 2:] - boxes[:, :2]) / frame.shape[1::-1]).max(initial=0))


def _zoomed(item: Object, zoom: float) -> Object:
    if zoom == 1:
        return item
    x0, y0, x1, y1 = item.box
    resized = replace(item, box=(0, 0, math.ceil((x1 - x0) * zoom), math.ceil((y1 - y0) * zoom)))
    return replace(resized, patch=item.view(min(resized.extent, len(item.patch))))
