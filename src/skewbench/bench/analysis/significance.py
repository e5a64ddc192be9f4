"""Tests over independent units, which for a suite are its families of data sets."""

import numpy as np
from scipy import stats

ALPHA = 0.05
# The smallest two-sided p of Wilcoxon's test on n units is 2^(1-n).
FEWEST_UNITS = 6
DIGITS = 9  # scores that agree to this many decimals are tied


def friedman(scores: np.ndarray) -> float:
    """Friedman's p in Iman and Davenport's form, for units × at least three methods."""
    units, methods = scores.shape
    if (scores == scores[:, :1]).all():
        return 1.0
    chi2 = stats.friedmanchisquare(*scores.T).statistic
    rest = units * (methods - 1) - chi2
    if rest < 1e-9:  # every unit ranks the methods alike
        return 0.0
    return float(stats.f.sf((units - 1) * chi2 / rest, methods - 1, (methods - 1) * (units - 1)))


def wilcoxon(differences: np.ndarray) -> tuple[float, int]:
    """The signed-rank test's two-sided p, and the side that it leans to: 1, -1 or 0.

    Zeros are dropped first, which lets SciPy use the exact distribution.
    """
    rounded = np.round(differences, DIGITS)
    nonzero = rounded[rounded != 0]
    if len(nonzero) == 0:
        return 1.0, 0
    side = np.sign(np.sign(nonzero) @ stats.rankdata(np.abs(nonzero)))
    return float(stats.wilcoxon(nonzero).pvalue), int(side)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. statsmodels' collects garbage on every call, which is slow.

    >>> holm(np.array([0.04, 0.01, 0.03]))
    array([0.06, 0.03, 0.06])
    """
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]
