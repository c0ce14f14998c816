"""The Gaussian kernel k(x, c) = exp(−|x − c|²), also for rows that may be mirror images of each other.

Such a row is four quadrants, and mirror m puts quadrant q in place q ^ m. Its kernel is the sum over the
four mirror images, scaled so that k(x, x) = 1.

A Hadamard transform splits the row into its even and odd parts, which mirroring only changes in sign.
The products with all four mirror images are then signed sums of four products, each a quarter as long.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import hadamard

from fodlib.utils.arrays import Array

SIGNS = hadamard(4, dtype=float)  # of each part, in each mirror image


class Points(NamedTuple):
    """Rows made ready for `gaussian_kernel`."""

    parts: Array  # one, or four if mirrored, × rows × columns
    offsets: Array  # what each row takes from the exponent


def plain_gaussian_kernel(rows: Array, others: Array, mirrored: bool, nearest: bool = False) -> Array:
    """k between each row and each of the others. With `nearest`, only the nearest mirror image counts."""

    def likenesses(a: Array, b: Array) -> Array:
        orders = [np.arange(4) ^ mirror for mirror in range(4)]
        images = (
            [a.reshape(len(a), 4, -1)[:, order].reshape(a.shape) for order in orders] if mirrored else [a]
        )
        each = np.exp([-np.square(image[:, None] - b).sum(axis=2) for image in images])
        return each.max(axis=0) if nearest else each.sum(axis=0)

    own = np.outer(likenesses(rows, rows).diagonal(), likenesses(others, others).diagonal())
    return likenesses(rows, others) / np.sqrt(own)


def points_of(rows: Array, mirrored: bool, nearest: bool = False) -> Points:
    """The part of the work that depends on one side alone."""
    if not mirrored:
        return Points(rows[None], np.einsum("ij,ij->i", rows, rows))
    parts = np.tensordot(SIGNS / 2, rows.reshape(len(rows), 4, -1), (1, 1))
    overlaps = SIGNS @ np.einsum("pij,pij->pi", parts, parts)  # of each row with its own mirror images
    own = 1 if nearest else np.exp(2 * (overlaps - overlaps[0])).sum(axis=0)
    return Points(parts, overlaps[0] + np.log(own) / 2)


def gaussian_kernel(rows: Points, others: Points, nearest: bool = False) -> Array:
    """`plain_gaussian_kernel`, from `points_of` both sides. It works in place, since the matrix is large."""
    exponents = (2 * rows.parts) @ others.parts.transpose(0, 2, 1)
    mirrored = len(exponents) > 1
    if mirrored:
        exponents = np.tensordot(SIGNS, exponents, 1)
    exponents -= rows.offsets[:, None]
    exponents -= others.offsets
    each = np.exp(exponents, out=exponents)
    if not mirrored:
        return each[0]
    return each.max(axis=0) if nearest else each.sum(axis=0)
