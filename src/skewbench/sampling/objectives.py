"""Rewards that look past the training score: on probes, and out of fold."""

from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from skewbench.metrics import Curve, Metric
from skewbench.reward.subset import SubsetReward
from skewbench.sampling.probes import Probes
from skewbench.sampling.problem import Problem, take

Fold = tuple[np.ndarray, np.ndarray]


class ProbeReward:
    """The metric of a subset's model over weighted, softly labelled rows."""

    def __init__(self, problem: Problem, metric: Metric, probes: Probes) -> None:
        any_labels = np.arange(len(probes.positives)) % 2  # only the scores are used
        self._inner = problem.reward(X_eval=probes.X, y_eval=any_labels)
        self._metric, self._worst = metric, metric.worst(problem.y)
        self._weights = np.column_stack([probes.positives, probes.negatives])
        self._totals = self._weights.sum(axis=0)
        self.releases_gil, self.cut = self._inner.releases_gil, self._inner.cut
        self.can_fit, self.scores = self._inner.can_fit, self._inner.scores

    def __call__(self, keep: np.ndarray) -> float:
        return self.judge(self.scores(keep), self.cut) if self.can_fit(keep) else self._worst

    def judge(self, scores: np.ndarray, cut: float) -> float:
        if self._metric.of_counts is not None:
            flagged = (scores > cut) @ self._weights
            passed = np.maximum(self._totals - flagged, 0)  # rounding may leave a little less
            return float(self._metric.of_counts(*flagged, *passed))
        assert self._metric.of_curve is not None
        order = np.argsort(-scores)
        ordered = scores[order]
        last = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        tp, fp = self._weights.take(order, axis=0).cumsum(axis=0)[last].T
        return self._metric.of_curve(Curve(ordered[last], tp, fp))


class OutOfFoldReward:
    """The mean score over folds, each by a model of the kept rows outside it."""

    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        X, y, weights = problem.X, problem.y, problem.sample_weight
        self._parts = [
            (
                train,
                SubsetReward(
                    *(problem.estimator, take(X, train), y[train], problem.scoring),
                    X_eval=take(X, test),
                    y_eval=y[test],
                    sample_weight=None if weights is None else weights[train],
                ),
            )
            for train, test in folds
        ]
        self.cost = len(folds)
        self.releases_gil = all(reward.releases_gil for _, reward in self._parts)

    def __call__(self, keep: np.ndarray) -> float:
        return float(np.mean([reward(keep[train]) for train, reward in self._parts]))

    def can_fit(self, keep: np.ndarray) -> bool:
        return all(reward.can_fit(keep[train]) for train, reward in self._parts)


def folds_of(cv: Any, problem: Problem, groups: Any) -> list[Fold]:
    """`cv` is a number of stratified folds, a splitter, or a list of (train, test) indices."""
    if isinstance(cv, int):
        kind = StratifiedKFold if groups is None else StratifiedGroupKFold
        cv = kind(cv, shuffle=True, random_state=int(problem.rng.integers(2**31)))
    return list(cv.split(problem.X, problem.y, groups) if hasattr(cv, "split") else cv)
