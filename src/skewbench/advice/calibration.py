"""From a model's scores to probabilities that fit the data's own share of positives."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat
from scipy.optimize import minimize
from scipy.special import expit, logit

_LEAST_SLOPE = 1e-3  # in log-odds for each standard deviation of the scores


class Calibration(BaseModel):
    """Platt's sigmoid. It always rises, so a threshold on scores is one on probabilities."""

    slope: FiniteFloat = Field(gt=0)
    intercept: FiniteFloat

    @classmethod
    def fit(cls, y: np.ndarray, scores: np.ndarray) -> Self:
        """Scores that say nothing of `y` give every row nearly the share of positives."""
        positives = int(y.sum())
        target = np.where(y == 1, (positives + 1) / (positives + 2), 1 / (len(y) - positives + 2))
        centre, spread = float(scores.mean()), float(scores.std()) or 1.0
        design = np.column_stack([(scores - centre) / spread, np.ones(len(y))])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds = design @ weights
            return (np.logaddexp(0, odds) - target * odds).sum(), (expit(odds) - target) @ design

        bounds = [(_LEAST_SLOPE, None), (None, None)]
        slope, intercept = minimize(loss, [1.0, logit(target.mean())], jac=True, bounds=bounds).x
        return cls(slope=slope / spread, intercept=intercept - slope * centre / spread)

    def score_of(self, probability: float) -> float:
        return float(logit(np.clip(probability, 1e-15, 1 - 1e-15)) - self.intercept) / self.slope

    def __call__(self, scores: Any) -> Any:
        return expit(self.slope * scores + self.intercept)
