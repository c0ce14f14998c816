"""The connected parts of a mask, with their boxes and areas."""

import cv2
import numpy as np

from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled


def components(mask: Array) -> Array:
    """x0, y0, x1, y1 and the area of each part, as `plain_components` gives them, but faster."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    return _measured(labels, count)[1:]


def plain_components(mask: Array) -> Array:
    """A row for each set of pixels that touch by a side or a corner. The box's x1 and y1 are exclusive."""
    x, y, width, height, area = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].T
    return np.column_stack([x, y, x + width, y + height, area])


@compiled
def _measured(labels: Array, count: int) -> Array:
    parts = np.zeros((count, 5), np.int32)
    height, width = labels.shape
    for y in range(height):
        start = 0  # of the current run of one label
        for x in range(1, width + 1):
            if x < width and labels[y, x] == labels[y, start]:
                continue
            part = labels[y, start]
            if parts[part, 4] == 0:
                parts[part, 0] = start
                parts[part, 1] = y
            parts[part, 0] = min(parts[part, 0], start)
            parts[part, 2] = max(parts[part, 2], x)
            parts[part, 3] = y + 1
            parts[part, 4] += x - start
            start = x
    return parts
