"""The fast path for `SVC` with an RBF kernel: a cached kernel matrix and a warm-started solver.

The SVM dual is solved on a subset of the matrix, by SMO on small working sets.

Dual coefficients carry their row's sign, so each lies between 0 and its signed `bound`, and they
sum to zero. A row's residual is its sign less its kernel sum. At the optimum no row that can rise
has a residual more than `tol` above that of a row that can fall, which is libsvm's test too.
"""

from typing import Any

import numpy as np
from numpy import float32 as f
from numpy import ndarray as Array
from numpy import uint64 as u
from scipy.spatial.distance import cdist

from skewbench.reward.fast.jit import VECTORISE, kernel
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fitter import Fitter, GeneralFitter, Rows

KERNEL_BYTES = 512 * 2**20

# Rows at a bound that join the free rows in a working set, from each side.
JOINERS = 48
MAX_ROUNDS = 2000
# After this many SMO steps for each row of a working set, Newton steps take a turn.
SWEEPS = 2
MAX_NEWTON = 400
# Outweighs the rounding of the kernel, which would make it indefinite.
RIDGE = 1e-6
BARRED = np.float32(1e18)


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
    everything = np.ones(len(X), bool)
    zeros = np.zeros(len(X))
    dual, sums, _, _ = solve(everything, *_kernel(X, X, gamma), bound, zeros, zeros, tol)
    return dual, sums


@kernel(fastmath={"contract"})
def _add_rows(matrix: Array, factors: Array, out: Array) -> None:
    """Add the rows times their factors, most of which are zero, four at a pass."""
    rows, count = np.zeros(len(factors) + 3, np.int64), 0
    used = np.zeros(len(factors) + 3)
    for row in range(len(factors)):
        rows[count], used[count] = row, factors[row]
        count += factors[row] != 0
    for j in range(0, count, 4):
        a, b, c, d = used[j], used[j + 1], used[j + 2], used[j + 3]
        p, q = matrix[rows[j]], matrix[rows[j + 1]]
        r, s = matrix[rows[j + 2]], matrix[rows[j + 3]]
        for i in range(len(out)):
            out[i] += a * p[i] + b * q[i] + c * r[i] + d * s[i]


@kernel()
def expand(matrix: Array, dual: Array) -> Array:
    sums = np.zeros(matrix.shape[1])
    _add_rows(matrix, dual, sums)
    return sums


