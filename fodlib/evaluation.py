"""Train and test methods on repeated splits. Every table in fodlib summarises the rows made here."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.utils import _safe_indexing

from fodlib.datasets.dataset import Boxes, Dataset
from fodlib.datasets.grouping import with_honest_groups
from fodlib.features.stateless import StatelessFeatures
from fodlib.learn.folds import Split, assign_folds, inner_folds, splits_of
from fodlib.learn.groups import fit_with_groups, group_keywords
from fodlib.learn.rejection import Answers, answers_of
from fodlib.methods import UNTUNED, Method, Recipe, UntunedWarning, as_method, make_methods, recipe_for
from fodlib.utils.arrays import Array
from fodlib.utils.cache import entry, remember
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import parallel_map

CODE = ["evaluation.py"]
PAPER_REPEATS = 10
GROUP_REPEATS = 3
GROUP_FOLDS = 3
STRAY_COPIES = 0.02  # the share of repeated images that is too small to matter
SHARED_FEATURE_ROWS = 5000  # beyond it, storing each split's features costs more than it saves


def evaluate(
    methods: str | Sequence[str] | Mapping[str, Any],
    data: Dataset,
    split: Literal["groups", "paper"] | Sequence[Split] = "groups",
    *,
    boxes: Boxes = "usual",
    repeats: int | None = None,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Train and test methods on the same splits. Everything is fitted on the training rows alone.

    Parameters
    ----------
    methods : names, or an estimator over objects, or a mapping from your own names to such estimators.
    data : a Dataset.
    split : "groups" keeps each group on one side; "paper" draws a third of the objects at random
        for testing, whatever their groups; or give a scikit-learn splitter or (train, test) pairs.
    boxes : "located" starts from whole frames, "annotated" from the data's boxes, and "whole" takes
        each frame for its object. "usual" is the method's own choice, or else the data's.
    repeats : how many random splits (10), or how many deals of the groups into three folds (3).
    seed : seeds the splits and the methods given by name.
    settings : passed to `make_method`.

    Returns
    -------
    A row for each test prediction: method, split, repeat, item, group, label, predicted, score.

    Examples
    --------
    >>> import fodlib
    >>> data = fodlib.load_dataset("rendered-clips").subset(slice(None, None, 10))
    >>> runs = evaluate("hog-nn", data, repeats=1, words=10)
    >>> len(runs), runs["repeat"].nunique()
    (30, 3)
    """
    _check_dataset(data)
    seed = settings.pop("random_state", seed)
    entrants = _entrants(methods, seed, settings)
    kind = split if isinstance(split, str) else "custom"
    data = data if kind == "paper" else grouped(data)
    splits = make_splits(data, split, repeats, seed) if isinstance(split, str) else _own_splits(split, data)
    chosen = {
        name: data.chosen_boxes(recipe.boxes if boxes == "usual" else boxes)
        for name, (_, recipe) in entrants.items()
    }
    runs: dict[Any, pd.DataFrame] = {}
    for choice in dict.fromkeys(chosen.values()):
        alike = {name: entrants[name] for name in entrants if chosen[name] == choice}
        needs_photos = any(recipe.needs == "photo" for _, recipe in alike.values())
        objects = data.objects(choice, "photo" if needs_photos else "patch")
        estimators = {name: method for name, (method, _) in alike.items()}
        rows = predict_splits(estimators, objects, data.labels, data.groups, splits, (data.checksum, choice))
        runs |= dict(list(rows.groupby("method", sort=False)))
    return pd.concat([runs[name] for name in entrants], ignore_index=True).assign(split=kind)


def evaluate_protocols(
    methods: Any, data: Dataset, repeats: int = PAPER_REPEATS, **options: Any
) -> pd.DataFrame:
    """`evaluate` on random frames and, if there are groups, on unseen ones; `protocol` says which.

    Where no groups are given, clips are looked for: video frames in flat folders leak just the same.
    """
    runs = [evaluate(methods, data, "paper", repeats=repeats, **options).assign(protocol="random frames")]
    if data.groups is not None or _has_clips(grouped(data).groups):
        unseen = evaluate(methods, data, "groups", **options)
        runs.append(unseen.assign(protocol=f"unseen {data.group_name}s"))
    return pd.concat(runs, ignore_index=True)


