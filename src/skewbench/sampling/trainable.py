"""Trainable Undersampling (Peng et al., 2019)."""

from typing import Any, Literal

import numpy as np

from skewbench.errors import SkewbenchError, unknown
from skewbench.sampling.base import RowSampler, check_count, check_positive
from skewbench.sampling.features import policy_features
from skewbench.sampling.problem import Problem, Scoring
from skewbench.sampling.reinforce import Policy, reinforce
from skewbench.sampling.search import Budget, Search

LARGE_ROWS = 20_000
VERY_LARGE_ROWS = 100_000


class TrainableUnderSampler(RowSampler):
    def __init__(
        self,
        estimator: Any = None,
        *,
        scoring: Scoring = "mcc",
        max_fits: int = 2000,
        variant: Literal["plus", "published"] = "plus",
        subset: Literal["best", "likeliest"] = "best",
        episodes: int = 10,
        learning_rate: float | None = None,
        hidden: int | None = None,
        n_components: int = 100,
        curriculum: bool | None = None,
        max_seconds: float | None = None,
        patience: int | None = None,
        pos_label: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.scoring = scoring
        self.max_fits = max_fits
        self.variant = variant
        self.subset = subset
        self.episodes = episodes
        self.learning_rate = learning_rate
        self.hidden = hidden
        self.n_components = n_components
        self.curriculum = curriculum
        self.max_seconds = max_seconds
        self.patience = patience
        self.pos_label = pos_label
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        search = Search(problem.reward(), Budget.of(self))
        final = reinforce(self._published_policy(problem), search, self.episodes)
        self.likeliest_score_ = final[1]
        return search.record(self)

    def _published_policy(self, problem: Problem) -> Policy:
        from skewbench.sampling.published import PublishedPolicy  # torch takes seconds to load

        rows = len(problem.y)
        return PublishedPolicy(
            policy_features(problem.X, self.n_components, int(problem.rng.integers(2**31))),
            problem.y,
            problem.rng,
            hidden=self.hidden or (50 if rows > VERY_LARGE_ROWS else 25),
            learning_rate=self.learning_rate or 0.001,
            curriculum=rows > LARGE_ROWS if self.curriculum is None else self.curriculum,
        )
