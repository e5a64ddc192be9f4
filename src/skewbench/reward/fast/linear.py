"""The fast path for `LogisticRegression` and `LinearSVC`: a quasi-Newton solver.

Both losses are strictly convex, so the start changes only the speed. Each solve starts from the
model of all rows, in coordinates where that model's Hessian is the identity.

The kernels minimise a penalised logistic or squared hinge loss over a subset of rows. Their data is
single precision and lies feature by feature, so every loop over rows vectorises.
"""

import warnings
from typing import Any

import numpy as np
from numpy import float32 as f
from numpy import ndarray as Array
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from skewbench.reward.fast.jit import VECTORISE, kernel
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fitter import Fitter, GeneralFitter, Rows

MAX_FEATURES = 512

# The solver stops when a Newton step would gain less than this share of the loss.
TOLERANCE = 2e-9
MAX_STEPS = 200


def build(estimator: Any, data: Rows) -> Fitter | None:
    if data.X.shape[1] > MAX_FEATURES:
        return None
    settings = estimator.get_params() | {"random_state": 0}
    coefficients, iterations = _fit_all(type(estimator), settings, data.X, data.y, data.weight)
    # A solver that runs out of iterations stops short of the optimum that this path would find.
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

        X = with_ones(data.X)
        sign = 2.0 * data.y - 1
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


