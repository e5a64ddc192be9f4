"""EUS, with the task's classifier and metric and no balance penalty."""

from skewbench.methods.searches import arguments, fitted
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.evolutionary import EvolutionaryUnderSampler

grid = no_grid


def fit(task: Task) -> Fitted:
    sampler = EvolutionaryUnderSampler(**arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))
