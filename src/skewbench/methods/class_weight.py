"""All rows, with the minority weighted up."""

from sklearn.utils.validation import has_fit_parameter

from skewbench.classifiers.cost_sensitive import class_weights
from skewbench.errors import NotApplicable
from skewbench.methods.task import Fitted, Task, ratio_grid

grid = ratio_grid


def fit(task: Task, ratio: float) -> Fitted:
    """`ratio` is the majority's total weight over the minority's."""
    if not has_fit_parameter(task.classifier, "sample_weight"):
        raise NotApplicable(f"{type(task.classifier).__name__} takes no weights.")
    small, large = task.counts
    minority = task.y == (task.y.sum() == small)
    weights = class_weights(minority, large / small / ratio)
    return Fitted(task.train(task.X, task.y, sample_weight=weights), 1, len(task.y))
