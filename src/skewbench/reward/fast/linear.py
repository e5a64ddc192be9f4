"""The fast path for `LogisticRegression` and `LinearSVC`: a quasi-Newton solver.

Both losses are strictly convex, so the start changes only the speed. Each solve starts from the
model of all rows, in coordinates where that model's Hessian is the identity.
"""

import warnings
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from skewbench.reward.base import Fitter, Rows
from skewbench.reward.fast.linear_kernel import project, solve
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.general import GeneralFitter

MAX_FEATURES = 512


def build(estimator: Any, data: Rows) -> Fitter | None:
    if data.X.shape[1] > MAX_FEATURES:
        return None
    settings = estimator.get_params() | {"random_state": 0}
    coefficients, iterations = _fit_all(type(estimator), settings, data.X, data.y, data.weight)
    # A solver that runs out of iterations does not give the optimum, and we would.
    if iterations.max() >= estimator.max_iter:
        return None
    return LinearFitter(estimator, data, coefficients)


class LinearFitter(Fitter):
    def __init__(self, estimator: Any, data: Rows, coefficients: np.ndarray) -> None:
        self.data = data
        self._hinge = isinstance(estimator, LinearSVC)
        self.name = "linear_svm" if self._hinge else "logistic"
        self._real = GeneralFitter(estimator, data)

        def with_ones(X: np.ndarray) -> np.ndarray:
            return np.column_stack([X, np.full(len(X), float(estimator.fit_intercept))])

        X, sign = with_ones(data.X), 2.0 * data.y - 1
        weight = data.row_weights(estimator.class_weight)
        penalty = np.full(X.shape[1], 1 / estimator.C)
        if estimator.fit_intercept:
            penalty[-1] = penalty[-1] / estimator.intercept_scaling**2 if self._hinge else 0.0
        margin = sign * (X @ coefficients)
        curvature = 2.0 * (margin < 1) if self._hinge else expit(margin) * expit(-margin)
        weighted = X * np.sqrt(weight * (curvature + 1e-3 * curvature.mean() + 1e-9))[:, None]
        basis, inverse = _whiten(weighted.T @ weighted + np.diag(penalty))

        def columns(X: np.ndarray) -> np.ndarray:
            return np.array(basis.T @ X.T, np.float32, order="C")

        own = columns(X)
        self._eval = own if data.X_eval is data.X else columns(with_ones(data.X_eval))
        shifts = estimator.fit_intercept and not self._hinge
        self._arguments = (
            *(own, sign.astype(np.float32), weight.astype(np.float32)),
            np.ascontiguousarray(basis.T * penalty @ basis),
            inverse @ coefficients,
            inverse[:, -1] * shifts,
            float(weight[data.y == 1].sum() / weight[data.y == 0].sum()),
            self._hinge,
        )

    def scores(self, keep: np.ndarray) -> np.ndarray:
        coefficients, converged = solve(keep, *self._arguments)
        return project(self._eval, coefficients) if converged else self._real.scores(keep)


def _whiten(hessian: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A basis in which the Hessian is the identity, and that basis's inverse."""
    scale = np.sqrt(np.diag(hessian))
    values, vectors = np.linalg.eigh(hessian / np.outer(scale, scale))
    roots = np.sqrt(np.maximum(values, 1e-14))
    return vectors / roots / scale[:, None], (vectors * roots).T * scale


@remembered
def _fit_all(
    kind: type, settings: dict[str, Any], X: np.ndarray, y: np.ndarray, weight: np.ndarray | None
) -> Arrays:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = kind(**settings).fit(X, y, sample_weight=weight)
    return np.append(model.coef_, model.intercept_).astype(float), np.atleast_1d(model.n_iter_)
