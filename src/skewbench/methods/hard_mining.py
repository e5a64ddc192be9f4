"""Undersampling, then adding the negatives that the model gets wrong."""

from skewbench.methods.task import Fitted, Task, on_rows, ratio_grid
from skewbench.sampling.hard_mining import HardMiningUnderSampler

grid = ratio_grid


def fit(task: Task, ratio: float) -> Fitted:
    sampler = HardMiningUnderSampler(
        task.classifier, scoring=task.metric, ratio=ratio, pos_label=1, random_state=task.seed
    ).fit(task.X, task.y)
    return on_rows(task, sampler.sample_indices_, sampler.n_fits_)
