"""Scale bars and captions that a microscope or a camera has burnt into the picture.

They are drawn in pure ink, exactly level, near the top or the bottom. A bar is a long, solid rectangle of
ink; a caption is a row of thin marks that stand on one line. Either may lie on a plain panel.
"""

import cv2
import numpy as np

from fodlib.imaging.components import components
from fodlib.imaging.objects import resize
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array

INK = 30  # the most that a channel of ink is short of 255, or above 0
PURE = 10  # the same for much of the ink of an overlay
CONTRAST = 45  # grey levels
BAND = 0.25  # of the height, at the top and at the bottom
TALLEST = 0.09  # a letter or a bar's tick, as a share of the height
SMALLEST_FRAME = 160  # pixels a side


def without_overlays(frame: Image) -> Image:
    """The frame with its scale bars and captions painted over in the colours around them."""
    height, width = frame.shape[:2]
    if min(height, width) < SMALLEST_FRAME:
        return frame
    depth = int(BAND * height)
    boxes = [
        box + np.array([0, top, 0, top])
        for top in (0, height - depth)
        for box in _overlays(frame, top, depth)
    ]
    clean = frame.copy() if boxes else frame
    for x0, y0, x1, y1 in boxes:
        area = clean[max(y0 - 4, 0) : y1 + 4, max(x0 - 4, 0) : x1 + 4]  # with the fringe that JPEG adds
        above = area[0 if y0 > 3 else -1]
        below = area[-1 if y1 < height - 3 else 0]
        area[:] = resize(cv2.blur(np.stack([above, below]), (9, 1)), area.shape[1], area.shape[0])
    return clean


def _overlays(frame: Image, top: int, depth: int) -> list[Array]:
    """The boxes of the overlays in a band of the frame, in the band's own pixels."""
    band = np.ascontiguousarray(frame[top : top + depth])
    if band.min() > PURE and band.max() < 255 - PURE:
        return []
    light = ~cv2.inRange(band, (0, 0, 0), (254 - INK,) * 3)
    dark = ~cv2.inRange(band, (INK + 1,) * 3, (255, 255, 255))
    marks = [_marks(ink) for ink in (light, dark)]
    found = []
    for ink, own, others in zip((light, dark), marks, marks[::-1], strict=True):
        if not len(own):
            continue
        whole = own[:, 1] > 0 if top else own[:, 3] < depth  # else the band has cut it off something larger
        small = own[whole & (own[:, 3] - own[:, 1] <= TALLEST * len(frame))]
        bars = [_with_label(mark[:4], small) for mark in _long(small, ink.shape[1]) if _is_bar(ink, mark)]
        printed = [box for box in bars + _captions(small) if _stands_out(box, ink, band)]
        found += [_with_panel(box, others, band) for box in printed]
    return found


def _marks(ink: Array) -> Array:
    """x0, y0, x1, y1 and the area of each patch of ink, unless there are so many that they are texture."""
    if not cv2.countNonZero(ink):
        return np.empty((0, 5), int)
    marks = components(ink)
    marks = marks[marks[:, 4] >= 4]
    return marks if len(marks) <= 300 else marks[:0]


def _long(marks: Array, width: int) -> Array:
    """The marks that have a bar's proportions, in a frame of this width."""
    lengths, heights = (marks[:, 2:4] - marks[:, :2]).T
    return marks[(lengths >= np.maximum(4 * heights, width / 30)) & (lengths <= 0.6 * width)]


def _is_bar(ink: Array, mark: Array) -> bool:
    """Does the ink run the mark's whole length, with no more than ticks beside it?"""
    x0, y0, x1, y1, _ = mark
    inked = (ink[y0:y1, x0:x1] > 0).mean(axis=1)
    solid = inked > 0.96
    partial = (inked > 0.3) & ~solid  # JPEG frays a row on each side
    return bool(solid.any() and partial.sum() <= min(2, solid.sum() - 1) and 6 * solid.sum() <= x1 - x0)


def _with_label(bar: Array, marks: Array) -> Array:
    """The bar's box, widened to take in the letters next to it."""
    heights = marks[:, 3] - marks[:, 1]
    gaps = np.maximum(marks[:, :2] - bar[2:], bar[:2] - marks[:, 2:4])
    near = (gaps[:, 0] <= 4 * heights) & (gaps[:, 1] <= 1.5 * heights) & _is_thin(marks)
    return _around(np.vstack([bar, marks[near, :4]]))


def _captions(marks: Array) -> list[Array]:
    """The box of each line of text: it has a run of three thin marks, close together on one baseline."""
    letters = marks[(marks[:, 3] - marks[:, 1] >= 6) & _is_thin(marks)]
    if len(letters) < 3:
        return []
    x0, y0, x1, y1, _ = letters.T
    heights = y1 - y0
    gaps = x0 - x1[:, None]
    close = (gaps >= -1) & (gaps <= 0.8 * np.minimum(heights, heights[:, None])) & (x0 > x0[:, None])
    follows = close & (np.abs(y1 - y1[:, None]) <= 1)
    middles = letters[follows.any(axis=0) & follows.any(axis=1)]
    lines = {tuple(_line_through(letter[:4], marks)) for letter in middles}
    return [np.array(line) for line in sorted(lines)]


def _line_through(letter: Array, marks: Array) -> Array:
    """A letter's box, grown along its line for as long as more marks follow."""
    height = letter[3] - letter[1]
    level = marks[
        (marks[:, 1] < letter[3]) & (marks[:, 3] > letter[1]) & (marks[:, 3] - marks[:, 1] < 2 * height)
    ]
    line = letter
    while True:
        near = (level[:, 0] <= line[2] + 2 * height) & (level[:, 2] >= line[0] - 2 * height)
        grown = _around(level[near])
        if (grown == line).all():
            return line
        line = grown


def _stands_out(box: Array, ink: Array, band: Image) -> bool:
    """Is the ink pure, and far from the colour around it? A pale object and its highlights are not."""
    area = np.s_[max(box[1] - 2, 0) : box[3] + 2, max(box[0] - 2, 0) : box[2] + 2]
    inked = ink[area] > 0
    colors = [np.median(band[area][pixels], axis=0) for pixels in (inked, ~inked)]
    purity = np.quantile(np.minimum(band[area], 255 - band[area]).min(axis=2)[inked], 0.4)
    return bool(purity <= PURE and np.ptp(colors, axis=0).max() >= CONTRAST)


def _with_panel(box: Array, marks: Array, band: Image) -> Array:
    """The box of the small rectangle of the other ink that lies behind an overlay, or else the overlay's."""
    sides = marks[:, 2:4] - marks[:, :2]
    behind = (marks[:, :2] <= box[:2]).all(axis=1) & (marks[:, 2:4] >= box[2:]).all(axis=1)
    panels = marks[behind & (sides[:, 0] < 0.7 * band.shape[1]) & (marks[:, 4] > 0.55 * sides.prod(axis=1))]
    return panels[0, :4] if len(panels) else box


def _is_thin(marks: Array) -> Array:
    widths, heights = (marks[:, 2:4] - marks[:, :2]).T
    return (marks[:, 4] < 0.68 * heights * np.maximum(widths, 0.6 * heights)) & (widths < 4 * heights)


def _around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:4].max(axis=0)])
