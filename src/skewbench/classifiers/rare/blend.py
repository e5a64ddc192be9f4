"""Weigh the members by their out-of-fold log loss."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

PULL = 10.0  # towards equal weights, which matters where there are few positives
LEAST_WEIGHT = 0.03


def blend(scores: np.ndarray, y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights for the columns of log-odds, none negative and none negligible, and an intercept."""
    count, centre = scores.shape[1], np.average(scores, axis=0, weights=weight)
    design = np.column_stack([scores - centre, np.ones(len(y))])
    start = np.r_[np.full(count, 1 / count), centre.mean()]
    pull = np.r_[np.full(count, PULL), 0]

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        odds, moved = design @ w, w - start
        value = weight @ (np.logaddexp(0, odds) - y * odds) + pull @ moved**2
        return value, (weight * (expit(odds) - y)) @ design + 2 * pull * moved

    found = minimize(loss, start, jac=True, bounds=[(0, None)] * count + [(None, None)]).x
    used = (found[:-1] >= LEAST_WEIGHT) | (np.arange(count) == found[:-1].argmax())
    bounds = [(LEAST_WEIGHT, None) if use else (0, 0) for use in used]
    found = minimize(loss, found, jac=True, bounds=[*bounds, (None, None)]).x
    return found[:-1], float(found[-1] - found[:-1] @ centre)
