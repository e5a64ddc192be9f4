"""The best of as many random subsets as the other searches get."""

from skewbench.methods.searches import arguments, fitted
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.random_search import RandomSearchUnderSampler

grid = no_grid


def fit(task: Task) -> Fitted:
    sampler = RandomSearchUnderSampler(**arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))
