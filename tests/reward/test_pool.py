import os
import signal
import threading

import numpy as np
import psutil
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from skewbench.errors import SkewbenchError
from skewbench.metrics import get_metric
from skewbench.reward.pool import RewardPool
from skewbench.reward.subset import SubsetReward

KEEPS = np.random.default_rng(0).random((7, 100)) < 0.6


@pytest.mark.parametrize(("fast", "n_jobs"), [(True, None), (True, 3), (True, -1), (False, 2)])
def test_any_number_of_jobs_gives_the_same_rewards(fast, n_jobs):
    X, y = make_classification(100, flip_y=0.2, random_state=0)
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    reward = SubsetReward(tree, X, y, get_metric("roc_auc"), fast=fast)
    with RewardPool(reward, n_jobs) as pool:
        for keeps in (KEEPS, KEEPS[:1], KEEPS[:0]):
            assert pool.map(keeps).tolist() == [reward(keep) for keep in keeps]


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_a_thread_passes_through(error):
    def reward(keep):
        if np.array_equal(keep, KEEPS[3]):
            raise error
        return 0.0

    reward.releases_gil = True
    before = set(threading.enumerate())
    with pytest.raises(error), RewardPool(reward, 2) as pool:
        pool.map(KEEPS)
    assert set(threading.enumerate()) <= before


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_busy_processes():
    parent = os.getpid()

    def reward(keep):
        if keep.all():
            os.kill(parent, signal.SIGINT)
            threading.Event().wait(600)
        return os.getpid()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), RewardPool(reward, 2) as pool:
            workers = {int(pid) for pid in pool.map(KEEPS)}
            pool.map(np.ones((1, 100), bool))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert parent not in workers and not any(map(psutil.pid_exists, workers))


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_names_a_bad_number_of_jobs(n_jobs):
    with pytest.raises(SkewbenchError, match="n_jobs"):
        RewardPool(np.mean, n_jobs)
