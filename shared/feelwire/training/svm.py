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
        shortfall = np.maximum(1 - signs * (scores if offsets is None else scores + offsets), 0)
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