def grouped(data: Dataset) -> Dataset:
    """The data with the groups that an honest split keeps whole. Its `grouping` says where they came from."""
    _check_dataset(data)
    if data.groups_known or data.fixed_folds:
        return data

    def find() -> tuple[pd.Series, str]:
        found, account = with_honest_groups(data)
        return found.table["group"], account

    groups, account = remember(entry(("groups", data.checksum), ["datasets"]), find)
    return replace(data, table=data.table.assign(group=groups), groups_known=True, grouping=account)


def make_splits(
    data: Dataset, split: str = "groups", repeats: int | None = None, seed: int = 0
) -> list[Split]:
    """The splits that `evaluate` uses.

    Parameters
    ----------
    data : a Dataset. Copies and video frames are found and kept together, unless its groups are known.
    split : "groups" or "paper". With "groups", a data set's fixed folds are used if it has them.
    repeats, seed : as for `evaluate`.

    Returns
    -------
    The (train, test) row numbers of each split, in the order that `evaluate` numbers as `repeat`.

    Examples
    --------
    >>> import fodlib
    >>> splits = make_splits(fodlib.load_dataset("rendered-clips"), repeats=1)
    >>> [(len(train), len(test)) for train, test in splits]
    [(200, 100), (200, 100), (200, 100)]
    """
    _check_dataset(data)
    if split not in ("groups", "paper"):
        raise FodlibError(f"split must be 'groups' or 'paper', not {split!r}")
    if repeats is not None and (not isinstance(repeats, int | np.integer) or repeats < 1):
        raise FodlibError(f"repeats must be a whole number, at least 1, not {repeats!r}")
    sizes = data.table["label"].value_counts()
    if len(sizes) < 2 or sizes.min() < 3:
        counts = ", ".join(f"{label} has {size}" for label, size in sizes.tail(5).items())
        raise FodlibError(f"Splitting needs at least two classes of at least 3 objects each: {counts}")
    if split == "paper":
        splitter = StratifiedShuffleSplit(repeats or PAPER_REPEATS, test_size=1 / 3, random_state=seed)
        return [(np.sort(train), np.sort(test)) for train, test in splitter.split(data.labels, data.labels)]
    data = grouped(data)
    deals = data.fixed_folds[: repeats or GROUP_REPEATS]
    for deal in range(len(deals), repeats or GROUP_REPEATS):
        deals.append(assign_folds(data.labels, data.groups, GROUP_FOLDS, 1000 * seed + deal))
    splits = [pair for folds in deals for pair in splits_of(folds)]
    if any(len(set(data.labels[train])) < 2 for train, _ in splits):
        raise FodlibError(f"{data.name} has too few groups to hold some out: add more clips or specimens")
    return splits


def predict_splits(
    methods: Mapping[str, Any],
    objects: Array,
    labels: Array,
    groups: Array | None,
    splits: Sequence[Split],
    identity: object,
    unknowns: bool = False,
) -> pd.DataFrame:
    """The rows of `evaluate`, for objects that are already cut out.

    Results are cached under `identity`, which must change whenever the objects, labels or groups do.
    `unknowns` adds the column `unknown`: whether the object is unlike every class.
    """
    trial = _Trial(objects, labels, groups, identity)
    if not all(map(trial.can_tune, splits)):
        warnings.warn(UNTUNED, UntunedWarning, stacklevel=3)
    pipelines = {name: as_method(method) for name, method in methods.items()}
    for method in pipelines.values():
        trial.prepare(method)
    jobs = [(name, repeat) for name in pipelines for repeat in range(len(splits))]
    work = [(pipelines[name], *splits[repeat]) for name, repeat in jobs]
    results = parallel_map(trial.run, work, description="Training and testing")
    tables = []
    for (name, repeat), (predicted, score, unknown) in zip(jobs, results, strict=True):
        _, test = splits[repeat]
        table = pd.DataFrame({"method": name, "split": "custom", "repeat": repeat, "item": test})
        table["group"] = test if groups is None else groups[test]
        table = table.assign(label=labels[test], predicted=predicted, score=score)
        tables.append(table.assign(unknown=unknown) if unknowns else table)
    return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True)
