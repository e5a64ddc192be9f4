"""Class weights and a threshold, searched for the metric."""

from skewbench.classifiers.cost_sensitive import CostSensitiveClassifier
from skewbench.methods.task import Fitted, Task, no_grid

FULL_GRID = 12
_ROUTES = {
    "parambath": "Weights of Parambath et al.",
    "calders": "AUC polynomial of Calders and Jaroszewicz.",
    "weight_search": "Our weight search.",
    "threshold_only": "Threshold only: the classifier takes no weights.",
}

grid = no_grid


def fit(task: Task) -> Fitted:
    model = CostSensitiveClassifier(
        task.classifier,
        scoring=task.metric,
        cv=None if task.protocol == "paper" else task.folds(),
        n_weights=None if task.grid_size >= FULL_GRID else max(3, task.grid_size),
        pos_label=1,
        random_state=task.seed,
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=_ROUTES[model.route_])
