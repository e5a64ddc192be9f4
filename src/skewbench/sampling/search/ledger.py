"""The bookkeeping of every subset search: budget, best subset and history."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from tqdm import tqdm

from skewbench.errors import SkewbenchError
from skewbench.reward.pool import RewardPool
from skewbench.sampling.arguments import check_count, check_positive


def check_limits(owner: Any) -> None:
    """Check the arguments by which an estimator limits its search."""
    check_count(owner.max_fits, "max_fits", least=5)
    if owner.max_seconds is not None:
        check_positive(owner.max_seconds, "max_seconds")
    if owner.patience is not None:
        check_count(owner.patience, "patience")


class Search:
    """Evaluates subsets within a budget and remembers the best. Its clock starts when it is made.

    `reward` maps a mask to a number and has `can_fit(mask)`. If one call fits several models,
    `reward.cost` says how many. A subset that cannot be fitted is charged too, so that every
    search ends. `patience` counts fits without a better subset.
    """

    def __init__(
        self,
        reward: Any,
        max_fits: int,
        max_seconds: float | None = None,
        patience: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.reward = reward
        self.max_fits = max_fits
        self.max_seconds = max_seconds
        self.patience = patience
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.cost = getattr(reward, "cost", 1)
        self.fits = 0
        self.best: np.ndarray | None = None
        self.best_reward = -np.inf
        self.latest = -np.inf  # the best reward of the last batch
        self.stop_reason = "max_fits"
        self._improved_at = 0
        self._started = time.monotonic()
        self._history: list[tuple[float, ...]] = []
        self._map: Callable[[np.ndarray], np.ndarray] = RewardPool(reward, None).map
        self._bar: Any = None

    @classmethod
    def for_estimator(cls, owner: Any, reward: Any) -> "Search":
        """A search within the limits that `owner`'s arguments set."""
        return cls(
            reward, owner.max_fits, owner.max_seconds, owner.patience, owner.n_jobs, owner.verbose
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        """Hold the workers. Ctrl-C ends the block early and keeps the best subset so far."""
        self._bar = tqdm(total=self.max_fits, unit="fit") if self.verbose else None
        try:
            with RewardPool(self.reward, self.n_jobs) as pool:
                self._map = pool.map
                yield
        except KeyboardInterrupt:
            if self.best is None:
                raise
            self.stop_reason = "interrupted"
            warnings.warn(
                f"Interrupted after {self.fits} fits; keeping the best subset so far.", stacklevel=2
            )
        finally:
            if self._bar is not None:
                self._bar.close()

    def charge(self, fits: int, since: float) -> None:
        """Count fits that were made in preparation, and the time since that began."""
        self.fits += fits
        self._started = min(self._started, since)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, by fits or by time."""
        by_time = self.seconds / (self.max_seconds or np.inf)
        return max(self.fits / self.max_fits, by_time)

    def allowed(self, wanted: int, reserve: int = 0) -> int:
        """How many of `wanted` subsets may be evaluated next, with `reserve` left for later."""
        if self.best is not None:
            if self.max_seconds is not None and self.seconds >= self.max_seconds:
                self.stop_reason = "max_seconds"
            elif self.patience is not None and self.fits - self._improved_at >= self.patience:
                self.stop_reason = "patience"
        if self.stop_reason != "max_fits":
            return 0
        return max(0, min(wanted, (self.max_fits - self.fits) // self.cost - reserve))

    def evaluate(self, keeps: np.ndarray, penalties: np.ndarray | float = 0.0) -> np.ndarray:
        """Return each mask's reward, less its penalty."""
        rewards = self._map(keeps) - penalties
        if np.isnan(rewards).any():
            raise SkewbenchError("The scorer returned NaN; make it return a number for any model.")
        self.fits += len(keeps) * self.cost
        self.latest = float(rewards.max())
        for index in np.argsort(-rewards, kind="stable"):
            if rewards[index] > self.best_reward and self.reward.can_fit(keeps[index]):
                self.best = keeps[index].copy()
                self.best_reward = float(rewards[index])
                self._improved_at = self.fits
        self._history.append((self.fits, self.seconds, rewards.mean(), self.best_reward))
        if self._bar is not None:
            self._bar.set_postfix(best=f"{self.best_reward:.4f}", refresh=False)
            self._bar.update(self.fits - self._bar.n)
        return rewards

    def record(self, owner: Any) -> np.ndarray:
        """Set the attributes that every search has on `owner`; return the best subset's rows."""
        if self.best is None:
            raise SkewbenchError(
                f"No subset with every class came up in {self.fits} fits; raise max_fits."
            )
        owner.best_score_ = self.best_reward
        owner.n_fits_ = self.fits
        owner.stop_reason_ = self.stop_reason
        columns = np.array(self._history).T
        owner.history_ = dict(zip(("fits", "seconds", "reward", "best"), columns, strict=True))
        return np.flatnonzero(self.best)
