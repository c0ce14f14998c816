"""The one type that all data takes, whether rendered, downloaded or the user's own."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Protocol, TypeVar, get_args

import joblib
import numpy as np
import pandas as pd

from fodlib.imaging.localisation import main_object
from fodlib.imaging.objects import Needs, Object, as_objects, cut_out, whole_object
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array
from fodlib.utils.cache import entry, remember
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import batches, parallel_map

T = TypeVar("T")
BOX_COLUMNS = ["x0", "y0", "x1", "y1"]
Boxes = Literal["usual", "located", "annotated", "whole"]  # "usual" is the data set's own choice
BOXES_IN_WORDS = {"located": "located boxes", "annotated": "annotated boxes", "whole": "whole images"}


class Source(Protocol):
    """Where a data set's frames come from. Sources are small and can be pickled, to go to a cluster."""

    def read(self, image: str) -> Image:
        """The frame with this name."""

    def digest(self, images: list[str]) -> str:
        """A hash that changes whenever one of these frames does."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled objects in frames. Frames are read only when asked for, and never all held at once.

    A data set describes itself, so that no other code needs to know its name.

    Parameters
    ----------
    name : what captions call it.
    table : a row for each object: `image` (its frame's name) and `label`, both text, and where known
        `group`, the box `x0, y0, x1, y1`, and fixed folds `fold_0`, `fold_1`, …
    source : reads a frame by its name.
    rendered : whether fodlib drew the frames.
    layout : how the files were laid out, in words.
    boxes : how its objects are usually boxed: "located", "annotated" or "whole".
    empty : the names of frames that are known to hold no object.
    groups_known : False if copies and video frames have yet to be looked for.
    grouping : where the groups came from, in words.
    group_name : what one group is, such as "clip" or "specimen".
    paper_names : for a label that is one of the debris paper's classes, the paper's name for it.
    credit : who made and labelled it, and its licence.
    may_publish : whether that licence lets a published report show its pictures.

    Examples
    --------
    >>> import fodlib
    >>> data = fodlib.load_dataset("rendered-clips").subset(slice(0, 20))
    >>> len(data), data.frame(0).shape
    (20, (384, 384, 3))
    """

    name: str
    table: pd.DataFrame
    source: Source
    rendered: bool = False
    layout: str = ""
    boxes: Boxes = "located"
    empty: tuple[str, ...] = ()
    groups_known: bool = False
    grouping: str = "Groups are those that came with the data."
    group_name: str = "group"
    paper_names: Mapping[str, str] = field(default_factory=dict)
    credit: str = ""
    may_publish: bool = False

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        groups = "" if self.groups is None else f" and {len(set(self.groups))} groups"
        return f"{self.name}: {len(self)} objects in {len(self.classes)} classes{groups}"

    @property
    def labels(self) -> Array:
        """Each object's class."""
        return self.table["label"].to_numpy(dtype=str)

    @property
    def classes(self) -> list[str]:
        """The labels in their order of first appearance."""
        return list(self.table["label"].unique())

    @property
    def groups(self) -> Array | None:
        """Each object's clip or specimen, or None if the data names none."""
        return self.table["group"].to_numpy() if "group" in self.table else None

    @property
    def fixed_folds(self) -> list[Array]:
        """Each row's fold, for every deal of whole groups that came with the data."""
        names = (f"fold_{deal}" for deal in itertools.count())
        return [self.table[name].to_numpy() for name in itertools.takewhile(self.table.__contains__, names)]

    @property
    def has_boxes(self) -> bool:
        """Whether any object's box is annotated."""
        return "x0" in self.table

    @property
    def title(self) -> str:
        """The name for captions. It always says so if the data is rendered."""
        return f"{self.name} (rendered)" if self.rendered and "rendered" not in self.name else self.name

    @property
    def checksum(self) -> str:
        """A hash of the table and of every frame's content, as they are now."""
        frames = self.source.digest([*self.table["image"].unique(), *self.empty])
        return joblib.hash((self.table.to_csv(index=False, lineterminator="\n"), frames), "sha1")

    def frame(self, item: int) -> Image:
        """The whole frame that holds an object.

        Parameters
        ----------
        item : the object's row number.

        Returns
        -------
        A height × width × 3 uint8 RGB array.
        """
        if not isinstance(item, int | np.integer) or not -len(self) <= item < len(self):
            raise FodlibError(f"frame takes a row number from 0 to {len(self) - 1}, not {item!r}")
        return self.source.read(self.table["image"].iloc[item])

    def subset(self, items: Any) -> "Dataset":
        """Some of the rows.

        Parameters
        ----------
        items : row numbers, a slice, or a mask such as `data.labels == "wrench"`.

        Returns
        -------
        A Dataset, with its rows numbered afresh.
        """
        try:
            rows = np.arange(len(self))[items]
        except IndexError as error:
            raise FodlibError(f"subset takes row numbers, a slice or a mask of {len(self)} rows") from error
        return replace(self, table=self.table.iloc[np.atleast_1d(rows)].reset_index(drop=True))

    def objects(self, boxes: Boxes = "usual", needs: Needs = "photo") -> Array:
        """Cut out every object.

        Parameters
        ----------
        boxes : "located" finds each object; "annotated" takes its box from the data; "whole" takes
            the whole frame. A frame with several annotated objects always uses their boxes, since only
            those say which label belongs to which. A row without a box is located instead.
        needs : "patch" or "crop" keeps fewer pixels, for a method that looks at no more.

        Returns
        -------
        An array of one `Object` for each row. Each knows its group.
        """
        boxes = self.chosen_boxes(boxes)
        if needs == "photo" and boxes != "whole":  # no such object has a photo, so one entry serves both
            needs = "patch"
        places = replace(self, table=self.table.filter(["image", *BOX_COLUMNS]), empty=())
        stored = entry(("objects", places.checksum, boxes, needs), ["datasets"])
        cut = partial(_cut_out_frame, self.source, boxes, needs)
        objects = remember(stored, lambda: self.map_frames(cut, "Cutting out objects"))
        groups = [None] * len(self) if self.groups is None else self.groups.tolist()
        return as_objects(replace(item, group=group) for item, group in zip(objects, groups, strict=True))

    def chosen_boxes(self, boxes: Boxes = "usual") -> Boxes:
        """What "usual" stands for here. Any other choice is checked and returned."""
        if boxes not in get_args(Boxes):
            raise FodlibError(f"boxes must be one of {', '.join(get_args(Boxes))}, not {boxes!r}")
        if boxes == "annotated" and not self.has_boxes:
            raise FodlibError(f"{self.name} has no annotated boxes; use located or whole")
        return self.boxes if boxes == "usual" else boxes

    def boxes_used(self, boxes: Boxes = "usual") -> str:
        """In words, where `objects(boxes)` really takes its boxes from."""
        boxes = self.chosen_boxes(boxes)
        boxed = self.table.reindex(columns=BOX_COLUMNS).notna().all(axis=1)
        crowded = self.table["image"].duplicated(keep=False)
        annotated = boxed & (crowded | (boxes == "annotated"))
        others = BOXES_IN_WORDS["whole" if boxes == "whole" else "located"]
        if not annotated.any():
            return others
        if annotated.all():
            return BOXES_IN_WORDS["annotated"]
        return f"annotated boxes for {annotated.sum():,} objects, {others} for {(~annotated).sum():,}"

    def map_frames(self, work: Callable[[tuple[str, Array]], list[T]], description: str) -> list[T]:
        """One result for each row. `work` gets a frame's name and its rows' corners, NaN where unknown."""
        corners = self.table.reindex(columns=BOX_COLUMNS).to_numpy(dtype=float)
        rows_of = self.table.groupby("image", sort=False).indices
        jobs = [(image, corners[rows]) for image, rows in rows_of.items()]
        size = min(1 + len(jobs) // 200, 16)  # a trip to another process must be worth its time
        runs = [jobs[part] for part in batches(len(jobs), size)]
        by_run = parallel_map(partial(_each, work), runs, description=description, frames=len(jobs))
        by_frame = itertools.chain.from_iterable(by_run)
        by_row: dict[int, T] = {}
        for rows, results in zip(rows_of.values(), by_frame, strict=True):
            by_row.update(zip(rows, results, strict=True))
        return [by_row[row] for row in range(len(self))]


def _each(work: Callable[[Any], T], jobs: list[Any]) -> list[T]:
    return [work(job) for job in jobs]


def _cut_out_frame(source: Source, boxes: Boxes, needs: Needs, job: tuple[str, Array]) -> list[Object]:
    image, annotations = job
    frame = source.read(image)

    def cut(corners: Array) -> Object:
        if (boxes == "annotated" or len(annotations) > 1) and not np.isnan(corners).any():
            return cut_out(frame, corners)
        return whole_object(frame) if boxes == "whole" else main_object(frame)

    return [cut(corners).keeping(needs) for corners in annotations]
