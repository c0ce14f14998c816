"""Library calls beside their peers: each side in its own process, on the same arrays, turn about."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import skimage.data

import fodlib
from benchmarks.running import ONE_CORE, ROOT, peer_python, run
from fodlib.features.color_names import color_name_table
from fodlib.imaging.objects import resize

ROUNDS = 3
SEED = 7  # not the seed that the code was developed on
RIGHT = "{:.1f}%, {:.1f}% right"
VALUES = "{:,.0f}, {:,.0f} values"


class Side(NamedTuple):
    """A script in peers/, and how to run it."""

    script: str
    python: object = sys.executable
    variables: dict[str, str] = ONE_CORE


class Result(NamedTuple):
    seconds: float
    score: float


OURS = Side("ours.py")
Contest = Callable[..., list[Result]]
Rows = Iterator[list[str]]


def measure(folder: Path) -> Rows:
    contest = partial(_contest, folder / "input.npz")
    random = np.random.default_rng(SEED)
    yield ["Work", "fodlib", "Peer", "Ratio", "Result: fodlib, peer"]
    for part in (_encoding, _elm, _reducts, _svm_and_shapes, _whole_methods):
        yield from part(contest, random)


def _encoding(contest: Contest, random: np.random.Generator) -> Rows:
    stack = Side("encoder.py", peer_python("encoder"))
    two_cores = OURS._replace(variables=ONE_CORE | {"LOKY_MAX_CPU_COUNT": "2"})
    shipped = skimage.data.astronaut(), skimage.data.chelsea(), skimage.data.coffee(), skimage.data.rocket()
    corners = random.integers(300 - 128, size=(80, 2))
    crops = np.stack(
        [resize(photo[y : y + 128, x : x + 128], 64, 64) for photo in shipped for y, x in corners]
    )
    arrays = {"crops": crops, "table": color_name_table().astype(np.float32)}
    ours, peer, both = contest(arrays, ("encode", OURS), ("encode", stack), ("encode", two_cores))
    yield _row(
        "Encode a crop (of 320, from photos), against the peer stack", ours, peer, VALUES, per=len(crops)
    )
    yield _row("The same on two cores, against our one", both, ours, per=len(crops))

    turned = [np.rot90(photo, turns) for photo in shipped for turns in range(4)]
    photos = np.stack([resize(photo, 300, 224) for photo in turned])
    ours, peer = contest({"photos": photos}, ("encode photos", OURS), ("encode photos", stack))
    yield _row(
        "Encode a 300 × 224 photo for `llc`, against the peer stack", ours, peer, VALUES, per=len(photos)
    )

    features = fodlib.IntegratedFeatures(random_state=0).fit(crops)
    samples = {
        name: random.choice(np.vstack(features.describe(name, crops)), 20_000)
        for name in features.descriptors
    }
    ours, peer = contest(samples, ("vocabularies", OURS), ("vocabularies", stack))
    yield _row("Three vocabularies, against FAISS", ours, peer, "distortion {:,.0f}, {:,.0f}")


def _elm(contest: Contest, random: np.random.Generator) -> Rows:
    hpelm = Side("encoder.py", peer_python("encoder"))
    entries = ("elm fixed", OURS), ("elm", OURS), ("elm as installed", hpelm), ("elm", hpelm)
    for rows in (213, 20_000):
        arrays = _classes(rows, random)
        fixed, tuned, plain, fastest = contest(arrays, *entries)
        yield _row(f"Fit an ELM on {rows:,} × 1,500, against hpelm's defaults", fixed, plain, RIGHT)
        yield _row("… against hpelm at its fastest", fixed, fastest, RIGHT)
        yield _row("… with our tuning included, against its fastest", tuned, fastest, RIGHT)
    two_cores = [("elm", side._replace(variables=dict.fromkeys(ONE_CORE, "2"))) for side in (OURS, hpelm)]
    tuned, fastest = contest(arrays, *two_cores)
    yield _row("… the same, with two cores each", tuned, fastest, RIGHT)


def _reducts(contest: Contest, random: np.random.Generator) -> Rows:
    rough = Side("rough.py", peer_python("rough"))
    X = random.integers(4, size=(100_000, 40))
    rule = (X[:, 3] + X[:, 11] * X[:, 17] + (X[:, 25] > X[:, 38])) % 3
    noisy = np.where(random.random(len(X)) < 0.05, 0, rule)
    for kind, y in {"a planted rule": rule, "5% noise": noisy}.items():
        ours, peer = contest({"X": X, "y": y}, ("reduct", OURS), ("reduct", rough))
        work = f"One reduct of 100,000 × 40, {kind}, against scikit-rough"
        yield _row(work, ours, peer, "{:.0f}, {:.0f} columns")


def _svm_and_shapes(contest: Contest, random: np.random.Generator) -> Rows:
    general = Side("general.py")
    ours, peer = contest(_classes(213, random), ("svm", OURS), ("svm", general))
    yield _row("Tune an SVM on 213 × 1,500, against GridSearchCV", ours, peer, RIGHT)
    parts = fodlib.load_dataset("rendered-parts", SEED).objects()[::2]
    views = np.stack([part.view(128) for part in parts])
    ours, peer = contest({"views": views}, ("shapes", OURS), ("shapes", general))
    work = "Mask and measure a part, against scikit-image"
    yield _row(work, ours, peer, "{:.0f}, {:.0f} attributes", per=len(views))


def _whole_methods(contest: Contest, random: np.random.Generator) -> Rows:
    """These have no peer."""
    debris = fodlib.load_dataset("rendered-debris", SEED)
    frames = np.stack([debris.frame(item) for item in range(0, len(debris), 5)])
    [(seconds, share)] = contest({"frames": frames, "labels": debris.labels[::5]}, ("frames", OURS))
    rate = f"**{len(frames) / seconds:.0f} frames/s**"
    yield ["`ivf-elm`, a 1024 × 1024 frame to its label", rate, "", "", f"{share:.0f}% right"]
    [(seconds, count)] = contest({}, ("robust", OURS))
    yield ["`robust`, an object (of 320) to its label", f"**{1000 * seconds / count:.1f} ms**", "", "", ""]


def _contest(path: Path, arrays: dict[str, np.ndarray], *entries: tuple[str, Side]) -> list[Result]:
    """Each entry's best time over the rounds, and its score."""
    np.savez(path, **arrays)
    rounds = [[_call(job, side, path) for job, side in entries] for _ in range(ROUNDS)]
    return [min(results) for results in zip(*rounds, strict=True)]


def _call(job: str, side: Side, arrays: Path) -> Result:
    output = run(side.python, ROOT / "benchmarks/peers" / side.script, job, arrays, **side.variables).output
    return Result(*json.loads(output.splitlines()[-1]))


def _row(work: str, ours: Result, peer: Result, scores: str = "", per: int = 1) -> list[str]:
    times = [1000 * side.seconds / per for side in (ours, peer)]
    digits = 3 if min(times) < 1 else 1 if per > 1 else 0
    ratio = f"**{peer.seconds / ours.seconds:.1f}×**"
    return [work, *(f"{time:,.{digits}f} ms" for time in times), ratio, scores.format(ours.score, peer.score)]


def _classes(rows: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Five overlapping classes in 1,500 columns, at the scale that suits hpelm's tanh units."""
    y = np.arange(rows + 1000) % 5
    X = ((random.normal(size=(len(y), 1500)) + random.normal(0, 0.12, (5, 1500))[y]) / 3).astype(np.float32)
    return {"X": X[:rows], "y": y[:rows], "X_test": X[rows:], "y_test": y[rows:]}
