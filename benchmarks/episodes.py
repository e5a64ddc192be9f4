"""Time an episode, which is to fit on a subset and score on all rows, plainly and by fast path."""

import os
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from imblearn.metrics import geometric_mean_score
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.timing import GROWTH, Row, compare
from skewbench.data.load import load_dataset
from skewbench.errors import Unavailable
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.encoding import OneHotEncoding, OrdinalEncoding
from skewbench.models.head import TwoLayerHead
from skewbench.reward.fast import memo
from skewbench.reward.pool import RewardPool
from skewbench.reward.subset import SubsetReward

Data = tuple[np.ndarray, np.ndarray]


def _trapezoid(y: np.ndarray, scores: np.ndarray) -> float:
    precision, recall, _ = metrics.precision_recall_curve(y, scores)
    return metrics.auc(recall, precision)


# For each data set: its scaling, our metric, and the same metric as a library computes it.
RECIPES: dict[str, tuple[str, str, Callable[..., float]]] = {
    "credit_fraud": ("none", "auprc_trapezoid", _trapezoid),
    "sms_spam": ("none", "f0.5", partial(metrics.fbeta_score, beta=0.5)),
    "two_gaussians": ("none", "f1", metrics.f1_score),
    "vehicle": ("robust", "gmean", geometric_mean_score),
    "page_blocks": ("robust", "mcc", metrics.matthews_corrcoef),
    "retinopathy": ("standard", "roc_auc", metrics.roc_auc_score),
}


@dataclass(frozen=True)
class Episode:
    """Subsets keep 90% of the positives, and each of `shares` of the negatives in turn."""

    title: str
    dataset: str
    estimator: Any
    shares: tuple[float, ...]


TREE = DecisionTreeClassifier(max_depth=4, random_state=0)
KNN = KNeighborsClassifier(7)
PAGE_SVM = SVC(C=100, gamma=0.01)


def _logistic(C: float) -> LogisticRegression:
    return LogisticRegression(C=C, max_iter=1000, tol=1e-6)


EPISODES = (
    Episode("tree of depth 4, credit fraud, 70% kept", "credit_fraud", TREE, (0.7,)),
    Episode("tree of depth 4, credit fraud, 1% kept", "credit_fraud", TREE, (0.01,)),
    Episode("logistic regression, SMS", "sms_spam", _logistic(100), (0.14, 0.5, 0.9)),
    Episode("logistic regression, Two Gaussians", "two_gaussians", _logistic(1), (0.02, 0.15, 0.7)),
    Episode("kNN, Two Gaussians", "two_gaussians", KNN, (0.02, 0.15, 0.7)),
    Episode("RBF SVM, Vehicle", "vehicle", SVC(C=100, gamma=1 / 18), (0.3, 0.6, 0.9)),
    Episode("RBF SVM, Page blocks", "page_blocks", PAGE_SVM, (0.1, 0.5, 0.9)),
    Episode("MLP head, retinopathy", "retinopathy", TwoLayerHead(alpha=30), (0.37, 0.6, 0.9)),
)


def episode_rows(mirror: Path | None) -> Iterator[Row]:
    loaded: dict[str, Data] = {}
    for episode in EPISODES:
        try:
            if episode.dataset not in loaded:
                loaded = {episode.dataset: load(episode.dataset, mirror)}
        except Unavailable as reason:
            yield Row(f"Episode, {episode.title}", skipped=str(reason))
        else:
            yield time_episode(episode, *loaded[episode.dataset])


def load(name: str, mirror: Path | None = None) -> Data:
    with patch.dict(os.environ, {"SKEWBENCH_MIRROR": str(mirror)} if mirror else {}):
        dataset = load_dataset(name)
    train = np.ones(len(dataset.y), bool) if dataset.is_test is None else ~dataset.is_test
    table = dataset.X[train]
    ordinal = OrdinalEncoding.fit(table, dataset.kinds, text_terms="words")
    return OneHotEncoding.fit(ordinal, table, scaling=RECIPES[name][0])(table), dataset.y[train]


def subsets(y: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    draws = np.random.default_rng(0).random((len(shares), len(y)))
    return draws < np.where(y == 1, 0.9, np.array(shares)[:, None])


def time_episode(episode: Episode, X: np.ndarray, y: np.ndarray) -> Row:
    _, name, library_metric = RECIPES[episode.dataset]
    metric, keeps, estimator = get_metric(name), subsets(y, episode.shares), episode.estimator
    torch.set_num_threads(1)
    with threadpool_limits(1):
        if isinstance(estimator, TwoLayerHead):
            estimator = estimator.warmed(X, y)
        reward = SubsetReward(estimator, X, y, metric)

        def plain() -> np.ndarray:
            models = [clone(estimator).fit(X[keep], y[keep]) for keep in keeps]
            outputs = [ranking_scores(m, X) if metric.ranks else m.predict(X) for m in models]
            return np.array([library_metric(y, output) for output in outputs])

        def fast() -> np.ndarray:
            return np.array([reward(keep) for keep in keeps])

        gap = np.abs(plain() - fast()).max()
        slow, quick = (seconds / len(keeps) for seconds in compare(plain, fast))
    note = f"rewards differ by at most {gap:.4f}"
    return Row(f"Episode, {episode.title}", slow, quick, note=note)


def parallel_rows() -> Iterator[Row]:
    """Batches of ten episodes, as a search draws them, by the wall clock."""
    X, y = load("page_blocks")
    keeps = subsets(y, (0.7,) * 10)
    for title, fast in (("fast path in threads", True), ("general path in processes", False)):
        reward = SubsetReward(PAGE_SVM, X, y, get_metric("mcc"), fast=fast)
        with RewardPool(reward, 1) as one, RewardPool(reward, 2) as two:
            if not np.array_equal(one.map(keeps), two.map(keeps)):
                raise RuntimeError("Two jobs gave other rewards than one.")
            times = compare(
                partial(one.map, keeps), partial(two.map, keeps), seconds=1, clock=time.perf_counter
            )
        work = f"n_jobs=2 against 1, RBF SVM, Page blocks, {title}"
        yield Row(work, *times, note="identical rewards")


def growth_rows() -> Iterator[Row | str]:
    """Two Gaussians at 1:50 with ten times the rows. Caches allow for a little over tenfold."""
    yield GROWTH
    for title, estimator, n, width in (
        ("tree", TREE, 28_000, 29),
        ("logistic regression", _logistic(1), 51_000, 2),
        ("kNN", KNN, 51_000, 2),
    ):
        with threadpool_limits(1):
            small, small_bytes = _traced(estimator, n, width)
            large, large_bytes = _traced(estimator, 10 * n, width)
            times = compare(large, small)
        work = f"{n:,} rows, {title}"
        yield Row(f"{work}, time", *times)
        yield Row(f"{work}, memory", large_bytes / 1e6, small_bytes / 1e6, "MB")


def _traced(estimator: Any, n: int, width: int) -> tuple[Callable[[], float], int]:
    """An episode on `n` rows, and the peak memory of its set-up and one call."""
    random = np.random.default_rng(n)
    X, y = random.normal(size=(n, width)), (random.random(n) < 1 / 51).astype(np.int8)
    X[:, 0] += 2 * y
    (keep,) = subsets(y, (0.7,))
    SubsetReward(estimator, X[:2000], y[:2000], get_metric("f1"))(keep[:2000])  # Loads kernels.
    memo.forget()
    tracemalloc.start()
    try:
        episode = partial(SubsetReward(estimator, X, y, get_metric("f1")), keep)
        episode()
        return episode, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
