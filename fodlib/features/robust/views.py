"""A batch of objects as `robust`'s descriptors see them: under a neutral light, masked and posed.

Working on a batch makes NumPy's calls few and long, so that threads seldom wait for each other.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from fodlib.features.robust.histograms import (
    compass_cells,
    doubled_angles,
    gaussian,
    pooled,
    slopes,
    smoothed,
)
from fodlib.features.robust.pose import STRETCHES, Poses, polar_grid, poses_of, square_grid
from fodlib.features.robust.rim import rim_poses
from fodlib.imaging.masks import trimmed_mask
from fodlib.imaging.objects import CROP_SIDE, PATCH_SIDE, Object, resize
from fodlib.utils.arrays import Array
from fodlib.utils.lazy import lazy

SIDE = 96
COARSE = slice(1, None, 3)  # the rows and columns at which the surface is measured
RINGS = 32
SPOKES = 120
FLOOR = 0.05  # votes that every pixel gives every direction, so that a camera's noise adds little to them


class Views:
    """What several descriptors need, each computed only if asked for.

    Attributes
    ----------
    lab : n × 96 × 96 × 3, the colours, balanced against the patch's border.
    cover : n × 96 × 96 × 2, the mask, and the mask widened to take in its edges, both from 0 to 255.
    extents : how many of its frame's pixels each view spans.
    poses : the masks' poses. `skewed` holds them and, if `augment`, two stretched versions.
    """

    def __init__(self, objects: Sequence[Object], augment: bool = False, trim: bool = True) -> None:
        self.objects = objects
        self.masks = np.stack([_mask_of(item, trim) for item in objects])
        self.lab = np.stack([_balanced_lab(item) for item in objects])
        self.cover = np.stack([_soft_masks(mask) for mask in self.masks])
        self.extents = np.array([item.extent for item in objects])
        self.poses = poses_of(self.masks)
        self.skewed = [self.poses, *map(self.poses.stretched, STRETCHES if augment else [])]

    def __len__(self) -> int:
        return len(self.objects)

    def sample(self, poses: Poses, points: Array, evenness: float) -> tuple[Array, Array, Array]:
        """L, a and b (as the second axis), the mask and the widened mask, at points across each object."""
        planes = poses.sample(self.planes, points, evenness)
        return planes[:, :3], planes[:, 3], planes[:, 4]

    @lazy
    def planes(self) -> Array:
        """`lab` and `cover` together."""
        columns = [self.lab.reshape(-1, SIDE, 3), self.cover.reshape(-1, SIDE, 2)]
        return cv2.merge(columns).reshape(-1, SIDE, SIDE, 5)

    @lazy
    def level(self) -> tuple[Array, Array, Array]:
        """`sample` of each object lying level, and only a little fatter than it is."""
        return self.sample(self.poses, square_grid(50), evenness=0.3)

    @lazy
    def plump(self) -> list[Array]:
        """`planes` in each of the `skewed` poses, with each object halfway to being as wide as it is long."""
        return [poses.sample(self.planes, square_grid(42), evenness=0.5) for poses in self.skewed]

    @lazy
    def colors(self) -> tuple[Array, Array, Array, Array]:
        """L, a, b (0 for grey) and the mask, coarsely, of each object made as wide as it is long."""
        lab, mask, _ = self.sample(self.poses, square_grid(24), evenness=1)
        return lab[:, 0], lab[:, 1] - 128, lab[:, 2] - 128, mask

    @lazy
    def marks(self) -> tuple[Array, Array, Array]:
        """The edges of `level` as vectors and weights, each relative to the edges near it."""
        lab, _, wide = self.level
        x, y, strength = doubled_angles(*slopes(lab))
        nearby = smoothed(strength, 2.5) + 3  # the constant keeps noise from counting as a mark
        return x, y, wide[:, 1:-1, 1:-1] / (strength * nearby)

    def mark_cells(self, side: int) -> Array:
        """The directions of `marks` in side × side cells."""
        covered = pooled(self.level[2][:, None, 1:-1, 1:-1], side, side)
        return compass_cells(*self.marks, side, side) + FLOOR / 3 * covered

    @lazy
    def depths(self) -> Array:
        """How far inside its mask each pixel lies, from 0 to 1, at 32 × 32."""
        depths = np.stack([_square_depths(mask) for mask in self.masks])
        return np.sqrt(depths / depths.max(axis=(1, 2), keepdims=True))

    @lazy
    def rims(self) -> Poses:
        """The pose of the compact body around each mask's thickest part."""
        weights = self.depths * self.depths * self.depths
        weights /= weights.sum(axis=(1, 2), keepdims=True)
        places = (np.arange(weights.shape[1]) + 0.5) / weights.shape[1]
        middle = np.column_stack([weights.sum(axis=1) @ places, weights.sum(axis=2) @ places])
        return rim_poses(self.lab, middle.round(6))

    @lazy
    def ring_cells(self) -> Array:
        """The fine edges inside each rim, by their angle to the radius: n × 8 × 32 rings × 24 sectors."""
        greys = np.stack([_fine_grey(item) for item in self.objects])[..., None]
        around, outward = slopes(self.rims.sample(greys, polar_grid(RINGS, SPOKES, 0.97 / RINGS), evenness=1))
        arcs = (np.arange(RINGS)[:, None] + 0.5) * 2 * np.pi / SPOKES
        x, y, strength = doubled_angles(outward, around / arcs)
        nearby = smoothed(strength, 2.5, wrap=True) + 6
        return compass_cells(x, y, 1 / (strength * nearby), RINGS, 24, wrap=True) + FLOOR * SPOKES / 24

    @lazy
    def jets(self) -> Array:
        """What the surface is like at each of 32 × 32 places, in terms that turning leaves alone.

        At each of three scales: the lightness's slope, how far it is a spot, a saddle, and a bent edge.
        Then the depth inside the mask, and a 1, whose products with the rest are their means.
        """
        light = self.lab[..., 0].astype(float)
        measures = [measure for sigma in (1, 1.8, 3.6) for measure in _invariants(light, sigma)]
        jets = np.stack(measures, axis=1)
        contrast = np.sqrt(np.einsum("nfij,nfij->nij", jets, jets))
        jets *= 3 / (contrast[:, None] + 12)
        depths = self.depths[:, None]
        return np.hstack([jets, 2 * depths, np.ones_like(depths)]).reshape(len(self), len(measures) + 2, -1)


