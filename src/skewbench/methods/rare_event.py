"""`RareEventClassifier`, on the native view."""

from typing import Any

from skewbench.classifiers.rare_event import RareEventClassifier
from skewbench.methods.task import Fitted, Task


def fit(task: Task, **variant: Any) -> Fitted:
    model = RareEventClassifier(
        scoring=task.metric,
        categorical=task.categorical,
        pos_label=1,
        verbose=False,
        random_state=task.seed,
        **variant,
    ).fit(task.X, task.y, groups=task.groups, time=task.time)
    return Fitted(model, model.n_fits_, len(model.sample_indices_), retuned=model.with_scoring)
