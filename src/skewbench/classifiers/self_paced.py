"""Self-paced Ensemble (Liu et al., 2020)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from skewbench.classifiers.ensemble import SubsetEnsemble
from skewbench.reward.rows import take
from skewbench.sampling.arguments import check_count, check_positive
from skewbench.sampling.problem import Problem


@dataclass(eq=False, repr=False)
class SelfPacedEnsembleClassifier(SubsetEnsemble):
    """Fit members on negatives drawn by how hard the members so far find them.

    Early members see mostly easy negatives; the last sees every level of hardness equally. With
    many classes, each but the rarest is drawn in this way.

    Parameters
    ----------
    estimator, pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    n_estimators : int, default=10
    n_bins : int, default=5
        Equal-width bins of hardness.
    ratio : float, default=1
        Negatives for each positive in a subset. The article has 1.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(280, 2)), np.arange(280) < 10
    >>> {len(rows) for rows in SelfPacedEnsembleClassifier().fit(X, y).estimators_samples_}
    {20}
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    n_bins: int = 5
    ratio: float = 1.0
    pos_label: Any = None
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.n_estimators, "n_estimators", least=2)
        check_count(self.n_bins, "n_bins")
        check_positive(self.ratio, "ratio")
        pools = problem.by_class(problem.negatives)
        drawn = problem.by_class(problem.draw(self.ratio))
        rows = [take(problem.X, pool) for pool in pools]
        summed = [np.zeros(len(p)) for p in pools]
        self._start()
        for index in range(1, self.n_estimators):
            member = self._add_member(problem, problem.with_negatives(np.concatenate(drawn)))
            pace = np.tan(np.pi * index / (2 * (self.n_estimators - 1)))
            for place, pool in enumerate(pools):
                summed[place] += self._hardness(member, rows[place], problem.y[pool])
                chances = draw_chances(summed[place] / index, pace, self.n_bins)
                drawn[place] = problem.rng.choice(pool, len(drawn[place]), p=chances)
        self._add_member(problem, problem.with_negatives(np.concatenate(drawn)))
        self.n_fits_ = self.n_estimators

    def _probability(self, X: Any) -> np.ndarray:
        return self._mean_probability(X)


def draw_chances(hardness: np.ndarray, pace: float, n_bins: int) -> np.ndarray:
    """Give each bin the weight 1 / (its mean hardness + pace), shared among its rows."""
    edges = np.linspace(hardness.min(), hardness.max(), n_bins + 1)[1:-1]
    _, bins, sizes = np.unique(
        np.digitize(hardness, edges), return_inverse=True, return_counts=True
    )
    chances = (1 / (np.bincount(bins, hardness) / sizes + pace) / sizes)[bins]
    return chances / chances.sum()
