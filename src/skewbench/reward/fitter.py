"""What every way of computing a reward provides, and the general way: fit the real classifier."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone

from skewbench.metrics import Metric, ranking_scores, score_model
from skewbench.reward.rows import fit_weighted, take


@dataclass(frozen=True)
class Rows:
    """Training rows, from which subsets are drawn, and the rows on which their models are scored.

    Labels are int8. `X_eval is X` when the two are the same rows.
    """

    X: Any
    y: np.ndarray
    X_eval: Any
    y_eval: np.ndarray
    weight: np.ndarray | None

    def row_weights(self, class_weight: dict[int, float] | None = None) -> np.ndarray:
        """Each training row's weight, times its class's."""
        weight = np.ones(len(self.y)) if self.weight is None else self.weight
        by_class = class_weight or {}
        return weight * np.array([by_class.get(0, 1.0), by_class.get(1, 1.0)])[self.y]


class Fitter(ABC):
    """Fits one classifier on subsets of the rows. No call may affect the result of another."""

    name: str
    data: Rows
    cut = 0.0
    releases_gil = True

    @abstractmethod
    def scores(self, keep: np.ndarray) -> np.ndarray:
        """The ranking scores, on the evaluation rows, of the model fitted on the kept rows."""

    def reward(self, keep: np.ndarray, metric: Metric) -> float:
        scores = self.scores(keep)
        return metric(self.data.y_eval, scores if metric.ranks else scores > self.cut)


class GeneralFitter(Fitter):
    """Checks the estimator's settings until one fit has passed, and the data once."""

    name = "general"
    releases_gil = False

    def __init__(self, estimator: Any, data: Rows) -> None:
        self.data = data
        self.cut = 0.0 if hasattr(estimator, "decision_function") else 0.5
        self._template = clone(estimator)
        self._validated = False
        # A step inside a composite estimator can make NaN out of finite input.
        composite = any(hasattr(value, "fit") for value in estimator.get_params().values())
        self._finite = not composite and _is_finite(data.X) and _is_finite(data.X_eval)

    def scores(self, keep: np.ndarray) -> np.ndarray:
        return self.judge(keep, lambda model, X, _: ranking_scores(model, X))

    def reward(self, keep: np.ndarray, metric: Metric) -> float:
        return self.judge(keep, partial(score_model, metric))

    def judge(self, keep: np.ndarray, scorer: Callable[[Any, Any, np.ndarray], Any]) -> Any:
        """Fit on the kept rows and return `scorer(model, X_eval, y_eval)`."""
        data = self.data
        rows = np.flatnonzero(keep)
        X = take(data.X, rows)
        weights = None if data.weight is None else data.weight[rows]
        model = deepcopy(self._template)
        with config_context(
            skip_parameter_validation=self._validated or None, assume_finite=self._finite or None
        ):
            fit_weighted(model, X, data.y[rows], weights)
        self._validated = True
        return scorer(model, data.X_eval, data.y_eval)


def _is_finite(X: Any) -> bool:
    values = X.data if sparse.issparse(X) else X
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return False
    # Trees cast to float32, where a larger number is infinite.
    limit = float(np.finfo(np.float32).max)
    return -limit <= float(values.min(initial=0)) and float(values.max(initial=0)) <= limit
