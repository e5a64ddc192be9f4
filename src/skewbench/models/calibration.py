"""From a model's scores to probabilities that fit the data's own shares of the classes."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat
from scipy.special import expit, log_softmax, logit, logsumexp, softmax

from skewbench.classwise import one_hot

_LEAST_SLOPE = 1e-3  # in log-odds for each standard deviation of the scores


class Sigmoid(BaseModel):
    """Platt's sigmoid. It always rises, so a threshold on scores is one on probabilities.

    Scores that are probabilities themselves are turned to log-odds first, after `padding` has
    been added on both sides.
    """

    slope: FiniteFloat = Field(gt=0)
    intercept: FiniteFloat
    padding: FiniteFloat | None = Field(None, gt=0)

    @classmethod
    def fit(cls, y: np.ndarray, scores: np.ndarray, *, margin: bool = True) -> Self:
        """`margin` is False for probabilities. Useless scores get nearly the share of positives."""
        from scipy.optimize import minimize

        positives = int(y.sum())
        padding = min(y.mean(), 1 - y.mean()) / 50 if not margin else None
        scores = _linear(scores, padding)
        target = np.where(y == 1, (positives + 1) / (positives + 2), 1 / (len(y) - positives + 2))
        centre, spread = float(scores.mean()), float(scores.std()) or 1.0
        design = np.column_stack([(scores - centre) / spread, np.ones(len(y))])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = design @ weights
            return (np.logaddexp(0, odds) - target * odds).sum(), (expit(odds) - target) @ design

        bounds = [(_LEAST_SLOPE, None), (None, None)]
        slope, intercept = minimize(loss, [1.0, logit(target.mean())], jac=True, bounds=bounds).x
        return cls(
            slope=slope / spread, intercept=intercept - slope * centre / spread, padding=padding
        )

    def with_means(self, shares: np.ndarray, scores: np.ndarray) -> Self:
        """Shifted until the probabilities of these scores average the classes' `shares`."""
        from scipy.optimize import brentq

        share = shares[1]
        odds = self.slope * _linear(scores, self.padding)
        ends = logit(share) - odds.max() - 1, logit(share) - odds.min() + 1
        intercept = brentq(lambda shift: expit(odds + shift).mean() - share, *ends)
        return self.model_copy(update={"intercept": intercept})

    def logs(self, scores: np.ndarray) -> np.ndarray:
        """Of both classes' calibrated probabilities, up to a constant in each row."""
        return np.outer(self.slope * _linear(scores, self.padding) + self.intercept, [0, 1])

    def __call__(self, scores: Any) -> Any:
        return expit(self.slope * _linear(scores, self.padding) + self.intercept)


def _linear(scores: Any, padding: float | None) -> Any:
    return scores if padding is None else np.log((scores + padding) / (1 - scores + padding))


class Softmax(BaseModel):
    """For many classes: one slope on the logs of a model's padded probabilities, and intercepts."""

    slope: FiniteFloat = Field(gt=0)
    intercepts: list[FiniteFloat]
    padding: FiniteFloat = Field(1e-300, gt=0)

    @classmethod
    def fit(cls, y: np.ndarray, scores: np.ndarray) -> Self:
        """As in Platt's, the targets fall short of certainty by what a class's size allows."""
        from scipy.optimize import minimize

        classes = scores.shape[1]
        sizes = np.bincount(y, minlength=classes)
        padding = float(sizes.min() / len(y) / 50)
        logs = np.log(scores + padding)
        smoothing = 1 / (sizes[y, None] + 2)
        target = (1 - smoothing) * one_hot(y, classes) + smoothing * sizes / len(y)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            fitted = log_softmax(weights[0] * logs + weights[1:], axis=1)
            errors = np.exp(fitted) - target
            return -(target * fitted).sum(), np.r_[(errors * logs).sum(), errors.sum(axis=0)]

        bounds = [(_LEAST_SLOPE, None), *[(None, None)] * classes]
        slope, *intercepts = minimize(loss, np.eye(classes + 1)[0], jac=True, bounds=bounds).x
        return cls(slope=slope, intercepts=intercepts, padding=padding)

    def with_means(self, shares: np.ndarray, scores: np.ndarray) -> Self:
        """Shifted until the probabilities of these scores average the classes' `shares`."""
        from scipy.optimize import minimize

        logs = self.logs(scores)

        def loss(shifts: np.ndarray) -> tuple[float, np.ndarray]:
            moved = logs + shifts
            value = logsumexp(moved, axis=1).mean() - shares @ shifts
            return value, softmax(moved, axis=1).mean(axis=0) - shares

        shifts = minimize(loss, np.zeros(len(shares)), jac=True, tol=1e-8).x
        return self.model_copy(update={"intercepts": (self.intercepts + shifts).tolist()})

    def logs(self, scores: np.ndarray) -> np.ndarray:
        """Of the calibrated probabilities, up to a constant in each row."""
        return self.slope * np.log(scores + self.padding) + self.intercepts

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.logs(scores), axis=1)


Calibration = Sigmoid | Softmax


def calibrate(y: np.ndarray, scores: np.ndarray, *, margin: bool = True) -> Calibration:
    """Fit on scores of rows that the model did not see.

    Two classes have one score a row: a `margin`, or else a probability. More have a probability
    for each class.
    """
    return Sigmoid.fit(y, scores, margin=margin) if scores.ndim == 1 else Softmax.fit(y, scores)
