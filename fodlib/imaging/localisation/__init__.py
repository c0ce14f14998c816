"""Find objects by their edges: the first step of the debris paper, which names no particular method.

    frame = without_overlays(frame)          # scale bars and captions (overlays.py)
    image = reduced(frame)                   # contrast.py
    strength = edge_strength(image)          # relative to the ground, less its markings (markings.py)
    regions = candidate_regions(strength)    # regions.py

A region is an object if it is prominent enough, and is neither dust nor a sheet that the object lies on.
Ready-made crops get a second look (close_ups.py). Nothing here is learnt.
"""

import cv2
import numpy as np

from fodlib.imaging.contrast import edge_strength, gradients, reduced
from fodlib.imaging.localisation.close_ups import completed, is_small_frame, may_be_crop
from fodlib.imaging.localisation.overlays import without_overlays
from fodlib.imaging.localisation.regions import Region, candidate_regions, edge_pixels
from fodlib.imaging.markings import magnitude
from fodlib.imaging.objects import Object, cut_out
from fodlib.imaging.types import Box, Image, as_rgb
from fodlib.utils.arrays import Array

FAINTEST = 600  # the prominence of about 70 edge pixels of strength 6
SPECK = 12  # what is shorter than this many pixels must be bolder: ground has pits
FAINTEST_SPECK = 2000
SMALLEST_FRAME = 128  # pixels a side
DUST = 0.03  # as a share of the main object's prominence


def locate(frame: Image) -> Box | None:
    """Find the main object in a frame. No model is needed.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.

    Returns
    -------
    Its box x0, y0, x1, y1, with x1 and y1 exclusive, or None if there is no object.

    Examples
    --------
    >>> frame = np.full((200, 300, 3), 180, np.uint8)
    >>> frame[50:90, 100:160] = 40
    >>> locate(frame)
    (100, 50, 160, 90)
    """
    return next(iter(locate_all(frame)), None)


def locate_all(frame: Image) -> list[Box]:
    """Find every object in a frame. No model is needed.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.

    Returns
    -------
    Their boxes, most prominent first.

    Examples
    --------
    >>> frame = np.full((200, 300, 3), 180, np.uint8)
    >>> frame[50:90, 100:160] = 40
    >>> frame[120:150, 30:60] = 90
    >>> locate_all(frame)
    [(100, 50, 160, 90), (30, 120, 60, 150)]
    """
    return locate_in(without_overlays(as_rgb(frame)))


def locate_in(frame: Image) -> list[Box]:
    """`locate_all` for an RGB frame that is already without overlays."""
    image = reduced(frame)
    crop = may_be_crop(image)
    if crop and min(image.shape[:2]) >= SMALLEST_FRAME:
        main = next((region.box for region in _objects(edge_strength(image))), None)
        crop = not is_small_frame(image, main)
    strength = edge_strength(image, crop)
    found = _objects(strength)
    if found and not crop and max(_sides(found[0])) > min(strength.shape) / 2:
        found = _objects(strength * _sheet(image)) or found
    boxes = [region.box for region in found]
    return [_in_frame(box, image, frame) for box in (completed(image, boxes) if crop else boxes)]


def main_object(frame: Image) -> Object:
    """Find the main object in a frame, and cut it out.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.

    Returns
    -------
    Object. If there is none, it is the whole frame, with `found=False`.

    Examples
    --------
    >>> frame = np.full((200, 300, 3), 180, np.uint8)
    >>> frame[50:90, 100:160] = 40
    >>> main_object(frame).crop.shape
    (64, 64, 3)
    """
    frame = as_rgb(frame)
    box = locate(frame)
    return cut_out(frame, box or (0, 0, frame.shape[1], frame.shape[0]), found=box is not None)


def _objects(strength: Array) -> list[Region]:
    regions = [
        region
        for region in candidate_regions(strength, least=FAINTEST)
        if max(_sides(region)) >= SPECK or region.prominence > FAINTEST_SPECK
    ]
    return [region for region in regions if region.prominence > DUST * regions[0].prominence]


def _sheet(image: Image) -> Array:
    """A mask of the largest calm area if it is like paper or a tray, convex with few corners; else empty."""
    height, width = image.shape[:2]
    sheet = np.zeros((height, width), np.uint8)
    edges = edge_pixels(magnitude(gradients(image)))
    calm = 1 - cv2.dilate(edges.view(np.uint8), None, iterations=2)
    _, labels = cv2.connectedComponents(calm, connectivity=4)
    largest = labels == np.bincount(labels[calm > 0], minlength=1).argmax()
    outline = cv2.findContours(largest.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    hull = cv2.convexHull(outline)
    area = cv2.contourArea(outline)
    x, y = cv2.approxPolyDP(hull, 4, closed=True)[:, 0].T
    corners_in_view = np.count_nonzero(np.min([x, y, width - x, height - y], axis=0) > 4)
    if 0.25 < area / sheet.size < 0.9 and area > 0.9 * cv2.contourArea(hull) and corners_in_view <= 4:
        cv2.fillConvexPoly(sheet, hull, 1)
    return sheet


def _sides(region: Region) -> tuple[int, int]:
    x0, y0, x1, y1 = region.box
    return x1 - x0, y1 - y0


def _in_frame(box: Box, image: Image, frame: Image) -> Box:
    across = frame.shape[1] / image.shape[1]
    down = frame.shape[0] / image.shape[0]
    x0, y0, x1, y1 = box
    return round(x0 * across), round(y0 * down), round(x1 * across), round(y1 * down)
