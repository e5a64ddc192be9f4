"""Put together the reward, the search and the policy that an estimator's arguments ask for."""

import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skewbench.errors import SkewbenchError, needed, unknown
from skewbench.metrics import Metric
from skewbench.sampling.arguments import check_count, check_positive
from skewbench.sampling.labels import signed_hardness
from skewbench.sampling.policies.form import Form
from skewbench.sampling.policies.independent import RowPolicy
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import Search
from skewbench.sampling.search.loop import Policy, Restarting
from skewbench.sampling.search.objectives import (
    OutOfFoldReward,
    ProbeReward,
    subset_reward,
    training_reward,
)
from skewbench.sampling.search.probes import Probes, can_probe, make_probes

Reward = Literal["auto", "smoothed", "training", "out_of_fold"]
REWARDS = get_args(Reward)
TEACHER_TREES = 60
MARGIN_FITS = 4  # balanced models that break ties between rows' margins
LONG_STEP_FACTOR = 3
LARGE_ROWS = 20_000
VERY_LARGE_ROWS = 100_000


def prepare_plus(owner: Any, problem: Problem, groups: Any) -> tuple[Search, Policy]:
    """The fits that find the contested rows and teach the probes are charged to the budget."""
    check_count(owner.contested, "contested", least=0)
    started = time.monotonic()
    margins, spent = row_margins(problem, owner.max_fits)
    search = _search(owner, problem, groups, "smoothed", margins)
    search.charge(spent, started)
    rate = checked_learning_rate(owner, 0.3)

    def attempt(number: int, fits: int) -> RowPolicy:
        """Every other attempt takes longer steps, which suit a piecewise constant reward."""
        step = rate * (LONG_STEP_FACTOR if number % 2 else 1)
        return RowPolicy(
            problem.y,
            margins,
            problem.rng,
            contested=owner.contested,
            learning_rate=step,
            max_fits=fits,
        )

    policy = Restarting(attempt, search)
    search.evaluate(np.ones((1, len(problem.y)), dtype=bool))  # no sampling is a candidate too
    return search, policy


def prepare_published(owner: Any, problem: Problem, groups: Any) -> tuple[Search, Policy]:
    needed("torch")
    needed("numba")
    from skewbench.sampling.policies.published import PublishedPolicy, policy_features

    check_count(owner.n_components, "n_components")
    rows = len(problem.y)
    hidden = (50 if rows > VERY_LARGE_ROWS else 25) if owner.hidden is None else owner.hidden
    check_count(hidden, "hidden")
    search = _search(owner, problem, groups, "training", np.zeros(rows))
    form = Form.parse(owner.form)
    curriculum = form.adds_mistakes or rows > LARGE_ROWS
    seed = problem.next_seed()
    policy = PublishedPolicy(
        policy_features(problem.X, owner.n_components, seed, scaled=form.standardised),
        problem.y,
        problem.rng,
        form=form,
        wrong=_mistakes(problem, search, owner.episodes),
        hidden=hidden,
        learning_rate=checked_learning_rate(owner, 0.001),
        curriculum=curriculum if owner.curriculum is None else owner.curriculum,
    )
    return search, policy


def _mistakes(
    problem: Problem, search: Search, episodes: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Which training rows a subset's classifier gets wrong. Each answer is charged as a fit.

    The answer is no rows if the subset cannot be fitted, or if the next update needs the last fits.
    """
    on_all_rows = cache(lambda: subset_reward(problem))

    def wrong(keep: np.ndarray) -> np.ndarray:
        reward = on_all_rows()
        if not (reward.can_fit(keep) and search.allowed(1, reserve=episodes + 1)):
            return np.zeros(len(keep), dtype=bool)
        search.fits += 1
        scores = reward.scores(keep)
        return (scores > reward.cut if scores.ndim == 1 else scores.argmax(axis=1)) != problem.y

    return wrong


def checked_learning_rate(owner: Any, default: float) -> float:
    rate = default if owner.learning_rate is None else owner.learning_rate
    check_positive(rate, "learning_rate")
    return rate


def row_margins(problem: Problem, max_fits: int) -> tuple[np.ndarray, int]:
    """Each row's signed hardness by the model of all rows, and the fits that this took.

    Probabilities of trees and neighbours tie heavily, so a few balanced models refine them.
    """
    reward = subset_reward(problem)
    keeps = [np.ones(len(problem.y), dtype=bool)]
    if not reward.can_fit(keeps[0]):
        raise SkewbenchError(f"The classifier needs more than these {len(problem.y)} rows.")
    for _ in range(min(MARGIN_FITS, max_fits // 20) if reward.cut else 0):
        keeps.append(np.zeros(len(problem.y), dtype=bool))
        keeps[-1][problem.with_negatives(problem.draw(1))] = True
    scores = [reward.scores(keep) for keep in keeps if reward.can_fit(keep)]
    return signed_hardness(problem.y, np.mean(scores, axis=0)), len(scores)


def choose_reward(owner: Any, problem: Problem, preferred: str) -> str:
    """Check `owner.reward`, and set `owner.reward_` to the one in use."""
    if owner.reward not in REWARDS:
        raise unknown("reward", str(owner.reward), REWARDS)
    if problem.reward_rows is not None and owner.reward not in ("auto", "training"):
        raise SkewbenchError('reward_rows works only with reward="training".')
    smoothable = (
        isinstance(problem.scoring, Metric) and problem.reward_rows is None and can_probe(problem.X)
    )
    if owner.reward == "smoothed" and not smoothable:
        raise SkewbenchError(
            'reward="smoothed" needs finite numbers in at most 2,000 columns, and one of '
            'skewbench\'s metric names. Use reward="training".'
        )
    if owner.reward == "auto" and preferred == "smoothed" and not can_probe(problem.X):
        warnings.warn(
            "The smoothed reward needs finite numbers in at most 2,000 columns, so subsets are "
            'scored on the training rows. Pass reward="training" to say that you want this.',
            stacklevel=5,
        )
    automatic = preferred if smoothable else "training"
    owner.reward_ = automatic if owner.reward == "auto" else owner.reward
    return owner.reward_


def taught_probes(problem: Problem, max_fits: int, margins: np.ndarray) -> tuple[Probes, int]:
    """The smoothed reward's probes, and the fits that their teacher took."""
    trees = int(np.clip(max_fits // 10, 1, TEACHER_TREES))
    # These may read numbers as categories or counts, and refuse the values in between.
    inputs = get_tags(problem.estimator).input_tags
    needs_seen_values = (
        isinstance(problem.estimator, Pipeline) or inputs.positive_only or inputs.categorical
    )
    probes = make_probes(
        problem.X, problem.y, margins, trees, problem.rng, seen_values=needs_seen_values
    )
    return probes, trees + 1


def _search(
    owner: Any, problem: Problem, groups: Any, preferred: str, margins: np.ndarray
) -> Search:
    reward = choose_reward(owner, problem, preferred)
    started = time.monotonic()
    if reward == "training":
        return Search.for_estimator(owner, training_reward(problem))
    if reward == "out_of_fold":
        folds = problem.folds(owner.cv, groups)
        if owner.max_fits < (least := 5 * len(folds)):
            raise SkewbenchError(
                f"A reward over {len(folds)} folds needs max_fits of {least} or more."
            )
        return Search.for_estimator(owner, OutOfFoldReward(problem, folds))
    probes, spent = taught_probes(problem, owner.max_fits, margins)
    search = Search.for_estimator(owner, ProbeReward(problem, problem.named_metric(), probes))
    search.charge(spent, started)
    return search
