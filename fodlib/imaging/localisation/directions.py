"""Edges split into four directions, and how well they close into a ring around each place.

A cell is 2 × 2 pixels. The directions are |, —, / and \\, so that `way ^ 1` is at right angles to `way`.
"""

import numpy as np

from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

STEPS = np.array([(1, 0), (0, 1), (1, 1), (-1, 1)])  # x and y across an edge of each direction
RADII = np.array([(3, 3), (2, 3), (3, 2), (2, 4), (4, 2)])  # of rings, in cells
REACH = 4
# For each ring and each direction, the place on the ring where an edge runs that way; another lies opposite.
ON_RING = np.rint(RADII[:, None] * STEPS * [[1], [1], [0.7], [0.7]]).astype(int)
# Roots let a ring that is whole beat one that is bold on one side. Eight of them fit in a byte.
ROOT = np.sqrt(np.arange(256) * 3.9).astype(np.uint8)


def plain_directed_edges(planes: Array) -> Array:
    """For each direction and cell, how strong an edge is in Y, Cr or Cb, beyond that at right angles."""
    across = []
    for x, y in STEPS:
        changes = np.roll(planes, (y, x), (1, 2)).astype(int) - np.roll(planes, (-y, -x), (1, 2))
        across.append((abs(changes) * [[[1]], [[2]], [[2]]]).max(axis=0).clip(0, 255)[1:-1, 1:-1])
    leads = (np.array(across) - np.array(across)[[1, 0, 3, 2]]).clip(0)
    height, width = (side // 2 for side in leads.shape[1:])
    return leads[:, : 2 * height, : 2 * width].reshape(4, height, 2, width, 2).max(axis=(2, 4))


@compiled
def directed_edges(planes: Array) -> Array:
    """`plain_directed_edges`, compiled."""
    height = planes.shape[1] // 2 - 1
    width = planes.shape[2] // 2 - 1
    edges = np.zeros((4, height, width), np.uint8)
    across = np.empty((4, 2 * width), np.uint8)
    for y in range(2 * height):
        for way in range(4):
            _changes_along_row(planes, y + 1, STEPS[way, 0], STEPS[way, 1], across[way])
        for way in range(4):
            own = across[way]
            other = across[way ^ 1]
            cells = edges[way, y // 2]
            for x in range(width):
                left = np.int16(own[2 * x]) - np.int16(other[2 * x])
                right = np.int16(own[2 * x + 1]) - np.int16(other[2 * x + 1])
                cells[x] = max(cells[x], left, right)
    return edges


@compiled
def _changes_along_row(planes: Array, y: int, right: int, down: int, changes: Array) -> None:
    for channel in range(3):
        ahead = planes[channel, y + down, 1 + right :]
        behind = planes[channel, y - down, 1 - right :]
        for x in range(len(changes)):
            change = np.uint8(max(ahead[x], behind[x]) - min(ahead[x], behind[x]))
            changes[x] = change if channel == 0 else max(changes[x], np.uint8(np.minimum(2 * change, 255)))


def plain_ring_scores(edges: Array) -> Array:
    """For each of `RADII` and each cell, the edge along eight points of an ellipse, less that across it."""
    roots = np.pad(ROOT[edges].astype(int), [(0, 0), (REACH, REACH), (REACH, REACH)])
    scores = np.zeros((len(RADII), *roots.shape[1:]), int)
    for ring, way in np.ndindex(len(RADII), 4):
        for x, y in (ON_RING[ring, way], -ON_RING[ring, way]):
            scores[ring] += np.roll(roots[way] - roots[way ^ 1], (y, x), (0, 1))
    return scores[:, REACH:-REACH, REACH:-REACH].clip(0)


@compiled
def ring_scores(edges: Array) -> Array:
    """`plain_ring_scores`, compiled."""
    _, height, width = edges.shape
    leads = np.zeros((4, height + 2 * REACH, width + 2 * REACH), np.int16)
    for way in range(4):
        for y in range(height):
            row = leads[way, y + REACH, REACH:]
            for x in range(width):
                row[x] = np.int16(ROOT[edges[way, y, x]]) - np.int16(ROOT[edges[way ^ 1, y, x]])
    scores = np.empty((len(RADII), height, width), np.uint8)
    totals = np.empty(width, np.int16)
    for ring in range(len(RADII)):
        for y in range(height):
            totals[:] = 0
            for way in range(4):
                right = ON_RING[ring, way, 0]
                down = ON_RING[ring, way, 1]
                near = leads[way, y + REACH + down, REACH + right :]
                far = leads[way, y + REACH - down, REACH - right :]
                for x in range(width):
                    totals[x] += near[x] + far[x]
            for x in range(width):
                scores[ring, y, x] = max(totals[x], 0)
    return scores
