"""The training loop of every variant (Algorithm 1 of Peng et al.)."""

from typing import Protocol

import numpy as np

from skewbench.sampling.search.ledger import Search


class Policy(Protocol):
    """A distribution over subsets of the training rows."""

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        """Draw masks (episode, row). `progress` is the share of the budget that is spent."""

    def update(self, advantages: np.ndarray) -> None:
        """Make each of the last masks likelier in proportion to its advantage."""

    def likeliest(self) -> np.ndarray:
        """The mask that takes the likelier action at each row (Eq. 9)."""


def standardise(rewards: np.ndarray) -> np.ndarray:
    """Centre and scale. A reward of minus infinity counts as one spread below the others."""
    finite = rewards[np.isfinite(rewards)]
    if len(finite) == 0:
        return np.zeros(len(rewards))
    rewards = np.maximum(rewards, finite.min() - (np.ptp(finite) or 1.0))
    spread = rewards.std()
    return (rewards - rewards.mean()) / spread if spread > 1e-12 else np.zeros(len(rewards))


def reinforce(policy: Policy, search: Search, episodes: int) -> tuple[np.ndarray, float] | None:
    """Train the policy. Return Eq. 9's mask and its reward, or None if interrupted."""
    with search.running():
        while count := search.allowed(episodes, reserve=1):
            keeps = policy.sample(count, search.progress)
            rewards = search.evaluate(keeps)
            policy.update(standardise(rewards))
        likeliest = policy.likeliest()
        return likeliest, float(search.evaluate(likeliest[None])[0])
    return None
