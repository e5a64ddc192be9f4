"""Keep made-up rows valid."""

import numpy as np

from skewbench.evaluate.methods.task import Task


def round_to_categories(task: Task, X: np.ndarray) -> np.ndarray:
    """Give each row one real category in each one-hot block, and each flag a real value."""
    X = np.array(X, dtype=float)
    for start, stop in task.blocks:
        if stop - start > 1:
            X[:, start:stop] = np.eye(stop - start)[X[:, start:stop].argmax(axis=1)]
    low, high = task.X.min(axis=0), task.X.max(axis=0)
    for column in np.flatnonzero(np.all((low == task.X) | (high == task.X), axis=0)):
        upper = X[:, column] > (low[column] + high[column]) / 2
        X[:, column] = np.where(upper, high[column], low[column])
    return X
