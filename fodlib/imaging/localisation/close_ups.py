"""Ready-made crops, where the object leaves too little ground to measure its edges against.

Its outline then breaks up, or is missed. A thumbnail shows when that has happened: ground averages out
to a smooth surface there, so any detail that lies outside the boxes found is more of the object.
"""

import math

import cv2
import numpy as np

from fodlib.imaging.contrast import WORKING_SIDE, gradients
from fodlib.imaging.markings import find_markings
from fodlib.imaging.objects import resize
from fodlib.imaging.types import Box, Image
from fodlib.utils.arrays import Array

CELLS = 32  # a side of the thumbnail
HALO = 2  # cells over which an edge spreads in it
DETAIL = 4  # grey levels
UNEXPLAINED = 0.02  # the share of cells with detail that may lie outside the boxes
CLUTTER = 0.05  # the same in a whole frame, which has cracks and stains
# Detail as a multiple of grain:
NOISE = 0.3
SHARP = 2  # nearly all photos of ground are under it
ENLARGED = 4


def may_be_crop(image: Image) -> bool:
    """Is it small and more than noise, or enlarged from something small, with nothing sharp in it?"""
    detail = _detail(image)
    grain = _grain(image)
    if max(image.shape[:2]) < WORKING_SIDE:
        return _power(detail) > NOISE**2 * _power(grain)
    return _power(detail) > ENLARGED**2 * _power(grain) and bool(detail.max() > grain.max())


def is_small_frame(image: Image, main: Box | None) -> bool:
    """Is it a whole frame after all: sharp, with no detail but a smallish `main` object and markings?"""
    size = np.array(image.shape[1::-1])
    detail = _detail(image)
    x0, y0, x1, y1 = np.array(main or (0, 0, 0, 0)) * CELLS // np.tile(size, 2)
    if max(x1 - x0, y1 - y0) > 0.6 * CELLS or _power(detail) > SHARP**2 * _power(_grain(image)):
        return False
    rest = (detail.max(axis=2) > DETAIL).view(np.uint8)
    rest[max(y0 - HALO, 0) : y1 + HALO + 1, max(x0 - HALO, 0) : x1 + HALO + 1] = 0
    for start, end, _ in find_markings(gradients(image)):
        line = np.array([2 * start - end, 2 * end - start]) * CELLS // size
        cv2.line(rest, *line.tolist(), 0, 2 * HALO + 1)
    return bool(rest[HALO:-HALO, HALO:-HALO].mean() <= CLUTTER)


def completed(image: Image, boxes: list[Box]) -> list[Box]:
    """The boxes if they account for the picture, or else one box around all of its detail."""
    size = np.tile(image.shape[1::-1], 2)
    detail = _detail(image).max(axis=2) > DETAIL
    rest = detail.copy()
    cells = np.reshape(boxes, (-1, 4)).astype(int) * CELLS // size + [0, 0, 1, 1]
    for x0, y0, x1, y1 in [*cells[:1], *(other for other in cells[1:] if _is_separate(other, cells[0]))]:
        rest[max(y0 - HALO, 0) : y1 + HALO, max(x0 - HALO, 0) : x1 + HALO] = False
    if rest[HALO:-HALO, HALO:-HALO].mean() <= UNEXPLAINED:
        return boxes
    x, y, width, height = cv2.boundingRect(detail.view(np.uint8))
    corners = size * np.array([x, y, x + width, y + height]) / CELLS
    x0, y0 = map(math.floor, corners[:2])
    x1, y1 = map(math.ceil, corners[2:])
    return [(x0, y0, x1, y1)]


def _is_separate(other: Array, main: Array) -> bool:
    """Next to the main object, or in a picture that it dominates, another box is just a piece of it."""
    gap = max(*(other[:2] - main[2:]), *(main[:2] - other[2:]))
    return gap >= HALO and max(main[2:] - main[:2]) <= CELLS // 2


def _power(values: Array) -> float:
    return round(cv2.norm(values, cv2.NORM_L2SQR)) / values.size


def _grain(image: Image) -> Array:
    return cv2.absdiff(image, cv2.GaussianBlur(image, (3, 3), 0))


def _detail(image: Image) -> Array:
    """A difference of Gaussians, which ignores both grain and uneven light."""
    thumbnail = cv2.GaussianBlur(resize(image, CELLS, CELLS), (3, 3), 0)
    return cv2.absdiff(thumbnail, cv2.GaussianBlur(thumbnail, (5, 5), 0))
