"""Replace the majority by k-means centroids, from imbalanced-learn."""

from imblearn.under_sampling import ClusterCentroids
from sklearn.cluster import KMeans, MiniBatchKMeans

from skewbench.methods.synthetic import snapped
from skewbench.methods.task import Fitted, Setting, Task, ratio_grid
from skewbench.methods.undersample import majority_target

# k-means costs rows × centroids, so large data gets mini-batches and only the low ratios.
LARGE_ROWS, MOST_CENTROIDS = 20_000, 5000


def grid(task: Task) -> list[Setting]:
    first, *others = ratio_grid(task)
    small, large = task.counts
    cheap = [s for s in others if large <= LARGE_ROWS or s["ratio"] * small <= MOST_CENTROIDS]
    return [first, *cheap]


def fit(task: Task, ratio: float) -> Fitted:
    if task.counts[1] > LARGE_ROWS:
        means = MiniBatchKMeans(init="random", n_init=1, batch_size=4096, random_state=task.seed)
    else:
        means = KMeans(n_init=1, random_state=task.seed)
    sampler = ClusterCentroids(sampling_strategy=majority_target(task, ratio), estimator=means)
    X, y = sampler.fit_resample(task.X, task.y)
    return Fitted(task.train(snapped(task, X), y), 1, len(y))
