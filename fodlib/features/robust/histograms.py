"""The parts that `robust`'s descriptors are built from. Each works on a batch: the first axis is the object.

Histograms have soft bins, so that a small change in the picture is a small change in them. Their square
roots are taken, which turns Euclidean distance into Hellinger's.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

CHROMA_GAIN = 2.5  # an edge of colour is the object's own; an edge of lightness may be the light's
# What becomes of each of the eight compass directions when a picture is turned upside down, or back to front.
UPSIDE_DOWN = -np.arange(8) % 8
BACK_TO_FRONT = (4 - np.arange(8)) % 8


def slopes(pictures: Array) -> tuple[Array, Array]:
    """The central differences across and down. The outermost pixels have none."""
    across = pictures[..., 1:-1, 2:] - pictures[..., 1:-1, :-2]
    down = pictures[..., 2:, 1:-1] - pictures[..., :-2, 1:-1]
    return across, down


def doubled_angles(across: Array, down: Array) -> tuple[Array, Array, Array]:
    """One edge vector (x, y) for the channels of L, a, b, and the edge's strength.

    With angles doubled, opposite gradients agree, so channels can be summed (Di Zenzo, 1986).
    """
    gains = np.array([1.0, CHROMA_GAIN**2, CHROMA_GAIN**2])[: across.shape[1]]
    x = np.einsum("c,ncij->nij", gains, across * across - down * down)
    y = np.einsum("c,ncij->nij", 2 * gains, across * down)
    return x, y, np.sqrt(np.sqrt(x * x + y * y) + 1e-6)


def compass_cells(x: Array, y: Array, weights: Array, rows: int, columns: int, wrap: bool = False) -> Array:
    """Histograms of the directions of the vectors (x, y), as n × 8 × rows × columns."""
    return _tents(x.shape[1], rows, False) @ row_votes(x, y, weights, columns, wrap)


@compiled
def row_votes(x: Array, y: Array, weights: Array, columns: int, wrap: bool) -> Array:
    """`plain_row_votes`, compiled."""
    count, height, width = x.shape
    votes = np.zeros((count, 8, height, columns))
    places = (np.arange(width) + 0.5) * columns / width - 0.5
    for n in range(count):
        for i in range(height):
            for j in range(width):
                straight, to_straight, diagonal, to_diagonal = flanking_votes(x[n, i, j], y[n, i, j])
                right = int(places[j] + 1)
                for cell in (right - 1, right):
                    if wrap or 0 <= cell < columns:
                        share = weights[n, i, j] * (1 - abs(places[j] - cell))
                        column = 0 if cell == columns else cell
                        votes[n, straight, i, column] += share * to_straight
                        votes[n, diagonal, i, column] += share * to_diagonal
    return votes


def plain_row_votes(x: Array, y: Array, weights: Array, columns: int, wrap: bool) -> Array:
    """The weighted votes of the vectors for eight directions, with each row pooled into cells."""
    return weights[:, None] * plain_flanking_votes(x, y) @ _tents(x.shape[2], columns, wrap).T


@compiled
def flanking_votes(x: float, y: float) -> tuple[int, float, int, float]:
    """`plain_flanking_votes` of one vector: the straight direction and its vote, then the diagonal's."""
    # Sums rather than branches, which the processor would guess wrong half of the time.
    steep = abs(x) <= abs(y)
    left = x <= 0
    up = y <= 0
    straight = steep * (2 + 4 * up) + (1 - steep) * 4 * left
    diagonal = 1 + 4 * up + 2 * (left ^ up)
    return straight, abs(abs(x) - abs(y)), diagonal, min(abs(x), abs(y)) * np.sqrt(2)


def plain_flanking_votes(x: Array, y: Array) -> Array:
    """Split each vector between the two of eight compass directions that flank it: n × 8 × rows × columns."""
    angles = np.arange(8)[:, None, None] * np.pi / 4
    along = x[:, None] * np.cos(angles) + y[:, None] * np.sin(angles)
    aside = y[:, None] * np.cos(angles) - x[:, None] * np.sin(angles)
    return np.maximum(along - np.abs(aside), 0)


def soft_bins(values: Array, centres: tuple[int, ...]) -> Array:
    """Each value shared between the two nearest centres. The bins become the second axis."""
    beyond = [(values - low) / (high - low) for low, high in pairwise(centres)]
    ramps = np.stack([np.ones(values.shape), *beyond, np.zeros(values.shape)], axis=1).clip(0, 1)
    return ramps[:, :-1] - ramps[:, 1:]


def pooled(votes: Array, rows: int, columns: int) -> Array:
    """The pixels' votes, shared among rows × columns cells."""
    return _tents(votes.shape[-2], rows, False) @ votes @ _tents(votes.shape[-1], columns, False).T


def rooted(histograms: Array) -> Array:
    """The square root of each bin's share in its object's total."""
    totals = histograms.sum(axis=tuple(range(1, histograms.ndim)), keepdims=True)
    return np.sqrt(histograms / (totals + 1e-3))


def mirror_images(cells: Array, upside_down: Array, back_to_front: Array) -> Array:
    """The cells of each object's four mirror images, given what becomes of the bins: n × 4 × bins × cells."""
    images = [cells, cells[:, upside_down, ::-1]]
    images += [image[:, back_to_front, :, ::-1] for image in images]
    return np.stack(images, axis=1)


def quadrants(cells: Array, upside_down: Array, back_to_front: Array) -> Array:
    """Each quadrant as if mirrored into the top left, so that mirroring the object only reorders them."""
    rows, columns = cells.shape[2:]
    return mirror_images(cells, upside_down, back_to_front)[..., : rows // 2, : columns // 2]


def ring_spectra(cells: Array, harmonics: int) -> Array:
    """The strength of each harmonic around each ring of cells, alike for an object and its mirror image."""
    spectra = np.abs(np.fft.rfft(cells)[..., :harmonics])
    return np.sqrt((spectra + spectra[:, UPSIDE_DOWN])[:, :5] + 0.02)


def second_order(features: Array, weights: Array) -> Array:
    """The matrix square root of the weighted mean of f fᵀ, for local features f (n × features × places).

    It says which features occur together, wherever they are, and needs no vocabulary.
    """
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1e-9)
    moments = (features * shares[:, None]) @ features.transpose(0, 2, 1)
    values, vectors = np.linalg.eigh(moments)
    roots = (vectors * np.sqrt(values + 1e-7)[:, None]) @ vectors.transpose(0, 2, 1)
    rows, columns = np.triu_indices(features.shape[1])
    return roots[:, rows, columns]


def smoothed(pictures: Array, sigma: float, wrap: bool = False) -> Array:
    """A Gaussian blur over the last two axes."""
    height, width = pictures.shape[-2:]
    return gaussian(height, sigma) @ pictures @ gaussian(width, sigma, wrap=wrap).T


@cache
def gaussian(pixels: int, sigma: float, order: int = 0, wrap: bool = False) -> Array:
    """The matrix that blurs a column of pixels, and takes its derivative of this order."""
    matrix = gaussian_filter1d(np.eye(pixels), sigma, axis=0, order=order, mode="wrap" if wrap else "nearest")
    return matrix - np.eye(pixels) * matrix.sum(axis=1) * (order > 0)  # a flat picture has no derivative


@cache
def _tents(pixels: int, cells: int, wrap: bool) -> Array:
    """Each pixel's share in each cell."""
    offsets = (np.arange(pixels) + 0.5) * cells / pixels - 0.5 - np.arange(cells)[:, None]
    return np.maximum(0, 1 - np.abs((offsets + cells / 2) % cells - cells / 2 if wrap else offsets))
