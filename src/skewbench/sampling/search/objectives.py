"""A search's reward: the score on training rows, on probes, in an ensemble or out of fold."""

from typing import Any

import numpy as np
from scipy.special import expit

from skewbench.metrics import Curve, Metric, get_metric
from skewbench.reward.rows import take
from skewbench.reward.subset import SubsetReward
from skewbench.sampling.problem import Problem, probability
from skewbench.sampling.search.probes import Probes
from skewbench.splits import Fold

THRESHOLD_WIDTH = 0.3
RANKING_WEIGHT = 0.5
_RANKING = get_metric("average_precision")


def subset_reward(problem: Problem, X_eval: Any = None, y_eval: Any = None) -> SubsetReward:
    """The score of a subset's model on these rows; by default on all training rows."""
    return SubsetReward(
        problem.estimator,
        problem.X,
        problem.y,
        problem.scoring,
        X_eval=X_eval,
        y_eval=y_eval,
        sample_weight=problem.sample_weight,
    )


def training_reward(problem: Problem) -> SubsetReward:
    """The paper's reward: the score on the training rows, or on the `reward_rows` among them."""
    rows = problem.reward_rows
    if rows is None:
        return subset_reward(problem)
    return subset_reward(problem, take(problem.X, rows), problem.y[rows])


class ProbeReward:
    """The metric of a subset's model over weighted, softly labelled rows."""

    def __init__(self, problem: Problem, metric: Metric, probes: Probes) -> None:
        any_labels = np.arange(len(probes.weights)) % 2  # only the scores are used
        self._inner = subset_reward(problem, probes.X, any_labels)
        self._metric = metric
        self._worst = metric.worst(problem.y)
        self._shares = probes.weights
        self._weights = np.ascontiguousarray(probes.weights[:, ::-1])  # positives first
        self._totals = self._weights.sum(axis=0)
        self.releases_gil = self._inner.releases_gil
        self.cut = self._inner.cut
        self.can_fit = self._inner.can_fit
        self.scores = self._inner.scores

    def __call__(self, keep: np.ndarray) -> float:
        return self._judge(self.scores(keep)) if self.can_fit(keep) else self._worst

    def _judge(self, scores: np.ndarray) -> float:
        if scores.ndim == 2:
            return self._metric.of_shares(self._shares, scores)
        if self._metric.of_curve is not None:
            return self._metric.of_curve(self._curve(scores))
        return self._score_flags(scores > self.cut)

    def _score_flags(self, flags: np.ndarray) -> float:
        assert self._metric.of_counts is not None
        flagged = flags @ self._weights
        passed = np.maximum(self._totals - flagged, 0)  # rounding may leave a little less
        return float(self._metric.of_counts(*flagged, *passed))

    def _curve(self, scores: np.ndarray) -> Curve:
        order = np.argsort(-scores)
        ordered = scores[order]
        last = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        tp, fp = self._weights.take(order, axis=0).cumsum(axis=0)[last].T
        return Curve(ordered[last], tp, fp)


class EnsembleReward(ProbeReward):
    """The reward of the members so far together with the subset's model.

    A metric of labels says little about members that are still to come. So rows near the
    threshold count in part on each side, and average precision is added.
    """

    def __init__(self, problem: Problem, metric: Metric, probes: Probes) -> None:
        super().__init__(problem, metric, probes)
        self._X = probes.X
        self._members = 0
        self._sum: Any = 0.0

    def add(self, member: Any) -> None:
        self._sum += probability(member, self._X)
        self._members += 1

    def _judge(self, scores: np.ndarray) -> float:
        own = scores if self.cut or scores.ndim == 2 else expit(scores)
        chances = (self._sum + own) / (self._members + 1)
        if self._metric.ranks:
            return super()._judge(chances)
        if chances.ndim == 2:
            ranking = _RANKING.of_shares(self._shares, chances)
            return super()._judge(chances) + RANKING_WEIGHT * ranking
        assert _RANKING.of_curve is not None
        flags = np.clip((chances - 0.5) / THRESHOLD_WIDTH + 0.5, 0, 1)
        return self._score_flags(flags) + RANKING_WEIGHT * _RANKING.of_curve(self._curve(chances))


class OutOfFoldReward:
    """The mean score over folds, each by a model of the kept rows outside it."""

    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        X = problem.X
        y = problem.y
        weights = problem.sample_weight
        self._parts = [
            (
                train,
                SubsetReward(
                    problem.estimator,
                    take(X, train),
                    y[train],
                    problem.scoring,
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
