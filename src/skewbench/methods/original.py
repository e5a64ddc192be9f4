"""No remedy: the classifier on all rows."""

from skewbench.methods.task import Fitted, Task, no_grid

grid = no_grid


def fit(task: Task) -> Fitted:
    return Fitted(task.train(task.X, task.y), 1, len(task.y))
