"""Undersampling to a ratio: at random, by NearMiss, by centroids or by hard mining."""

from imblearn.under_sampling import ClusterCentroids, NearMiss, RandomUnderSampler
from sklearn.cluster import KMeans, MiniBatchKMeans

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.synthetic import round_to_categories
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


def choose(task: Task, kind: str, ratio: float) -> Fitted:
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
