"""Which pixels of a view belong to the object.

The background is a smooth surface fitted around the box. A pixel is the object's if it differs from
that surface by more than the background's own noise, and if every path to it from outside crosses
an edge (a geodesic distance, as in Wei, Wen, Zhu and Sun, 2012). The second test rejects what fades
in gradually: soft shadows, stains and the pool of a torch.
"""

import cv2
import numpy as np

from fodlib.imaging.background import fit_background
from fodlib.imaging.types import Box, Image
from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled

NOISE_LEVELS = 3  # how far from the background a pixel must be
DARKER = 0.65  # being darker counts for less than being lighter or coloured, since shadows are darker too
FAINT = 0.4  # as a share of the object's contrast
GREY = 7  # the largest change of Lab chroma that a shadow makes


def object_mask(view: Image, box: Box, border_is_ground: bool = False) -> Array:
    """The object's pixels in a square `view`, given where its `box` lies. Never empty.

    With `border_is_ground`, paths may also start from whatever is faint at the photo's own border.
    """
    x0, y0, x1, y1 = box
    side = len(view)
    inside = np.zeros((side, side), bool)
    inside[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1] = True
    blurred = cv2.GaussianBlur(view, (0, 0), side / 100)
    lab = cv2.cvtColor(blurred, cv2.COLOR_RGB2LAB) - np.array([0.0, 128, 128])
    background, noise = fit_background(lab, inside, _padding(view))
    change = (lab - background) / noise
    light, a, b = change.transpose(2, 0, 1)
    contrast = np.sqrt(np.square(np.maximum(light, DARKER * light)) + a * a + b * b)
    strong = np.sort(contrast[inside])[inside.sum() * 97 // 100]
    threshold = max(min(NOISE_LEVELS, strong / 2), strong / 10)
    ground = ~inside & (contrast <= threshold)
    if border_is_ground:
        ground |= (~inside | _border(view)) & (contrast < FAINT * strong)
    edges = edges_crossed(change, ground, max(0.7, strong / 25) * 64 / side)
    mask = inside & (contrast > threshold) & (edges > threshold / 6)
    mask = _without_shadow(mask, lab, background)
    mask = _main_parts(_without_halo(mask, contrast))
    return _filled(mask, contrast / threshold) if mask.any() else inside


def trimmed_mask(view: Image, box: Box, mask: Array) -> Array:
    """The mask without faint things that run off the photo, such as a table's edge or a patterned cloth.

    Where the box reaches the photo's border, the view shows no real ground on that side to compare with.
    """
    if not (mask & _border(view)).any():
        return mask
    trimmed = mask & object_mask(view, box, border_is_ground=True)
    return trimmed if trimmed.any() else mask


def _border(view: Image) -> Array:
    """The padding, and the photo's pixels next to it."""
    padding = _padding(view)
    return _grown(_grown(padding)) if padding.any() else padding


def _padding(view: Image) -> Array:
    """Rows and columns of one colour, as where a patch overhangs its frame. They show no real noise."""
    green = view[..., 1]
    return (green == green[0]).all(axis=0) | (green == green[:, :1]).all(axis=1, keepdims=True)


@compiled
def edges_crossed(image: Array, ground: Array, free: float) -> Array:
    """`plain_edges_crossed`, compiled."""
    side = len(image)
    cost = np.where(ground, 0.0, np.inf)
    for step in (1, -1, 1, -1):
        first = 1 if step == 1 else side - 2
        stop = side if step == 1 else -1
        for y in range(first, stop, step):
            for x in range(first, stop, step):
                for v, u in ((y - step, x), (y, x - step)):
                    if cost[v, u] < cost[y, x]:
                        change = 0.0
                        for channel in range(3):
                            change += (image[y, x, channel] - image[v, u, channel]) ** 2
                        cost[y, x] = min(cost[y, x], cost[v, u] + max(np.sqrt(change) - free, 0.0))
    return cost


def plain_edges_crossed(image: Array, ground: Array, free: float) -> Array:
    """The cheapest path to each pixel from the `ground`. A step costs its change of colour beyond `free`.

    Four sweeps, from opposite corners in turn, find every path that does not double back more often.
    """
    cost = np.where(ground, 0.0, np.inf)
    for _ in range(4):
        for diagonal in range(2, 2 * len(image) - 1):  # each depends only on the one before
            y = np.arange(max(1, diagonal - len(image) + 1), min(diagonal, len(image)))
            x = diagonal - y
            for v, u in ((y - 1, x), (y, x - 1)):
                change = np.linalg.norm(image[y, x] - image[v, u], axis=1)
                cost[y, x] = np.minimum(cost[y, x], cost[v, u] + np.maximum(change - free, 0))
        cost = cost[::-1, ::-1]
        image = image[::-1, ::-1]
    return cost


def _without_shadow(mask: Array, lab: Array, background: Array) -> Array:
    """Drop the darkened background beside a coloured object. Beside a grey one, it may be the object."""
    light = (lab[..., 0] + 1) / (np.abs(background[..., 0]) + 1)
    a, b = (lab[..., channel] - background[..., channel] * (0.2 + 0.8 * light) for channel in (1, 2))
    colored = mask & (a * a + b * b > GREY**2)
    if colored.sum() <= 0.4 * mask.sum() or (_span(_main_parts(colored, 1)) < 0.9 * _span(mask)).any():
        return mask
    shadow = ~colored & (light > 0.25) & (light < 1)
    return mask & (_regions(shadow | ~mask) != 1)


def _without_halo(mask: Array, contrast: Array) -> Array:
    """Trim a blurred outline to where it has half the contrast nearby, and seal cracks."""
    halo = _grown(~mask) & (2 * contrast < cv2.dilate(contrast, _brush(mask)))
    return cv2.morphologyEx((mask & ~halo).view(np.uint8), cv2.MORPH_CLOSE, _brush(mask, cv2.MORPH_CROSS)) > 0


def _main_parts(mask: Array, share: float = 0.05) -> Array:
    """The connected parts that have at least this share of the largest one's area."""
    count, parts = cv2.connectedComponents(mask.view(np.uint8))
    if count <= 2:
        return mask
    areas = np.bincount(parts[mask], minlength=1)
    return mask & (areas >= share * areas.max())[parts]


def _filled(mask: Array, contrast: Array) -> Array:
    """Fill slits, specks, and holes unlike the background: a highlight is not a washer's hole."""
    gaps = _regions(~mask)
    if gaps.max() == 1:
        return mask
    areas = np.bincount(gaps.ravel())
    contrasts = np.bincount(gaps.ravel(), contrast.ravel())
    cores = np.bincount(gaps[~_grown(mask)], minlength=len(areas))
    fill = (cores < 0.025 * mask.sum()) | (contrasts > 1.2 * areas)
    return mask | fill[gaps] & (gaps != 1)


def _regions(pixels: Array) -> Array:
    """A number for each connected region: 1 for all that touch the border, 0 for no region."""
    framed = cv2.copyMakeBorder(pixels.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    return cv2.connectedComponents(framed, connectivity=4)[1][1:-1, 1:-1]


def _span(mask: Array) -> Array:
    return np.array(cv2.boundingRect(mask.view(np.uint8))[2:])


def _grown(mask: Array) -> Array:
    return cv2.dilate(mask.view(np.uint8), _brush(mask)).view(bool)


def _brush(mask: Array, shape: int = cv2.MORPH_RECT) -> Array:
    return cv2.getStructuringElement(shape, (3, 3) if len(mask) < 96 else (5, 5))
