"""EUS, with the task's classifier and metric.

Both of the article's pulls towards a small subset are off, as the metric is the only goal. That
is also what gives the scores of Peng et al.
"""

from skewbench.methods.searches import arguments, fitted
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.sampling.evolutionary import EvolutionaryUnderSampler

grid = no_grid


def fit(task: Task) -> Fitted:
    sampler = EvolutionaryUnderSampler(drop_bias=False, **arguments(task))
    return fitted(task, sampler.fit(task.X, task.y))
