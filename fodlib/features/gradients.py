"""Histograms of gradient orientation on a dense grid: the machinery of both SIFT and HOG.

1. Each pixel votes, with its gradient's length, for the two orientation bins nearest its direction.
2. Votes are summed in fine cells of 2 × 2 pixels, once for all patch sizes.
3. A patch is a square of larger cells. Each takes a weighted mean of the fine cells, with a weight
   that falls linearly to 0 at its neighbours' centres, so nothing jumps when an edge moves.
4. A patch's histograms are scaled to unit length, clipped at 0.2 and scaled again ("L2-Hys"). A
   patch weaker than `FLAT` stays short: scaling it up would turn noise into a pattern.

Read `plain_histograms` first. The kernels after it compute the same, with inner loops that run along
pixels or patches, where the compiler can use vector instructions.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy import float32, uint32

from fodlib.features.crops import UNIT, Shape, check_grid, patch_corners
from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

CLIP = 0.2
FLAT = 2.0  # a gradient of one grey level a pixel, about as strong as sensor noise
RUN = 256  # patches whose values stay in the processor's cache while they are scaled


def plain_histograms(
    planes: Array, patch: int, step: int, window: Sequence[float], bins: int, period: int
) -> Array:
    """`dense_histograms` in plain NumPy and before rounding, for one image and one patch size."""
    pixels = planes.astype(float)
    dx = np.zeros_like(pixels)
    dy = np.zeros_like(pixels)
    dx[:, 1:-1, 1:-1] = pixels[:, 1:-1, 2:] - pixels[:, 1:-1, :-2]
    dy[:, 1:-1, 1:-1] = pixels[:, 2:, 1:-1] - pixels[:, :-2, 1:-1]
    strongest = (dx**2 + dy**2).argmax(0)
    dx = np.choose(strongest, dx)
    dy = np.choose(strongest, dy)
    position = np.degrees(np.arctan2(dy, dx)) * bins / period
    away = (position[..., None] - np.arange(bins)) % bins
    votes = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.minimum(away, bins - away), 0)

    def cell_weights(start: int, length: int) -> Array:
        """Cells × pixels, along one axis. The two pixels of a fine cell share their mean weight."""
        cell = patch / len(window)
        centres = start + cell * (np.arange(len(window)) + 0.5)
        pairs = np.arange(length)[:, None] // 2 * 2 + (0.5, 1.5)
        triangles = np.maximum(1 - np.abs(pairs - centres[:, None, None]) / cell, 0) / cell
        return np.array(window)[:, None] * triangles.mean(2)

    height, width = dx.shape
    descriptors = []
    for y, x in patch_corners(patch, step, (height, width)):
        rows = np.tensordot(cell_weights(y, height), votes, 1)
        values = (cell_weights(x, width) @ rows).ravel()
        length = np.linalg.norm(values)
        clipped = np.minimum(values, CLIP * length)
        strength = min(length / (FLAT * np.square(window).sum()), 1)
        descriptors.append(UNIT * strength * clipped / max(np.linalg.norm(clipped), 1e-9))
    return np.array(descriptors)


def dense_histograms(
    planes: Array, patches: Sequence[int], step: int, window: Sequence[float], bins: int, period: int
) -> Array:
    """Descriptors of N × channels × H × W images, as N × patches × (cell row, cell column, bin).

    `window` weighs the cells along a side, and so gives their number. Bin b is centred on the angle
    b × `period` / `bins` degrees, from the x axis towards the y axis, which points down.
    """
    shape = planes.shape[2:]
    check_grid(patches, step, shape, multiple=2 * len(window))
    pad = _reach(max(patches) // len(window))
    fine = _fine_cells(np.ascontiguousarray(planes), bins, 360 // period, pad)
    weights = np.outer(window, window).repeat(bins).astype(float32)
    flat = float32(FLAT * np.square(window).sum())
    scales = []
    for patch in patches:
        taps, corners, offsets = _layout(shape, patch, step, len(window), bins, pad)
        scales.append(_describe(fine, taps, corners, offsets, weights, flat))
    return np.concatenate(scales, axis=2).transpose(1, 2, 0)


def _reach(cell: int) -> int:
    """How many fine cells beyond its own a cell of this side draws on."""
    return (cell + 3) // 4


@lru_cache(64)
def _layout(shape: Shape, patch: int, step: int, cells: int, bins: int, pad: int) -> tuple[Array, ...]:
    """A cell's weights on fine cells; where each patch starts; where each value lies from that start.

    The last two are indices into an image's fine cells, laid out as one long row.
    """
    cell = patch // cells
    height = shape[0] // 2 + pad
    width = shape[1] // 2 + pad
    pixels = np.arange(-2 * _reach(cell), cell + 2 * _reach(cell)) + 0.5
    triangle = np.maximum(1 - np.abs(pixels - cell / 2) / cell, 0)
    taps = triangle.reshape(-1, 2).sum(1) / (2 * cell)
    top, left = patch_corners(patch, step, shape).T // 2 + pad - _reach(cell)
    corners = top * width + left
    row, column, orientation = np.indices((cells, cells, bins)).reshape(3, -1)
    offsets = (orientation * height + row * cell // 2) * width + column * cell // 2
    return taps.astype(float32), corners.astype(uint32), offsets.astype(uint32)


@compiled
def _fine_cells(planes: Array, bins: int, wraps: int, pad: int) -> Array:
    """Steps 1 and 2. An image's outermost pixels do not vote.

    Zeros come before each row and each bin's plane, and two planes of them after the last, so that
    step 3 needs no bounds checks. Indices are unsigned, which spares the check for negative ones.
    """
    count, _, height, width = planes.shape
    fine = np.zeros((count, bins + 2, height // 2 + pad, width // 2 + pad), float32)
    for n in range(count):
        length, position = _gradients(planes[n], bins, wraps)
        cells = fine[n]
        for x in range(1, width - 1):
            for y in range(1, height - 1):
                pixel = uint32((y - 1) * width + x)
                lower = uint32(position[pixel])
                upper = uint32(0 if lower + 1 == bins else lower + 1)
                share = length[pixel] * (position[pixel] - float32(lower))
                row = uint32(pad + y // 2)
                column = uint32(pad + x // 2)
                cells[lower, row, column] += length[pixel] - share
                cells[upper, row, column] += share
    return fine


@compiled
def _gradients(planes: Array, bins: int, wraps: int) -> tuple[Array, Array]:
    """Each pixel's gradient in its strongest channel: its length, and its direction in bins.

    The pixels come as one long row that starts at the image's second row.
    """
    channels, height, width = planes.shape
    count = (height - 2) * width
    dx = np.zeros(count, float32)
    dy = np.zeros(count, float32)
    for channel in range(channels):
        above = planes[channel].reshape(-1)
        left = above[width - 1 :]
        right = above[width + 1 :]
        below = above[2 * width :]
        for i in range(count):
            across = float32(right[i]) - float32(left[i])
            down = float32(below[i]) - float32(above[i])
            stronger = across * across + down * down > dx[i] * dx[i] + dy[i] * dy[i]
            dx[i] = across if stronger else dx[i]
            dy[i] = down if stronger else dy[i]
    length = np.empty(count, float32)
    position = np.empty(count, float32)
    for i in range(count):
        periods = _turns(dx[i], dy[i]) * float32(wraps)
        position[i] = (periods - np.floor(periods)) * float32(bins)
        length[i] = np.sqrt(dx[i] * dx[i] + dy[i] * dy[i])
    return length, position


@compiled
def _turns(dx: float32, dy: float32) -> float32:
    """arctan2 in whole turns from 0 to 1, within 0.01°. NumPy's own differs between processors."""
    t = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), float32(1e-6))
    s = t * t
    angle = t * (
        float32(0.159030) + s * (float32(-0.051118) + s * (float32(0.023279) - s * float32(0.006205)))
    )
    angle = float32(0.25) - angle if abs(dy) > abs(dx) else angle
    angle = float32(0.5) - angle if dx < 0 else angle
    return float32(1) - angle if dy < 0 else angle


