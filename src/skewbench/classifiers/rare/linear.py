"""The smooth member: logistic regression on curves of numbers, on categories and on text."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import logit, ndtri

from skewbench.classifiers.rare.blend import chances_of, summed_loss, targets
from skewbench.classifiers.rare.folds import Folds
from skewbench.models.encoding import sparse_one_hot
from skewbench.models.monotone import sign_bounds
from skewbench.models.portable import Additive, EachClass, PortableModel, Sum, TextWeights, single
from skewbench.models.text import carried_texts

KNOTS, FEWEST_KNOTS_TO_BEND = 64, 5
BOWL, PLAIN = 0.35, 0.7  # the sizes of those curves beside the normal scores
PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3, 1, 3)  # as scikit-learn's C, strongest first
TEXT_PENALTIES = (0.1, 1, 4, 16, 64)
FREEDOM = ((0, 4), (0.4, 2.1))  # a column's z-score, and the factor on its weight's prior spread
_KNOT_SHARES = (1 - np.cos(np.linspace(0, np.pi, KNOTS))) / 2  # closer together in the tails
_TOLERANCES = {"ftol": 2e-5, "gtol": 0.03, "maxiter": 200}

Setting = tuple[float, float]  # C of the other columns, and of the texts, which 0 leaves out


class LinearMember:
    """A text enters as its TF-IDF, with a penalty of its own, and not as its components."""

    def __init__(self, folds: Folds) -> None:
        self._folds = folds
        X = folds.X
        self._texts = carried_texts(folds.native)
        components = [p for text in self._texts for p in range(text.start, text.stop)]
        others = {*folds.categorical, *components}
        numeric = (place for place in range(X.shape[1]) if place not in others)
        self._curves = {place: _curves(X[:, place], folds.signs[place]) for place in numeric}
        self._gappy = np.flatnonzero(np.isnan(X).any(axis=0))
        self._one_hot, self._edges = sparse_one_hot(X[:, folds.categorical])
        self._numbers = self._expanded(X)
        signs = [folds.signs[place] for place, (_, curves) in self._curves.items() for _ in curves]
        self._signs = np.r_[np.zeros(1 + len(self._gappy)), signs]

    def out_of_fold(self) -> np.ndarray:
        """Choose the penalty of the other columns without the texts, and then that of the texts."""
        folds = self._folds
        self._models = []
        tested = []
        for X, train, test in folds:
            numbers = self._numbers if X is folds.X else self._expanded(X)
            blocks = self._blocks(numbers, train)
            self._models.append(
                _Regression(blocks, folds.y[train], folds.weight[train], self._signs)
            )
            tested.append(self._blocks(numbers, test))
        self._setting, scores = self._best([(C, 0) for C in PENALTIES], tested)
        if self._texts:
            settings = [(self._setting[0], C) for C in TEXT_PENALTIES]
            self._setting, scores = self._best(settings, tested)
        return scores

    def final(self) -> PortableModel:
        folds = self._folds
        blocks = self._blocks(self._numbers, slice(None))
        model = _Regression(blocks, folds.y, folds.weight, self._signs)
        model.fit(self._setting, start=self._models[-1].weights)
        by_class = zip(*(block.T for block in model.by_block(model.weights)), strict=True)
        parts = [self._portable(*weights) for weights in by_class]
        return parts[0] if len(parts) == 1 else EachClass(parts)

    def _best(self, settings: list[Setting], tested: list[list[Any]]) -> tuple[Setting, np.ndarray]:
        """Weaken the penalty for as long as the folds' log loss falls."""
        folds = self._folds
        best = np.inf
        for setting in settings:
            parts = []
            for model, blocks in zip(self._models, tested, strict=True):
                model.fit(setting, start=model.weights)
                parts.append(model.scores(blocks, model.weights))
            scores = np.concatenate(parts)
            loss = summed_loss(
                chances_of(scores), folds.y[folds.tested], folds.weight[folds.tested]
            )
            if loss >= best:
                break
            best = loss
            found = setting, scores
        return found

    def _expanded(self, X: np.ndarray) -> np.ndarray:
        """A column of ones, a flag for each column with gaps, and each number's curves."""
        columns = [np.ones(len(X)), *np.isnan(X[:, self._gappy]).T]
        for place, (knots, curves) in self._curves.items():
            column = X[:, place].astype(float)
            known = ~np.isnan(column)
            for curve in curves:
                values = np.where(known, np.interp(column, knots, curve), 0)
                columns.append(values.astype(np.float32))
        return np.array(columns, dtype=np.float32).T

    def _blocks(self, numbers: np.ndarray, rows: Any) -> list[Any]:
        texts = [csr_array(text.tfidf[rows]) for text in self._texts]
        return [numbers[rows], self._one_hot[rows], *texts]

    def _portable(
        self, numbers: np.ndarray, levels: np.ndarray, *terms: np.ndarray
    ) -> PortableModel:
        """From one class's weights for each block."""
        if not terms:
            return self._additive(numbers, levels)
        means = [
            float(np.average(text.tfidf @ own, weights=self._folds.weight))
            for text, own in zip(self._texts, terms, strict=True)
        ]
        members = [self._additive(numbers, levels), TextWeights(list(terms), means)]
        return Sum(members, [1.0, 1.0], sum(means))

    def _additive(self, numbers: np.ndarray, levels: np.ndarray) -> Additive:
        folds = self._folds
        widths = [1, len(self._gappy), *(len(curves) for _, curves in self._curves.values())]
        intercept, gaps, *slopes = np.split(numbers, np.cumsum(widths[:-1]))
        knots = [np.zeros(1)] * folds.X.shape[1]  # a text's components keep these
        values = knots.copy()
        for (place, (own_knots, curves)), own in zip(self._curves.items(), slopes, strict=True):
            knots[place] = own_knots
            values[place] = own @ curves
        for place, own in zip(folds.categorical, np.split(levels, self._edges[1:-1]), strict=False):
            knots[place] = np.arange(len(own) + 1.0)
            values[place] = np.r_[own, 0]
        missing = np.bincount(self._gappy, gaps, len(knots))
        additive = Additive(knots, values, missing, intercept.item())
        some = slice(None, None, 1 + len(folds.y) // 20_000)
        return additive.centred(folds.X[some], folds.weight[some])


class _Regression:
    """Ridge logistic regression on blocks of columns: numbers, categories, and then texts.

    The first number is the intercept's. A number or level that tells the classes apart on its own
    is penalised less, so that the many that do not cost little. `weights` has a row for each
    column, and a column for each log-odds. A number's weight never has the opposite of its `signs`.
    """

    def __init__(
        self, blocks: list[Any], y: np.ndarray, weight: np.ndarray, signs: np.ndarray
    ) -> None:
        self._blocks = blocks
        self._signs = signs
        self._y = y
        self._weight = weight
        self._ends = np.cumsum([block.shape[1] for block in blocks])
        self._targets = targets(y).reshape(len(y), -1)
        shares = np.average(self._targets, axis=0, weights=weight)
        errors = (self._targets - shares).astype(np.float32)
        weighted = weight[:, None].astype(np.float32) * errors
        squares = [block * block for block in blocks]
        slopes = np.vstack([block.T @ weighted for block in blocks])
        variances = np.vstack([square.T @ weighted**2 for square in squares])
        z_scores = np.abs(slopes) / np.sqrt(variances + 1e-9)
        self._freedom = np.interp(z_scores, *FREEDOM) ** 2
        self._curvatures = np.vstack([square.T @ (weighted * errors) for square in squares])
        self.weights = np.zeros(slopes.shape)
        self.weights[0] = logit(shares) if len(shares) == 1 else np.log(shares)

    def by_block(self, weights: np.ndarray) -> list[np.ndarray]:
        return [weights[a:b] for a, b in zip([0, *self._ends], self._ends, strict=False)]

    def scores(self, blocks: list[Any], weights: np.ndarray) -> np.ndarray:
        own = zip(blocks, self.by_block(weights.astype(np.float32)), strict=False)
        total: Any = sum(block @ part for block, part in own if len(part))
        return single(total).astype(float)

    def fit(self, setting: Setting, start: np.ndarray) -> None:
        C, text_C = setting
        blocks = self._blocks if text_C else self._blocks[:2]
        transposed = [block.T for block in blocks if block.shape[1]]
        size = self._ends[len(blocks) - 1]
        penalty = 1 / (C * self._freedom[:size])
        if text_C:
            penalty[self._ends[1] :] = 1 / text_C
        penalty[0] = 0
        # In these units the loss is about as curved in every direction, so few steps are needed.
        unit = 1 / np.sqrt(self._curvatures[:size] + penalty)

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(unit.shape) * unit
            chances = chances_of(self.scores(blocks, weights))
            errors = self._weight[:, None] * (chances.reshape(self._targets.shape) - self._targets)
            errors = errors.astype(np.float32)
            slopes = np.concatenate([block @ errors for block in transposed]) + penalty * weights
            value = summed_loss(chances, self._y, self._weight) + (penalty * weights**2).sum() / 2
            return value, (slopes * unit).ravel()

        first = (start[:size] / unit).ravel()
        signs = np.pad(self._signs, (0, len(first) - len(self._signs)))
        bounds = sign_bounds(signs) if signs.any() else None
        found = minimize(
            loss, first, jac=True, method="L-BFGS-B", bounds=bounds, options=_TOLERANCES
        )
        self.weights[:size] = found.x.reshape(unit.shape) * unit


def _curves(column: np.ndarray, direction: int) -> tuple[np.ndarray, np.ndarray]:
    """Some of the column's values as knots, and a row of heights at those for each curve.

    The curves are the normal score of the rank, a bowl that rises in both tails, and the value
    itself. Their weighted sum can bend as the risk does. For a column with a `direction` every
    curve rises, and has a weight for each half, so that weights of one sign can still bend it.
    """
    known = np.sort(column[~np.isnan(column)]).astype(float)
    if not len(known):
        return np.zeros(1), np.zeros((1, 1))
    knots = np.unique(known[np.rint(_KNOT_SHARES * (len(known) - 1)).astype(int)])
    ranks = np.searchsorted(known, knots) + np.searchsorted(known, knots, side="right")
    normal = ndtri(ranks / (2 * len(known))).clip(-3.5, 3.5)
    if len(knots) < FEWEST_KNOTS_TO_BEND:
        return knots, normal[None]
    known = known.clip(knots[1], knots[-2])  # or else one wild value sets the spread
    plain = ((knots.clip(knots[1], knots[-2]) - known.mean()) / known.std()).clip(-6, 6)
    if direction:
        halves = np.array([normal.clip(max=0), normal.clip(min=0)])
        return knots, np.vstack([halves, BOWL * halves * np.abs(halves), PLAIN * plain])
    return knots, np.array([normal, BOWL * (normal**2 - 1), PLAIN * plain])
