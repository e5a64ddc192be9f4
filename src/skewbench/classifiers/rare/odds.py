"""Log-odds: one for each row with two classes, and with more a column for each class."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

from skewbench.classwise import one_hot


def chances_of(odds: np.ndarray) -> np.ndarray:
    return expit(odds) if odds.ndim == 1 else softmax(odds, axis=1)


def targets(y: np.ndarray) -> np.ndarray:
    """The labels in the shape of their log-odds."""
    return y if y.max() < 2 else one_hot(y, y.max() + 1)


def losses(odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    if odds.ndim == 1:
        return np.logaddexp(0, odds) - y * odds
    return logsumexp(odds, axis=1) - odds[np.arange(len(y)), y]
