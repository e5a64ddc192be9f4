"""An ensemble over the subsets that Trainable Undersampling visits."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from skewbench.errors import SkewbenchError, unknown
from skewbench.metrics import Metric
from skewbench.sampling.base import check_count
from skewbench.sampling.ensemble import SubsetEnsemble
from skewbench.sampling.objectives import ProbeReward
from skewbench.sampling.probes import Probes
from skewbench.sampling.problem import Problem, Scoring
from skewbench.sampling.reinforce import reinforce
from skewbench.sampling.search import Budget
from skewbench.sampling.training import prepare_plus

CANDIDATES_PER_MEMBER = 6


class TrainableBaggingClassifier(SubsetEnsemble):
    """Train the `plus` policy, then average models fitted on subsets from its training.

    The candidates come from all along the search, so they differ more than draws from the final
    policy would. Members are added one at a time, each the candidate that most raises the
    ensemble's reward. With a scorer in place of a metric's name they are evenly spaced.

    Parameters
    ----------
    n_estimators : int, default=10
    max_fits : int, default=2000
        The budget for everything: the search, the candidates and the members.
    reward : {"auto", "smoothed", "training"}, default="auto"
    estimator, scoring, episodes, learning_rate, contested, max_seconds, patience, pos_label, \
n_jobs, verbose, random_state
        As for :class:`~skewbench.TrainableUnderSampler`, and so are the attributes of the search.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(300, weights=[0.9], random_state=0)
    >>> model = TrainableBaggingClassifier(max_fits=200, random_state=0).fit(X, y)
    >>> len(model.estimators_), model.predict_proba(X).shape
    (10, (300, 2))
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        scoring: Scoring = "mcc",
        n_estimators: int = 10,
        max_fits: int = 2000,
        reward: Literal["auto", "smoothed", "training"] = "auto",
        episodes: int = 10,
        learning_rate: float | None = None,
        contested: int = 300,
        max_seconds: float | None = None,
        patience: int | None = None,
        pos_label: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.scoring = scoring
        self.n_estimators = n_estimators
        self.max_fits = max_fits
        self.reward = reward
        self.episodes = episodes
        self.learning_rate = learning_rate
        self.contested = contested
        self.max_seconds = max_seconds
        self.patience = patience
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.n_estimators, "n_estimators")
        check_count(self.episodes, "episodes", least=2)
        if self.reward not in (rewards := ("auto", "smoothed", "training")):
            raise unknown("reward", str(self.reward), rewards)
        budget, size = Budget.of(self), self.n_estimators
        count = int(np.clip(budget.max_fits // 10, size, CANDIDATES_PER_MEMBER * size))
        if budget.max_fits < 3 * size + 10:
            raise SkewbenchError(f"{size} members need max_fits of at least {3 * size + 10}.")
        budget = replace(budget, max_fits=budget.max_fits - count - size)
        search, policy = prepare_plus(self, problem, groups, budget)
        reinforce(policy, search, self.episodes)
        best = np.isin(np.arange(len(problem.y)), search.record(self))

        spaced = np.unique(np.linspace(0, len(policy.trail) - 1, count - 1).astype(int))
        trail = [policy.trail[index] for index in spaced] if policy.trail else []
        unpacked = [np.unpackbits(bits, count=len(problem.y)).astype(bool) for bits in trail]
        candidates = [best, *filter(search.reward.can_fit, unpacked)]
        if isinstance(problem.scoring, Metric):
            reward = search.reward
            if not isinstance(reward, ProbeReward):
                real_rows = Probes(problem.X, 1.0 * problem.y, 1.0 - problem.y)
                reward = ProbeReward(problem, problem.scoring, real_rows)
            chosen = _greedy(reward, candidates, size)
            search.fits += len(candidates)
        else:
            chosen = np.linspace(0, len(candidates) - 1, size).astype(int).tolist()
        self.estimators_samples_ = [np.flatnonzero(candidates[index]) for index in chosen]
        self.estimators_ = [problem.fit(rows) for rows in self.estimators_samples_]
        self.n_fits_ = search.fits + size

    def _probability(self, X: Any) -> np.ndarray:
        return self._mean_probability(X)


def _greedy(reward: ProbeReward, candidates: list[Any], size: int) -> list[int]:
    """No candidate is taken twice while another is left."""
    scores = np.array([reward.scores(keep) for keep in candidates])
    chances = scores if reward.cut else expit(scores)
    chosen: list[int] = []
    for count in range(1, size + 1):
        total = chances[chosen].sum(axis=0)
        left = [i for i in range(len(chances)) if i not in chosen] or range(len(chances))
        chosen.append(max(left, key=lambda i: reward.judge((total + chances[i]) / count, 0.5)))
    return chosen