@kernel(fastmath={"contract"}, inline="always")
def _exp_minus(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to single precision. Unlike the library's, it vectorises."""
    x = x if x < f(60) else f(60)
    k = np.int32(x * f(1.442695041) + f(0.5))
    r = f(k) * f(0.693359375) - x - f(k) * f(2.12194440e-4)
    tail = f(1 / 24) + r * (f(1 / 120) + r * (f(1 / 720) + r * f(1 / 5040)))
    series = f(1) + r * (f(1) + r * (f(1 / 2) + r * (f(1 / 6) + r * tail)))
    return series * np.int32((127 - k) << 23).view(np.float32)


@kernel(fastmath={"contract"})
def _derivatives(
    margin: Array, move: Array, step: float, weight: Array, hinge: bool, pull: Array, bend: Array
) -> None:
    """Fill in minus the first, and the second, derivative of each row's loss after a step."""
    t = f(step)
    if hinge:
        for i in range(len(margin)):
            short = f(1) - margin[i] - t * move[i]
            bend[i] = f(2) * weight[i] if short > 0 else f(0)
            pull[i] = bend[i] * short
    else:
        for i in range(len(margin)):
            z = margin[i] + t * move[i]
            odds = _exp_minus(abs(z))
            likelier = f(1) / (f(1) + odds)
            pull[i] = weight[i] * likelier * (odds if z > 0 else f(1))
            bend[i] = weight[i] * likelier * likelier * odds


@kernel(fastmath=VECTORISE)
def _dot(a: Array, b: Array) -> float:
    """Summed in blocks, to limit the rounding of single precision."""
    total = 0.0
    for start in range(0, len(a), 2048):
        x, z, part = a[start : start + 2048], b[start : start + 2048], f(0)
        for i in range(len(x)):
            part += x[i] * z[i]
        total += float(part)
    return total


@kernel(fastmath=VECTORISE)
def _times(matrix: Array, vector: Array, out: Array) -> None:
    for i in range(len(out)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        out[i] = total


@kernel(fastmath={"contract"})
def _combine(columns: Array, factors: Array, out: Array) -> None:
    """Sum the columns times their factors, four at a pass."""
    out[:] = 0
    whole = len(factors) // 4 * 4
    for j in range(0, whole, 4):
        a, b, c, d = f(factors[j]), f(factors[j + 1]), f(factors[j + 2]), f(factors[j + 3])
        p, q, r, s = columns[j], columns[j + 1], columns[j + 2], columns[j + 3]
        for i in range(len(out)):
            out[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]
    for j in range(whole, len(factors)):
        a, p = f(factors[j]), columns[j]
        for i in range(len(out)):
            out[i] += a * p[i]


@kernel()
def project(columns: Array, coefficients: Array) -> Array:
    single, scores = np.empty(columns.shape[1], np.float32), np.empty(columns.shape[1])
    _combine(columns, coefficients, single)
    for i in range(len(scores)):
        scores[i] = single[i]
    return scores


@kernel(fastmath=VECTORISE)
def _invert(matrix: Array) -> None:
    """Gauss-Jordan in place; a positive definite matrix needs no pivoting."""
    for k in range(len(matrix)):
        pivot, scale = matrix[k].copy(), 1 / matrix[k, k]
        pivot[k] = 1.0
        for i in range(len(matrix)):
            row = matrix[i]
            factor = -row[k] * scale
            row[k] = 0.0
            for j in range(len(row)):
                row[j] += factor * pivot[j]
        for j in range(len(pivot)):
            matrix[k, j] = pivot[j] * scale


@kernel(fastmath=VECTORISE)
def _inverse_hessian(columns: Array, bend: Array, penalty: Array, out: Array) -> None:
    width, m = columns.shape
    if width <= 12:
        product, bent = np.empty((width, width), np.float32), np.empty(m, np.float32)
        for j in range(width):
            for i in range(m):
                bent[i] = columns[j, i] * bend[i]
            for k in range(j + 1):
                product[j, k] = product[k, j] = _dot(bent, columns[k])
    else:
        scaled, roots = np.empty((width, m), np.float32), np.empty(m, np.float32)
        for i in range(m):
            roots[i] = np.sqrt(bend[i])
        for j in range(width):
            for i in range(m):
                scaled[j, i] = columns[j, i] * roots[i]
        product = np.dot(scaled, scaled.T)
    for j in range(width):
        for k in range(width):
            out[j, k] = product[j, k] + penalty[j, k]
        out[j, j] = out[j, j] * (1 + 1e-6) + 1e-12
    _invert(out)


@kernel(fastmath=VECTORISE)
def _inner(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel(fastmath=VECTORISE)
def _update_bfgs(inverse: Array, step: Array, change: Array, spare: Array) -> None:
    along = _inner(step, change)
    if along > 0:
        _times(inverse, change, spare)
        factor = (1 + _inner(spare, change) / along) / along
        for j in range(len(step)):
            a, b = factor * step[j] - spare[j] / along, step[j] / along
            for k in range(len(step)):
                inverse[j, k] += a * step[k] - b * spare[k]


@kernel()
def _gather(keep: Array, columns: Array, sign: Array, weight: Array) -> tuple[Array, Array, float]:
    """The kept rows times their signs, their weights, and their odds of the positive class."""
    rows, m = np.empty(len(keep), np.uint32), np.uint64(0)
    for row in range(len(keep)):
        rows[m] = row
        m += np.uint64(keep[row])
    size = np.int64(m)
    signs, weights = np.empty(size, np.float32), np.empty(size, np.float32)
    total = balance = 0.0
    for i in range(size):
        signs[i], weights[i] = sign[rows[i]], weight[rows[i]]
        total += weights[i]
        balance += weights[i] * signs[i]
    kept = np.empty((len(columns), size), np.float32)
    for j in range(len(columns)):
        source, target = columns[j], kept[j]
        for i in range(size):
            target[i] = source[rows[i]]
        for i in range(size):
            target[i] *= signs[i]
    return kept, weights, (total + balance) / (total - balance)


@kernel(fastmath={"contract"})
def solve(
    keep: Array,
    all_columns: Array,
    sign: Array,
    all_weights: Array,
    penalty: Array,
    start: Array,
    intercept: Array,
    odds: float,
    hinge: bool,
) -> tuple[Array, bool]:
    """BFGS, with the true Hessian put in whenever the steps since have cost as much as it does.

    `start` is the optimum for all rows, whose class odds are `odds`. Adding `intercept` to it
    raises every score by one. Returns the coefficients and whether they converged.
    """
    columns, weight, kept_odds = _gather(keep, all_columns, sign, all_weights)
    width, m = columns.shape
    rows, vectors = np.zeros((5, m), np.float32), np.zeros((6, width))
    margin, move, pull, bend, ones = rows[0], rows[1], rows[2], rows[3], rows[4]
    ones[:] = 1
    w, gradient, change, direction = vectors[0], vectors[1], vectors[2], vectors[3]
    shrink, spare = vectors[4], vectors[5]
    inverse = np.zeros((width, width))
    for j in range(width):
        w[j] = start[j] + np.log(kept_odds / odds) * intercept[j]
        inverse[j, j] = 1.0
    _combine(columns, w, margin)
    _derivatives(margin, move, 0.0, weight, hinge, pull, bend)
    period = 1 + width // 8 + width * width // (4 * m)

    for count in range(MAX_STEPS):
        _times(penalty, w, shrink)
        for j in range(width):
            latest = shrink[j] - _dot(columns[j], pull)
            change[j], gradient[j] = latest - gradient[j], latest
        if count % period == (0 if width <= 32 else period - 1):
            _inverse_hessian(columns, bend, penalty, inverse)
        elif count > 0:
            _update_bfgs(inverse, direction, change, spare)
        _times(inverse, gradient, direction)
        gain = _inner(gradient, direction)
        for j in range(width):
            direction[j] = -direction[j]
        size = _inner(w, shrink) + _dot(pull, ones)  # Of the order of the loss.
        if not gain >= 0:
            return w, False
        if gain <= TOLERANCE * size:
            for j in range(width):
                w[j] += direction[j]
            return w, True

        # Search the line by its slope alone, which needs no logarithm.
        _combine(columns, direction, move)
        _times(penalty, direction, spare)
        linear, square = _inner(direction, shrink), _inner(direction, spare)
        step, short, long, slope_short, slope_long = 1.0, 0.0, np.inf, -gain, 0.0
        for attempt in range(60):
            _derivatives(margin, move, step, weight, hinge, pull, bend)
            slope = linear + step * square - _dot(move, pull)
            if -0.25 * gain <= slope <= 0.15 * gain:
                break
            if attempt == 59:
                return w, False
            if slope < 0:
                short, slope_short = step, slope
            else:
                long, slope_long = step, slope
            if long == np.inf:
                step *= min(4.0, gain / max(gain + slope, 1e-3 * gain))
            else:
                share = slope_short / (slope_short - slope_long)
                step = short + (long - short) * min(max(share, 0.1), 0.9)
        for j in range(width):
            direction[j] *= step
            w[j] += direction[j]
        for i in range(m):
            margin[i] += f(step) * move[i]
    return w, False
