"""Descriptors of an object's shape and of where its edges lie. Each gives one array for each object."""

import numpy as np

from fodlib.features.robust.histograms import (
    BACK_TO_FRONT,
    UPSIDE_DOWN,
    compass_cells,
    doubled_angles,
    mirror_images,
    quadrants,
    ring_spectra,
    rooted,
    second_order,
    slopes,
    smoothed,
)
from fodlib.features.robust.pose import polar_grid, square_grid
from fodlib.features.robust.views import SIDE, Views
from fodlib.imaging.objects import resize
from fodlib.utils.arrays import Array

CELLS = 6
RINGS = 16
SPOKES = 64


def edges(views: Views) -> Array:
    """Where edges lie and which way they run, whichever side of them is the lighter."""
    layouts = []
    for poses in views.skewed:
        lab, _, wide = views.sample(poses, square_grid(42), evenness=0.75)
        x, y, strength = doubled_angles(*slopes(lab))
        layouts.append(rooted(compass_cells(x, y, wide[:, 1:-1, 1:-1] / strength, CELLS, CELLS)))
    return quadrants(np.mean(layouts, axis=0), UPSIDE_DOWN, UPSIDE_DOWN)


def shading(views: Views) -> Array:
    """Which way the lightness rises in each cell."""
    return _rises(views, plane=0)


def outline(views: Views) -> Array:
    """Which way the mask rises in each cell."""
    return _rises(views, plane=3)


def _rises(views: Views, plane: int) -> Array:
    layouts = []
    for planes in views.plump:
        across, down = slopes(planes[:, plane])
        layouts.append(rooted(compass_cells(across, down, planes[:, 4, 1:-1, 1:-1].copy(), CELLS, CELLS)))
    return quadrants(np.mean(layouts, axis=0), UPSIDE_DOWN, BACK_TO_FRONT)


def rings(views: Views) -> Array:
    """The spectrum of the edges around each of eight rings. It needs no axis, so it suits round things."""
    lab, _, wide = views.sample(views.poses, polar_grid(RINGS, SPOKES, 1 / (RINGS - 1)), evenness=1)
    around, outward = slopes(lab)
    arcs = (np.arange(RINGS)[:, None] + 0.5) * 2 * np.pi / SPOKES
    x, y, strength = doubled_angles(outward, around / arcs)
    cells = rooted(compass_cells(x, y, wide[:, 1:-1, 1:-1] / strength, 8, 24, wrap=True))
    return ring_spectra(cells, harmonics=7)


def pattern(views: Views) -> Array:
    """Like `edges`, on a finer grid, and with faint marks inside the object counting as its outline does."""
    return quadrants(rooted(views.mark_cells(8)), UPSIDE_DOWN, UPSIDE_DOWN)


def patches(views: Views) -> Array:
    """Which directions of edge lie beside which, anywhere on the object or on its mirror images.

    Each local descriptor is a small SIFT, of 2 × 2 cells.
    """
    cells = mirror_images(rooted(views.mark_cells(12)), UPSIDE_DOWN, UPSIDE_DOWN)
    corners = [cells[..., :-2, :-2], cells[..., 2:, :-2], cells[..., :-2, 2:], cells[..., 2:, 2:]]
    local = 10 * np.concatenate(corners, axis=2).swapaxes(1, 2).reshape(len(views), 32, -1)
    return second_order(local, np.ones_like(local[:, 0]))


def repeats(views: Views) -> Array:
    """How often marks repeat along and across the object, as studs and threads do: a power spectrum."""
    lab, mask, _ = views.level
    marks = lab[:, 0] - smoothed(lab[:, 0], 3)
    inner = np.square(np.square(smoothed(mask, 1.5) / 255))
    marks *= inner / (np.sqrt(smoothed(marks * marks, 3)) + 2)
    waves = np.fft.fft(np.fft.rfft(marks)[..., :14], axis=1)
    power = np.square(np.abs(waves[:, :14])) + np.square(np.abs(waves[:, -np.arange(14)]))
    return rooted(smoothed(power, 0.6))


def upright(views: Views) -> Array:
    """Where edges lie in the patch as it is, ground and all: for things always seen the same way up."""
    halved = np.stack([resize(planes, SIDE // 2, SIDE // 2) for planes in views.planes])
    planes = halved.transpose(0, 3, 1, 2).astype(float, order="C")
    x, y, strength = doubled_angles(*slopes(planes[:, :3]))
    weights = (planes[:, 4, 1:-1, 1:-1] + 64) / (strength * (smoothed(strength, 4) + 8))
    cells = rooted(compass_cells(x, y, weights, 8, 8))
    return (cells + cells[:, UPSIDE_DOWN, :, ::-1])[..., :4] / 2  # facing left or right


def size(views: Views) -> Array:
    """The logarithms of the mask's length, its width and the root of its area, in the frame's pixels."""
    side = np.sqrt(views.masks.mean(axis=(1, 2)))
    return np.log(views.extents[:, None] * np.column_stack([views.poses.spread, side]))
