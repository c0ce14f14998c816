"""The `robust` method: describe the object and not its surroundings, so that new footage is recognised.

The object is masked, its colours are balanced against the background, and it is turned and scaled to
its own axes (views.py). Blocks of features then describe its shape (layout.py, pairs.py), its colours and
surface (appearance.py) and the marks inside its rim (rim.py, relief.py). Each block gets a kernel of its own
in `MultiKernelELM`, which learns how far to trust it.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from fodlib.features.robust import appearance, layout, pairs, relief
from fodlib.features.robust.views import Views
from fodlib.features.stateless import StatelessFeatures
from fodlib.imaging.objects import FROM_A_FILE, Object, check_several
from fodlib.learn.multi_kernel import Block, MultiKernelELM
from fodlib.utils.arrays import Array
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import parallel_rows


class Descriptor(NamedTuple):
    """How a block is computed, and the other fields of its `Block`."""

    describe: Callable[[Views], Array]
    width: int
    weight: float
    tolerance: float
    gamma: float = 0.5
    mirrored: bool = False


# A tolerance is about half the distance between two pieces of debris; for a size it is a few per cent.
# Shape and size get sharper kernels than colour and surface, which change more with the light.
DESCRIPTORS = {
    "edges": Descriptor(layout.edges, 288, weight=0, tolerance=0.4, gamma=1, mirrored=True),
    "shading": Descriptor(layout.shading, 288, weight=0.3, tolerance=0.45, gamma=1, mirrored=True),
    "outline": Descriptor(layout.outline, 288, weight=0.6, tolerance=0.45, gamma=1, mirrored=True),
    "rings": Descriptor(layout.rings, 280, weight=1, tolerance=1.7),
    "pattern": Descriptor(layout.pattern, 512, weight=1, tolerance=0.45, gamma=1, mirrored=True),
    "patches": Descriptor(layout.patches, 528, weight=1, tolerance=0.4),
    "pairs": Descriptor(pairs.pairs, 120, weight=0.7, tolerance=0.22),
    "repeats": Descriptor(layout.repeats, 196, weight=0.4, tolerance=0.3, gamma=1),
    "upright": Descriptor(layout.upright, 256, weight=0.1, tolerance=0.25),
    "size": Descriptor(layout.size, 3, weight=0.6, tolerance=0.05, gamma=1.5),
    "parts": Descriptor(appearance.parts, 132, weight=0.4, tolerance=0.5, mirrored=True),
    "color": Descriptor(appearance.color, 196, weight=0.7, tolerance=0.6),
    "texture": Descriptor(appearance.texture, 21, weight=0.4, tolerance=0.55),
    "surface": Descriptor(appearance.surface, 105, weight=0.7, tolerance=0.45),
    "material": Descriptor(appearance.material, 66, weight=0.6, tolerance=1.1),
    "relief": Descriptor(relief.relief, 200, weight=0.3, tolerance=1.0),
    "grooves": Descriptor(relief.grooves, 160, weight=0.3, tolerance=0.25),
    "motif": Descriptor(relief.motif, 792, weight=0.4, tolerance=1.6),
    "bands": Descriptor(relief.bands, 42, weight=0.3, tolerance=0.1),
    "diameter": Descriptor(relief.diameter, 2, weight=0.2, tolerance=0.05, gamma=1),
}
BLOCKS = tuple(
    Block(name=name, width=width, weight=weight, mirrored=mirrored, tolerance=tolerance, gamma=gamma)
    for name, (_, width, weight, tolerance, gamma, mirrored) in DESCRIPTORS.items()
    if weight
)
NAMES = tuple(block["name"] for block in BLOCKS)
INGREDIENTS = (*NAMES, "mirroring", "tolerances", "learnt weights")
BATCH = 16  # objects whose pictures fit in the processor's cache together


class RobustFeatures(StatelessFeatures):
    """From objects to the features of `robust`: one block of columns after another.

    Parameters
    ----------
    augment : average the edges, shading and outline over skewed views of the object.
    n_jobs : the number of threads; −1 uses every core.
    blocks : names from `DESCRIPTORS`, in order. The default gives the columns of `BLOCKS`.
    trim : take out of the mask any faint ground that runs off the photo, such as a table's edge.

    Examples
    --------
    >>> import fodlib
    >>> objects = fodlib.load_dataset("rendered-parts").subset([0, 1]).objects()
    >>> RobustFeatures(blocks=["size", "color"]).transform(objects).shape
    (2, 199)
    """

    def __init__(
        self, augment: bool = False, n_jobs: int | None = -1, blocks: Sequence[str] = NAMES, trim: bool = True
    ) -> None:
        self.augment = augment
        self.n_jobs = n_jobs
        self.blocks = blocks
        self.trim = trim

    def transform(self, X: Any) -> Array:
        """A float32 row for each of the objects `X`."""
        check_objects(X, self)
        if not len(self.blocks) or not all(name in tuple(DESCRIPTORS) for name in self.blocks):
            raise FodlibError(f"blocks must be a list of some of {', '.join(DESCRIPTORS)}")
        describe = partial(_rows, blocks=self.blocks, augment=self.augment, trim=self.trim)
        return parallel_rows(describe, X, BATCH, self.n_jobs, "Describing objects", frames=len(X))


def robust_steps(
    random_state: int | None = None, without: Collection[str] = ()
) -> list[tuple[str, BaseEstimator]]:
    """The method's pipeline steps.

    Parameters
    ----------
    random_state : unused, since nothing here is random.
    without : some of `INGREDIENTS`, to leave out.

    Returns
    -------
    The features and the classifier, as (name, step) pairs.

    Examples
    --------
    >>> [name for name, step in robust_steps(without=["color", "mirroring"])]
    ['features', 'classifier']
    """
    without = [without] if isinstance(without, str) else without
    if unknown := sorted(set(without) - set(INGREDIENTS)):
        raise FodlibError(f"Cannot leave out {unknown}. The ingredients are: {', '.join(INGREDIENTS)}")
    blocks = [block.copy() for block in BLOCKS]
    for block in blocks:
        block["weight"] *= block["name"] not in without
        block["mirrored"] &= "mirroring" not in without
        block["tolerance"] *= "tolerances" not in without
    return [
        ("features", RobustFeatures()),
        ("classifier", MultiKernelELM(blocks, learn_weights="learnt weights" not in without)),
    ]


def check_objects(items: Any, step: BaseEstimator) -> None:
    """Refuse anything but several objects."""
    check_several(items)
    if not all(isinstance(item, Object) for item in items):
        raise FodlibError(f"{type(step).__name__} needs objects, as from Dataset.objects(). {FROM_A_FILE}")


def _rows(objects: Sequence[Object], blocks: Sequence[str], augment: bool, trim: bool) -> Array:
    views = Views(objects, augment, trim)
    columns = [DESCRIPTORS[name].describe(views).reshape(len(views), -1) for name in blocks]
    return np.hstack(columns, dtype=np.float32)
