"""Cleaning by neighbours: Tomek links, edited nearest neighbours and AllKNN.

These are imbalanced-learn's samplers. They search every row's neighbours, which takes many
minutes on large data, so there the same rules are applied only to the rows that they can affect.
"""

import numpy as np
from imblearn.under_sampling import AllKNN, EditedNearestNeighbours, TomekLinks
from sklearn.neighbors import NearestNeighbors

from skewbench.evaluate.methods.task import Fitted, Task, on_rows

LARGE_ROWS = 20_000
NEIGHBOURS = 3
_WITNESSES = (500, 5000, 30_000)


def fit(task: Task, kind: str) -> Fitted:
    if len(task.y) > LARGE_ROWS and len(task.sizes) == 2:
        minority = task.y == task.smallest
        return on_rows(task, clean_large(task.numeric.X, minority, kind))
    sampler = {"tomek": TomekLinks, "enn": EditedNearestNeighbours, "allknn": AllKNN}[kind]()
    sampler.fit_resample(task.numeric.X, task.y)
    return on_rows(task, np.sort(sampler.sample_indices_))


def clean_large(X: np.ndarray, minority: np.ndarray, kind: str) -> np.ndarray:
    """The rows that imbalanced-learn keeps, up to ties in distance."""
    kept = np.arange(len(X))
    if kind == "tomek":
        rows = np.flatnonzero(minority)
        nearest = _neighbours(X, rows, 1)[:, 0]
        mutual = (_neighbours(X, nearest, 1)[:, 0] == rows) & ~minority[nearest]
        return np.setdiff1d(kept, nearest[mutual])
    for k in range(1 if kind == "allknn" else NEIGHBOURS, NEIGHBOURS + 1):
        kept = np.delete(kept, _near_minority(X[kept], minority[kept], k))
        if (~minority[kept]).sum() < minority.sum():
            break
    return kept


def _neighbours(X: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    return NearestNeighbors(n_neighbors=k + 1).fit(X).kneighbors(X[rows])[1][:, 1:]


def _near_minority(X: np.ndarray, minority: np.ndarray, k: int) -> np.ndarray:
    """The majority rows with a minority row among their k nearest.

    A row is cleared as soon as some sample of the majority holds k others that are closer than
    any minority row. Only the remaining rows need a full search.
    """
    majority = suspects = np.flatnonzero(~minority)
    danger = NearestNeighbors(n_neighbors=1).fit(X[minority]).kneighbors(X[suspects])[0][:, 0]
    for size in _WITNESSES:
        witnesses = X[majority[:: max(1, len(majority) // size)]]
        reach = NearestNeighbors(n_neighbors=k + 1).fit(witnesses).kneighbors(X[suspects])[0]
        uncleared = reach[:, k] >= danger
        suspects, danger = suspects[uncleared], danger[uncleared]
        if len(suspects) == 0:
            return suspects
    return suspects[minority[_neighbours(X, suspects, k)].any(axis=1)]