@kernel(inline="always")
def _key(value: np.float32, index: int, mask: np.int32) -> np.int32:
    """An integer that orders as `value` does, nearly, with `index` in its low bits.

    The maximum of such keys is an argmax that vectorises.
    """
    bits = f(value).view(np.int32)
    return np.int32(((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~mask) | index)


@kernel(fastmath={"contract"})
def _smo(block: Array, residual: Array, dual: Array, bound: Array, tol: float) -> bool:
    """Improve one working set by second-order pair selection. True once its gap is below `tol`."""
    size = len(dual)
    mask = np.int32(1)
    while mask < size:
        mask = np.int32(2 * mask + 1)
    no_rise, no_fall = np.empty(size, np.float32), np.empty(size, np.float32)
    for t in range(size):
        no_rise[t] = f(0) if dual[t] < max(bound[t], 0.0) else BARRED
        no_fall[t] = f(0) if dual[t] > min(bound[t], 0.0) else BARRED
    i, j, step = u(0), u(0), f(0)
    for _ in range(SWEEPS * size):
        rising = falling = chosen = np.int32(-(2**31))
        for t in range(size):
            value = residual[t] - step * (block[i, t] - block[j, t])
            residual[t] = value
            rising = max(rising, _key(value - no_rise[t], t, mask))
            falling = max(falling, _key(-value - no_fall[t], t, mask))
        i, lowest = u(rising & mask), u(falling & mask)
        top = residual[i] - no_rise[i]
        if top - residual[lowest] - no_fall[lowest] < tol:
            return True
        for t in range(size):
            gap = top - residual[t] - no_fall[t]
            gain = gap * abs(gap) / (f(1) - block[i, t] + f(1e-12)) if gap > 0 else f(0)
            chosen = max(chosen, np.int32((f(gain).view(np.int32) & ~mask) | t))
        j = u(chosen & mask)
        ceiling, floor = max(bound[i], 0.0), min(bound[j], 0.0)
        rise, fall = ceiling - dual[i], dual[j] - floor
        amount = min((top - residual[j]) / max(2.0 - 2.0 * block[i, j], 1e-12), rise, fall)
        dual[i] = ceiling if amount == rise else dual[i] + amount
        dual[j] = floor if amount == fall else dual[j] - amount
        no_rise[i] = f(0) if dual[i] < ceiling else BARRED
        no_fall[j] = f(0) if dual[j] > floor else BARRED
        no_fall[i] = no_rise[j] = f(0)
        step = f(amount)
    for t in range(size):
        residual[t] -= step * (block[i, t] - block[j, t])
    return False


@kernel(fastmath=VECTORISE)
def _eliminate(matrix: Array, k: int) -> None:
    """Subtract the multiple of row k that zeroes column k, from every row."""
    pivot, scale = matrix[k].copy(), 1 / matrix[k, k]
    for i in range(len(matrix)):
        factor = matrix[i, k] * scale
        for j in range(len(pivot)):
            matrix[i, j] -= factor * pivot[j]
    for j in range(len(pivot)):
        matrix[k, j] = matrix[j, k] = 0.0


@kernel(fastmath=VECTORISE)
def _newton(block: Array, residual: Array, dual: Array, bound: Array) -> None:
    """Move all free coefficients towards their joint optimum, fixing each that meets a bound.

    SMO crawls when the kernel is nearly singular; this does not.
    """
    free, size = np.empty(len(dual), np.uint32), 0
    for t in range(len(dual)):
        free[size] = t
        size += 0 < abs(dual[t]) < abs(bound[t])
    if size > MAX_NEWTON:
        return
    inverse, vectors = np.empty((size, size)), np.zeros((4, size))
    target, towards, spread, moved = vectors[0], vectors[1], vectors[2], vectors[3]
    for a in range(size):
        target[a] = residual[free[a]]
        for b in range(size):
            inverse[a, b] = block[free[a], free[b]]
        inverse[a, a] += RIDGE
    for k in range(size):  # The sweep operator leaves minus the inverse.
        pivot = inverse[k].copy()
        if not pivot[k] > RIDGE / 10:
            return
        _eliminate(inverse, k)
        for a in range(size):
            inverse[a, k] = inverse[k, a] = pivot[a] / pivot[k]
        inverse[k, k] = -1 / pivot[k]
    for _ in range(size - 1):
        towards_sum = spread_sum = 0.0
        for a in range(size):
            p = q = 0.0
            for b in range(size):
                p, q = p - inverse[a, b] * target[b], q - inverse[a, b]
            towards[a], spread[a] = p, q
            towards_sum, spread_sum = towards_sum + p, spread_sum + q
        if not spread_sum > 0:
            break
        step, blocker, wall = 1.0, -1, 0.0
        for a in range(size):
            towards[a] -= spread[a] * (towards_sum / spread_sum)
            t = free[a]
            limit = max(bound[t], 0.0) if towards[a] > 0 else min(bound[t], 0.0)
            if abs(limit - dual[t]) < step * abs(towards[a]):
                step, blocker, wall = (limit - dual[t]) / towards[a], a, limit
        for a in range(size):
            dual[free[a]] += step * towards[a]
            moved[a] += step * towards[a]
            target[a] *= 1 - step
        if blocker < 0:
            break
        dual[free[blocker]] = wall
        _eliminate(inverse, blocker)
    shift = np.zeros(len(dual))
    for a in range(size):
        for t in range(len(dual)):
            shift[t] += moved[a] * block[free[a], t]
    for t in range(len(dual)):
        residual[t] -= shift[t]


@kernel()
def _join(urge: Array, members: Array, count: int) -> int:
    """Add about `JOINERS` rows of the highest urge to `members`. -inf marks a row that may not."""
    low, high = np.inf, -np.inf
    for value in urge:
        if value > -np.inf:
            low, high = min(low, value), max(high, value)
    for _ in range(40):
        middle, above = (low + high) / 2, 0
        for i in range(len(urge)):
            above += urge[i] >= middle
        if above >= JOINERS:
            low = middle
            if above <= JOINERS + JOINERS // 4:
                break
        else:
            high = middle
    most, spare = count + 3 * JOINERS, JOINERS + JOINERS // 4
    for i in range(len(urge)):  # Among many tied rows, the most urgent must still get in.
        if count < most and (urge[i] > high or (urge[i] >= low and spare > 0)):
            spare -= urge[i] <= high
            members[count] = i
            count += 1
    return count


@kernel()
def _restart(keep: Array, start: Array) -> Array:
    """Zero the dropped rows' coefficients, and cut the heavier class's to restore the sum."""
    dual, positive, negative = np.zeros(len(keep)), 0.0, 0.0
    for i in range(len(keep)):
        dual[i] = start[i] if keep[i] else 0.0
        positive, negative = positive + max(dual[i], 0.0), negative - min(dual[i], 0.0)
    excess = positive - negative
    for i in range(len(keep)):
        if dual[i] * excess > 0:
            cut = dual[i] if abs(dual[i]) <= abs(excess) else excess
            dual[i], excess = dual[i] - cut, excess - cut
    return dual


@kernel()
def solve(
    keep: Array, matrix: Array, bound: Array, start: Array, start_sums: Array, tol: float
) -> tuple[Array, Array, float, bool]:
    """Returns the coefficients, every row's kernel sum, the intercept, and whether it converged."""
    n = len(keep)
    dual, sums, change = _restart(keep, start), start_sums.copy(), np.empty(n)
    for i in range(n):
        change[i] = dual[i] - start[i]
    rise, fall, members = np.empty(n), np.empty(n), np.empty(n, np.uint32)
    for _ in range(MAX_ROUNDS):
        _add_rows(matrix, change, sums)
        top, bottom, free_sum, free = -np.inf, np.inf, 0.0, 0
        for i in range(n):
            change[i], rise[i], fall[i] = 0.0, -np.inf, -np.inf
            if not keep[i]:
                continue
            value = (1.0 if bound[i] > 0 else -1.0) - sums[i]
            rises, falls = dual[i] < max(bound[i], 0.0), dual[i] > min(bound[i], 0.0)
            if rises and value > top:
                top = value
            if falls and value < bottom:
                bottom = value
            if rises and falls:
                members[free] = i
                free, free_sum = free + 1, free_sum + value
            elif rises:
                rise[i] = value
            else:
                fall[i] = -value
        middle = (top + bottom) / 2
        if top - bottom < tol:
            return dual, sums, free_sum / free if free else middle, True

        size = _join(fall, members, _join(rise, members, free))
        # Padding to a whole number of vectors, with rows that cannot move, spares a scalar loop.
        padded = (size + 31) // 32 * 32
        block, residual = np.zeros((padded, padded), np.float32), np.zeros(padded, np.float32)
        part, part_bound = np.zeros(padded), np.zeros(padded)
        for a in range(size):
            row = members[a]
            residual[a] = (1.0 if bound[row] > 0 else -1.0) - sums[row] - middle
            part[a], part_bound[a] = dual[row], bound[row]
            for b in range(size):
                block[a, b] = matrix[row, members[b]]
        for _ in range(20):
            if _smo(block, residual, part, part_bound, max(0.9 * tol, 0.1 * (top - bottom))):
                break
            _newton(block, residual, part, part_bound)
        for a in range(size):
            row = members[a]
            change[row], dual[row] = part[a] - dual[row], part[a]
    return dual, sums, 0.0, False
