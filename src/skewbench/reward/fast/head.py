"""The fast path for `TwoLayerHead`: the same updates, with the gradient written out.

BLAS spends as long packing such narrow matrices as multiplying them, so the products are written
out on vectors of `LANES` hidden units, for `TILE` rows or features at a time. Sizes are padded
with zeros to whole tiles and vectors. Arrays lie as [group of units, row or feature, lane].
"""

from numbers import Integral
from typing import Any

import numpy as np
from numpy import float32 as f
from numpy import ndarray as Array

from skewbench.models.head import ADAM
from skewbench.reward.fast.jit import VECTORISE, kernel
from skewbench.reward.fast.simd import LANE, if_less, load, splat, store
from skewbench.reward.fitter import Fitter, Rows

PARTS = (0, 0)
LANES = LANE * len(PARTS)
TILE = 6
# Rows go forward and backward in blocks that stay in the cache.
BLOCK = 16 * TILE


def build(estimator: Any, data: Rows) -> Fitter | None:
    seeded = estimator.start is not None or isinstance(estimator.random_state, Integral)
    return HeadFitter(estimator, data) if seeded else None


class HeadFitter(Fitter):
    name = "head"

    def __init__(self, estimator: Any, data: Rows) -> None:
        self.data = data
        first, rates = estimator.plan(data.X.shape[1])
        alpha = float(estimator.alpha)
        penalty = [np.full_like(a, b) for a, b in zip(first, (alpha, alpha, 0, 0), strict=True)]
        X = _padded_rows(data.X)
        self._eval = X if data.X_eval is data.X else _padded_rows(data.X_eval)
        self._arguments = (
            *(X, data.y, data.row_weights()),
            *(_packed(*first), _packed(*penalty), rates, ADAM),
        )

    def scores(self, keep: np.ndarray) -> np.ndarray:
        scores = decide(self._eval, train(keep, *self._arguments))
        return scores[: len(self.data.y_eval)].astype(float)


def _padded_rows(X: np.ndarray) -> np.ndarray:
    """Add a column of ones, for the hidden biases, and fill up the last tiles with zeros."""
    rows = np.hstack([X, np.ones((len(X), 1))], dtype=np.float32)
    return np.pad(rows, [(0, -size % TILE) for size in rows.shape])


def _packed(
    inner: np.ndarray, outer: np.ndarray, inner_bias: np.ndarray, outer_bias: np.ndarray
) -> np.ndarray:
    width, hidden = inner.shape
    filler = np.zeros((-(width + 1) % TILE, hidden), np.float32)
    table = np.pad(np.vstack([inner, inner_bias, filler, outer.T]), [(0, 0), (0, -hidden % LANES)])
    return np.append(table.reshape(len(table), -1, LANES).swapaxes(0, 1), outer_bias)


@kernel(inline="always")
def _gate(unit: Any, value: Any) -> Any:
    return if_less(0.0, unit, value, 0.0)


@kernel(inline="always")
def _tile(x: Array, at: int, across: int, along: int, b: Array, b_at: int, count: int) -> Any:
    """Six sums over k < count: x[at + j * across + k * along] times b's k-th vector."""
    s0 = s1 = s2 = s3 = s4 = s5 = splat(f(0), PARTS)
    for k in range(count):
        vector, i = load(b, b_at + k * LANES, PARTS), at + k * along
        s0 += x[np.uint64(i)] * vector
        s1 += x[np.uint64(i + across)] * vector
        s2 += x[np.uint64(i + 2 * across)] * vector
        s3 += x[np.uint64(i + 3 * across)] * vector
        s4 += x[np.uint64(i + 4 * across)] * vector
        s5 += x[np.uint64(i + 5 * across)] * vector
    return s0, s1, s2, s3, s4, s5


