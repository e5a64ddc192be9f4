"""Random undersampling and NearMiss, from imbalanced-learn."""

from imblearn.under_sampling import NearMiss, RandomUnderSampler

from skewbench.errors import NotApplicable
from skewbench.methods.task import Fitted, Task, on_rows, ratio_grid

grid = ratio_grid


def majority_target(task: Task, ratio: float) -> dict[int, int]:
    small, large = task.counts
    return {int(task.y.sum() > small): min(large, round(ratio * small))}


def fit(task: Task, kind: str, ratio: float) -> Fitted:
    target = majority_target(task, ratio)
    if kind == "rus":
        sampler = RandomUnderSampler(sampling_strategy=target, random_state=task.seed)
    else:
        sampler = NearMiss(sampling_strategy=target)
        if task.counts[0] < sampler.n_neighbors:
            raise NotApplicable(f"NearMiss needs 3 minority rows, and there are {task.counts[0]}.")
    sampler.fit_resample(task.X, task.y)
    kept = sampler.sample_indices_
    kept.sort()
    return on_rows(task, kept)
