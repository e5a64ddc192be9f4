"""Compute the rewards of a batch of subsets on several cores."""

import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from typing import Any, Self

import numpy as np
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

from skewbench.errors import SkewbenchError

Reward = Callable[[np.ndarray], float]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_worker_reward: Reward


class RewardPool:
    """A context in which `map` gives the same rewards for any `n_jobs`.

    A reward whose `releases_gil` is true runs in threads. Any other is sent once to each of
    `n_jobs` processes. BLAS and OpenMP are held to one thread meanwhile, since rounding depends
    on the number. `n_jobs` of -1 means every core, -2 all but one, and None one.

    >>> with RewardPool(np.mean, None) as pool:
    ...     pool.map(np.array([[True, False], [True, True]]))
    array([0.5, 1. ])
    """

    def __init__(self, reward: Reward, n_jobs: int | None) -> None:
        if n_jobs is None:
            n_jobs = 1
        if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
            raise SkewbenchError(f"n_jobs must be 1 or more, or -1 for all cores, not {n_jobs!r}.")
        self._reward = reward
        self._workers = int(n_jobs if n_jobs > 0 else max(1, cpu_count() + 1 + n_jobs))
        self._threads = bool(getattr(reward, "releases_gil", False))
        self._executor: Any = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._cleanup.enter_context(_one_thread())
        if self._workers > 1 and self._threads:
            self._executor = ThreadPoolExecutor(self._workers - 1, initializer=_one_thread)
            self._cleanup.callback(self._executor.shutdown, cancel_futures=True)
        elif self._workers > 1:
            self._executor = ProcessPoolExecutor(
                self._workers, initializer=_adopt, initargs=(self._reward,), env=_ONE_THREAD
            )
            self._cleanup.callback(self._executor.shutdown, kill_workers=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._executor = None
        self._cleanup.close()

    def map(self, keeps: np.ndarray) -> np.ndarray:
        """The reward of each row of `keeps`."""
        if self._executor is None or len(keeps) == 0:
            return np.array([self._reward(keep) for keep in keeps], dtype=float)
        if self._threads:
            return self._map_in_threads(keeps)
        shares = np.array_split(keeps, min(self._workers, len(keeps)))
        futures = [self._executor.submit(_work, share) for share in shares]
        return np.concatenate([future.result() for future in futures])

    def _map_in_threads(self, keeps: np.ndarray) -> np.ndarray:
        """The caller works too. Each thread takes the next subset that no other has taken."""
        rewards = np.empty(len(keeps))
        waiting = iter(range(len(keeps)))

        def work() -> None:
            try:
                for index in waiting:
                    rewards[index] = self._reward(keeps[index])
            finally:
                list(waiting)  # After an error or Ctrl-C the other threads find nothing left.

        futures = [self._executor.submit(work) for _ in range(self._workers - 1)]
        work()
        for future in futures:
            future.result()
        return rewards


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _one_thread() -> Any:
    """OpenMP's limit holds only for the calling thread."""
    return _libraries().limit(limits=1)


def _adopt(reward: Reward) -> None:
    global _worker_reward
    _worker_reward = reward
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us.


def _work(keeps: np.ndarray) -> np.ndarray:
    return np.array([_worker_reward(keep) for keep in keeps], dtype=float)
