"""The fast path for `DecisionTreeClassifier`: exact splits from histograms.

A best Gini split always borders a value that a positive row has. So each such value gets a bin,
and each run of other values between them shares one.
"""

from typing import Any

import numpy as np

from skewbench.metrics import Curve, Metric
from skewbench.reward.base import Fitter, Rows
from skewbench.reward.fast import tree_counts
from skewbench.reward.fast.memo import Arrays, remembered
from skewbench.reward.fast.tree_kernel import TOO_CLOSE, encode, grow, spread

MAX_WEIGHT_RATIO = 1e6
# The stack of histograms, of 20 bytes a bin, may not be able to outgrow this.
HISTOGRAM_BYTES = 2**30
# Sets of bits count the leaves' rows faster if there are few nodes and many rows.
BITS_DEPTH, BITS_ROWS = 5, 20_000


def build(estimator: Any, data: Rows) -> Fitter | None:
    weight = data.row_weights(estimator.class_weight)
    if estimator.random_state is None or weight.max() > MAX_WEIGHT_RATIO * weight.min():
        return None
    path = TreeFitter(estimator, data, weight)
    return path if 20 * path.most_bins <= HISTOGRAM_BYTES else None


class TreeFitter(Fitter):
    name = "tree"
    cut = 0.5

    def __init__(self, estimator: Any, data: Rows, weight: np.ndarray) -> None:
        self.data = data
        # Whole numbers below 2**53 add and subtract without rounding.
        weight = np.rint(weight * 2.0 ** np.floor(52 - np.log2(weight.sum())))
        columns, codes, low, high, first_bin, totals = _bin(data.X, data.y, weight)
        same = data.X_eval is data.X
        eval_columns = columns if same else np.array(data.X_eval.T, np.float32, order="C")
        depth = min(estimator.max_depth or len(data.y), len(data.y))
        self.most_bins = min((depth + 1) * len(low), codes.size + len(low))
        self._positives = int(data.y_eval.sum())
        state = int(np.random.RandomState(estimator.random_state).randint(0, 2**31 - 1))
        self._arguments = (
            *(columns, codes, data.y, weight, low, high, first_bin, totals),
            *(int(depth), int(estimator.min_samples_split), state),
        )
        self._eval = eval_columns, data.y_eval
        by_bits = depth <= BITS_DEPTH and len(data.y_eval) >= BITS_ROWS
        self._index = tree_counts.index(*self._eval) if by_bits else None

    def scores(self, keep: np.ndarray) -> np.ndarray:
        leaves, order, _ = grow(keep, *self._arguments, *self._eval)
        return spread(leaves, order)

    def reward(self, keep: np.ndarray, metric: Metric) -> float:
        positives, negatives = self._positives, len(self.data.y_eval) - self._positives
        if metric.of_counts is not None:
            leaves = self._leaves(keep)
            tp, fp = (leaves[:, 0] > self.cut) @ leaves[:, 1:]
            return float(metric.of_counts(tp, fp, positives - tp, negatives - fp))
        if metric.of_curve is not None and positives and negatives:
            return float(metric.of_curve(Curve.of_groups(*self._leaves(keep).T)))
        return metric(self.data.y_eval, self.scores(keep))

    def _leaves(self, keep: np.ndarray) -> np.ndarray:
        """Each leaf's probability, and its positive and negative evaluation rows."""
        columns, y = self._eval
        if self._index is None:
            return grow(keep, *self._arguments, columns, y)[0]
        leaves, _, nodes = grow(keep, *self._arguments, columns, y[:0])
        tree_counts.count(nodes, columns, *self._index, leaves)
        return leaves


@remembered
def _bin(X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Arrays:
    """Number the bins of all features in one sequence, and give each cell its bin's number."""
    columns = np.array(X.T, np.float32, order="C")
    marked = np.flatnonzero(y == (2 * y.sum() <= len(y)))  # Either class would do.
    lows, highs = [], []
    for column in columns:
        values = np.unique(column)
        # No split falls between values that are too close, so their neighbours need bins too.
        chain = np.r_[0, np.cumsum(values[1:] > values[:-1] + TOO_CLOSE)]
        has_mark = np.zeros(len(values), bool)
        has_mark[chain[np.searchsorted(values, column[marked])]] = True
        alone = has_mark[chain]
        border = alone[1:] | alone[:-1]
        lows.append(values[np.r_[True, border]])
        highs.append(values[np.r_[border, True]])
    first_bin = np.cumsum([0, *map(len, lows)])
    low, high = np.concatenate(lows), np.concatenate(highs)
    codes, totals = encode(columns, y, weight, low, first_bin)
    return columns, codes, low, high, first_bin, totals
