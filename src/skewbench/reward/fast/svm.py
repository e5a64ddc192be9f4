"""The fast path for `SVC` with an RBF kernel: a cached kernel matrix and a warm-started solver."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from skewbench.reward.base import Path, Task
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fast.svm_kernel import expand, solve
from skewbench.reward.general import GeneralPath

KERNEL_BYTES = 512 * 2**20


def build(estimator: Any, task: Task) -> Path | None:
    n = len(task.y)
    columns = n if task.X_eval is task.X else n + len(task.y_eval)
    # With gamma="scale" the kernel changes with the subset.
    if estimator.gamma == "scale" or 4 * n * columns > KERNEL_BYTES:
        return None
    return SvmPath(estimator, task)


class SvmPath(Path):
    name = "svm"

    def __init__(self, estimator: Any, task: Task) -> None:
        self.task = task
        self._real = GeneralPath(estimator, task)
        gamma = 1 / task.X.shape[1] if estimator.gamma == "auto" else float(estimator.gamma)
        bound = estimator.C * task.row_weights(estimator.class_weight) * (2.0 * task.y - 1)
        (kernel,) = _kernel(task.X, task.X, gamma)
        self._eval = None if task.X_eval is task.X else _kernel(task.X, task.X_eval, gamma)[0]
        tol = float(estimator.tol)
        self._arguments = (kernel, bound, *_solve_all(task.X, gamma, bound, tol), tol)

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
