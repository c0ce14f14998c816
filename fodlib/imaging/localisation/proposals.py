"""Generous guesses at where objects lie: a thousand boxes or so, of which a verifier keeps a few.

At each level of a pyramid, edges are split into four directions. Three kinds of box come from them:

    outlines   connected edges, at several thresholds: an object of any shape that lies apart
    strokes    connected edges of one direction: a long object that touches or crosses another
    rings      places with an edge facing them on every side: a compact object in a heap

A guess need only overlap its object, since the verifier moves it into place. Nothing here is learnt.
"""

import cv2
import numpy as np

from fodlib.imaging.components import components
from fodlib.imaging.localisation.directions import RADII, directed_edges, ring_scores
from fodlib.imaging.objects import resize
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array

FAINTEST = 5  # grey levels across an edge
THRESHOLDS = (1, 2, 4, 8)  # as multiples of the faintest edge that counts
SHORTEST = 4  # cells
FAINTEST_RING = 28
MOST = 160  # boxes of one kind at one level


def propose(image: Image) -> Array:
    """Boxes that may hold an object, as rows of x0, y0, x1, y1. A cell is 2 × 2 pixels of a level."""
    height, width = image.shape[:2]
    clean = cv2.cvtColor(cv2.medianBlur(image, 3), cv2.COLOR_RGB2YCrCb)  # without hot pixels
    found = [np.empty((0, 4))]
    for depth, planes in enumerate(_pyramid(clean)):
        edges = directed_edges(np.stack([cv2.GaussianBlur(plane, (3, 3), 0) for plane in planes]))
        boxes = [_rings(edges)]
        if depth % 2 == 0:
            boxes += _outlines_and_strokes(edges)
        cell = np.divide((width, height), planes[0].shape[::-1]) * 2
        found.append((np.concatenate(boxes) + 0.5) * np.tile(cell, 2))
    corners = np.concatenate(found).round().clip(0, [width, height, width, height])
    return np.unique(corners.astype(np.int32), axis=0)


def _pyramid(image: Image) -> list[list[Array]]:
    """The image's channels, at sizes half an octave apart."""
    levels = [list(cv2.split(image))]
    while min(levels[-1][0].shape) >= 24:
        source, share = (levels[-2], 0.5) if len(levels) > 1 else (levels[0], 0.71)
        height, width = (round(share * side) for side in source[0].shape)
        levels.append([resize(plane, width, height) for plane in source])
    return levels[:-1]


def _outlines_and_strokes(edges: Array) -> list[Array]:
    strength = edges.max(axis=0)
    faintest = max(FAINTEST, 2 * int(np.quantile(strength[::4, ::4], 0.25)))
    sums = cv2.integral(strength)
    outlines = [_connected(strength > faintest * times) for times in THRESHOLDS]
    strokes = [_connected(edge > 3 * faintest, 2 * SHORTEST) for edge in edges]
    return [
        _most_distinct(np.concatenate(kind), sums, most)
        for kind, most in ((outlines, 2 * MOST), (strokes, MOST))
    ]


def _connected(cells: Array, shortest: int = SHORTEST) -> Array:
    boxes = components(cells)[:, :4]
    return boxes[np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]) >= shortest]


def _most_distinct(boxes: Array, sums: Array, most: int) -> Array:
    """The boxes that have the most edge within them, for the edge around them."""
    limits = np.tile(np.array(sums.shape[::-1]) - 1, 2)
    inside, area = _total(sums, boxes)
    around, wider = _total(sums, np.add(boxes, [-2, -2, 2, 2]).clip(0, limits))
    distinctness = inside / area / ((around - inside) / (wider - area + 1) + 2) * np.sqrt(np.sqrt(area))
    return boxes[np.argsort(-distinctness, kind="stable")[:most]]


def _total(sums: Array, boxes: Array) -> tuple[Array, Array]:
    x0, y0, x1, y1 = boxes.T
    return sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0], (x1 - x0) * (y1 - y0)


def _rings(edges: Array) -> Array:
    """The boxes of the ellipses that score best in their neighbourhood."""
    scores = ring_scores(edges)
    best = scores.max(axis=0)
    peaks = np.flatnonzero((best >= cv2.dilate(best, None)) & (best > FAINTEST_RING))
    peaks = peaks[np.argsort(255 - best.take(peaks), kind="stable")[: 2 * MOST]]
    y, x = np.divmod(peaks, best.shape[1])
    rx, ry = RADII[scores[:, y, x].argmax(axis=0)].T
    return np.column_stack([x - rx, y - ry, x + rx, y + ry]) + 0.5
