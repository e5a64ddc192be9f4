"""The smooth member: logistic regression on normal scores of numbers, and on categories."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from skewbench.classifiers.rare.blend import losses
from skewbench.classifiers.rare.folds import Folds
from skewbench.models.encoding import sparse_one_hot
from skewbench.models.portable import Additive, EachClass

KNOTS = 64
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)  # as C, strongest first


class LinearMember:
    def __init__(self, folds: Folds) -> None:
        self._folds, X = folds, folds.X
        self._numeric = [place for place in range(X.shape[1]) if place not in folds.categorical]
        self._scales = [_normal_scores(X[:, place]) for place in self._numeric]
        self._gappy = np.flatnonzero(np.isnan(X).any(axis=0))
        self._one_hot, self._edges = sparse_one_hot(X[:, folds.categorical])

    def out_of_fold(self) -> np.ndarray:
        """Weaken the penalty for as long as the folds' log loss falls."""
        folds, tested = self._folds, self._folds.tested
        designs = [(self._design(X), train, test) for X, train, test in folds]
        models, best = [self._model() for _ in designs], np.inf
        for C in PENALTIES:
            scores = np.concatenate(
                [
                    self._fit(model, C, design, train).decision_function(design[test])
                    for model, (design, train, test) in zip(models, designs, strict=True)
                ]
            )
            loss = folds.weight[tested] @ losses(scores, folds.y[tested])
            if loss >= best:
                break
            best, self._C, found = loss, C, scores
        return found

    def final(self) -> Additive | EachClass:
        model = self._fit(self._model(), self._C, self._design(self._folds.X), slice(None))
        parts = list(map(self._additive, model.coef_, model.intercept_))
        return parts[0] if len(parts) == 1 else EachClass([*parts])

    def _additive(self, weights: np.ndarray, intercept: float) -> Additive:
        folds = self._folds
        slopes, gaps, levels = np.split(weights, np.cumsum([len(self._numeric), len(self._gappy)]))
        columns = {
            place: (knots, slope * scores)
            for place, (knots, scores), slope in zip(
                self._numeric, self._scales, slopes, strict=True
            )
        }
        for place, own in zip(folds.categorical, np.split(levels, self._edges[1:-1]), strict=False):
            columns[place] = np.arange(len(own) + 1.0), np.r_[own, 0]
        knots, values = zip(*(columns[place] for place in sorted(columns)), strict=True)
        missing = np.bincount(self._gappy, gaps, len(columns))
        additive = Additive(list(knots), list(values), missing, float(intercept))
        some = slice(None, None, 1 + len(folds.y) // 20_000)
        return additive.centred(folds.X[some], folds.weight[some])

    def _design(self, X: np.ndarray) -> Any:
        numbers = np.empty((len(X), len(self._numeric) + len(self._gappy)), dtype=np.float32)
        for index, (place, scale) in enumerate(zip(self._numeric, self._scales, strict=True)):
            numbers[:, index] = np.nan_to_num(np.interp(X[:, place], *scale))
        numbers[:, len(self._numeric) :] = np.isnan(X[:, self._gappy])
        if self._one_hot.shape[1] < 4 * (X.shape[1] + 10):
            return np.hstack([numbers, self._one_hot.toarray()])
        return sparse.hstack([sparse.csr_array(numbers), self._one_hot], format="csr")

    def _model(self) -> LogisticRegression:
        sizes = np.bincount(self._folds.y, self._folds.weight)
        rate = np.quantile(sizes, 0.5, method="lower") / sizes.sum()
        return LogisticRegression(tol=3e-3 * rate, max_iter=200, warm_start=True)

    def _fit(self, model: LogisticRegression, C: float, design: Any, rows: Any) -> Any:
        folds = self._folds
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the blend judges it anyway
            return model.set_params(C=C).fit(design[rows], folds.y[rows], folds.weight[rows])


def _normal_scores(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the column's values, and the normal quantile of each one's middle rank."""
    known = np.sort(column[~np.isnan(column)]).astype(float)
    if not len(known):
        return np.zeros(1), np.zeros(1)
    shares = (1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2  # closer together in the tails
    knots = np.unique(known[np.rint(shares * (len(known) - 1)).astype(int)])
    ranks = np.searchsorted(known, knots) + np.searchsorted(known, knots, side="right")
    return knots, ndtri(ranks / (2 * len(known))).clip(-3.5, 3.5)
