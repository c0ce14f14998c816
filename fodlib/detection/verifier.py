"""A network that says, of a box, whether it holds one whole object, and how its sides should move.

It has six outputs: is an object near; does the box fit it; and the move of x0, y0, x1 and y1, as shares of
the box's size. It knows no classes. Nearly all boxes are plainly ground, so training draws each box the
more often, the more wrong the network is about it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fodlib.detection.windows import WIDTH, mirror_images
from fodlib.imaging.objects import overlap
from fodlib.learn import network
from fodlib.learn.network import Layers
from fodlib.utils.arrays import Array
from fodlib.utils.parallel import batches, on_blas_threads

HIDDEN = (256, 96)
NEAR = 0.3  # the IoU from which a box can be moved onto its object
FITS = (0.4, 0.75)  # between these IoUs, the wanted score rises from 0 to 1
BATCH = 256
ROUNDS = 4  # of looking for the hardest boxes
RATE = 0.001
MOVE_UNIT = 0.2


class Lessons(NamedTuple):
    """Boxes to learn from."""

    rows: Array  # from `Windows.describe`
    overlaps: Array  # the IoU with the nearest object
    moves: Array  # towards that object


class Opinions(NamedTuple):
    near: Array
    fits: Array
    moves: Array


def lessons_of(rows: Array, boxes: Array, truth: Array) -> Lessons:
    """What the verifier should say of these boxes, given the `truth`, the boxes of all objects."""
    if not len(truth):
        return Lessons(rows, np.zeros(len(rows)), np.zeros((len(rows), 4)))
    overlaps = overlap(boxes[:, None], truth)
    return Lessons(rows, overlaps.max(axis=1), (truth[overlaps.argmax(axis=1)] - boxes) / _units(boxes))


def moved(boxes: Array, moves: Array) -> Array:
    return boxes + moves * _units(boxes)


def judge(layers: Layers, rows: Array) -> Opinions:
    """The verifier's opinion of each row."""
    parts = on_blas_threads(partial(_outputs, layers), [rows[part] for part in batches(len(rows), 1024)])
    outputs = np.vstack([np.empty((0, 6), np.float32), *parts])
    near, fits = _chances(outputs).T
    return Opinions(near, fits, outputs[:, 2:])


def judge_closely(layers: Layers, rows: Array) -> Opinions:
    """The mean opinion of each row's eight mirror images."""
    orders, turns = mirror_images()
    near, fits, moves = judge(layers, rows.take(orders, axis=1).reshape(-1, WIDTH))
    turned_back = np.einsum("nmi,mji->nmj", moves.reshape(-1, 8, 4), turns)
    near, fits = ((chances.reshape(-1, 8).sum(axis=1) / 8).round(6) for chances in (near, fits))
    return Opinions(near, fits, turned_back.sum(axis=1) / 8)


def untrained(rng: np.random.Generator) -> Layers:
    return network.random_layers((WIDTH, *HIDDEN, 6), rng)


def teach(layers: Layers, lessons: Lessons, steps: int, rng: np.random.Generator, pace: float = 1) -> None:
    """Train the layers in place, on batches that are turned and flipped at random."""
    near = lessons.overlaps >= NEAR
    wanted = np.column_stack([near, np.interp(lessons.overlaps, FITS, (0, 1))])
    optimiser = network.Adam(layers)
    mirrors = list(zip(*mirror_images(), strict=True))
    hardness = np.ones(len(near))
    for done, part in enumerate(batches(steps, -(-steps // ROUNDS))):
        if done:
            opinions = judge(layers, lessons.rows)
            hardness = 0.03 + np.abs(np.column_stack(opinions[:2]) - wanted).max(axis=1)
        odds = np.cumsum(np.where(near, 0.25 + hardness / 2, hardness))
        for step in range(part.start, part.stop):
            drawn = np.searchsorted(odds, rng.random(BATCH) * odds[-1])
            columns, turn = mirrors[step % len(mirrors)]
            values = network.forward(layers, _inputs(lessons.rows[drawn].take(columns, axis=1)))
            misplaced = (values[-1][:, 2:] - lessons.moves[drawn] @ turn).clip(-0.5, 0.5) * near[drawn, None]
            errors = np.hstack([_chances(values[-1]) - wanted[drawn], misplaced]).astype(np.float32)
            easing = min((step + 1) / 50, 1, 2 * (1 - step / steps))
            optimiser.step(network.gradients(layers, values, errors), RATE * pace * easing)


def _outputs(layers: Layers, rows: Array) -> Array:
    return network.forward(layers, _inputs(rows))[-1]


def _inputs(rows: Array) -> Array:
    return (rows - np.float32(16)) * np.float32(1 / 32)


def _chances(outputs: Array) -> Array:
    return expit(outputs[:, :2].astype(float)).round(6)


def _units(boxes: Array) -> Array:
    sides = boxes[:, 2:] - boxes[:, :2]
    return MOVE_UNIT * np.tile(sides + np.sqrt(sides.prod(axis=1, keepdims=True)), 2) / 2
