"""An ensemble whose members' rows are chosen by Trainable Undersampling."""

import time
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from skewbench.classifiers.ensemble import SubsetEnsemble
from skewbench.classwise import one_hot
from skewbench.errors import SkewbenchError, unknown
from skewbench.metrics import Metric
from skewbench.sampling.arguments import Scoring, check_count
from skewbench.sampling.policies.independent import MemberPolicy
from skewbench.sampling.problem import Problem, probability
from skewbench.sampling.search.ledger import Search, check_limits
from skewbench.sampling.search.loop import reinforce
from skewbench.sampling.search.objectives import (
    EnsembleReward,
    training_reward,
)
from skewbench.sampling.search.probes import Probes
from skewbench.sampling.search.training import (
    checked_learning_rate,
    choose_reward,
    row_margins,
    taught_probes,
)

FEWEST_FITS = 5  # for each member
# The ensemble reports the first of these that ended any member's search.
_STOP_REASONS = ("interrupted", "max_seconds", "patience", "max_fits")


@dataclass(eq=False, repr=False)
class TrainableBaggingClassifier(SubsetEnsemble):
    """Average models that are added one at a time, each on rows that REINFORCE picks for it.

    The policy sees how hard the members so far find each row. A subset's reward is the score of
    those members together with the subset's model; with a scorer in place of one of skewbench's
    metric names it is the score of that model alone. Ctrl-C keeps the members so far if it comes
    during a member's search, after the first batch of subsets; at other times it is raised.

    Parameters
    ----------
    n_estimators : int, default=10
    max_fits : int, default=2000
        The budget for everything, members included. They share it, and `max_seconds`, equally.
    reward : {"auto", "smoothed", "training"}, default="auto"
    learning_rate : float, optional
        Of the rows' own logits; by default 0.1.
    patience : int, optional
        End a member's search after this many fits without a better subset.
    estimator, scoring, episodes, max_seconds, pos_label, n_jobs, verbose, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.

    Attributes
    ----------
    estimators_, estimators_samples_ : list
        The members, which predict 1 for `pos_label_`, and the positions of their rows.
    reward_, best_score_, history_, n_fits_, stop_reason_
        As for the sampler. `best_score_` is the last member's reward, which for a metric of
        labels includes half the average precision.

    Notes
    -----
    A row's logit is linear in its rank by the members so far, for each class apart, plus a logit
    of its own. What the policy has learned carries over to the next member. For a metric of labels,
    probabilities within 0.15 of the threshold count in part on each side, and half the average
    precision is added, so that a member is also credited for improving the ranking.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(300, weights=[0.9], random_state=0)
    >>> model = TrainableBaggingClassifier(max_fits=200, random_state=0).fit(X, y)
    >>> len(model.estimators_), model.predict_proba(X).shape
    (10, (300, 2))
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    n_estimators: int = 10
    max_fits: int = 2000
    reward: Literal["auto", "smoothed", "training"] = "auto"
    episodes: int = 10
    learning_rate: float | None = None
    max_seconds: float | None = None
    patience: int | None = None
    pos_label: Any = None
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        check_count(self.n_estimators, "n_estimators")
        check_count(self.episodes, "episodes", least=2)
        if self.reward not in (rewards := ("auto", "smoothed", "training")):
            raise unknown("reward", str(self.reward), rewards)
        check_limits(self)
        size = self.n_estimators
        started = time.monotonic()
        if self.max_fits < (least := FEWEST_FITS * size + 10):
            raise SkewbenchError(f"{size} members need max_fits of at least {least}.")
        reward, self.n_fits_ = self._reward(problem)
        policy = MemberPolicy(
            problem.y, problem.rng, learning_rate=checked_learning_rate(self, 0.1)
        )
        self._start()
        histories = []
        reasons = set()
        summed: Any = 0.0
        for left in range(size, 0, -1):
            fits = self.n_fits_
            seconds = time.monotonic() - started
            search = self._member_search(reward, seconds, left)
            reinforce(policy, search, self.episodes)
            if search.best is None:  # every draw had too few rows for the classifier
                search.evaluate(np.ones((1, len(problem.y)), dtype=bool))
            rows = search.record(self)
            self.estimators_.append(member := problem.fit(rows))
            self.estimators_samples_.append(rows)
            self.n_fits_ = fits + search.fits + 1
            history = self.history_
            histories.append(
                history | {"fits": history["fits"] + fits, "seconds": history["seconds"] + seconds}
            )
            reasons.add(search.stop_reason)
            if search.stop_reason == "interrupted":
                break
            summed += probability(member, problem.X)
            policy.focus(summed)
            if isinstance(reward, EnsembleReward):
                reward.add(member)
        self.history_: dict[str, np.ndarray] = {
            key: np.concatenate([history[key] for history in histories]) for key in histories[0]
        }
        self.stop_reason_ = min(reasons, key=_STOP_REASONS.index)

    def _reward(self, problem: Problem) -> tuple[Any, int]:
        """The reward, and the fits that it took to prepare."""
        smoothed = choose_reward(self, problem, "smoothed") == "smoothed"
        if not isinstance(problem.scoring, Metric):
            return training_reward(problem), 0
        if not smoothed:
            real_rows = Probes(problem.X, one_hot(problem.y, len(problem.labels)))
            return EnsembleReward(problem, problem.scoring, real_rows), 0
        margins, margin_fits = row_margins(problem, self.max_fits)
        probes, teacher_fits = taught_probes(problem, self.max_fits, margins)
        return EnsembleReward(problem, problem.scoring, probes), margin_fits + teacher_fits

    def _member_search(self, reward: Any, seconds_spent: float, members_left: int) -> Search:
        """A search with an equal share of what is left, less the member's fit and one to spare."""
        search = Search.for_estimator(self, reward)
        search.max_fits = (self.max_fits - self.n_fits_) // members_left - 2
        if self.max_seconds is not None:
            search.max_seconds = max(self.max_seconds - seconds_spent, 1e-9) / members_left
        return search

    def _probability(self, X: Any) -> np.ndarray:
        return self._mean_probability(X)
