"""The fast path for `TwoLayerHead`: the same updates, with the gradient written out."""

from numbers import Integral
from typing import Any

import numpy as np

from skewbench.models.head import ADAM
from skewbench.reward.base import Fitter, Rows
from skewbench.reward.fast.head_kernel import LANES, TILE, decide, train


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
