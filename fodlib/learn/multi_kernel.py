"""A kernel extreme learning machine whose hidden units compare a row with training rows, block by block.

    K(x, c) = Σ_b w_b exp(−γ_b d_b(x, c))        β = (K + αW⁻¹)⁻¹ T

The centres c are training rows, d_b is the square distance over block b of the columns, and W gives
each class the same total weight. Since the kernels are summed, one block that misleads (colour, under a
new light) cannot veto the rest. w and α are learnt on held-out groups: see `kernel_weights`.

With more rows than centres, the same problem is solved within the centres' span (Nyström's method),
from sums over batches, so that memory does not grow with the rows.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict
from weakref import WeakKeyDictionary

import numpy as np
import scipy.linalg
from scipy.special import softmax

from fodlib.learn.checks import check_count
from fodlib.learn.elm import solve_ridge, summed
from fodlib.learn.folds import Split, inner_folds
from fodlib.learn.gaussian_kernels import Points, gaussian_kernel, points_of
from fodlib.learn.kernel_weights import HeldOut, class_balance, targets_of
from fodlib.learn.tuning import BATCH, Setting, TunedClassifier, candidates, probable_temperature
from fodlib.utils.arrays import Array
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import batches, one_blas_thread

ALPHA = 0.03  # before learning
GAMMA = 0.5
TUNING_FOLDS = 64
TUNING_ROWS = 1000
LIKENESS_WEIGHT = 3  # in `familiarity`, beside the best score
# These are in units of unlikeness, 1 − K to the nearest centre. Two rows drawn at random have about 0.4.
LEAST_REACH = 0.15
UNTUNED_REACH = 0.3
FADE = 0.2  # how far beyond its reach a model knows nothing
# Each fitted model's centres as `Points`. They stay outside the model, so that no copy or file carries them.
_CENTRES: WeakKeyDictionary["MultiKernelELM", list[Points]] = WeakKeyDictionary()


class Block(TypedDict):
    """A run of columns that gets a kernel of its own."""

    name: str
    width: int
    weight: float  # before learning; 0 leaves the block out
    mirrored: bool  # the columns are four quadrants, which mirroring the object swaps in pairs
    tolerance: NotRequired[float]  # a distance that is never large, however alike the training rows are
    gamma: NotRequired[float]  # the kernel's sharpness; 0.5 if not given


class MultiKernelELM(TunedClassifier):
    """A class-balanced kernel ELM over a learnt sum of Gaussian kernels. Nothing in it is random.

    Parameters
    ----------
    blocks : the `Block`s that make up a row, in order. None takes the row as one block.
    n_centres : the most training rows to keep as hidden units.
    alpha : the ridge penalty. None learns it.
    learn_weights : False keeps the blocks' own weights.

    Attributes
    ----------
    weights_, gammas_ : w and γ for each block that is not left out. The weights sum to 1.
    reach_ : how unlike every centre a row may be before its probabilities fade toward equal ones.
    nearest_mirror_ : compare with the nearest mirror image, not with all four. `fit` sets it False,
        since only the mean of the four is a true kernel.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [1.0], [1.1], [1.2]]
    >>> model = MultiKernelELM().fit(X, list("aaabbb"))
    >>> model.predict([[0.3], [0.9]]).tolist()
    ['a', 'b']
    >>> model.predict_proba([[3.0]]).round(1)  # unlike both
    array([[0.5, 0.5]])
    """

    def __init__(
        self,
        blocks: Sequence[Block] | None = None,
        n_centres: int = 2000,
        alpha: float | None = None,
        learn_weights: bool = True,
    ) -> None:
        self.blocks = blocks
        self.n_centres = n_centres
        self.alpha = alpha
        self.learn_weights = learn_weights

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class. They fade toward equal for a row unlike any that was learnt."""
        return self.probabilities_and_familiarity(X)[0]

    def familiarity(self, X: Any) -> Array:
        """Each row's best score, plus its likeness to the nearest centre. See `familiarities_`."""
        return self.probabilities_and_familiarity(X)[1]

    def probabilities_and_familiarity(self, X: Any) -> tuple[Array, Array]:
        """`predict_proba` and `familiarity`, for the work of one."""
        both = self._in_batches(self._scores_and_likeness, X)
        scores = both[:, :-1]
        likeness = both[:, -1]
        excess = np.zeros_like(likeness) if self.reach_ is None else 1 - likeness - self.reach_
        trust = np.clip(1 - excess / FADE, 0.01, 1)  # never 0, so that the best class stays first
        probabilities = softmax(scores * trust[:, None] / self.temperature_, axis=1)
        return probabilities, scores.max(axis=1) + LIKENESS_WEIGHT * likeness

    def _held_out_familiarity(self, scores: Array) -> Array:
        return scores.max(axis=1) + LIKENESS_WEIGHT * self.held_out_likeness_

    def _used_blocks(self) -> list[tuple[Block, slice]]:
        blocks = self.blocks or [Block(name="all", width=self.n_features_in_, weight=1, mirrored=False)]
        if not all(isinstance(block, dict) and Block.__required_keys__ <= set(block) for block in blocks):
            raise FodlibError("blocks must be a list of dicts, each with a name, width, weight and mirrored")
        ends = np.cumsum([block["width"] for block in blocks])
        if ends[-1] != self.n_features_in_:
            raise FodlibError(f"The blocks have {ends[-1]} columns, but the rows have {self.n_features_in_}")
        if any(block["mirrored"] and block["width"] % 4 for block in blocks):
            raise FodlibError("A mirrored block holds four quadrants, so its width must be a multiple of 4")
        return [
            (block, slice(end - block["width"], end))
            for block, end in zip(blocks, ends, strict=True)
            if block["weight"] > 0
        ]

    def _prepare(self, X: Array) -> None:
        """Scale each block so that two of its rows are, on average, a square distance of at most 1 apart.

        Without the tolerance, a block that only noise moves would be magnified to count as any other.
        """
        check_count("n_centres", self.n_centres, least=1)
        if not self._used_blocks():
            raise FodlibError("At least one block with a positive weight is needed")
        self.mean_ = np.zeros(X.shape[1])
        self.scale_ = np.ones(X.shape[1])
        for block, columns in self._used_blocks():
            sample = X[:: 1 + len(X) // 4096, columns].astype(float)
            quadrants = 4 if block["mirrored"] else 1  # mirroring must leave the mean alone
            self.mean_[columns] = np.tile(sample.mean(0).reshape(quadrants, -1).mean(0), quadrants)
            spread = 2 * np.square(sample - self.mean_[columns]).sum(1).mean()
            self.scale_[columns] = np.sqrt(spread + block.get("tolerance", 0) ** 2 + 1e-12)
        self.gammas_ = np.array([block.get("gamma", GAMMA) for block, _ in self._used_blocks()], float)
        self.nearest_mirror_ = False
        self.reach_: float | None = UNTUNED_REACH

    def _points(self, X: Array) -> Iterator[Points]:
        """Each block of the rows, in the units in which its kernel is exp(−square distance)."""
        for (block, columns), gamma in zip(self._used_blocks(), self.gammas_, strict=True):
            rows = X[:, columns] - self.mean_[columns]
            rows *= np.sqrt(gamma) / self.scale_[columns.start]
            yield points_of(rows, block["mirrored"], self.nearest_mirror_)

    def _hidden_layer(self, X: Array) -> Array:
        if self not in _CENTRES:
            _CENTRES[self] = list(self._points(self.centres_))
        hidden = np.zeros((len(X), len(self.centres_)))
        for weight, rows, centres in zip(self.weights_, self._points(X), _CENTRES[self], strict=True):
            kernel = gaussian_kernel(rows, centres, self.nearest_mirror_)
            kernel *= weight
            hidden += kernel
        return hidden

    def _inner_folds(self, y: Array, groups: Array) -> tuple[Array, list[Split]]:
        return inner_folds(y, groups, TUNING_FOLDS, TUNING_ROWS)  # many folds cost no more than few

    def _default(self) -> Setting:
        weights = np.array([block["weight"] for block, _ in self._used_blocks()], float)
        return {"weights": weights / weights.sum(), "alpha": candidates(self.alpha, (ALPHA,))[0]}

    def _trials(self, X: Array, y: Array, splits: list[Split]) -> Iterator[tuple[Setting, Array]]:
        kernels = np.empty((len(self.gammas_), len(X), len(X)))
        for number, points in enumerate(self._points(X)):
            kernels[number] = gaussian_kernel(points, points)
        folds = HeldOut(kernels, y, splits)
        free = [self.learn_weights] * len(kernels) + [self.alpha is None]
        with one_blas_thread():
            setting = folds.learn(self._default(), np.array(free), self.n_groups_)
            scores = folds.scores(**setting)
        self.held_out_likeness_ = folds.likeness(setting["weights"]).round(9)
        self.reach_ = max(LEAST_REACH, float(np.percentile(1 - self.held_out_likeness_, 95)))
        yield setting, scores

    def _temperature(self, scores: Array, truth: Array, groups: Array, modest: float) -> float:
        """Here the prior also guards against a few unlucky groups, which would make every score a guess."""
        return probable_temperature(scores, truth, self.n_groups_, modest) * _held_out_handicap(truth, groups)

    def _fit(self, X: Array, y: Array, weights: Array, alpha: float) -> None:
        self.weights_ = weights
        self.alpha_ = alpha
        self.centres_ = X[_spread_over_classes(y, self.n_centres)]
        _CENTRES.pop(self, None)
        kernel = self._hidden_layer(self.centres_)
        if len(X) == len(self.centres_):
            self.beta_ = solve_ridge(kernel, targets_of(y), alpha / class_balance(y))
        else:
            self.beta_ = self._fit_within_span(X, y, kernel)

    def _fit_within_span(self, X: Array, y: Array, kernel: Array) -> Array:
        """Ridge regression on L⁻¹h, whose products are the kernel, since LLᵀ is that of the centres."""
        factor = scipy.linalg.cholesky(kernel + 1e-6 * np.eye(len(kernel)), lower=True)
        root_balance = np.sqrt(class_balance(y))[:, None]
        targets = targets_of(y) * root_balance

        def sums(rows: slice) -> tuple[Array, Array]:
            hidden = self._hidden_layer(X[rows]) * root_balance[rows]
            whitened = scipy.linalg.solve_triangular(factor, hidden.T, lower=True, check_finite=False)
            return whitened @ whitened.T, whitened @ targets[rows]

        gram, products = summed(sums, batches(len(X), BATCH))
        return scipy.linalg.solve_triangular(factor.T, solve_ridge(gram, products, self.alpha_))

    def _scores(self, X: Array) -> Array:
        return self._hidden_layer(X) @ self.beta_

    def _scores_and_likeness(self, X: Array) -> Array:
        hidden = self._hidden_layer(X)
        return np.column_stack([hidden @ self.beta_, hidden.max(axis=1)])


def _held_out_handicap(y: Array, groups: Array) -> float:
    """What T is multiplied by, since a held-out row met m − 1 groups of its class and a new one meets m.

    Errors fall roughly as the root of the evidence, so it is √((m − 1) / m).
    """
    counts = np.bincount(np.unique([y, groups], axis=1)[0])
    return float(np.sqrt(1 - np.mean(1 / np.maximum(counts[y], 2))))


def _spread_over_classes(y: Array, limit: int) -> Array:
    """At most `limit` rows, evenly spaced within each class. Small classes keep all of theirs."""
    members = sorted((np.flatnonzero(y == label) for label in np.unique(y)), key=len)
    kept: list[int] = []
    for done, rows in enumerate(members):
        count = min(len(rows), (limit - len(kept)) // (len(members) - done))
        kept.extend(rows[np.arange(count) * len(rows) // max(count, 1)])
    return np.sort(kept)
