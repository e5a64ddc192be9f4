"""A long search starts afresh when it has settled, since it would not leave that optimum again."""

from collections.abc import Callable

import numpy as np

from skewbench.sampling.search.ledger import Search
from skewbench.sampling.search.loop import Policy

ATTEMPT_FITS = 2000  # a further attempt is planned for so many, and needs them to be left
SETTLED_FITS = 300  # without a better subset; or half as many as it took to find the best


class Restarting:
    """`make(attempt, fits)` gives a new policy for a search of so many fits."""

    def __init__(self, make: Callable[[int, int], Policy], search: Search) -> None:
        self._make, self._search, self._attempt = make, search, 0
        self._policy = self._leader = make(0, search.budget.max_fits)
        self._began = self._improved = search.fits
        self._best = -np.inf

    def sample(self, episodes: int, progress: float) -> np.ndarray:
        fits, most = self._search.fits, self._search.budget.max_fits
        settled = fits - self._improved >= max(SETTLED_FITS, (self._improved - self._began) / 2)
        if settled and most - fits >= ATTEMPT_FITS:
            self._attempt += 1
            self._policy, self._best = self._make(self._attempt, ATTEMPT_FITS), -np.inf
            self._began = self._improved = fits
        own = (fits - self._began) / ATTEMPT_FITS if self._attempt else progress
        return self._policy.sample(episodes, own)

    def update(self, advantages: np.ndarray) -> None:
        self._policy.update(advantages)
        if self._search.latest > self._best:
            self._best, self._improved = self._search.latest, self._search.fits
        if self._best >= self._search.best_reward:
            self._leader = self._policy

    def likeliest(self) -> np.ndarray:
        """By the attempt that found the best subset."""
        return self._leader.likeliest()
