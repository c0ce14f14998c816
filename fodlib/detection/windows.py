"""What the verifier sees of a box: a grid of cells stretched over it, and another over its surroundings.

Stretching puts the sides of every box in the same cells, so that a network can tell whether an outline
meets them. A cell holds its edges in four directions, and how it differs from the grid's rim in
brightness, colour and grain. All are relative to the grid's own contrast, so they describe *an* object on
*a* ground. Samples are means over rectangles of an integral image, at the same cost for any size of box.
"""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from fodlib.imaging.objects import overlap
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

VIEWS = ((7, 0.2), (6, 1.0))  # cells a side, and the margin on each side as a share of the box
SAMPLES = 3  # a side of a cell
CHANNELS = 8  # of a cell
SUMMARY = 10  # values that describe a view as a whole
FACTS = 6  # values that describe the box itself
WIDTH = sum(cells * cells * CHANNELS + SUMMARY for cells, _ in VIEWS) + FACTS


class Windows:
    """Describes boxes of one image, as rows of `WIDTH` whole numbers from −127 to 127."""

    def __init__(self, image: Image, outlines: Array) -> None:
        light, red, blue = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
        grain = cv2.absdiff(light, cv2.GaussianBlur(light, (3, 3), 0))
        self.sums = cv2.integral(cv2.merge([light, red, blue, grain]))
        self.outlines = outlines

    def describe(self, boxes: Array) -> Array:
        boxes = np.ascontiguousarray(boxes, int)
        views = [describe_grids(self.sums, boxes, cells, margin) for cells, margin in VIEWS]
        height, width = self.sums.shape[:2]
        facts = _facts(boxes, width - 1, height - 1, overlap(boxes[:, None], self.outlines))
        return np.concatenate([*views, facts], axis=1)


@compiled
def _facts(boxes: Array, width: int, height: int, agreement: Array) -> Array:
    """Each box's width, height, sides at the border, share of the image, and IoUs with `locate_all`'s."""
    facts = np.zeros((len(boxes), FACTS), np.int8)
    for n in range(len(boxes)):
        x0, y0, x1, y1 = boxes[n]
        facts[n, 0] = max(100 * np.sqrt(np.sqrt(min(x1 - x0, 160))) - 230, -127)
        facts[n, 1] = max(100 * np.sqrt(np.sqrt(min(y1 - y0, 160))) - 230, -127)
        facts[n, 2] = 30 * ((x0 <= 1) + (y0 <= 1) + (x1 >= width - 1) + (y1 >= height - 1))
        facts[n, 3] = min(160 * max((x1 - x0) * (y1 - y0) / (width * height) - 0.25, 0), 127)
        if agreement.shape[1]:
            facts[n, 4] = 120 * agreement[n, 0]
            facts[n, 5] = 120 * agreement[n].max()
    return facts


@compiled
def _grid_lines(box: Array, cells: int, margin: float) -> Array:
    """Where a box's samples begin in x and in y. One more on every side gives the gradients."""
    lines = np.empty((2, cells * SAMPLES + 3), np.int32)
    mean_side = np.sqrt((box[2] - box[0]) * (box[3] - box[1]))
    for axis in range(2):
        side = box[2 + axis] - box[axis]
        span = side + margin * (side + mean_side)  # a thin box gets more
        for i in range(lines.shape[1]):
            lines[axis, i] = np.rint(box[axis] + side / 2 + span * ((i - 1) / (cells * SAMPLES) - 0.5))
    return lines


