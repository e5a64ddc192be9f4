"""Trainable Undersampling as published."""

from skewbench.methods.searches import arguments, fitted, with_eq9
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.trainable import TrainableUnderSampler

grid = no_grid


def fit(task: Task) -> Fitted:
    sampler = TrainableUnderSampler(variant="published", **arguments(task, eq9=True))
    return with_eq9(fitted(task, sampler.fit(task.X, task.y)), task, sampler, task.X, task.y)
