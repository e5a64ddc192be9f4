"""The training loop of every variant (Algorithm 1 of Peng et al.), and its restarts."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from skewbench.sampling.search.ledger import Search

ATTEMPT_FITS = 2000  # a further attempt is planned for so many, and needs them to be left
SETTLED_FITS = 300  # without a better subset; or half as many as it took to find the best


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


class Restarting:
    """A policy that starts afresh when it has settled, since it would not leave that optimum.

    `make(attempt, fits)` gives a new policy for a search of so many fits.
    """

    def __init__(self, make: Callable[[int, int], Policy], search: Search) -> None:
        self._make = make
        self._search = search
        self._attempt = 0
        self._policy = self._leader = make(0, search.max_fits)
        self._began = self._improved = search.fits
        self._best = -np.inf

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        fits = self._search.fits
        most = self._search.max_fits
        settled = fits - self._improved >= max(SETTLED_FITS, (self._improved - self._began) / 2)
        if settled and most - fits >= ATTEMPT_FITS:
            self._attempt += 1
            self._policy = self._make(self._attempt, ATTEMPT_FITS)
            self._best = -np.inf
            self._began = self._improved = fits
        own = (fits - self._began) / ATTEMPT_FITS if self._attempt else progress
        return self._policy.sample(episodes, own)

    def update(self, advantages: np.ndarray) -> None:
        self._policy.update(advantages)
        if self._search.latest > self._best:
            self._best = self._search.latest
            self._improved = self._search.fits
        if self._best >= self._search.best_reward:
            self._leader = self._policy

    def likeliest(self) -> np.ndarray:
        """The likeliest mask of the attempt that found the best subset."""
        return self._leader.likeliest()
