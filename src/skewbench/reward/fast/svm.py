"""The fast path for `SVC` with an RBF kernel: a cached kernel matrix and a warm-started solver."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from skewbench.reward.base import Fitter, Rows
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fast.svm_kernel import expand, solve
from skewbench.reward.general import GeneralFitter

KERNEL_BYTES = 512 * 2**20


def build(estimator: Any, data: Rows) -> Fitter | None:
    n = len(data.y)
    columns = n if data.X_eval is data.X else n + len(data.y_eval)
    # With gamma="scale" the kernel changes with the subset.
    if estimator.gamma == "scale" or 4 * n * columns > KERNEL_BYTES:
        return None
    return SvmFitter(estimator, data)


class SvmFitter(Fitter):
    name = "svm"

    def __init__(self, estimator: Any, data: Rows) -> None:
        self.data = data
        self._real = GeneralFitter(estimator, data)
        gamma = 1 / data.X.shape[1] if estimator.gamma == "auto" else float(estimator.gamma)
        bound = estimator.C * data.row_weights(estimator.class_weight) * (2.0 * data.y - 1)
        (kernel,) = _kernel(data.X, data.X, gamma)
        self._eval = None if data.X_eval is data.X else _kernel(data.X, data.X_eval, gamma)[0]
        tol = float(estimator.tol)
        self._arguments = (kernel, bound, *_solve_all(data.X, gamma, bound, tol), tol)

    def scores(self, keep: np.ndarray) -> np.ndarray:
        dual, sums, intercept, converged = solve(keep, *self._arguments)
        if not converged:
            return self._real.scores(keep)
        return (sums if self._eval is None else expand(self._eval, dual)) + intercept


@remembered
def _kernel(X: np.ndarray, others: np.ndarray, gamma: float) -> Arrays:
    """In single precision, as libsvm holds it."""
    kernel = np.empty((len(X), len(others)), np.float32)
    for start in range(0, len(X), 128):
        squares = cdist(X[start : start + 128], others, "sqeuclidean")
        # The floor keeps clear of denormal numbers, which are slow.
        kernel[start : start + 128] = np.exp(np.maximum(-gamma * squares, -69))
    return (kernel,)


@remembered
def _solve_all(X: np.ndarray, gamma: float, bound: np.ndarray, tol: float) -> Arrays:
    everything, zeros = np.ones(len(X), bool), np.zeros(len(X))
    dual, sums, _, _ = solve(everything, *_kernel(X, X, gamma), bound, zeros, zeros, tol)
    return dual, sums
