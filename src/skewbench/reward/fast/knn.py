"""The fast paths for `KNeighborsClassifier`: the search structure is built once, on all rows.

Which of several equally distant rows scikit-learn picks depends on its own search tree. Where
that would change a vote, the real classifier is asked about those rows.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy import uint64 as u
from sklearn.base import clone
from sklearn.neighbors import KDTree, NearestNeighbors

from skewbench.metrics import Metric
from skewbench.reward.fast.jit import kernel
from skewbench.reward.fast.knn_cell_kernel import CELL, vote_by_cell
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fitter import Fitter, Rows

LIST_BYTES = 256 * 2**20
# A list holds this many times k rows, which serves subsets down to about a fiftieth.
LIST_DEPTH = 128
# Lists are not built for more pairs of rows than this.
MAX_PAIRS = 1e10
MAX_CELL_FEATURES = 3
# Squared distances that differ by less than this share count as tied.
TIE = 1e-11


def build(estimator: Any, data: Rows) -> Fitter | None:
    (n, width) = data.X.shape
    k = estimator.n_neighbors
    if data.weight is not None or k > n:
        return None
    p = {"euclidean": 2, "manhattan": 1}.get(estimator.metric, estimator.p)
    if p == 2 and width <= MAX_CELL_FEATURES:
        return CellFitter(estimator, data)
    depth = min(n, LIST_DEPTH * k, LIST_BYTES // (5 * len(data.y_eval)))
    if depth < min(n, 4 * k) or n * len(data.y_eval) > MAX_PAIRS:
        return None
    return ListFitter(estimator, data, p, depth)


class NeighbourFitter(Fitter):
    name = "knn"
    cut = 0.5

    def __init__(self, estimator: Any, data: Rows) -> None:
        self.data = data
        self._estimator = clone(estimator)
        self._k = int(estimator.n_neighbors)

    def _settle(self, keep: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Replace each score in doubt, marked -1, by the real classifier's."""
        data = self.data
        if scores.min() < 0:
            doubtful = scores < 0
            model = clone(self._estimator).fit(data.X[keep], data.y[keep])
            scores[doubtful] = model.predict_proba(data.X_eval[doubtful])[:, 1]
        return scores


class ListFitter(NeighbourFitter):
    """Walks down each evaluation row's list of nearest training rows."""

    def __init__(self, estimator: Any, data: Rows, p: int, depth: int) -> None:
        super().__init__(estimator, data)
        self._lists = _neighbour_lists(data.X, data.X_eval, p, depth)

    def scores(self, keep: np.ndarray) -> np.ndarray:
        return self._settle(keep, vote_by_list(keep, self.data.y, *self._lists, self._k))


class CellFitter(NeighbourFitter):
    """Searches one k-d tree of all training rows, for a cell of close evaluation rows at a time.

    Unlike lists, this is no slower for a sparse subset, but it pays only in few dimensions.
    """

    def __init__(self, estimator: Any, data: Rows) -> None:
        super().__init__(estimator, data)
        self._trees = _tree(data.X), _tree(data.X_eval)
        self._y = data.y[self._trees[0][1]]

    def scores(self, keep: np.ndarray) -> np.ndarray:
        return self._vote(keep, 0, self._k)

    def reward(self, keep: np.ndarray, metric: Metric) -> float:
        if metric.ranks:
            return super().reward(keep, metric)
        middle = self._k // 2
        return metric(self.data.y_eval, self._vote(keep, middle, middle + 1) > self.cut)

    def _vote(self, keep: np.ndarray, low: int, high: int) -> np.ndarray:
        votes = vote_by_cell(keep, self._y, *self._trees, self._k, low, high, TIE)
        return self._settle(keep, votes)


@remembered
def _neighbour_lists(X: np.ndarray, X_eval: np.ndarray, p: int, depth: int) -> Arrays:
    """Each row's nearest training rows, and whether each is as near as the next."""
    centre = X.mean(axis=0, dtype=float)
    search = NearestNeighbors(n_neighbors=depth, p=p, algorithm="brute").fit(X - centre)
    lists = np.empty((len(X_eval), depth), np.uint32)
    tied = np.empty((len(X_eval), depth), bool)
    for start in range(0, len(X_eval), 2048):
        part = slice(start, start + 2048)
        rows = X_eval[part] - centre
        distances, lists[part] = search.kneighbors(rows)
        squares = distances**2
        # Squares come from dot products, whose rounding grows with the row's own length.
        slack = TIE * squares[:, 1:] + 1e-13 * (rows**2).sum(axis=1, keepdims=True)
        tied[part, :-1] = np.diff(squares) <= slack
    tied[:, -1] = depth < len(X)
    return lists, tied


@remembered
def _tree(X: np.ndarray) -> Arrays:
    """The columns and row numbers in the tree's order, and each node's span and box.

    Node i has the children 2i + 1 and 2i + 2. Missing columns are zero.
    """
    padded = np.zeros((len(X), MAX_CELL_FEATURES))
    padded[:, : X.shape[1]] = X
    _, order, nodes, bounds = KDTree(padded, leaf_size=CELL // 2).get_arrays()
    assert (nodes["idx_end"] - nodes["idx_start"])[len(nodes) // 2 :].max() <= CELL
    spans = np.column_stack([nodes["idx_start"], nodes["idx_end"]]).astype(np.uint32)
    columns = np.array(padded[order].T, order="C")
    return columns, order.astype(np.uint32), spans, np.ascontiguousarray(np.hstack(bounds))


@kernel()
def vote_by_list(keep: Array, y: Array, lists: Array, tied: Array, k: int) -> Array:
    """The share of positives among each row's k nearest kept rows.

    It is -1 where a tie or the end of a list leaves it in doubt.
    """
    n, depth = lists.shape
    # One addition counts both the kept rows, in the high half, and the positives among them.
    worth = np.empty(len(keep), np.int64)
    for row in range(len(keep)):
        worth[row] = keep[row] * ((1 << 32) + y[row])
    scores = np.empty(n)
    for row in range(n):
        near, same = lists[row], tied[row]
        total = end = 0
        while total < k << 32 and end < depth:
            total += worth[near[u(end)]]
            end += 1
        scores[row] = (total & 0xFFFFFFFF) / k
        if total < k << 32:
            scores[row] = -1
        elif same[end - 1]:
            first, last = end - 1, end - 1
            while first > 0 and same[first - 1]:
                first -= 1
            while last < depth and same[last]:
                last += 1
            group = beyond = 0
            for place in range(first, min(last + 1, depth)):
                group += worth[near[place]]
                beyond += keep[near[place]] and place >= end
            if last == depth or (beyond > 0 and 0 < group & 0xFFFFFFFF < group >> 32):
                scores[row] = -1
    return scores
