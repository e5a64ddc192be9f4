"""Linear and additive models, networks, kernels and neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from skewbench.models.scorers.base import PortableModel, single

_KERNEL_CELLS = 4_000_000


@dataclass(frozen=True)
class Layers(PortableModel):
    """ReLU lies between the layers, so one layer is a linear model. `means` are the columns'."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    means: np.ndarray

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            X = (X @ weights + bias).clip(0)
        return single(X @ self.weights[-1] + self.biases[-1])

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        is_linear = len(self.weights) == 1
        return single((X - self.means)[:, None] * self.weights[0].T) if is_linear else None


@dataclass(frozen=True)
class Additive(PortableModel):
    """A sum over columns: of `values` interpolated at `knots`, or of `gaps` where missing."""

    knots: list[np.ndarray]
    values: list[np.ndarray]
    gaps: np.ndarray
    intercept: float

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.contributions(X).sum(axis=1) + self.intercept

    def contributions(self, X: np.ndarray) -> np.ndarray:
        terms = [np.interp(*column) for column in zip(X.T, self.knots, self.values, strict=True)]
        return np.where(np.isnan(X), self.gaps, np.array(terms).T)

    def centred(self, X: np.ndarray, weight: np.ndarray) -> "Additive":
        """The same model, with contributions that average 0 over these rows."""
        means = np.average(self.contributions(X), axis=0, weights=weight)
        values = [own - mean for own, mean in zip(self.values, means, strict=True)]
        return Additive(self.knots, values, self.gaps - means, self.intercept + float(means.sum()))


@dataclass(frozen=True)
class Kernel(PortableModel):
    """An SVM with the RBF kernel. Its support vectors are training rows."""

    rows: np.ndarray
    weights: np.ndarray
    gamma: float
    intercept: float
    holds_rows = True

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        parts = np.array_split(X, 1 + len(X) * len(self.rows) // _KERNEL_CELLS)
        sums = [rbf_kernel(part, self.rows, self.gamma) @ self.weights for part in parts]
        return np.concatenate(sums) + self.intercept


@dataclass(frozen=True)
class Neighbours(PortableModel):
    rows: np.ndarray
    y: np.ndarray
    count: int
    holds_rows = True

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(n_neighbors=self.count).fit(self.rows)

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.asarray(self.y[self._index.kneighbors(X, return_distance=False)].mean(axis=1))
