"""Translate between the user's labels and 0, 1 and so on, and compare the classes' sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.metrics import hardness, ranking_scores
from skewbench.reward.rows import fit_weighted


def encode(y: Any, pos_label: Any) -> tuple[np.ndarray, np.ndarray]:
    """The labels, and `y` as indices of them. Of two the positive is last; more are sorted."""
    y = column_or_1d(y, warn=not isinstance(y, pd.DataFrame))
    if pd.isna(y).any():
        raise SkewbenchError("y contains NaN; drop the rows that have no label.")
    check_classification_targets(y)
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) == 1:
        raise SkewbenchError(f"y needs two classes, but has only one class: {classes[0]}.")
    if len(classes) > 2:
        if pos_label is not None and pos_label not in classes.tolist():
            raise SkewbenchError(f"pos_label={pos_label!r} is not in y; leave it out.")
        return classes, np.searchsorted(classes, y).astype(np.min_scalar_type(-1 - len(classes)))
    if pos_label is None:
        positive = int(counts[1] <= counts[0])
    elif pos_label in classes.tolist():
        positive = classes.tolist().index(pos_label)
    else:
        raise SkewbenchError(f"pos_label={pos_label!r} is not in y, which has {classes.tolist()}.")
    return classes[[1 - positive, positive]], (y == classes[positive]).astype(np.int8)


def require_two(classes: int, name: str) -> None:
    if classes > 2:
        raise NotApplicable(
            f"Only binary classification is supported. {name} needs two classes, and there are "
            f"{classes}; set one against the rest."
        )


def rare_and_common(y: np.ndarray) -> tuple[int, int]:
    """The class that stays whole and the one that is thinned most. Of two, 1 and 0."""
    sizes = np.bincount(y)
    order = np.argsort(sizes, kind="stable")
    return (1, 0) if len(sizes) <= 2 else (int(order[0]), int(order[-1]))


def balanced_rate(y: np.ndarray) -> float:
    """The common class's keep rate that makes it as small as the rare one, but at most a half."""
    rare, common = np.bincount(y)[list(rare_and_common(y))]
    return min(rare / common, 0.5)


def signed_hardness(y: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A score that is low for a hard row of the rarest class, and high for any other hard row.

    With two classes, the ranking scores already are that.
    """
    if scores.ndim == 1:
        return scores
    return hardness(y, scores) * np.where(y == rare_and_common(y)[0], -1, 1)


def size_ratios(y: np.ndarray) -> np.ndarray:
    """The size of the common class over that of each class."""
    sizes = np.bincount(y)
    return sizes[rare_and_common(y)[1]] / sizes


def encode_class_weights(estimator: Any, labels: np.ndarray) -> None:
    codes = {label: code for code, label in enumerate(labels.tolist())}
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(value, dict):
            estimator.set_params(**{name: {codes.get(k, k): w for k, w in value.items()}})


class InUserLabels(BaseEstimator):
    """Fits in the user's labels, which the user's own scorer may name."""

    def __init__(self, estimator: Any, labels: np.ndarray) -> None:
        self.estimator = estimator
        self.labels = labels

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> "InUserLabels":
        self.model_ = fit_weighted(
            clone(self.estimator), X, self.labels[y.astype(int)], sample_weight
        )
        self.classes_ = np.arange(len(self.labels))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return pd.Index(self.labels).get_indexer(self.model_.predict(X))

    def decision_function(self, X: Any) -> np.ndarray:
        if len(self.labels) > 2:
            return np.log(ranking_scores(self.model_, X).clip(np.finfo(float).tiny))
        sign = 1 if self.model_.classes_[1] == self.labels[1] else -1
        if hasattr(self.model_, "decision_function"):
            return sign * self.model_.decision_function(X)
        return sign * (self.model_.predict_proba(X)[:, 1] - 0.5)


@dataclass(frozen=True)
class UserScorer:
    scorer: Callable[..., float]
    labels: np.ndarray

    def __call__(self, model: InUserLabels, X: Any, y: np.ndarray) -> float:
        return self.scorer(model.model_, X, self.labels[y.astype(int)])
