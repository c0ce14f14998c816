"""The extreme learning machine (Huang, Zhu and Siew, 2006): a hidden layer that is never trained.

Random weights w and biases b give the hidden outputs H = g(w·x + b). Only the output weights β are
learnt, by linear least squares against the one-hot targets T:

    pinv     β = H⁺ T                     equation 4 of the debris paper
    ridge    β = (HᵀH + αI)⁻¹ Hᵀ T        the same as Hᵀ (HHᵀ + αI)⁻¹ T; we solve the smaller
    kernel   β = (K + αI)⁻¹ T             HHᵀ replaced by a Gaussian kernel K: no hidden layer to draw

Hidden outputs are rounded to whole numbers from −63 to 63. Sums of their products are then exact in
float32, so the large matrix products are both fast and the same on every machine.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Literal

import numpy as np
import scipy.linalg
from sklearn.utils import check_random_state

from fodlib.learn.checks import check_count, new_rows
from fodlib.learn.folds import Split
from fodlib.learn.tuning import ALPHAS, GAMMAS, Setting, TunedClassifier, candidates, square_distances
from fodlib.utils.arrays import Array
from fodlib.utils.compiling import compiled
from fodlib.utils.errors import FodlibError
from fodlib.utils.parallel import batches, on_blas_threads, one_blas_thread

LEVELS = 63
EXACT_TERMS = 4096  # 4096 × 63² < 2²⁴
KERNEL_ROW_LIMIT = 10_000
TILE = 128  # rows that pass through the hidden layer together


class ELMClassifier(TunedClassifier):
    """An extreme learning machine.

    Parameters
    ----------
    n_hidden : int
        The number of hidden units.
    form : "ridge", "pinv" or "kernel"
        How the output weights are found. "pinv" is the paper's; "kernel" takes at most 10,000 rows.
    alpha : float, optional
        The ridge penalty, for each hidden unit. None tunes it.
    gamma : float, optional
        The kernel's sharpness, or half the variance of w·x. None tunes it.
    fan_in : int or None
        How many inputs, drawn at random, each hidden unit reads. None reads them all, which on 6,300
        inputs is a hundred times the work.
    standardize : bool
        Scale each column by its own spread. Use it when columns have different units.
    random_state : int, optional
        Seeds the hidden layer.

    Attributes
    ----------
    inputs_, weights_ : arrays, hidden units × fan_in
        The columns that each unit reads, and its weight for each.
    biases_ : array, one for each hidden unit
    beta_ : array, hidden units × classes
        The output weights. The kernel form has a row for each training row instead.
    alpha_, gamma_ : float
        The values in use.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> y = ["same", "differ", "differ", "same"]
    >>> ELMClassifier(form="pinv", random_state=0).fit(X, y).predict([[0, 1], [1, 1]]).tolist()
    ['differ', 'same']
    """

    def __init__(
        self,
        n_hidden: int = 4000,
        form: Literal["ridge", "pinv", "kernel"] = "ridge",
        alpha: float | None = None,
        gamma: float | None = None,
        fan_in: int | None = 64,
        standardize: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.form = form
        self.alpha = alpha
        self.gamma = gamma
        self.fan_in = fan_in
        self.standardize = standardize
        self.random_state = random_state

    def hidden_layer(self, X: Array, gamma: float | None = None) -> Array:
        """H, the outputs of the hidden layer.

        Parameters
        ----------
        X : array, rows × columns
        gamma : float, optional
            Another value than the fitted one.

        Returns
        -------
        array, rows × hidden units
            Whole numbers from −63 to 63.

        Examples
        --------
        >>> model = ELMClassifier(n_hidden=10, random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
        >>> model.hidden_layer([[2], [7]]).shape
        (2, 10)
        """
        X = new_rows(self, X)
        if self.form == "kernel":
            raise FodlibError("The kernel form has no hidden layer; use form='ridge' or form='pinv'")
        return self._hidden(X, gamma or self.gamma_)

    def _hidden(self, X: Array, gamma: float) -> Array:
        gain = np.float32(np.sqrt(2 * gamma))
        outputs = np.empty((self.n_hidden, len(X)), np.float32)
        for rows in batches(len(X), TILE):
            columns = np.ascontiguousarray(self._scaled(X[rows], np.float32).T)
            outputs[:, rows] = _activations(columns, self.inputs_, self.weights_, self.biases_, gain)
        return outputs.T

    def _prepare(self, X: Array) -> None:
        if self.form not in ("ridge", "pinv", "kernel"):
            raise FodlibError(f"form must be 'ridge', 'pinv' or 'kernel', not {self.form!r}")
        check_count("n_hidden", self.n_hidden, least=1)
        if self.fan_in is not None:
            check_count("fan_in", self.fan_in, least=1)
        if self.form == "kernel" and len(X) > KERNEL_ROW_LIMIT:
            raise FodlibError(f"The kernel form takes at most {KERNEL_ROW_LIMIT:,} rows; use form='ridge'")
        super()._prepare(X)
        if self.form != "kernel":
            self._draw_hidden_layer(X.shape[1])

    def _draw_hidden_layer(self, width: int) -> None:
        random = check_random_state(self.random_state)
        if self.fan_in is None or width <= self.fan_in:
            self.inputs_ = np.tile(np.arange(width, dtype=np.uint32), (self.n_hidden, 1))
        else:
            self.inputs_ = random.randint(width, size=(self.n_hidden, self.fan_in), dtype=np.uint32)
        reach = np.sqrt(3 * width / self.inputs_.shape[1])  # so that w·x has variance 1
        self.weights_ = random.uniform(-reach, reach, self.inputs_.shape).astype(np.float32)
        self.biases_ = random.uniform(-np.sqrt(3), np.sqrt(3), self.n_hidden).astype(np.float32)

    def _alphas(self) -> tuple[float, ...]:
        return (0.0,) if self.form == "pinv" else candidates(self.alpha, ALPHAS)

    def _default(self) -> Setting:
        return {"gamma": candidates(self.gamma, GAMMAS)[0], "alpha": self._alphas()[0]}

    def _trials(self, X: Array, y: Array, splits: list[Split]) -> Iterator[tuple[Setting, Array]]:
        targets = np.eye(len(self.classes_))[y]
        gammas = candidates(self.gamma, GAMMAS)
        kernels = list(on_blas_threads(partial(self._kernel, X), gammas))
        jobs = list(product(kernels, splits))
        scores = list(on_blas_threads(lambda job: held_out_scores(*job, targets, self._alphas()), jobs))
        for gamma, own in zip(gammas, batches(len(jobs), len(splits)), strict=True):
            for alpha, by_split in zip(self._alphas(), zip(*scores[own], strict=True), strict=True):
                yield {"gamma": gamma, "alpha": alpha}, np.vstack(by_split)

    def _kernel(self, X: Array, gamma: float) -> Array:
        """HHᵀ, scaled so that it does not grow with the layer, or the Gaussian kernel."""
        if self.form == "kernel":
            scaled = self._scaled(X)
            return np.exp(-gamma * square_distances(scaled, scaled))
        return _exact_gram(self._hidden(X, gamma).T) / (self.n_hidden * LEVELS**2)

    def _fit(self, X: Array, y: Array, gamma: float, alpha: float) -> None:
        self.gamma_ = gamma
        self.alpha_ = alpha
        targets = np.eye(len(self.classes_), dtype=np.float32)[y]
        penalty = alpha * self.n_hidden * LEVELS**2
        if self.form == "kernel":
            self.centres_ = self._scaled(X)
            self.beta_ = solve_ridge(self._kernel(X, gamma), targets, alpha)
        elif len(X) <= self.n_hidden:
            hidden = self._hidden(X, gamma)
            self.beta_ = hidden.T @ solve_ridge(_exact_gram(hidden.T), targets, penalty)
        else:

            def sums(rows: slice) -> tuple[Array, Array]:
                hidden = self._hidden(X[rows], gamma)
                return hidden.T @ hidden, hidden.T @ targets[rows]

            self.beta_ = solve_ridge(*summed(sums, batches(len(X), EXACT_TERMS)), penalty)

    def _scores(self, X: Array) -> Array:
        if self.form == "kernel":
            return np.exp(-self.gamma_ * square_distances(self._scaled(X), self.centres_)) @ self.beta_
        return self._hidden(X, self.gamma_) @ self.beta_


def solve_ridge(gram: Array, targets: Array, alpha: float | Array) -> Array:
    """(gram + αI)⁻¹ targets; with α = 0, by the pseudo-inverse. α may also differ from row to row."""
    if not np.any(alpha):
        return scipy.linalg.pinvh(gram, rtol=1e-12) @ targets
    system = gram.copy()
    system.flat[:: len(system) + 1] += alpha
    with one_blas_thread():
        factor = scipy.linalg.cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, targets, check_finite=False)


def held_out_scores(kernel: Array, split: Split, targets: Array, alphas: Sequence[float]) -> list[Array]:
    """What kernel ridge regression on a split's training rows says of its other rows, for each α."""
    train, test = split
    within = kernel[train].take(train, 1)
    across = kernel[test].take(train, 1)
    return [across @ solve_ridge(within, targets[train], alpha) for alpha in alphas]


def summed(sums: Callable[[slice], tuple[Array, Array]], parts: list[slice]) -> tuple[Array, Array]:
    """HᵀH and HᵀT in float64, from their `sums` over each part of the rows."""
    results = on_blas_threads(sums, parts)
    gram, products = (first.astype(float, copy=False) for first in next(results))
    for more_gram, more_products in results:
        gram += more_gram
        products += more_products
    return gram, products


def _exact_gram(terms: Array) -> Array:
    """termsᵀ terms in float64, from float32 products too short to round."""
    gram = np.zeros((terms.shape[1],) * 2)
    for rows in batches(len(terms), EXACT_TERMS):
        gram += terms[rows].T @ terms[rows]
    return gram


def plain_activations(columns: Array, inputs: Array, weights: Array, biases: Array, gain: float) -> Array:
    """63 g(gain × (w·x + b)), rounded, for each unit and each column x. A unit reads only its `inputs`.

    g(z) = z / √(1 + z²) is shaped like tanh, but needs only operations that all processors round alike.
    """
    z = gain * ((weights[:, :, None] * columns[inputs]).sum(axis=1) + biases[:, None])
    return np.rint(LEVELS * z / np.sqrt(1 + z * z))


@compiled
def _activations(columns: Array, inputs: Array, weights: Array, biases: Array, gain: np.float32) -> Array:
    """`plain_activations`. It adds the terms in the same order, but four for each visit to the sums."""
    n_units, fan_in = inputs.shape
    outputs = np.zeros((n_units, columns.shape[1]), np.float32)
    for unit in range(n_units):
        sums = outputs[unit]
        for link in range(0, fan_in - 3, 4):
            w0 = weights[unit, link]
            w1 = weights[unit, link + 1]
            w2 = weights[unit, link + 2]
            w3 = weights[unit, link + 3]
            x0 = columns[inputs[unit, link]]
            x1 = columns[inputs[unit, link + 1]]
            x2 = columns[inputs[unit, link + 2]]
            x3 = columns[inputs[unit, link + 3]]
            for i in range(len(sums)):
                sums[i] = sums[i] + w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]
        for link in range(fan_in - fan_in % 4, fan_in):
            for i in range(len(sums)):
                sums[i] += weights[unit, link] * columns[inputs[unit, link], i]
        for i in range(len(sums)):
            z = gain * (sums[i] + biases[unit])
            sums[i] = np.rint(np.float32(LEVELS) * z / np.sqrt(np.float32(1) + z * z))
    return outputs
