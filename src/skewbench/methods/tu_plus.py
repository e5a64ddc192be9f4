"""Our variant of Trainable Undersampling."""

from typing import Literal

from skewbench.methods.searches import arguments, fitted
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.trainable import TrainableUnderSampler

grid = no_grid


def reward_of(task: Task) -> Literal["auto", "training"]:
    """The paper's protocol asks for the training score, so there every search is rewarded by it."""
    return "training" if task.inner_folds is None else "auto"


def fit(task: Task) -> Fitted:
    sampler = TrainableUnderSampler(reward=reward_of(task), **arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))
