"""The smooth member: logistic regression on normal scores of numbers, categories and text."""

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
from skewbench.models.portable import Additive, EachClass, PortableModel, Sum, TextWeights
from skewbench.models.text import carried_texts

KNOTS = 64
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)  # as C, strongest first
TEXT_PENALTIES = (0.1, 1, 4, 16, 64)

Setting = tuple[float, float]  # C, and the factor on the texts' TF-IDF


class LinearMember:
    """A text enters as its TF-IDF, with a penalty of its own, and not as its components."""

    def __init__(self, folds: Folds) -> None:
        self._folds, X = folds, folds.X
        self._texts = carried_texts(folds.native)
        self._components = [p for text in self._texts for p in range(text.start, text.stop)]
        others = {*folds.categorical, *self._components}
        self._numeric = [place for place in range(X.shape[1]) if place not in others]
        self._scales = [_normal_scores(X[:, place]) for place in self._numeric]
        self._gappy = np.flatnonzero(np.isnan(X).any(axis=0))
        self._one_hot, self._edges = sparse_one_hot(X[:, folds.categorical])

    def out_of_fold(self) -> np.ndarray:
        """Choose the penalty of the other columns without the texts, and then that of the texts."""
        designs = [(self._design(X), train, test) for X, train, test in self._folds]
        self._C, self._stretch = 1.0, 0.0
        if designs[0][0].shape[1]:
            (self._C, _), scores = self._best([(C, 0.0) for C in PENALTIES], designs)
        if self._texts:
            # Stretching columns by s weakens their penalty as multiplying C by s squared would.
            settings = [(self._C, (C / self._C) ** 0.5) for C in TEXT_PENALTIES]
            (_, self._stretch), scores = self._best(settings, designs)
        return scores

    def final(self) -> PortableModel:
        design = self._with_texts(self._design(self._folds.X), self._stretch, slice(None))
        model = self._fit(self._model(), self._C, design, slice(None))
        parts = list(map(self._portable, model.coef_, model.intercept_))
        return parts[0] if len(parts) == 1 else EachClass(parts)

    def _best(self, settings: list[Setting], designs: list[Any]) -> tuple[Setting, np.ndarray]:
        """Weaken the penalty for as long as the folds' log loss falls."""
        folds, tested = self._folds, self._folds.tested
        models, best = [self._model() for _ in designs], np.inf
        for C, stretch in settings:
            parts = []
            for model, (design, train, test) in zip(models, designs, strict=True):
                self._fit(model, C, self._with_texts(design, stretch, train), train)
                parts.append(model.decision_function(self._with_texts(design, stretch, test)))
            scores = np.concatenate(parts)
            loss = folds.weight[tested] @ losses(scores, folds.y[tested])
            if loss >= best:
                break
            best, found = loss, ((C, stretch), scores)
        return found

    def _with_texts(self, design: Any, stretch: float, rows: Any) -> Any:
        if not stretch:
            return design[rows]
        texts = [stretch * text.tfidf[rows] for text in self._texts]
        return sparse.hstack([sparse.csr_array(design[rows]), *texts], format="csr")

    def _portable(self, weights: np.ndarray, intercept: float) -> PortableModel:
        if not self._texts:
            return self._additive(weights, intercept)
        widths = [text.tfidf.shape[1] for text in self._texts]
        first = len(weights) - sum(widths)
        terms = np.split(self._stretch * weights[first:].astype(float), np.cumsum(widths)[:-1])
        means = [
            float(np.average(text.tfidf @ own, weights=self._folds.weight))
            for text, own in zip(self._texts, terms, strict=True)
        ]
        others = self._additive(weights[:first], intercept + sum(means))
        return Sum([others, TextWeights(terms, means)], [1.0, 1.0])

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
        columns |= dict.fromkeys(self._components, (np.zeros(1), np.zeros(1)))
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
            return model.set_params(C=C).fit(design, folds.y[rows], folds.weight[rows])


def _normal_scores(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the column's values, and the normal quantile of each one's middle rank."""
    known = np.sort(column[~np.isnan(column)]).astype(float)
    if not len(known):
        return np.zeros(1), np.zeros(1)
    shares = (1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2  # closer together in the tails
    knots = np.unique(known[np.rint(shares * (len(known) - 1)).astype(int)])
    ranks = np.searchsorted(known, knots) + np.searchsorted(known, knots, side="right")
    return knots, ndtri(ranks / (2 * len(known))).clip(-3.5, 3.5)
