"""Our variant of Trainable Undersampling."""

from typing import Literal

from skewbench.methods.searches import arguments, fitted, with_eq9
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.trainable import TrainableUnderSampler

grid = no_grid


def reward_of(task: Task) -> Literal["auto", "training"]:
    """The paper's protocol asks for the training score, so there every search is rewarded by it."""
    return "training" if task.protocol == "paper" else "auto"


def fit(task: Task) -> Fitted:
    sampler = TrainableUnderSampler(reward=reward_of(task), **arguments(task, eq9=True))
    return with_eq9(fitted(task, sampler.fit(task.X, task.y)), task, sampler, task.X, task.y)
