"""Our ensemble, with each member's rows learned in turn."""

from copy import copy
from typing import Any

import numpy as np

from skewbench.classifiers.trainable_bagging import TrainableBaggingClassifier
from skewbench.methods.searches import arguments, record, within
from skewbench.methods.task import Fitted, Task, no_grid, of_ensemble, on_rows
from skewbench.methods.tu_plus import reward_of

grid = no_grid


def fit(task: Task) -> Fitted:
    budget = arguments(task, task.members)
    budget["max_fits"] += task.members  # the classifier counts its own members
    model = TrainableBaggingClassifier(n_estimators=task.members, reward=reward_of(task), **budget)
    model.fit(task.X, task.y)

    def replay(rows: np.ndarray) -> Any:
        again = copy(model)
        subsets = (within(kept, rows, task.y) for kept in model.estimators_samples_)
        again.estimators_ = [on_rows(task, subset).model for subset in subsets]
        return again

    return of_ensemble(model, replay=replay, replay_fits=task.members, **record(task, model))
