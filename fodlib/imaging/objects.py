"""An object cut out of its frame: what every method takes as input."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from fodlib.imaging.types import Box, Image, as_box, as_rgb
from fodlib.utils.arrays import Array
from fodlib.utils.errors import FodlibError
from fodlib.utils.lazy import lazy

CROP_SIDE = 64  # the debris paper's
PATCH_SIDE = 128
PHOTO_SIDE = 300  # usual for Caltech-101
MARGIN = 1.25  # a patch's side, as a multiple of the box's longer side
FROM_A_FILE = "fodlib.imaging.localisation.main_object(fodlib.read_image(path)) makes one from a file."
Needs = Literal["crop", "patch", "photo"]  # the most of an object that a method looks at


@dataclass(frozen=True, eq=False)
class Object:
    """A square patch around an object, and the box that it had in its frame.

    The patch is square because stretching a tight box ruins thin objects. It keeps the frame's own
    pixels, reduced if there are more than 128 a side, so that large data sets fit in memory.

    Parameters
    ----------
    patch : height × width × 3 uint8 array
    box : x0, y0, x1, y1 in the frame's pixels
    found : False if no object was seen, and the patch is the whole frame.
    photo : the frame at up to 300 pixels, if the whole of it is the object.
    group : its clip or specimen. A method that is given no `groups` tunes on these.

    Examples
    --------
    >>> item = cut_out(np.zeros((100, 100, 3), np.uint8), (30, 40, 70, 60))
    >>> item.patch.shape, item.crop.shape, item.mask.shape
    ((50, 50, 3), (64, 64, 3), (64, 64))
    """

    patch: Image = field(repr=False)
    box: Box
    found: bool = True
    photo: Image | None = field(default=None, repr=False)
    group: Hashable = None

    @property
    def crop(self) -> Image:
        """The patch at 64 × 64."""
        return self.view(CROP_SIDE)

    @lazy
    def mask(self) -> Array:
        """Which pixels of `crop` belong to the object."""
        from fodlib.imaging.masks import object_mask

        return object_mask(self.crop, self.box_in_view(CROP_SIDE))

    @property
    def extent(self) -> int:
        """How many of the frame's pixels the patch spans, a side."""
        return _extent(self.box)

    def view(self, side: int) -> Image:
        """The patch at `side` × `side`."""
        return resize(self.patch, side, side)

    def box_in_view(self, side: int) -> Box:
        """Where the box lies in `view(side)`."""
        x0, y0, x1, y1 = self.box
        left = (self.extent - (x1 - x0)) // 2 * side // self.extent
        top = (self.extent - (y1 - y0)) // 2 * side // self.extent
        return left, top, side - left, side - top

    def keeping(self, needs: Needs) -> "Object":
        """The object without the pixels that a method will not look at, to spare memory."""
        if needs == "photo":
            return self
        return replace(self, patch=self.crop if needs == "crop" else self.patch, photo=None)


def cut_out(frame: Image, box: ArrayLike, found: bool = True) -> Object:
    """The object in a box. Where its patch overhangs the frame, that is filled with the border's colour.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.
    box : x0, y0, x1, y1, with x1 and y1 exclusive. Fractions of a pixel are rounded.
    found : False marks a stand-in for an object that was not found.

    Returns
    -------
    Object

    Examples
    --------
    >>> cut_out(np.zeros((100, 100, 3), np.uint8), (29.6, 40, 70.2, 60)).box
    (30, 40, 70, 60)
    """
    frame = as_rgb(frame)
    x0, y0, x1, y1 = box = as_box(box, frame)
    extent = _extent(box)
    left = (x0 + x1 - extent) // 2
    top = (y0 + y1 - extent) // 2
    inside = frame[max(top, 0) : top + extent, max(left, 0) : left + extent]
    side = min(extent, PATCH_SIDE)
    height, width = (max(1, size * side // extent) for size in inside.shape[:2])
    inside = resize(inside, width, height)
    if height == width == side:
        return Object(inside.copy(), box, found)
    rim = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    patch = np.full((side, side, 3), np.median(rim, axis=0), np.uint8)
    y = max(-top, 0) * side // extent
    x = max(-left, 0) * side // extent
    patch[y : y + height, x : x + width] = inside
    return Object(patch, box, found)


def whole_object(frame: Image) -> Object:
    """A photo that is itself the object.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.

    Returns
    -------
    Object, whose box is the frame and whose `photo` is at most 300 pixels long.

    Examples
    --------
    >>> whole_object(np.zeros((400, 600), np.uint8)).photo.shape
    (200, 300, 3)
    """
    frame = as_rgb(frame)
    height, width = frame.shape[:2]
    zoom = min(1, PHOTO_SIDE / max(height, width))
    photo = resize(frame, max(1, round(zoom * width)), max(1, round(zoom * height)))
    return replace(cut_out(frame, (0, 0, width, height)), photo=photo)


def as_objects(objects: Iterable[Object]) -> Array:
    """A one-dimensional array of objects, which scikit-learn's splitters can index."""
    return np.fromiter(objects, dtype=object)


def check_several(items: Any) -> None:
    """Say what to do about the usual mistakes for a list of objects."""
    if isinstance(items, Object):
        raise FodlibError("Expected several objects. For one, pass [item].")
    if hasattr(items, "objects"):
        raise FodlibError("Expected objects, not a data set. Pass data.objects().")
    if isinstance(items, str) or not hasattr(items, "__len__"):
        raise FodlibError(f"Expected a list of objects, not {type(items).__name__}. {FROM_A_FILE}")
    if not len(items):
        raise FodlibError("There are no objects: the list is empty.")


def overlap(first: ArrayLike, second: ArrayLike) -> Array:
    """The intersection over union (IoU) of two boxes, or of two arrays of boxes.

    Parameters
    ----------
    first, second : x0, y0, x1, y1 along the last axis. The other axes broadcast.

    Returns
    -------
    From 0 for boxes that do not meet to 1 for equal ones.

    Examples
    --------
    >>> float(overlap((0, 0, 4, 2), (2, 0, 4, 2)))
    0.5
    """
    a = np.asarray(first, float)
    b = np.asarray(second, float)
    if a.shape[-1:] != (4,) or b.shape[-1:] != (4,):
        raise FodlibError("A box is four numbers: x0, y0, x1, y1. `locate` gives None if it finds nothing.")
    shared = _area(np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0))
    return shared / (_area(a[..., 2:] - a[..., :2]) + _area(b[..., 2:] - b[..., :2]) - shared)


def _area(sides: Array) -> Array:
    return sides[..., 0] * sides[..., 1]


def resize(image: Array, width: int, height: int) -> Array:
    """Resize without aliasing, in OpenCV's bit-exact mode so that every machine gets the same pixels.

    Parameters
    ----------
    image : an array of height × width, with or without channels.
    width, height : the new size, in pixels.

    Returns
    -------
    An array of the same type.

    Examples
    --------
    >>> resize(np.zeros((90, 60, 3), np.uint8), 20, 30).shape
    (30, 20, 3)
    """
    while image.shape[1] > 2 * width or image.shape[0] > 2 * height:
        half = max(width, (image.shape[1] + 1) // 2), max(height, (image.shape[0] + 1) // 2)
        image = cv2.resize(image, half, interpolation=cv2.INTER_LINEAR_EXACT)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)


def _extent(box: Box) -> int:
    x0, y0, x1, y1 = box
    return max(4, round(MARGIN * max(x1 - x0, y1 - y0)))
