"""Trainable Undersampling as published."""

from skewbench.methods.searches import arguments, fitted
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.trainable import TrainableUnderSampler

grid = no_grid


def fit(task: Task) -> Fitted:
    sampler = TrainableUnderSampler(variant="published", **arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))
