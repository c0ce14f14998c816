"""What lies ahead of, beside and behind each edge: a description of shape that needs no axis and no centre.

From each pixel we look a set distance up its slope of lightness, down it, and along the edge, and count the
direction of the slope found there, relative to our own. A wire then differs from a bar by the distance at
which its far side answers, and a nut from a washer by how its edges turn, however either lies or bends.
"""

import numpy as np

from fodlib.features.robust.histograms import (
    UPSIDE_DOWN,
    flanking_votes,
    plain_flanking_votes,
    rooted,
    slopes,
)
from fodlib.features.robust.views import Views
from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

DISTANCES = np.array([2.0, 4, 7, 11, 16])  # in pixels, where the object is about 40 long
FAINTEST = 0.2  # the weight under which a pixel is not looked from


def pairs(views: Views) -> Array:
    """The histograms of `plain_pair_votes`, alike for an object and its mirror image."""
    lab, _, wide = views.level
    across, down = slopes(lab[:, 0])
    steepness = np.sqrt(across * across + down * down) + 1e-9
    weights = wide[:, 1:-1, 1:-1] / 255 * np.sqrt(steepness)
    votes = pair_votes(across / steepness, down / steepness, weights)
    mirrored = votes[:, :, [0, 3, 2, 1]][..., UPSIDE_DOWN]
    return rooted((votes + mirrored)[:, :, :3])


@compiled
def pair_votes(x: Array, y: Array, weights: Array) -> Array:
    """`plain_pair_votes`, compiled. It skips partners of no weight, which most are."""
    count, height, width = x.shape
    votes = np.zeros((count, len(DISTANCES), 4, 8))
    for n in range(count):
        for i in range(height):
            for j in range(width):
                if weights[n, i, j] < FAINTEST:
                    continue
                u = x[n, i, j]
                v = y[n, i, j]
                for side, (right, down) in enumerate(((u, v), (-v, u), (-u, -v), (v, -u))):
                    for step in range(len(DISTANCES)):
                        row = int(np.rint(i + DISTANCES[step] * down))
                        column = int(np.rint(j + DISTANCES[step] * right))
                        if not (0 <= row < height and 0 <= column < width and weights[n, row, column] > 0):
                            continue
                        cos = u * x[n, row, column] + v * y[n, row, column]
                        sin = u * y[n, row, column] - v * x[n, row, column]
                        weight = weights[n, i, j] * weights[n, row, column]
                        straight, to_straight, diagonal, to_diagonal = flanking_votes(cos, sin)
                        votes[n, step, side, straight] += weight * to_straight
                        votes[n, step, side, diagonal] += weight * to_diagonal
    return votes


def plain_pair_votes(x: Array, y: Array, weights: Array) -> Array:
    """For unit vectors (x, y): n × distances × four sides × eight directions of the partner's vector."""
    count, height, width = x.shape
    n, i, j = np.indices(x.shape)
    vectors = x + 1j * y
    votes = np.zeros((count, len(DISTANCES), 4, 8))
    for step, side in np.ndindex(len(DISTANCES), 4):
        offsets = DISTANCES[step] * 1j**side * vectors
        rows = np.rint(i + offsets.imag).astype(int)
        columns = np.rint(j + offsets.real).astype(int)
        counted = (weights >= FAINTEST) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        partners = n, rows % height, columns % width
        relative = vectors[partners] * vectors.conj()
        shares = plain_flanking_votes(relative.real, relative.imag)
        votes[:, step, side] = np.einsum("ndij,nij->nd", shares, counted * weights * weights[partners])
    return votes
