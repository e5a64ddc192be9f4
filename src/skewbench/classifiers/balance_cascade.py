"""BalanceCascade (Liu, Wu and Zhou, 2009)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from skewbench.classifiers.ensemble import SubsetEnsemble
from skewbench.errors import unknown
from skewbench.reward.rows import take
from skewbench.sampling.arguments import check_count, check_positive
from skewbench.sampling.problem import Problem


@dataclass(eq=False, repr=False)
class BalanceCascadeClassifier(SubsetEnsemble):
    """Fit members in turn, each time removing the negatives that the last one found easiest.

    The pool of negatives shrinks geometrically to the size of one subset. A member's threshold
    is the score that divides the removed rows from the rest, and the ensemble flags a row when
    its members' scores exceed their thresholds in sum. With many classes, each but the rarest has
    a pool, and a row gets the class of the highest mean probability.

    Parameters
    ----------
    estimator, pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    n_estimators : int, default=10
    ratio : float, default=1
        Negatives for each positive in a subset.
    cut : {"thresholds", "half"}, default="thresholds"
        Flag above the members' mean threshold, as the article does, or above a mean probability
        of one half. The early thresholds are low, so the article's rule flags many negatives.

    Attributes
    ----------
    pools_ : list of ndarray
        The negatives from which each member drew.
    thresholds_ : list of float

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(280, 2)), np.arange(280) < 10
    >>> [len(p) for p in BalanceCascadeClassifier(n_estimators=4).fit(X, y).pools_]
    [270, 90, 30, 10]
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    ratio: float = 1.0
    cut: Literal["thresholds", "half"] = "thresholds"
    pos_label: Any = None
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.n_estimators, "n_estimators", least=2)
        check_positive(self.ratio, "ratio")
        if self.cut not in ("thresholds", "half"):
            raise unknown("cut", str(self.cut), ("thresholds", "half"))
        pools = problem.by_class(problem.negatives)
        ends = [(len(pool), len(problem.draw(self.ratio, pool))) for pool in pools]
        self._start()
        self.pools_ = []
        self.thresholds_ = []
        for stage in range(1, self.n_estimators + 1):
            self.pools_.append(np.concatenate(pools))
            drawn = problem.draw(self.ratio, self.pools_[-1])
            member = self._add_member(problem, problem.with_negatives(drawn))
            for place, (total, smallest) in enumerate(ends):
                rate = (smallest / total) ** (1 / (self.n_estimators - 1))
                shuffled = problem.rng.permutation(pools[place])  # trees tie heavily
                scores = self._hardness(member, take(problem.X, shuffled), problem.y[shuffled])
                size = max(smallest, round(total * rate**stage))
                pools[place] = np.sort(shuffled[np.argsort(-scores, kind="stable")[:size]])
            if len(pools) == 1:
                # With no rows to remove there is no dividing score, and the usual threshold stands.
                self.thresholds_.append(float(np.quantile(scores, 1 - rate)) if rate < 1 else 0.5)
        self.n_fits_ = self.n_estimators

    def _margin(self, X: Any) -> np.ndarray:
        chances = self._mean_probability(X)
        if chances.ndim == 2:
            return np.log(chances.clip(np.finfo(float).tiny))
        return chances - (np.mean(self.thresholds_) if self.cut == "thresholds" else 0.5)
