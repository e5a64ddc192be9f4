"""Ensembles over random undersamples: EasyEnsemble (Liu, Wu and Zhou, 2009) and its relatives."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from sklearn.ensemble import AdaBoostClassifier

from skewbench.classifiers.ensemble import SubsetEnsemble
from skewbench.classwise import one_hot
from skewbench.errors import unknown
from skewbench.sampling.arguments import check_count, check_positive
from skewbench.sampling.problem import Problem


@dataclass(eq=False, repr=False)
class UnderBaggingClassifier(SubsetEnsemble):
    """Fit each member on all positives and an independent draw of negatives.

    Parameters
    ----------
    estimator, pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    n_estimators : int, default=10
    ratio : float, default=1
        Negatives for each positive in a subset. With many classes: rows of each for one of the
        rarest.
    voting : {"soft", "hard"}, default="soft"
        Average the members' probabilities, or their votes as Peng et al. do. Half is positive.
    boost_rounds : int, optional
        Make each member an AdaBoost of this many copies of `estimator`, as the original
        EasyEnsemble does.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> UnderBaggingClassifier(ratio=2, random_state=0).fit(X, y).predict_proba(X).shape
    (200, 2)
    """

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 10
    ratio: float = 1.0
    voting: Literal["soft", "hard"] = "soft"
    boost_rounds: int | None = None
    pos_label: Any = None
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.n_estimators, "n_estimators")
        check_positive(self.ratio, "ratio")
        if self.voting not in ("soft", "hard"):
            raise unknown("voting", str(self.voting), ("soft", "hard"))
        member = problem.estimator
        if self.boost_rounds is not None:
            member = AdaBoostClassifier(member, n_estimators=self.boost_rounds)
        self._start()
        for _ in range(self.n_estimators):
            self._add_member(problem, problem.with_negatives(problem.draw(self.ratio)), member)
        self.n_fits_ = self.n_estimators * (self.boost_rounds or 1)

    def _probability(self, X: Any) -> np.ndarray:
        if self.voting == "soft":
            return self._mean_probability(X)
        votes = [member.predict(X) for member in self.estimators_]
        classes = len(self.classes_)
        return np.mean(votes if classes == 2 else [one_hot(own, classes) for own in votes], axis=0)