class _Trial:
    """Runs one method on one split, sharing features with other methods and splits through the cache."""

    objects: Array
    labels: Array
    groups: Array | None
    identity: object

    def can_tune(self, split: Split) -> bool:
        train, _ = split
        _, inner_splits = inner_folds(self.labels[train], self._groups_in(train))
        return bool(inner_splits)

    def prepare(self, method: Method) -> None:
        """Compute features that learn nothing now, on all cores, rather than inside one split's task."""
        if isinstance(method[0], StatelessFeatures):
            stored = entry((self.identity, method[0]), CODE)
            if stored and not stored.exists():
                self._features(method[0], np.empty(0, int))

    def run(self, job: tuple[Method, Array, Array]) -> Answers:
        """What the method says of each test row."""
        return remember(entry((self.identity, job), CODE), partial(self._predict, *job))

    def _predict(self, method: Method, train: Array, test: Array) -> Answers:
        rows = self.objects
        rest = clone(method)
        if _shares_features(method):
            rows = self._features(method[0], train)
            rest = rest[1:]
        fit_with_groups(rest, _safe_indexing(rows, train), self.labels[train], self._groups_in(train))
        return answers_of(rest, _safe_indexing(rows, test))

    def _features(self, step: Any, train: Array) -> Any:
        """Every object's features, from a step fitted on the training rows alone."""
        if isinstance(step, StatelessFeatures):
            return remember(entry((self.identity, step), CODE), lambda: clone(step).transform(self.objects))
        worth_storing = len(self.objects) <= SHARED_FEATURE_ROWS
        stored = entry((self.identity, step, train), CODE) if worth_storing else None
        fit = partial(clone(step).fit, self.objects[train], self.labels[train])
        return remember(stored, lambda: fit().transform(self.objects))

    def _groups_in(self, rows: Array) -> Array | None:
        return None if self.groups is None else self.groups[rows]


def _shares_features(method: Method) -> bool:
    """Whether the first step may describe all objects at once. Ours take each alone; another's may not."""
    is_ours = type(method[0]).__module__.startswith("fodlib.")
    return len(method) > 1 and is_ours and not group_keywords(method[0])


def _entrants(methods: Any, seed: int, settings: dict[str, Any]) -> dict[str, tuple[Method, Recipe]]:
    """Each method under its column's name, with its description."""
    if hasattr(methods, "fit"):
        methods = {type(methods).__name__: methods}
    if isinstance(methods, str):
        methods = [methods]
    if isinstance(methods, Dataset) or not hasattr(methods, "__len__") or not len(methods):
        raise FodlibError("Name at least one method, and then the data: evaluate('robust', data)")
    if not isinstance(methods, Mapping):
        recipes = {name: recipe_for(name) for name in methods}
        made = make_methods(list(recipes), seed, **settings)
        return dict(zip(made, zip(made.values(), recipes.values(), strict=True), strict=True))
    if settings:
        raise FodlibError(f"Settings apply only to methods given by name: {', '.join(settings)}")
    unknown = Recipe(lambda _: [], needs="photo")
    return {name: (as_method(method), unknown) for name, method in methods.items()}


def _own_splits(split: Any, data: Dataset) -> list[Split]:
    """Row numbers, from a splitter, or from pairs of row numbers or masks."""
    rows = np.arange(len(data))
    pairs = list(split.split(rows, data.labels, data.groups)) if hasattr(split, "split") else split
    try:
        splits = [(rows[train], rows[test]) for train, test in pairs]
    except (TypeError, ValueError, IndexError):
        splits = []
    if not splits or any(np.ndim(side) != 1 or not len(side) for pair in splits for side in pair):
        raise FodlibError("split must be 'groups', 'paper', a splitter, or a list like [(train, test)]")
    return splits


def _check_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise FodlibError(f"data must be a Dataset, not {type(data).__name__}; see fodlib.load_dataset")


def _has_clips(groups: Array | None) -> bool:
    return groups is not None and len(np.unique(groups)) < (1 - STRAY_COPIES) * len(groups)