def _invariants(light: Array, sigma: float) -> list[Array]:
    """From the Gaussian derivatives up to the second, each scaled so that all sizes of mark count alike."""
    filters = [gaussian(SIDE, sigma, order)[COARSE] * (sigma + 0.4) ** order for order in range(3)]
    down = [matrix @ light for matrix in filters]
    x = down[0] @ filters[1].T
    y = down[1] @ filters[0].T
    xx = down[0] @ filters[2].T
    xy = down[1] @ filters[1].T
    yy = down[2] @ filters[0].T
    steepness = x * x + y * y
    bend = (xx * y * y + yy * x * x - 2 * xy * x * y) / (steepness + 0.01)
    return [np.sqrt(steepness), xx + yy, np.sqrt(np.square(xx - yy) + 4 * xy * xy), 2 * bend]


def _mask_of(item: Object, trim: bool) -> Array:
    return trimmed_mask(item.crop, item.box_in_view(CROP_SIDE), item.mask) if trim else item.mask


def _balanced_lab(item: Object) -> Array:
    crop = item.crop
    border = np.sort(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    ground = border[2 * CROP_SIDE - 1] / 2 + border[2 * CROP_SIDE] / 2 + 12  # its median, kept above black
    gains = (ground.sum() / 3 / ground).clip(3 / 4, 4 / 3)  # a stronger tint is paint, not light
    table = np.minimum(np.arange(256)[:, None, None] * gains, 255).astype(np.uint8)
    balanced = cv2.LUT(item.view(SIDE), table)
    return cv2.cvtColor(cv2.GaussianBlur(balanced, (0, 0), 0.8), cv2.COLOR_RGB2LAB)


def _fine_grey(item: Object) -> Array:
    return cv2.GaussianBlur(cv2.cvtColor(item.view(PATCH_SIDE), cv2.COLOR_RGB2GRAY), (0, 0), 0.8)


def _soft_masks(mask: Array) -> Array:
    levels = mask * np.uint8(255)
    own = cv2.GaussianBlur(levels, (0, 0), 0.8)
    wide = cv2.GaussianBlur(cv2.dilate(levels, None), (0, 0), 1.2)
    return cv2.merge([resize(own, SIDE, SIDE), resize(wide, SIDE, SIDE)])


def _square_depths(mask: Array) -> Array:
    """Square distances to the ground, summed over 2 × 2 pixels: whole numbers, and so alike everywhere."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    depths = cv2.distanceTransform(framed, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
    squares = np.rint(np.square(depths, dtype=float))
    pairs = squares[::2] + squares[1::2]
    return pairs[:, ::2] + pairs[:, 1::2]
