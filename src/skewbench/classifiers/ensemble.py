"""What the ensembles share: members fitted on subsets."""

from typing import Any

import numpy as np

from skewbench.classifiers.base import LabelledClassifier
from skewbench.metrics import hardness
from skewbench.sampling.arguments import seeded
from skewbench.sampling.problem import Problem, probability


class SubsetEnsemble(LabelledClassifier):
    """Keeps `estimators_`, and their `estimators_samples_`.

    They predict 1 for `pos_label_` or, with many classes, places in `classes_`.
    """

    def _start(self) -> None:
        self.estimators_: list[Any] = []
        self.estimators_samples_: list[np.ndarray] = []

    def _add_member(self, problem: Problem, rows: np.ndarray, estimator: Any = None) -> Any:
        """Fit a member, with a seed of its own."""
        estimator = problem.estimator if estimator is None else estimator
        member = problem.fit(rows, seeded(estimator, problem.next_seed(), force=True))
        self.estimators_.append(member)
        self.estimators_samples_.append(rows)
        return member

    @staticmethod
    def _hardness(member: Any, X: Any, y: np.ndarray) -> np.ndarray:
        """For each of some negatives, the probability that a member gives the other classes."""
        return hardness(y, probability(member, X))

    def _mean_probability(self, X: Any) -> np.ndarray:
        return np.mean([probability(member, X) for member in self.estimators_], axis=0)
