"""What every way of computing a reward is given, and what it provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from skewbench.metrics import Metric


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
