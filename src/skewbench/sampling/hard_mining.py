"""Undersampling followed by hard-example mining."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from skewbench.metrics import hardness, ranking_scores
from skewbench.reward.rows import take
from skewbench.sampling.arguments import Scoring, check_count, check_positive
from skewbench.sampling.base import RowSampler
from skewbench.sampling.problem import Problem


@dataclass(eq=False, repr=False)
class HardMiningUnderSampler(RowSampler):
    """Start from a random undersample and add the negatives that the model gets most wrong.

    Each round adds at most a quarter as many rows as there are positives. The round with the
    best score on all rows is kept.

    Parameters
    ----------
    estimator, scoring, pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    ratio : float, default=1
        Negatives for each positive at the start.
    rounds : int, default=5

    Attributes
    ----------
    sample_indices_, best_score_, n_fits_
        As for :class:`~skewbench.TrainableUnderSampler`.
    rounds_ : list of ndarray
        The rows of each round, the random start first.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.svm import SVC
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> len(HardMiningUnderSampler(SVC(), rounds=1, random_state=0).fit(X, y).rounds_)
    2
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "gmean"
    ratio: float = 1.0
    rounds: int = 5
    pos_label: Any = None
    random_state: Any = None

    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        check_positive(self.ratio, "ratio")
        check_count(self.rounds, "rounds", least=0)
        self.rounds_ = [problem.with_negatives(problem.draw(self.ratio))]
        scores = []
        while True:
            rows = self.rounds_[-1]
            model = problem.fit(rows)
            scores.append(problem.score(model))
            unused = np.setdiff1d(problem.negatives, rows)
            if len(scores) > self.rounds or len(unused) == 0:
                break
            wrong = unused[model.predict(take(problem.X, unused)) != problem.y[unused]]
            if len(wrong) == 0:
                break
            errors = hardness(problem.y[wrong], ranking_scores(model, take(problem.X, wrong)))
            ordered = problem.by_class(wrong[np.argsort(-errors, kind="stable")])
            added = [own[: -(-len(problem.positives) // 4)] for own in ordered]
            self.rounds_.append(np.union1d(rows, np.concatenate(added)))
        self.n_fits_ = len(scores)
        self.best_score_ = max(scores)
        return self.rounds_[int(np.argmax(scores))]
