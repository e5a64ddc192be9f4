"""The control for every learned search: as many fits, and no learning."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from skewbench.sampling.arguments import Scoring
from skewbench.sampling.base import RowSampler
from skewbench.sampling.labels import balanced_rate, rare_and_common, size_ratios
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import Search, check_limits
from skewbench.sampling.search.objectives import training_reward

BATCH = 10


@dataclass(eq=False, repr=False)
class RandomSearchUnderSampler(RowSampler):
    """Keep the best of `max_fits` random subsets, scored on all rows.

    Each subset has every positive, and keeps negatives at a rate drawn log-uniformly between
    balance and all of them. With many classes that is the largest one's rate, and each other keeps
    as many rows. Parameters and attributes are as for
    :class:`~skewbench.TrainableUnderSampler`.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> X_kept, y_kept = RandomSearchUnderSampler(max_fits=50, random_state=0).fit_resample(X, y)
    >>> bool(y_kept.sum() == y.sum())
    True
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    max_fits: int = 2000
    max_seconds: float | None = None
    patience: int | None = None
    pos_label: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = None

    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        check_limits(self)
        search = Search.for_estimator(self, training_reward(problem))
        y = problem.y
        rare, _ = rare_and_common(problem.y)
        factors = size_ratios(problem.y)
        balance = balanced_rate(y)
        scale = np.where(y == rare, 0, 1 / factors[y]).astype(np.float32)
        with search.running():
            while count := search.allowed(BATCH):
                rates = balance ** problem.rng.random((count, 1))
                draws = problem.rng.random((count, len(y)), dtype=np.float32)
                search.evaluate(draws * scale < rates)
        return search.record(self)
