"""A polynomial stand-in for ROC AUC that is linear in the rows (Calders and Jaroszewicz, 2007)."""

from math import comb

import numpy as np
import torch
from numpy.polynomial import Chebyshev, Polynomial

DEGREE = 15
STEP = Chebyshev.interpolate(lambda x: (x > 0) * 1.0, DEGREE).convert(kind=Polynomial)


def _expansion() -> torch.Tensor:
    """Entry (i, j) is the coefficient of a^i b^j in STEP(a − b)."""
    table = np.zeros((DEGREE + 1, DEGREE + 1))
    for k, coefficient in enumerate(STEP.coef.tolist()):
        for i in range(k + 1):
            table[i, k - i] = coefficient * comb(k, i) * (-1) ** (k - i)
    return torch.tensor(table)


_EXPANSION = _expansion()


def soft_auc(logits: torch.Tensor, y: np.ndarray) -> torch.Tensor:
    """The mean of STEP(positive's score − negative's score), with scores in (−1/2, 1/2)."""
    scores = torch.sigmoid(logits) - 0.5

    def moments(values: torch.Tensor) -> torch.Tensor:
        power, means = torch.ones_like(values), []
        for _ in range(DEGREE + 1):
            means.append(power.mean())
            power = power * values
        return torch.stack(means)

    positive = torch.tensor(y == 1)
    return moments(scores[positive]) @ _EXPANSION @ moments(scores[~positive])
