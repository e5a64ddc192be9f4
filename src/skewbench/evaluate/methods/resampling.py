"""Undersampling and oversampling to a ratio, mostly by imbalanced-learn's samplers."""

import numpy as np
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE, RandomOverSampler
from imblearn.under_sampling import ClusterCentroids, NearMiss, RandomUnderSampler
from sklearn.cluster import KMeans, MiniBatchKMeans

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.task import Fitted, Setting, Task, on_rows, ratio_grid
from skewbench.sampling.hard_mining import HardMiningUnderSampler

# k-means costs rows × centroids, so large data gets mini-batches and only the low ratios.
LARGE_ROWS, MOST_CENTROIDS = 20_000, 5000


def cluster_grid(task: Task) -> list[Setting]:
    first, *others = ratio_grid(task)
    small, large = task.counts
    cheap = [s for s in others if large <= LARGE_ROWS or s["ratio"] * small <= MOST_CENTROIDS]
    return [first, *cheap]


def cluster(task: Task, ratio: float) -> Fitted:
    if task.counts[1] > LARGE_ROWS:
        means = MiniBatchKMeans(init="random", n_init=1, batch_size=4096, random_state=task.seed)
    else:
        means = KMeans(n_init=1, random_state=task.seed)
    sampler = ClusterCentroids(sampling_strategy=majority_target(task, ratio), estimator=means)
    X, y = sampler.fit_resample(task.X, task.y)
    return Fitted(task.train(round_to_categories(task, X), y), 1, len(y))


def majority_target(task: Task, ratio: float) -> dict[int, int]:
    """Every class but the smallest is cut to `ratio` times that one's size."""
    most, sizes = round(ratio * task.counts[0]), dict(enumerate(task.sizes))
    del sizes[task.smallest]
    return {label: min(size, most) for label, size in sizes.items()}


def undersample(task: Task, kind: str, ratio: float) -> Fitted:
    target = majority_target(task, ratio)
    if kind == "rus":
        sampler = RandomUnderSampler(sampling_strategy=target, random_state=task.seed)
    else:
        sampler = NearMiss(sampling_strategy=target)
        if task.counts[0] < sampler.n_neighbors:
            raise NotApplicable(f"NearMiss needs 3 minority rows, and there are {task.counts[0]}.")
    sampler.fit_resample(task.numeric.X, task.y)
    kept = sampler.sample_indices_
    kept.sort()
    return on_rows(task, kept)


def hard_mining(task: Task, ratio: float) -> Fitted:
    sampler = HardMiningUnderSampler(
        task.classifier, scoring=task.metric, ratio=ratio, pos_label=1, random_state=task.seed
    ).fit(task.X, task.y)
    return on_rows(task, sampler.sample_indices_, sampler.n_fits_)


NEIGHBOURS = 5
_SAMPLERS = {
    "ros": RandomOverSampler,
    "smote": SMOTE,
    "adasyn": ADASYN,
    "borderline_smote": BorderlineSMOTE,
    "smote_enn": SMOTEENN,
}


def oversampled(task: Task, kind: str, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The original rows, in order, and then the new ones; `smote_enn` drops some of each."""
    small, large = task.counts
    # Among many classes one is often tiny, and must not keep the others from being oversampled.
    neighbours = NEIGHBOURS if len(task.sizes) == 2 else max(1, min(NEIGHBOURS, small - 1))
    if kind != "ros" and small <= neighbours:
        raise NotApplicable(
            f"{kind.upper()} needs more than {neighbours} minority rows, but there are {small} "
            f"against {large}. Use `ros` or `class_weight`."
        )
    least = max(small, round(large / ratio))
    target = {k: least for k, n in enumerate(task.sizes) if n < least or k == task.smallest}
    shared = {"sampling_strategy": target, "random_state": task.seed}
    sampler = _SAMPLERS[kind](**shared)
    if kind == "smote_enn":
        sampler.set_params(smote=SMOTE(k_neighbors=neighbours, **shared))
    elif kind != "ros":
        sampler.set_params(**{"n_neighbors" if kind == "adasyn" else "k_neighbors": neighbours})
    try:
        X, y = sampler.fit_resample(task.X, task.y)
    except (RuntimeError, ValueError) as error:
        if "No samples will be generated" in str(error):
            raise NotApplicable(f"At ratio {ratio:g} ADASYN's new rows round to none.") from error
        if "belong to the majority" in str(error):
            raise NotApplicable("ADASYN needs a minority row with a majority neighbour.") from error
        raise
    return (X if kind == "ros" else round_to_categories(task, X)), y


def oversample(task: Task, kind: str, ratio: float) -> Fitted:
    X, y = oversampled(task, kind, ratio)
    return Fitted(task.train(X, y), 1, len(y))


def round_to_categories(task: Task, X: np.ndarray) -> np.ndarray:
    """Give each row one real category in each one-hot block, and each flag a real value."""
    X = np.array(X, dtype=float)
    for start, stop in task.blocks:
        if stop - start > 1:
            X[:, start:stop] = np.eye(stop - start)[X[:, start:stop].argmax(axis=1)]
    low, high = task.X.min(axis=0), task.X.max(axis=0)
    for column in np.flatnonzero(np.all((low == task.X) | (high == task.X), axis=0)):
        upper = X[:, column] > (low[column] + high[column]) / 2
        X[:, column] = np.where(upper, high[column], low[column])
    return X
