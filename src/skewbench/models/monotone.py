"""Classifiers whose score moves only one way as a number rises.

`directions` has 1, -1 or 0 for the leading columns of a matrix, and the other columns are free.
Both encodings start with the same numbers, so one list serves both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.models.boosters import LightGBM, XGBoost

_NOT_NUMBERS = {
    "categorical": "a category, whose levels have no order. Give it as numbers",
    "text": "text, which has no order. Give a number, such as its length",
    "date": "a date, whose month and weekday come around again. Give a number, such as an age",
}
_LOGISTIC_SETTINGS = {"C", "max_iter", "tol", "random_state"}


def require_number(name: Any, kind: str) -> None:
    if kind != "numeric":
        raise SkewbenchError(
            f"Column {name!r} cannot have a direction: it is read as {_NOT_NUMBERS[kind]}, or if "
            "it holds numbers, declare its kind as numeric."
        )


def require_two_classes(count: int) -> None:
    if count > 2:
        raise SkewbenchError(
            f"With {count} classes there is no one probability to rise or fall with a column. "
            "Make one class the positive one, or give no directions."
        )


def require_rising_saving(amount: Any, direction: int) -> None:
    if direction < 0:
        raise SkewbenchError(
            f"Column {amount!r} cannot be decreasing: it is the amount, by which the expected "
            "saving rises. Make it increasing, or give it no direction."
        )


def constrained(classifier: Any, directions: Sequence[int], width: int) -> Any:
    """The classifier with these directions, for `width` columns. NotApplicable if it takes none."""
    if not any(directions):
        return classifier
    signs = [*directions, *[0] * (width - len(directions))]
    params = classifier.get_params(deep=False)
    library = type(classifier).__module__.partition(".")[0]
    is_booster = isinstance(classifier, LightGBM | XGBoost) or library in ("lightgbm", "xgboost")
    if is_booster and not params.get("linear_tree") and params.get("booster") != "gblinear":
        return clone(classifier).set_params(monotone_constraints=tuple(signs))
    if library == "sklearn" and "monotonic_cst" in params:
        return clone(classifier).set_params(monotonic_cst=signs)
    if type(classifier) is LogisticRegression:
        defaults = LogisticRegression().get_params()
        if all(params[name] == defaults[name] for name in params.keys() - _LOGISTIC_SETTINGS):
            return MonotoneLogistic(signs, params["C"])
    raise NotApplicable(f"A {type(classifier).__name__} with these settings takes no directions.")


def sign_bounds(signs: np.ndarray) -> Bounds:
    """For weights that must not have the opposite sign. 0 leaves one free."""
    return Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))


@dataclass(eq=False, repr=False)
class MonotoneLogistic(ClassifierMixin, BaseEstimator):
    """scikit-learn's ridge logistic regression for classes 0 and 1, with `signs` on its weights."""

    signs: Sequence[int]
    C: float = 1.0

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = None) -> Self:
        weight = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        total = weight.sum()

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            slopes = weights[1:]
            odds = X @ slopes + weights[0]
            errors = weight * (expit(odds) - y)
            value = weight @ (np.logaddexp(0, odds) - y * odds) + slopes @ slopes / (2 * self.C)
            return value / total, np.r_[errors.sum(), errors @ X + slopes / self.C] / total

        bounds = sign_bounds(np.r_[0, self.signs])
        options = {"gtol": 1e-6, "ftol": 1e-12, "maxiter": 1000}
        found = minimize(loss, np.zeros(X.shape[1] + 1), jac=True, bounds=bounds, options=options).x
        self.classes_ = np.array([0, 1])
        self.intercept_ = found[:1]
        self.coef_ = found[None, 1:]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X @ self.coef_[0] + self.intercept_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)
