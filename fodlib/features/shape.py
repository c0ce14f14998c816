"""The micro-parts paper's attributes: seven edge invariants, and 25 more.

The paper says only that the 25 cover "gray, area, perimeter, texture, etc.", so the list is ours.
They are measured on an object's 64 × 64 crop and mask; sizes are then put back in the frame's pixels.
"""

import math
from typing import Any

import cv2
import numpy as np
import pandas as pd

from fodlib.features import moments
from fodlib.features.moments import Points
from fodlib.features.stateless import StatelessFeatures
from fodlib.imaging.edges import edge_image
from fodlib.imaging.localisation import main_object
from fodlib.imaging.objects import CROP_SIDE, Object, check_several
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import parallel_rows

INVARIANTS = [f"phi{number}" for number in range(1, 8)]
FURTHER = {
    "size": ["area", "perimeter", "length", "width"],
    "shape": ["aspect", "circularity", "solidity", "convexity", "rectangularity", "radial_spread", "taper"],
    "grey level": ["grey_mean", "grey_spread", "grey_low", "grey_median", "grey_high", "grey_contrast"],
    "texture": ["edge_density", "roughness", "homogeneity", "entropy"],
    "colour": ["redness", "yellowness", "chroma", "color_spread"],
}
COLUMNS = {"moments": INVARIANTS, "all": INVARIANTS + [name for names in FURTHER.values() for name in names]}
FORMS = ("invariant", "literal", "region", "curve")
DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])  # of each invariant, as a polynomial in the moments
# How far a 64 × 64 crop can put a third-order moment out, in units of the radius of gyration. These are
# just above the worst errors that we measured on symmetric silhouettes, for an outline and for whole pixels.
OUTLINE_ERROR = 0.004
PIXEL_ERROR = 0.01
GRID = 1024  # steps a pixel: OpenCV's hull is exact only for whole numbers


class ShapeFeatures(StatelessFeatures):
    """From objects, or RGB images that each show one, to a DataFrame of named attributes.

    Parameters
    ----------
    attributes : "all" or "moments"
        All 32, or the seven invariants alone. Column `phi<k>` is the signed root of φ_k that is linear
        in the moments, since the φ_k themselves span many powers of ten.
    form : "invariant", "literal", "curve" or "region"
        Invariants of the outline that hold at any size; Hu's formulas on the edge image, as we read the
        paper, which do not; the same with the normalisation for curves; or Hu's on the filled region.
    n_jobs : int
        How many threads to use; −1 is one for each core.
    detect_symmetry : bool
        Give `phi7` the value 0 where it is within the pixel grid's error of 0, as it is for a shape with
        mirror symmetry. Its fourth root would otherwise magnify that error, whose sign is chance.

    Examples
    --------
    >>> image = np.full((200, 200, 3), 220, np.uint8)
    >>> image[80:120, 60:140] = 30
    >>> table = ShapeFeatures().transform([image])
    >>> table.shape, table["aspect"].round(1).tolist()
    ((1, 32), [0.5])
    """

    def __init__(
        self,
        attributes: str = "all",
        form: str = "invariant",
        n_jobs: int | None = 1,
        detect_symmetry: bool = True,
    ) -> None:
        self.attributes = attributes
        self.form = form
        self.n_jobs = n_jobs
        self.detect_symmetry = detect_symmetry

    def transform(self, X: Any) -> pd.DataFrame:
        """Measure each object.

        Parameters
        ----------
        X : list or array
            Objects, or RGB images, in each of which the main object is located first.

        Returns
        -------
        DataFrame
            A row for each object.

        Examples
        --------
        >>> from fodlib.datasets.rendering import debris_example
        >>> frame, box = debris_example("wrench")
        >>> ShapeFeatures("moments").transform([frame]).shape
        (1, 7)
        """
        columns = self.get_feature_names_out()
        if self.form not in FORMS:
            raise FodlibError(f"form must be one of {', '.join(FORMS)}, not {self.form!r}")
        check_several(X)
        if isinstance(X, np.ndarray) and X.ndim == 3 and X.shape[2] <= 4:
            raise FodlibError("Expected several images. For one, pass [image].")
        rows = parallel_rows(self._rows, X, 64, self.n_jobs, "Measuring", frames=len(X))
        return pd.DataFrame(rows.round(6) + 0.0, columns=columns)  # the last bits depend on the machine

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the columns.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        array of str

        Examples
        --------
        >>> ShapeFeatures().get_feature_names_out()[6:9].tolist()
        ['phi7', 'area', 'perimeter']
        """
        if self.attributes not in list(COLUMNS):
            raise FodlibError(f"attributes must be 'all' or 'moments', not {self.attributes!r}")
        return np.array(COLUMNS[self.attributes], dtype=object)

    def _rows(self, items: Any) -> Array:
        objects = [item if isinstance(item, Object) else main_object(item) for item in items]
        return np.array([self._row(item) for item in objects])

    def _row(self, item: Object) -> list[float]:
        invariants = _invariants(item, self.form)
        if self.detect_symmetry and _seems_mirror_symmetric(invariants, self.form):
            invariants[6] = 0
        row = _roots(invariants)
        if self.attributes == "all":
            crop = item.crop
            grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
            inner = cv2.erode(item.mask.view(np.uint8), None) > 0  # the rim is a blend with the background
            inner = inner if inner.any() else item.mask
            row += _geometry(item.mask, item.extent / CROP_SIDE)
            row += _grey_level(grey[inner], grey[~item.mask])
            row += _texture(grey, inner)
            row += _color(crop, inner)
        return row


def _invariants(item: Object, form: str) -> Array:
    if form == "invariant":
        return moments.edge_invariants(moments.edge_points(item.mask, item.patch))
    if form == "region":
        return moments.hu_invariants(moments.pixels(item.mask))
    edges = edge_image(item.crop) & (cv2.dilate(item.mask.view(np.uint8), None) > 0)
    xy, weights = moments.pixels(edges) if edges.any() else moments.edge_points(item.mask)
    if form == "curve":  # 2π gives a circle the radius 1, which keeps the values clear of rounding
        return moments.curve_invariants(Points(xy * math.tau, weights))
    zoom = item.extent / CROP_SIDE
    return moments.hu_invariants(Points(xy * zoom, weights * zoom))  # as if in the frame's own pixels


def _seems_mirror_symmetric(invariants: Array, form: str) -> bool:
    """Whether the grid's error in the complex moments c_30 and c_21 could explain φ_7 = Im(c_30 c̄_21³)."""
    c30, c21 = np.sqrt(invariants[2:4])
    radius = 1 if form == "invariant" else math.sqrt(invariants[0])  # of gyration, in the form's own unit
    error = (OUTLINE_ERROR if form == "invariant" else PIXEL_ERROR) * radius**3
    return abs(invariants[6]) < error * (c21**3 + 3 * c30 * c21**2)


