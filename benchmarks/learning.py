"""Looks inside a trained policy of the published method."""

from typing import Any

import numpy as np

from skewbench import TrainableUnderSampler
from skewbench.sampling.problem import Problem
from skewbench.sampling.search.ledger import Search
from skewbench.sampling.search.loop import reinforce, standardise
from skewbench.sampling.search.training import prepare_published

DECIDED, BATCHES = 0.02, 20
TEACHER_FITS, LESSONS = 4000, 1000


def prepared(sampler: Any, X: np.ndarray, y: np.ndarray) -> tuple[Search, Any]:
    return prepare_published(sampler, Problem.from_fit(sampler, X, y), None)


def trained(sampler: Any, X: np.ndarray, y: np.ndarray) -> tuple[Any, Search]:
    """As `sampler.fit`, but the policy is kept."""
    search, policy = prepared(sampler, X, y)
    reinforce(policy, search, sampler.episodes)
    search.record(sampler)
    return policy, search


def signs(policy: Any, search: Search, episodes: int) -> dict[str, float]:
    """The share of rows that are all but `decided`, and the `agreement` of two batches' gradients.

    The latter is their mean cosine, which is the share of a gradient's square that is not noise.
    """
    gradients = []
    for _ in range(BATCHES):
        rewards = np.array([search.reward(keep) for keep in policy.sample(episodes, 0.99)])
        rollout = policy._last
        d_logits = standardise(rewards)[:, None] * (rollout.probabilities - rollout.kept)
        policy.network.backward(rollout, d_logits)
        gradients.append(np.concatenate([p.grad.ravel() for p in policy.network.parameters()]))
    units = np.array([g / np.linalg.norm(g) for g in gradients if g.any()])
    cosines = (units @ units.T)[np.triu_indices(len(units), 1)] if len(units) > 1 else [np.nan]
    decided = np.abs(rollout.probabilities - 0.5) > 0.5 - DECIDED
    return {"decided": float(decided.mean()), "agreement": float(np.mean(cosines))}


def taught(X: np.ndarray, y: np.ndarray, arguments: dict[str, Any]) -> dict[str, float]:
    """Can the network tell the rows of a good subset from the rest, when it is told which they are?

    It gets `tu_plus`'s subset as its labels, for as many updates as a search of 10,000 fits has.
    """
    teacher = TrainableUnderSampler(reward="training", max_fits=TEACHER_FITS, random_state=100)
    teacher.set_params(**arguments).fit(X, y)
    wanted = np.isin(np.arange(len(y)), teacher.sample_indices_)
    search, policy = prepared(teacher.set_params(variant="published"), X, y)
    for _ in range(LESSONS):
        policy.sample(1, 0)
        rollout = policy._last
        policy._step(policy._optimiser, rollout, rollout.probabilities - wanted[policy._order])
    return {
        "the subset's score": teacher.best_score_,
        "share of its dropped rows that the network drops": 1 - policy.likeliest()[~wanted].mean(),
        "score of the network's subset": search.reward(policy.likeliest()),
    }
