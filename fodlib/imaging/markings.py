"""Straight edges that cross the whole frame: paint, joints, a table's rim. They belong to the ground.

Such an edge meets the border twice, so we try the chord between each pair of edge points on the border.
Along a marking, only the part of the gradient that runs *with* the line is kept. The marking has none,
while the outline of an object that lies across it does.
"""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

FAINTEST = 2.5  # edge strength, over three quarters of a marking's length
BOLD = 10  # beside a marking stronger than this, edges count for less, down to half: they may be chips
ENDS = 32  # points tried on the border
STEPS = 32  # samples along each chord
INSET = 3  # pixels, like the next three
SHORTEST = 40
EDGE_WIDTH = 5
PAINT_WIDTH = 17


class Marking(NamedTuple):
    """A line from border to border."""

    start: Array  # x, y
    end: Array
    strength: float


def magnitude(gradients: Array) -> Array:
    """The length of each pixel's gradient, over both axes and all channels."""
    return _lengths(gradients.reshape(6, -1)).reshape(gradients.shape[2:])


@compiled
def _lengths(vectors: Array) -> Array:
    """`np.linalg.norm(vectors, axis=0)` for six rows, in one pass."""
    lengths = np.empty(vectors.shape[1], np.float32)
    for i in range(len(lengths)):
        total = np.float32(0)
        for part in range(6):
            total += vectors[part, i] * vectors[part, i]
        lengths[i] = np.sqrt(total)
    return lengths


def find_markings(gradients: Array) -> list[Marking]:
    """The chords along which the gradient is strong and at right angles, faintest first."""
    if min(gradients.shape[2:]) < SHORTEST:
        return []
    ends = _border_peaks(gradients)
    strengths = chord_strengths(gradients, ends)
    chords = [Marking(ends[i], ends[j], float(strengths[i, j])) for i, j in np.argwhere(strengths > 0)]
    return sorted(chords, key=lambda chord: chord.strength)


def plain_chord_strengths(gradients: Array, ends: Array) -> Array:
    """For each end and each later one, the strength across their chord; 0 if it is short or faint."""
    strengths = np.zeros((len(ends), len(ends)), np.float32)
    for (i, start), (j, end) in combinations(enumerate(ends), 2):
        x, y = (start + ((end - start) * np.arange(STEPS + 1)[:, None] + STEPS // 2) // STEPS).T
        dx, dy = gradients[:, :, y, x]
        cos, sin = _direction(*(end - start))
        evidence = (np.square(dx * sin - dy * cos) - np.square(dx * cos + dy * sin)).sum(axis=0)
        strength = np.sqrt(np.sort(evidence)[STEPS // 4].clip(0))
        strengths[i, j] = strength * (strength > FAINTEST and np.abs(end - start).max() >= SHORTEST)
    return strengths


@compiled
def chord_strengths(gradients: Array, ends: Array) -> Array:
    """`plain_chord_strengths`, compiled."""
    strengths = np.zeros((len(ends), len(ends)), np.float32)
    for i in range(len(ends)):
        for j in range(i + 1, len(ends)):
            right = ends[j, 0] - ends[i, 0]
            down = ends[j, 1] - ends[i, 1]
            if max(abs(right), abs(down)) >= SHORTEST:
                strengths[i, j] = _strength_across(gradients, ends[i, 0], ends[i, 1], right, down)
    return strengths


@compiled
def _strength_across(gradients: Array, x0: int, y0: int, right: int, down: int) -> float:
    """It gives a chord up once too many of its samples are faint, which is soon for nearly all."""
    cos, sin = _direction(right, down)
    lowest = np.full(STEPS // 4 + 1, np.inf, np.float32)  # in rising order
    for step in range(STEPS + 1):
        x = x0 + (right * step + STEPS // 2) // STEPS
        y = y0 + (down * step + STEPS // 2) // STEPS
        evidence = np.float32(0)
        for channel in range(3):
            across = gradients[0, channel, y, x] * sin - gradients[1, channel, y, x] * cos
            along = gradients[0, channel, y, x] * cos + gradients[1, channel, y, x] * sin
            evidence += across * across - along * along
        for place in range(len(lowest)):
            larger = max(lowest[place], evidence)
            lowest[place] = min(lowest[place], evidence)
            evidence = larger
        if not np.sqrt(lowest[-1]) > FAINTEST:
            return 0.0
    return np.sqrt(lowest[-1])


def without_markings(gradients: Array, markings: list[Marking]) -> Array:
    """Edge strength with the markings taken out. `gradients` is overwritten."""
    if not markings:
        return magnitude(gradients)
    dx, dy = gradients.reshape(2, 3, -1)
    wear = np.ones(gradients.shape[2:], np.float32)
    for start, end, strength in markings:
        line = (2 * start - end).tolist(), (2 * end - start).tolist()
        band = np.flatnonzero(cv2.line(np.zeros(wear.shape, np.uint8), *line, 1, EDGE_WIDTH).view(bool))
        cos, sin = _direction(*(end - start))
        along = dx.take(band, axis=1) * cos + dy.take(band, axis=1) * sin
        dx[:, band] = along * cos
        dy[:, band] = along * sin
        cv2.line(wear, *line, min(max(strength / BOLD, 1), 2), PAINT_WIDTH)
    remaining = magnitude(gradients) / wear
    remaining[[0, -1]] = remaining[:, [0, -1]] = 0  # mirroring at the border bends a slanted line
    return remaining


def _border_peaks(gradients: Array) -> Array:
    """The x, y of the strongest local maxima on a walk around the frame."""
    height, width = gradients.shape[2:]
    places = _walk(height, width)
    walk = magnitude(gradients.reshape(2, 3, -1).take(places[:, 1] * width + places[:, 0], axis=2))
    here = walk[1:-1]
    peaks = 1 + np.flatnonzero((here > FAINTEST) & (here > walk[:-2]) & (here >= walk[2:]))
    return places[peaks[np.argsort(-walk[peaks], kind="stable")[:ENDS]]]


@lru_cache(16)
def _walk(height: int, width: int) -> Array:
    """The x, y of a lap just inside the border, with one more step at each end."""
    bottom = height - 1 - INSET
    right = width - 1 - INSET
    xs = np.arange(INSET, right)
    ys = np.arange(INSET, bottom)
    x = np.concatenate([xs, np.full_like(ys, right), xs[::-1] + 1, np.full_like(ys, INSET)])
    y = np.concatenate([np.full_like(xs, INSET), ys, np.full_like(xs, bottom), ys[::-1] + 1])
    return np.pad(np.column_stack([x, y]), ((1, 1), (0, 0)), mode="wrap")


@compiled
def _direction(right: int, down: int) -> tuple[np.float32, np.float32]:
    length = np.sqrt(right * right + down * down)
    return np.float32(right / length), np.float32(down / length)
