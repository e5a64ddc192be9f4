"""How much less related rows say than as many independent ones.

`units` gives each row a code, from 0, that related rows share. None stands for independent rows.
The design effect is the factor by which they raise the variance of a share (Kish, 1965).
"""

import numpy as np
import pandas as pd

from skewbench.data.dataset import Dataset

_PURE = 0.9  # the share of sets of identical rows that must agree on the label, to be copies
_MOST_COPIES = 20


def sampling_units(rows: Dataset) -> np.ndarray | None:
    """The rows that arose together: groups, or else copies.

    Rows that are identical because the columns take few values arose apart. They show by
    differing in their labels, or by their number.
    """
    if rows.groups is not None:
        return pd.factorize(rows.groups)[0]
    profile = pd.factorize(pd.util.hash_pandas_object(rows.X, index=False))[0]
    sizes = np.bincount(profile)
    rare = np.bincount(profile, rows.y != np.bincount(rows.y).argmax())
    telling = (sizes > 1) & (rare > 0)
    if not telling.any() or np.mean(rare[telling] == sizes[telling]) < _PURE:
        return None
    alone = len(sizes) + np.arange(len(profile))
    return pd.factorize(np.where(sizes[profile] > _MOST_COPIES, alone, profile))[0]


def typical_size(units: np.ndarray | None) -> float:
    """The size of a unit, weighted towards the largest, since those make the rare extremes."""
    if units is None:
        return 1.0
    sizes = np.bincount(units).astype(float)
    return float((sizes**3).sum() / (sizes**2).sum())


def design_effect(correlation: float, size: float) -> float:
    return 1 + (size - 1) * correlation


def intraclass_correlation(members: np.ndarray, units: np.ndarray | None) -> float:
    """How alike two rows of a unit are, in the column of `members` where they are most so.

    `members` says, from 0 to 1, how far each row belongs to each of some bins.
    """
    if units is None:
        return 0.0
    sizes = np.bincount(units).astype(float)
    pairs = sizes @ (sizes - 1)
    highest = 0.0
    for column in members.T:
        share = column.mean()
        if pairs and 0 < share < 1:
            residuals = column - share
            products = (np.bincount(units, residuals) ** 2).sum() - residuals @ residuals
            highest = max(highest, products / (pairs * share * (1 - share)))
    return min(float(highest), 1.0)
