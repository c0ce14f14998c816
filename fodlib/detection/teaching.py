"""Train a `Finder` on a data set's own frames, and on scenes made up from them.

Whatever lies outside the labelled objects is ground. A made-up scene draws on one frame only, so it
belongs to that frame's group, and holding out a group holds out its scenes as well.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fodlib.datasets.dataset import BOX_COLUMNS, Dataset, Source
from fodlib.datasets.rendering.texture import pick
from fodlib.detection import collages, verifier
from fodlib.detection.collages import Scene
from fodlib.detection.finder import MOST_PIXELS, Finder, View
from fodlib.detection.framing import SAME_OBJECT, Framing
from fodlib.detection.scoring import matched
from fodlib.detection.verifier import Lessons
from fodlib.imaging.objects import cut_out, overlap
from fodlib.imaging.types import Image
from fodlib.utils.arrays import Array
from fodlib.utils.parallel import parallel_map

MOST_FRAMES = 1200
SEARCHED = 300  # frames whose proposals are all looked at; of the rest, only the outlines are
PIXEL_BUDGET = 200_000_000
MADE_UP = 6, 800  # scenes for each frame, and in all
SEARCH_COST = 4  # the time that a scene takes, in small frames that are only located
GROUND_BOXES = 1 / 700  # kept for each pixel of a frame
ROWS_A_STEP = 65
STEPS = 300, 5000  # the fewest and the most
HELD_OUT = 5  # one group in so many
MOST_TRIALS = 100  # held-out frames
THRESHOLDS = np.arange(4, 17) / 20
STICKINESS = 30  # a threshold must save this many errors for each unit that it moves
# Both by whether objects are outlined. If so a frame has few, and on a runway a miss is the worse error.
USUAL_THRESHOLD = {True: 0.45, False: 0.55}
MISS_COST = {True: 2, False: 1}


class Frame(NamedTuple):
    """A frame to learn from."""

    image: str
    group: object
    corners: Array  # of each labelled object; NaN where it has no box
    complete: bool  # whether every object in it is labelled


@dataclass(frozen=True)
class Syllabus:
    """What there is to learn from a data set, prepared once for all splits of it."""

    source: Source
    framing: Framing
    frames: list[Frame]
    lessons: list[Lessons]

    def within(self, images: Collection[str]) -> "Syllabus":
        """The part that comes from these frames."""
        kept = [place for place, frame in enumerate(self.frames) if frame.image in images]
        return replace(self, frames=[self.frames[i] for i in kept], lessons=[self.lessons[i] for i in kept])


def syllabus_of(data: Dataset, framing: Framing, seed: int) -> Syllabus:
    """The lessons in an even sample of the frames, and in scenes made up from those."""
    count = int(min(MOST_FRAMES, PIXEL_BUDGET / min(0.75 * framing.longest**2, MOST_PIXELS)))
    corners = data.table.reindex(columns=BOX_COLUMNS).to_numpy(dtype=float)
    partly = partly_labelled(data)
    groups = data.table["group"].to_numpy()
    rows_of = data.table.groupby("image", sort=False).indices
    frames = [
        Frame(image, groups[rows[0]], corners[rows], not partly[rows].any())
        for image, rows in rows_of.items()
    ]
    empty = [Frame(image, image, corners[:0], True) for image in data.empty]
    frames = _spread(frames, count) + _spread(empty, count // 2)
    work = partial(_lessons_from, data.source, framing, len(frames), seed)
    scenes = len(frames) + min(MADE_UP[0] * len(frames), MADE_UP[1])
    lessons = parallel_map(work, frames, description="Studying the ground", frames=SEARCH_COST * scenes)
    return Syllabus(data.source, framing, frames, lessons)


def partly_labelled(data: Dataset) -> Array:
    """Which rows belong to a frame in which some object's box was left out."""
    return data.table.reindex(columns=["partly_labelled"]).eq(True).to_numpy()[:, 0]


