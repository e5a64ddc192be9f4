"""Translate between the user's two labels and 0 and 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from skewbench.errors import SkewbenchError
from skewbench.reward.rows import fit_weighted


def encode(y: Any, pos_label: Any) -> tuple[np.ndarray, np.ndarray]:
    """The negative and the positive label, and `y` as indices of that pair."""
    y = column_or_1d(y, warn=not isinstance(y, pd.DataFrame))
    if pd.isna(y).any():
        raise SkewbenchError("y contains NaN; drop the rows that have no label.")
    check_classification_targets(y)
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) == 1:
        raise SkewbenchError(f"y needs two classes, but has only one class: {classes[0]}.")
    if len(classes) > 2:
        raise SkewbenchError(
            f"Only binary classification is supported. y has {len(classes)} classes; "
            "pass `y == label` for one against the rest."
        )
    if pos_label is None:
        positive = int(counts[1] <= counts[0])
    elif pos_label in classes.tolist():
        positive = classes.tolist().index(pos_label)
    else:
        raise SkewbenchError(f"pos_label={pos_label!r} is not in y, which has {classes.tolist()}.")
    return classes[[1 - positive, positive]], (y == classes[positive]).astype(np.int8)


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
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return (self.model_.predict(X) == self.labels[1]).astype(np.int8)

    def decision_function(self, X: Any) -> np.ndarray:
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