@compiled
def _describe(
    fine: Array, taps: Array, corners: Array, offsets: Array, weights: Array, flat: float32
) -> Array:
    """Steps 3 and 4 for one patch size, as values × N × patches."""
    count, planes, height, width = fine.shape
    described = np.empty((len(offsets), count, len(corners)), np.uint8)
    cells = np.empty((planes - 2) * height * width, float32)
    across = np.empty(len(cells) + (len(taps) - 1) * width, float32)
    for n in range(count):
        _smooth(fine[n].reshape(-1), taps, 1, across)
        _smooth(across, taps, width, cells)
        for start in range(0, len(corners), RUN):
            values = _gather(cells, corners[start : start + RUN], offsets)
            scales = _clip(values, weights, flat)
            for v in range(len(values)):
                rounded = described[v, n, start:]
                for p in range(len(scales)):
                    rounded[p] = np.int32(values[v, p] * scales[p] + float32(0.5))
    return described


@compiled
def _smooth(values: Array, taps: Array, stride: int, result: Array) -> None:
    """result[i] = Σ taps[t] × values[i + t × stride]."""
    for i in range(len(result)):
        result[i] = taps[0] * values[i]
    for t in range(1, len(taps) - 1, 2):  # two for each visit to the results
        near = values[t * stride :]
        far = values[(t + 1) * stride :]
        for i in range(len(result)):
            result[i] = result[i] + taps[t] * near[i] + taps[t + 1] * far[i]
    if len(taps) % 2 == 0:
        last = values[(len(taps) - 1) * stride :]
        for i in range(len(result)):
            result[i] += taps[-1] * last[i]


@compiled
def _gather(cells: Array, corners: Array, offsets: Array) -> Array:
    """values[v, p] = cells[offsets[v] + corners[p]]."""
    values = np.empty((len(offsets), len(corners)), float32)
    for v in range(len(offsets)):
        shifted = cells[offsets[v] :]
        for p in range(len(corners)):
            values[v, p] = shifted[corners[p]]
    return values


@compiled
def _clip(values: Array, weights: Array, flat: float32) -> Array:
    """Weigh and clip values × patches in place. Returns the factor that gives each patch its length."""
    size, count = values.shape
    squares = np.zeros(count, float32)
    for v in range(size):
        weight = weights[v]
        for p in range(count):
            values[v, p] *= weight
            squares[p] += values[v, p] * values[v, p]
    limits = np.empty(count, float32)
    for p in range(count):
        limits[p] = float32(CLIP) * np.sqrt(squares[p])
        squares[p] = 1e-12
    for v in range(size):
        for p in range(count):
            values[v, p] = min(values[v, p], limits[p])
            squares[p] += values[v, p] * values[v, p]
    scales = np.empty(count, float32)
    for p in range(count):
        strength = min(limits[p] / (float32(CLIP) * flat), float32(1))
        scales[p] = float32(UNIT) * strength / np.sqrt(squares[p])
    return scales
