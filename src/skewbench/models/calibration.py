"""From a model's scores to probabilities that fit the data's own share of positives."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat
from scipy.special import expit, logit

_LEAST_SLOPE = 1e-3  # in log-odds for each standard deviation of the scores


class Calibration(BaseModel):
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

    def averaging(self, share: float, scores: np.ndarray) -> Self:
        """Shifted until the probabilities of these scores have that mean."""
        from scipy.optimize import brentq

        odds = self.slope * _linear(scores, self.padding)
        ends = logit(share) - odds.max() - 1, logit(share) - odds.min() + 1
        intercept = brentq(lambda shift: expit(odds + shift).mean() - share, *ends)
        return self.model_copy(update={"intercept": intercept})

    def __call__(self, scores: Any) -> Any:
        return expit(self.slope * _linear(scores, self.padding) + self.intercept)


def _linear(scores: Any, padding: float | None) -> Any:
    return scores if padding is None else np.log((scores + padding) / (1 - scores + padding))
