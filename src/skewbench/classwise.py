"""The metrics of many classes.

Those of labels read confusion matrices, as (..., true class, predicted class). As in scikit-learn,
a class that never occurs does not count.
"""

from typing import Any

import numpy as np

# Log loss is taken with probabilities this far from 0, since a forest can give that.
PROBABILITY_EPSILON = 1e-7


def matrix_of(y: np.ndarray, predicted: np.ndarray, classes: int = 0) -> np.ndarray:
    classes = max(classes, int(y.max(initial=0)) + 1, int(predicted.max(initial=0)) + 1)
    cells = classes * y.astype(int) + predicted.astype(int)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def ratio(above: Any, below: Any) -> Any:
    """Divide, with 0/0 = 0 as scikit-learn has it."""
    return above / (below + (below == 0))


def margins(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each class: the rows that are right, that are of it, and that are given it."""
    matrix = np.asarray(matrix, dtype=float)
    return matrix.diagonal(0, -2, -1), matrix.sum(axis=-1), matrix.sum(axis=-2)


def f1_macro(matrix: np.ndarray) -> Any:
    right, true, given = margins(matrix)
    return ratio(2 * right, true + given).mean(axis=-1, where=true + given > 0)


def balanced_accuracy(matrix: np.ndarray) -> Any:
    right, true, _ = margins(matrix)
    return ratio(right, true).mean(axis=-1, where=true > 0)


def gmean(matrix: np.ndarray) -> Any:
    right, true, given = margins(matrix)
    occurs = true + given > 0
    return (ratio(right, true) ** (occurs / occurs.sum(axis=-1, keepdims=True))).prod(axis=-1)


def mcc(matrix: np.ndarray) -> Any:
    right, true, given = margins(matrix)
    rows = true.sum(axis=-1, keepdims=True)
    spreads = [(side * (rows - side)).sum(axis=-1).clip(0) for side in (true, given)]
    return ratio((right * rows - true * given).sum(axis=-1), np.sqrt(spreads[0] * spreads[1]))


def savings(costs: Any, matrix: np.ndarray) -> Any:
    """The share of cost saved against giving every row the one class that is cheapest."""
    blind = (matrix.sum(axis=-1) @ np.asarray(costs)).min(axis=-1)
    return 1 - ratio((matrix * np.asarray(costs)).sum(axis=(-2, -1)), blind)


def neg_log_loss(weights: np.ndarray, probabilities: np.ndarray) -> float:
    """`weights` says how much each row counts as each class."""
    return float((weights * np.log(probabilities.clip(PROBABILITY_EPSILON))).sum() / weights.sum())


def one_hot(y: np.ndarray, classes: int) -> np.ndarray:
    return (np.asarray(y)[:, None] == np.arange(classes)).astype(float)
