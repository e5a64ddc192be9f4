"""Intervals for cross-validated scores."""

import numpy as np
from scipy import stats


def corrected_interval(values: np.ndarray, test_over_train: float) -> tuple[float, float]:
    """The 95% interval of a mean over folds, by Nadeau and Bengio (2003).

    Folds share training rows, so the ordinary interval would be too narrow.
    """
    count = len(values)
    if count < 2:
        return np.nan, np.nan
    spread = np.sqrt((1 / count + test_over_train) * np.var(values, ddof=1))
    half = stats.t.ppf(0.975, count - 1) * spread
    return float(np.mean(values) - half), float(np.mean(values) + half)
