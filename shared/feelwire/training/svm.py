"""A linear SVM for wide, dense features.

It minimises LIBLINEAR's objective (squared hinge loss, one against the rest), but works on float32
in place, takes sparse columns beside the dense ones, and can adapt weights that exist already.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from feelwire.vectors import Floats, Ints

Sparse = Any  # a scipy.sparse array

PASSES = 3
BATCH = 512
MIN_STEPS = 100
DENSE_RATE = 1e-3
SPARSE_RATE = 0.006
FIRST_EFFORT = 100.0


class Linear(NamedTuple):
    """A row of `weights` for each column of the features, dense ones first."""

    weights: Floats
    bias: Floats

    def scores(self, dense: Floats, sparse: Sparse = None) -> Floats:
        scores: Floats = dense @ self.weights[: dense.shape[1]] + self.bias
        if sparse is not None:
            scores += sparse @ self.weights[dense.shape[1] :]
        return scores


class Scaler(NamedTuple):
    """Gives each feature a range of one, and centres it, which only speeds up the solver."""

    mean: Floats
    factor: Floats

    @classmethod
    def fit(cls, dense: Floats, least_range: float = 1e-3) -> "Scaler":
        """`least_range` keeps a feature that hardly varied in training from blowing up in use."""
        spread = dense.max(axis=0) - dense.min(axis=0)
        return cls(dense.mean(axis=0), 1 / spread.clip(least_range))

    def apply(self, dense: Floats) -> Floats:
        """Scales `dense` in place."""
        dense -= self.mean
        dense *= self.factor
        return dense

    def fold_into(self, model: Linear) -> Linear:
        """The model that gives the same scores on features that have not been scaled."""
        weights = model.weights.copy()
        weights[: len(self.factor)] *= self.factor[:, None]
        return Linear(weights, model.bias - self.mean @ weights[: len(self.factor)])


def signs_of(labels: Ints, classes: int) -> Floats:
    return np.where(labels[:, None] == np.arange(classes), np.float32(1), np.float32(-1))


def shortfalls(signs: Floats, scores: Floats) -> Floats:
    """How far each score is from the margin that its sign asks for."""
    short: Floats = np.maximum(1 - signs * scores, 0)
    return short


def fit_svm(
    dense: Floats,
    signs: Floats,
    cost: float | Floats,
    *,
    sparse: Sparse = None,
    offsets: Floats | None = None,
    start: Linear | None = None,
    iterations: int = 200,
) -> Linear:
    """`signs` holds 1 or -1 for each row and output, and `cost` is C, for all rows or for each.

    `offsets` are added to the scores. Given another model's scores, the result is a correction.
    """
    costs = np.asarray(cost, np.float32).reshape(-1, 1)
    shape = (dense.shape[1] + (0 if sparse is None else sparse.shape[1]) + 1, signs.shape[1])

    def unpack(flat: NDArray[np.float64]) -> Linear:
        layers = flat.astype(np.float32).reshape(shape)
        return Linear(layers[:-1], layers[-1])

    def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        model = unpack(flat)
        scores = model.scores(dense, sparse)
        shortfall = shortfalls(signs, scores if offsets is None else scores + offsets)
        errors = -2 * costs * signs * shortfall
        parts = [(errors.T @ dense).T, *([] if sparse is None else [sparse.T @ errors])]
        gradient = np.vstack([*parts, errors.sum(axis=0)]).astype(np.float64)
        gradient[:-1] += model.weights
        loss = (costs * shortfall**2).sum(dtype=np.float64)
        return float(loss + (model.weights**2).sum(dtype=np.float64) / 2), gradient.ravel()

    first = np.zeros(shape) if start is None else np.vstack(start)
    result = minimize(
        objective,
        first.ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": iterations, "ftol": 1e-6},
    )
    return unpack(result.x)


def descend_svm(
    dense: Floats, signs: Floats, weights: Floats, *, sparse: Sparse, offsets: Floats
) -> Linear:
    """The same loss by stochastic descent, held back by its few passes in place of a C.

    On a hundred thousand rows it does better on dev splits than `fit_svm`, in a tenth of the time.
    A sign between -1 and 1 counts as partly each, which lets a teacher say how sure it is.
    """
    repeats = np.ceil(weights).astype(np.intp)  # a heavy row is shown several times instead
    shown = np.repeat(np.arange(len(signs)), repeats)
    shares = (weights / repeats.clip(1)).astype(np.float32)[:, None]
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(shown) for _ in range(PASSES)])
    batches = np.array_split(order, max(len(order) // BATCH, MIN_STEPS))

    # Adam for the dense columns and the bias, and AdaGrad for the sparse columns.
    layer, momentum, variance = np.zeros((3, dense.shape[1] + 1, signs.shape[1]), np.float32)
    table = np.zeros((sparse.shape[1], signs.shape[1]), np.float32)
    effort = np.full(len(table), FIRST_EFFORT, np.float32)
    for step, rows in enumerate(batches, 1):
        block, indicators = dense[rows], sparse[rows]
        scores = offsets[rows] + block @ layer[:-1] + layer[-1] + indicators @ table
        yes = (1 + signs[rows]) / 2
        errors = shares[rows] * ((1 - yes) * (1 + scores).clip(0) - yes * (1 - scores).clip(0))
        gradient = np.vstack([(errors.T @ block).T, errors.sum(axis=0)])
        momentum += 0.2 * (gradient - momentum)
        variance += 0.01 * (gradient**2 - variance)
        rate = DENSE_RATE * min(step / 10, 1) * (1 - step / len(batches))
        layer -= rate * momentum / (np.sqrt(variance) + 1e-3)
        gradient = indicators.T @ errors
        effort += np.einsum("ij,ij->i", gradient, gradient)
        table -= gradient * (SPARSE_RATE / np.sqrt(effort))[:, None]
    return Linear(np.vstack([layer[:-1], table]), layer[-1])
