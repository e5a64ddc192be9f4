"""Weigh the members by their out-of-fold log loss.

Log-odds are one number a row for two classes, and a column for each class for more.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from skewbench.classwise import one_hot

PULL = 10.0  # towards equal weights, which matters where there are few positives
LEAST_WEIGHT = 0.03
_TINY = 1e-30


def blend(scores: np.ndarray, y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, Any]:
    """Weights for the members' log-odds, none negative and none negligible, and the intercept.

    The members lie along the last axis. With many classes there is an intercept for each.
    """
    count, centre = scores.shape[-1], np.average(scores, axis=0, weights=weight)
    centred, wanted = scores - centre, targets(y)
    start = np.r_[np.full(count, 1 / count), centre.mean(axis=-1)]
    pull, free = PULL * (np.arange(len(start)) < count), [(None, None)] * (len(start) - count)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        chances = chances_of(centred @ w[:count] + w[count:])
        moved = w - start
        errors = (weight * (chances - wanted).T).T
        slopes = np.r_[errors.ravel() @ centred.reshape(-1, count), errors.sum(axis=0)]
        return summed_loss(chances, y, weight) + pull @ moved**2, slopes + 2 * pull * moved

    found = minimize(loss, start, jac=True, bounds=[(0, None)] * count + free).x
    used = (found[:count] >= LEAST_WEIGHT) | (np.arange(count) == found[:count].argmax())
    bounds = [(LEAST_WEIGHT, None) if use else (0, 0) for use in used]
    found = minimize(loss, found, jac=True, bounds=[*bounds, *free]).x
    return found[:count], (found[count:] - centre @ found[:count]).squeeze().tolist()


def chances_of(odds: np.ndarray) -> np.ndarray:
    return expit(odds) if odds.ndim == 1 else softmax(odds, axis=1)


def targets(y: np.ndarray) -> np.ndarray:
    """The labels in the shape of their log-odds."""
    return y if y.max() < 2 else one_hot(y, y.max() + 1)


def summed_loss(chances: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    """The weighted sum of the rows' log losses."""
    own = np.abs(1 - y - chances) if chances.ndim == 1 else chances[np.arange(len(y)), y]
    return float(-weight @ np.log(own + _TINY))