def plain_describe_grids(sums: Array, boxes: Array, cells: int, margin: float) -> Array:
    """A row for the grid of cells × cells over each box. `sums` is the integral image."""
    rows = []
    for box in boxes:
        across, down = _grid_lines(box, cells, margin)
        left = across[:-1].clip(0, sums.shape[1] - 2)
        right = across[1:].clip(left + 1, sums.shape[1] - 1)
        top = down[:-1, None].clip(0, len(sums) - 2)
        bottom = down[1:, None].clip(top + 1, len(sums) - 1)
        totals = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
        patch = (totals * (16 / ((bottom - top) * (right - left)))[..., None]).astype(int)
        rim = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]).sum(axis=0) // (4 * len(patch))
        core = patch[len(patch) // 2 - 2 : 2 - len(patch) // 2, len(patch) // 2 - 2 : 2 - len(patch) // 2]
        middle = core.sum(axis=(0, 1)) // len(core) ** 2
        dx = (patch[1:-1, 2:] - patch[1:-1, :-2])[..., :3] * [1, 2, 2]
        dy = (patch[2:, 1:-1] - patch[:-2, 1:-1])[..., :3] * [1, 2, 2]
        upright = (abs(dx) - abs(dy)).sum(axis=2)
        slanted = (abs(dx + dy) - abs(dx - dy)).sum(axis=2)
        light, red, blue, grain = (patch[1:-1, 1:-1] - rim).transpose(2, 0, 1)
        color = 2 * (abs(red) + abs(blue))
        directions = [upright.clip(0), (-upright).clip(0), slanted.clip(0) // 2, (-slanted).clip(0) // 2]
        samples = np.dstack([*directions, light, color, grain, abs(light) + color])
        grid = samples.reshape(cells, SAMPLES, cells, SAMPLES, CHANNELS).sum(axis=(1, 3))
        edges = grid[..., :4].mean()
        contrast = grid[..., 7].mean()
        scales = [900 / (edges + 20)] * 4 + [
            1200 / (c + 150) for c in (contrast, contrast, 9 * rim[3], contrast)
        ]
        roots = np.sqrt([8 * edges, contrast, 30 * rim[3], 30 * middle[3]])
        values = np.sign(grid) * np.sqrt(abs(grid) * scales)
        rows.append(np.concatenate([values.ravel(), roots, rim[:3] // 32 - 64, middle[:3] // 32 - 64]))
    return np.clip(rows, -127, 127).astype(np.int8)


@compiled
def describe_grids(sums: Array, boxes: Array, cells: int, margin: float) -> Array:
    """`plain_describe_grids`, compiled."""
    side = cells * SAMPLES + 2
    rows = np.empty((len(boxes), cells * cells * CHANNELS + SUMMARY), np.int8)
    patch = np.empty((4, side, side), np.int32)
    samples = np.empty((CHANNELS, side * side), np.int32)
    grid = np.empty((cells, cells, CHANNELS), np.int32)
    core = patch[:, side // 2 - 2 : 2 - side // 2, side // 2 - 2 : 2 - side // 2]
    rim = np.empty(4, np.int32)
    middle = np.empty(4, np.int32)
    for box in range(len(boxes)):
        lines = _grid_lines(boxes[box], cells, margin)
        _sample(sums, lines[0], lines[1], patch)
        for c in range(4):
            total = 0
            for i in range(side):
                total += patch[c, 0, i] + patch[c, -1, i] + patch[c, i, 0] + patch[c, i, -1]
            rim[c] = total // (4 * side)
            middle[c] = core[c].sum() // core[c].size
        _channels(patch.reshape(4, -1), side, rim, samples)
        _pool(samples, side, grid)
        edges = grid[:, :, :4].sum() / (4 * cells * cells)
        contrast = grid[:, :, 7].sum() / (cells * cells)
        scales = np.full(CHANNELS, 1200 / (contrast + 150))
        scales[:4] = 900 / (edges + 20)
        scales[6] = 1200 / (9 * rim[3] + 150)
        values = grid.reshape(-1)
        for i in range(len(values)):
            root = min(np.sqrt(abs(values[i]) * scales[i % CHANNELS]), 127.0)
            rows[box, i] = int(root if values[i] > 0 else -root)
        summary = rows[box, len(values) :]
        for i, value in enumerate((8 * edges, contrast, 30.0 * rim[3], 30.0 * middle[3])):
            summary[i] = min(int(np.sqrt(value)), 127)
        for c in range(3):
            summary[4 + c] = rim[c] // 32 - 64
            summary[7 + c] = middle[c] // 32 - 64
    return rows


@compiled
def _sample(sums: Array, xs: Array, ys: Array, patch: Array) -> None:
    """The mean of each rectangle in sixteenths of a grey level. Beyond the image, its border goes on."""
    height = sums.shape[0] - 1
    width = sums.shape[1] - 1
    for i in range(len(ys) - 1):
        top = min(max(ys[i], 0), height - 1)
        bottom = min(max(ys[i + 1], top + 1), height)
        upper = sums[top]
        lower = sums[bottom]
        for j in range(len(xs) - 1):
            left = np.uint64(min(max(xs[j], 0), width - 1))
            right = np.uint64(min(max(xs[j + 1], np.int64(left) + 1), width))
            scale = 16 / ((bottom - top) * np.int64(right - left))
            for c in range(4):
                patch[c, i, j] = (lower[right, c] - lower[left, c] - upper[right, c] + upper[left, c]) * scale


@compiled
def _channels(patch: Array, side: int, rim: Array, samples: Array) -> None:
    """The channels of each inner sample. The rows are taken as one, so that loops are long."""
    count = (side - 2) * side - 2
    upright = np.zeros(count, np.int32)
    slanted = np.zeros(count, np.int32)
    for c in range(3):
        gain = np.int32(1 if c == 0 else 2)
        above = patch[c, 1:]
        left = patch[c, side:]
        right = patch[c, side + 2 :]
        below = patch[c, 2 * side + 1 :]
        for i in range(count):
            dx = np.int32(right[i] - left[i])
            dy = np.int32(below[i] - above[i])
            upright[i] += gain * (abs(dx) - abs(dy))
            slanted[i] += gain * (abs(np.int32(dx + dy)) - abs(np.int32(dx - dy)))
    for i in range(count):
        samples[0, i] = max(upright[i], 0)
        samples[1, i] = max(-upright[i], 0)
        samples[2, i] = max(slanted[i], 0) // 2
        samples[3, i] = max(-slanted[i], 0) // 2
    light, red, blue, grain = rim
    for i in range(count):
        place = np.uint64(i + side + 1)
        samples[4, i] = patch[0, place] - light
        samples[5, i] = 2 * (abs(patch[1, place] - red) + abs(patch[2, place] - blue))
        samples[6, i] = patch[3, place] - grain
        samples[7, i] = abs(samples[4, i]) + samples[5, i]


@compiled
def _pool(samples: Array, side: int, grid: Array) -> None:
    """Sum the samples into cells."""
    for channel in range(CHANNELS):
        for y in range(len(grid)):
            for x in range(len(grid)):
                total = 0
                for i in range(SAMPLES):
                    for j in range(SAMPLES):
                        total += samples[channel, np.uint64((SAMPLES * y + i) * side + SAMPLES * x + j)]
                grid[y, x, channel] = total


@cache
def mirror_images() -> tuple[Array, Array]:
    """For each of the eight ways to turn or flip an image, what becomes of a row and of a box's moves.

    The row's columns are reordered, and the moves of x0, y0, x1 and y1 are multiplied by a matrix.
    """
    flip = _reordered(lambda grid: grid[:, ::-1][..., [0, 1, 3, 2, 4, 5, 6, 7]], [0, 1])
    transpose = _reordered(lambda grid: grid.transpose(1, 0, 2)[..., [1, 0, 2, 3, 4, 5, 6, 7]], [1, 0])
    flip_moves = np.eye(4)[[2, 1, 0, 3]] * [-1, 1, -1, 1]
    transpose_moves = np.eye(4)[[1, 0, 3, 2]]
    orders = [np.arange(WIDTH)]
    turns = [np.eye(4)]
    for order, matrix in [(flip, flip_moves), (transpose, transpose_moves)] * 4:
        orders.append(orders[-1][order])
        turns.append(turns[-1] @ matrix)
    return np.array(orders[:-1]), np.array(turns[:-1])


def _reordered(turn: Callable[[Array], Array], sides: list[int]) -> Array:
    columns = np.arange(WIDTH)
    start = 0
    for cells, _ in VIEWS:
        grid = columns[start : start + cells * cells * CHANNELS]
        grid[:] = turn(grid.reshape(cells, cells, CHANNELS)).ravel()
        start += len(grid) + SUMMARY
    columns[start : start + 2] = start + np.array(sides)
    return columns
