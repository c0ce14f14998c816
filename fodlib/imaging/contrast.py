"""How strongly each pixel's edge stands out from the ground.

No fixed threshold suits both rough asphalt and dim, smooth concrete. So the gradient of brightness and
of the two colour differences is each divided by its typical size in this frame, the ground's texture:

    strength² = Σ |∇channel|² / texture(channel)²

Plain ground then scores about 1, whatever its grain, colour or lighting.
"""

import math

import cv2
import numpy as np

from fodlib.imaging.markings import find_markings, magnitude, without_markings
from fodlib.imaging.objects import resize
from fodlib.imaging.types import Image, as_rgb
from fodlib.utils.arrays import Array

WORKING_SIDE = 256
BLUR = 0.85  # σ in pixels: enough to calm the grain, not enough to lose a nail
FAINTEST_TEXTURE = 3, 6  # in dark and in bright frames; Sobel gives 8 for a grey level a pixel
# Texture is a quantile of the squared gradient, times what turns it into the median for pure noise.
# A high one allows for streaks, as in wood. A crop needs a low one, since it is mostly object.
FRAME_TEXTURE = 0.75, 0.5
CROP_TEXTURE = 0.25, 2.4


def reduced(frame: Image) -> Image:
    """The frame at the size at which `locate` works.

    Parameters
    ----------
    frame : an RGB or grey uint8 array.

    Returns
    -------
    An RGB image in the frame's proportions, with no more pixels than about 256 × 256.

    Examples
    --------
    >>> reduced(np.zeros((1024, 1024), np.uint8)).shape
    (256, 256, 3)
    """
    frame = as_rgb(frame)
    height, width = frame.shape[:2]
    scale = min(1, WORKING_SIDE / math.sqrt(height * width))
    return resize(frame, math.ceil(width * scale), math.ceil(height * scale))


def edge_strength(image: Image, crop: bool = False) -> Array:
    """How strongly each pixel's edge stands out from the ground, with the ground's markings taken out.

    Parameters
    ----------
    image : a `reduced` frame.
    crop : whether it is a close-up, which is mostly object and whose long lines are the object's own sides.

    Returns
    -------
    A float array of height × width. Plain ground is about 1.

    Examples
    --------
    >>> float(edge_strength(np.full((50, 80, 3), 128, np.uint8)).max())
    0.0
    """
    slopes = gradients(image, crop)
    return magnitude(slopes) if crop else without_markings(slopes, find_markings(slopes))


def gradients(image: Image, crop: bool = False) -> Array:
    """The x and y gradients of Y, Cr and Cb, in multiples of their texture.

    Parameters
    ----------
    image : a `reduced` frame.
    crop : whether it is a close-up, which is mostly object and whose long lines are the object's own sides.

    Returns
    -------
    A float array of 2 × 3 × height × width.

    Examples
    --------
    >>> gradients(np.zeros((50, 80, 3), np.uint8)).shape
    (2, 3, 50, 80)
    """
    smooth = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb), (5, 5), BLUR)
    channels = cv2.split(smooth)
    sobel = np.empty((2, 3, *image.shape[:2]), np.int16)
    for channel, dx, dy in zip(channels, *sobel, strict=True):
        cv2.Sobel(channel, cv2.CV_16S, 1, 0, dx)
        cv2.Sobel(channel, cv2.CV_16S, 0, 1, dy)
    energy = np.square(sobel[..., ::4, ::4], dtype=np.int32).sum(axis=0, dtype=np.int32).reshape(3, -1)
    quantile, to_median = CROP_TEXTURE if crop else FRAME_TEXTURE
    typical = np.sort(energy)[:, int(quantile * energy.shape[1])] * to_median
    lowest, highest = FAINTEST_TEXTURE
    floor = min(max(channels[0][::4, ::4].mean() / 20, lowest), highest)  # smooth ground has faint flaws
    texture = np.sqrt(typical + floor * floor)
    return sobel * (1 / texture).astype(np.float32)[:, None, None]