def fit_finder(syllabus: Syllabus, seed: int) -> Finder:
    """Learn from four fifths of the groups, choose the threshold on the rest, and then learn from all."""
    rng = np.random.default_rng(seed)
    outlined = syllabus.framing.outlined
    groups = list(dict.fromkeys(frame.group for frame in syllabus.frames))
    spared = set(groups[HELD_OUT - 1 :: HELD_OUT])
    held_out = [frame for frame in syllabus.frames if frame.group in spared]
    taught = syllabus.within({frame.image for frame in syllabus.frames if frame.group not in spared})
    steps = int(np.clip(sum(len(part.rows) for part in syllabus.lessons) / ROWS_A_STEP, *STEPS))
    finder = Finder(verifier.untrained(rng), USUAL_THRESHOLD[outlined], outlined)
    verifier.teach(finder.layers, _joined(taught.lessons), steps * 3 // (4 if outlined else 5), rng)
    drills = []
    if not outlined:  # every box then comes from the search, so practise on the boxes that it moves to
        drills = parallel_map(partial(_drill, finder, syllabus), taught.frames)
        verifier.teach(finder.layers, _joined(taught.lessons + drills), steps * 2 // 5, rng, pace=0.5)
    threshold = _best_threshold(finder, syllabus, _spread(held_out, MOST_TRIALS))
    verifier.teach(finder.layers, _joined(syllabus.lessons + drills), steps // 4, rng, pace=0.4)
    return replace(finder, threshold=threshold)


def _drill(finder: Finder, syllabus: Syllabus, frame: Frame) -> Lessons:
    view = View(syllabus.source.read(frame.image), syllabus.framing.zoom)
    boxes, _ = finder.searched(view)
    return _lessons_at(view, view.within(boxes * view.scale), *_objects_in(view, frame, syllabus.framing))


def _best_threshold(finder: Finder, syllabus: Syllabus, frames: list[Frame]) -> float:
    """The one with the fewest misses and false alarms. It takes a few of those to move it from the usual."""
    costs = STICKINESS * np.abs(THRESHOLDS - finder.threshold)
    for view, truth, doubtful in _trials(syllabus, frames):
        boxes, scores = finder.candidates(view)
        boxes = boxes * view.scale
        hits = matched(overlap(boxes[:, None], truth), scores) >= 0
        false = ~hits & ~(overlap(boxes[:, None], doubtful) > 0).any(axis=1)
        below = scores < THRESHOLDS[:, None]
        costs += MISS_COST[finder.outlined] * (below & hits).sum(axis=1) + (~below & false).sum(axis=1)
    return float(THRESHOLDS[costs.round(6).argmin()])


def _trials(syllabus: Syllabus, frames: list[Frame]) -> Iterator[tuple[View, Array, Array]]:
    """Each frame with its true and doubtful boxes, and then its bare strip if it has just one object."""
    for frame in frames:
        view = View(syllabus.source.read(frame.image), syllabus.framing.zoom)
        truth, doubtful = _objects_in(view, frame, syllabus.framing)
        yield view, truth, doubtful
        strip = collages.bare_strip(view.image, np.vstack([truth, doubtful]))
        if len(truth) == 1 and strip is not None:
            yield View(strip), truth[:0], truth[:0]


def _spread(frames: list[Frame], count: int) -> list[Frame]:
    return frames if len(frames) <= count else [frames[i * len(frames) // count] for i in range(count)]


def _joined(parts: Sequence[Lessons]) -> Lessons:
    return Lessons(*map(np.concatenate, zip(*parts, strict=True)))


def _lessons_from(source: Source, framing: Framing, frames: int, seed: int, frame: Frame) -> Lessons:
    rng = np.random.default_rng([seed, zlib.crc32(frame.image.encode(errors="replace"))])
    view = View(source.read(frame.image), framing.zoom)
    truth, doubtful = _objects_in(view, frame, framing)
    parts = [_lessons_in(rng, view, truth, doubtful, searched=rng.random() < SEARCHED / frames)]
    made_up = min(MADE_UP[0], MADE_UP[1] / frames)
    if len(truth) or not len(frame.corners):
        known = view.within(np.vstack([truth, doubtful]))
        scenes = _made_up(rng, view.image, truth, known, framing.close_ups)
        for _, (picture, boxes) in zip(range(int(made_up + rng.random())), scenes, strict=False):
            parts.append(_lessons_in(rng, View(picture), boxes, boxes[:0]))
    return _joined(parts)


def _objects_in(view: View, frame: Frame, framing: Framing) -> tuple[Array, Array]:
    """The boxes of the labelled objects, and of the areas in which more may lie."""
    whole = np.array([[0, 0, *view.size]])
    boxed = ~np.isnan(frame.corners).any(axis=1)
    truth = view.within(frame.corners[boxed] * view.scale)
    if framing.outlined and len(truth) and len(view.outlines):
        ious = overlap(truth[:, None], view.outlines)
        truth = np.where(ious.max(axis=1)[:, None] >= SAME_OBJECT, view.outlines[ious.argmax(axis=1)], truth)
    if boxed.all():
        return truth, whole[: not frame.complete]
    main = view.within(replace(framing, boxes="located").main_box(view) * view.scale)
    if not len(main):
        return truth, whole
    sides = (view.outlines[:, 2:] - view.outlines[:, :2]).max(axis=1)
    rivals = view.outlines[1:][sides[1:] >= sides[:1] / 2]  # a class folder's photo may hold several
    return np.vstack([truth, main]), rivals


def _made_up(rng: Generator, image: Image, truth: Array, known: Array, close_up: bool) -> Iterator[Scene]:
    """Endless scenes from one frame: empty ones, tight crops and collages."""
    strip = collages.bare_strip(image, known)
    while True:
        chance = rng.random()
        if chance < 0.06 and strip is not None:
            yield strip[:400, :400], truth[:0]
        elif chance < 0.38 or not len(truth):
            yield collages.empty_scene(rng, strip)
        elif chance < 0.55:
            yield collages.tight_crop(rng, image, pick(rng, list(truth)))
        elif chance < 0.63:
            yield collages.collage(rng, strip, collages.drawn_sticker(rng), pick(rng, [1, 1, 3]))
        elif collages.is_whole(
            sticker := collages.sticker_of(cut_out(image, pick(rng, list(truth))), close_up)
        ):
            yield collages.collage(rng, strip, sticker, pick(rng, [1, 1, 2, 4, 8, 16]))


def _lessons_in(rng: Generator, view: View, truth: Array, doubtful: Array, searched: bool = True) -> Lessons:
    """The outlines, a sample of the other proposals, and each object's box shaken a little."""
    others = view.proposals[len(view.outlines) + 1 :] if searched else truth[:0]
    near = overlap(others[:, None], truth).max(axis=1, initial=0) >= 0.15
    wanted = max(100, GROUND_BOXES * view.size.prod())
    share = np.where(near, min(1, 25 * len(truth) / max(near.sum(), 1)), wanted / max((~near).sum(), 1))
    repeated = np.repeat(np.vstack([view.outlines[:8], truth]), 6, axis=0)
    shakes = rng.uniform(-1, 1, repeated.shape) * rng.uniform(0, 1.8, (len(repeated), 1))
    outlines = np.tile(view.outlines, (4, 1))  # they are few, but most answers rest on them
    sample = others[rng.random(len(others)) < share]
    boxes = view.within(
        np.vstack([outlines, np.r_[0, 0, view.size], sample, verifier.moved(repeated, shakes)])
    )
    return _lessons_at(view, boxes, truth, doubtful)


def _lessons_at(view: View, boxes: Array, truth: Array, doubtful: Array) -> Lessons:
    unsure = (overlap(boxes[:, None], doubtful) > 0).any(axis=1)
    boxes = boxes[~unsure | (overlap(boxes[:, None], truth).max(axis=1, initial=0) >= verifier.NEAR)]
    return verifier.lessons_of(view.windows.describe(boxes), boxes, truth)