@kernel()
def _zeros(size: int) -> Array:
    """Aligned, so that no vector straddles two cache lines."""
    room = np.zeros(size + LANES, np.float32)
    skip = (-np.int64(room.ctypes.data) // 4) % LANES
    return room[skip : skip + size]


@kernel(fastmath=VECTORISE)
def _forward(x: Array, width: int, weights: Array, units: Array, scores: Array) -> None:
    """One block of rows. Each group's weights are `width` inner vectors and an outer one.

    The outer bias comes last. `units` has one group to spare, for the outer layer's terms.
    """
    rows, groups = len(x) // width, len(weights) // ((width + 1) * LANES)
    terms = units[groups * BLOCK * LANES :]
    terms[:] = 0
    for group in range(groups):
        first = group * (width + 1) * LANES
        outer = load(weights, first + width * LANES, PARTS)
        for row in range(0, rows, TILE):
            at = row * LANES
            sums = _tile(x, row * width, width, 1, weights, first, width)
            for j in range(TILE):
                unit = _gate(sums[j], sums[j])
                store(units, group * BLOCK * LANES + at, unit)
                store(terms, at, unit * outer + load(terms, at, PARTS))
                at += LANES
    for row in range(rows):
        total = weights[-1]
        for lane in range(LANES):
            total += terms[np.uint64(row * LANES + lane)]
        scores[row] = total


@kernel()
def _backward(
    x: Array, width: int, weights: Array, units: Array, errors: Array, gradient: Array
) -> None:
    rows, groups = len(x) // width, len(weights) // ((width + 1) * LANES)
    for group in range(groups):
        first, block = group * (width + 1) * LANES, group * BLOCK * LANES
        last = first + width * LANES
        outer, outer_gradient = load(weights, last, PARTS), load(gradient, last, PARTS)
        for row in range(rows):
            unit, error = load(units, block + row * LANES, PARTS), errors[row]
            outer_gradient += unit * error
            store(units, block + row * LANES, _gate(unit, error))
        store(gradient, last, outer_gradient)
        for feature in range(0, width, TILE):
            sums = _tile(x, feature, 1, width, units, block, rows)
            for j in range(TILE):
                at = first + (feature + j) * LANES
                store(gradient, at, sums[j] * outer + load(gradient, at, PARTS))


@kernel(fastmath=VECTORISE)
def _adam(
    weights: Array,
    gradient: Array,
    moments: Array,
    step: int,
    rate: float,
    adam: tuple[float, float, float],
) -> None:
    beta1, beta2, epsilon = adam
    size, unbias = f(rate / (1 - beta1**step)), f(1 / (1 - beta2**step))
    means, squares = moments[0], moments[1]
    for i in range(len(weights)):
        mean = means[i] + f(1 - beta1) * (gradient[i] - means[i])
        square = f(beta2) * squares[i] + f(1 - beta2) * gradient[i] * gradient[i]
        means[i], squares[i] = mean, square
        weights[i] -= size * mean / (np.sqrt(square * unbias) + f(epsilon))


@kernel(fastmath=VECTORISE)
def train(
    keep: Array,
    all_rows: Array,
    y: Array,
    weight: Array,
    first: Array,
    penalty: Array,
    rates: Array,
    adam: tuple[float, float, float],
) -> Array:
    """Fit from the weights `first`, each with its own L2 `penalty`."""
    width = all_rows.shape[1]
    kept, m, total = np.empty(len(keep), np.int64), 0, 0.0
    for row in range(len(keep)):
        kept[m] = row
        m, total = m + keep[row], total + keep[row] * weight[row]
    padded = (m + TILE - 1) // TILE * TILE
    X, sign, share = np.empty((padded, width), np.float32), _zeros(padded), _zeros(padded)
    X[m:] = 0
    for i in range(m):
        row = kept[i]
        sign[i] = 1 - 2 * y[row]
        share[i] = sign[i] * weight[row] / total
        for j in range(width):
            X[i, j] = all_rows[row, j]

    flat, size = X.ravel(), len(first)
    weights, gradient, moments = _zeros(size), _zeros(size), np.zeros((2, size), np.float32)
    for i in range(size):
        weights[i] = first[i]
    units, errors = _zeros((size // (width + 1) + LANES) * BLOCK), _zeros(BLOCK)
    for step in range(len(rates)):
        for i in range(size):
            gradient[i] = penalty[i] * f(1 / total) * weights[i]
        for start in range(0, padded, BLOCK):
            x = flat[start * width : (start + BLOCK) * width]
            _forward(x, width, weights, units, errors)
            bias = f(0)
            for i in range(len(x) // width):
                # The cap keeps clear of denormal numbers, which are slow.
                odds = np.exp(max(min(-sign[start + i] * errors[i], f(40)), f(-40)))
                errors[i] = share[start + i] / (f(1) + odds)
                bias += errors[i]
            gradient[-1] += bias
            _backward(x, width, weights, units, errors, gradient)
        _adam(weights, gradient, moments, step + 1, rates[step], adam)
    return weights


@kernel()
def decide(X: Array, weights: Array) -> Array:
    n, width = X.shape
    flat, scores = X.ravel(), np.empty(n, np.float32)
    units = _zeros((len(weights) // (width + 1) + LANES) * BLOCK)
    for start in range(0, n, BLOCK):
        x = flat[start * width : (start + BLOCK) * width]
        _forward(x, width, weights, units, scores[start:])
    return scores