def _roots(invariants: Array) -> list[float]:
    """A symmetric shape's invariants are rounding noise, which a root would magnify, so they become 0."""
    roots = np.abs(invariants) ** (1 / DEGREES)
    return list(np.copysign(roots, invariants) * (roots > 1e-4))


def _geometry(mask: Array, zoom: float) -> list[float]:
    """The attributes of size and of shape. A pixel of the mask spans `zoom` of the frame's."""
    region = moments.pixels(mask)
    outline = moments.edge_points(mask)
    area = len(region.xy)
    perimeter = outline.weights.sum()
    length, width, angle = moments.principal_axes(moments.central_moments(region))

    cos = math.cos(math.radians(angle))
    sin = math.sin(math.radians(angle))
    x, y = (region.xy - moments.centroid(region)).T
    along = x * cos - y * sin
    across = x * sin + y * cos

    hull = cv2.convexHull(np.rint(outline.xy * GRID).astype(np.int32))
    hull_length = np.hypot(*(hull - hull[np.arange(len(hull)) - 1]).T).sum() / GRID
    hull_area = cv2.contourArea(hull) / GRID**2 + hull_length / 4  # outlines run ¼ pixel inside the border
    radii = np.hypot(*(outline.xy - moments.centroid(outline)).T)
    mean_radius, mean_square = np.array([radii, radii * radii]) @ outline.weights / perimeter

    size = [area * zoom**2, perimeter * zoom, length * zoom, width * zoom]
    aspect = width / length
    circularity = 4 * math.pi * area / perimeter**2
    solidity = min(area / hull_area, 1)
    convexity = hull_length / perimeter
    rectangularity = area / ((np.ptp(along) + 1) * (np.ptp(across) + 1))
    radial_spread = math.sqrt(max(mean_square / mean_radius**2 - 1, 0))
    taper = abs((along * along) @ along) / area / (length / 4) ** 3  # skewness along the main axis
    return [*size, aspect, circularity, solidity, convexity, rectangularity, radial_spread, taper]


def _grey_level(levels: Array, around: Array) -> list[float]:
    """The mean, the spread, the 5th, 50th and 95th percentiles, and the contrast with the ground."""
    low, median, high = np.sort(levels, kind="stable")[len(levels) * np.array([1, 10, 19]) // 20]
    mean = levels.mean()
    ground = (around if len(around) else levels).mean()
    return [mean, levels.std(), low, median, high, (mean - ground) / (mean + ground + 1)]


def _texture(grey: Array, mask: Array) -> list[float]:
    """Edge pixels and grey steps between neighbours (as in Haralick, 1973), and the entropy of 32 levels."""
    across = cv2.absdiff(grey[:, 1:], grey[:, :-1])[mask[:, 1:] & mask[:, :-1]]
    down = cv2.absdiff(grey[1:], grey[:-1])[mask[1:] & mask[:-1]]
    steps = np.concatenate([across, down, [0.0]])  # the 0 serves a lone pixel
    counts = np.bincount(grey[mask] // 8)
    shares = counts[counts > 0] / counts.sum()
    return [edge_image(grey)[mask].mean(), steps.mean(), (1 / (1 + steps)).mean(), -shares @ np.log2(shares)]


def _color(crop: Image, mask: Array) -> list[float]:
    """On the opponent axes, red against green and yellow against blue."""
    red, green, blue = crop.reshape(-1, 3).compress(mask.ravel(), axis=0).T.astype(float)
    redness = red - green
    yellowness = (red + green) / 2 - blue
    chroma = np.sqrt(redness * redness + yellowness * yellowness)
    return [redness.mean(), yellowness.mean(), chroma.mean(), math.sqrt(redness.var() + yellowness.var())]
