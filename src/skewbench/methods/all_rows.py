"""Methods that keep every row: no remedy, a threshold, or weights."""

from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.utils.validation import has_fit_parameter

from skewbench.classifiers.cost_sensitive import CostSensitiveClassifier, class_weights
from skewbench.errors import NotApplicable
from skewbench.methods.task import Fitted, Task
from skewbench.metrics import get_metric

FULL_GRID = 12
_ROUTES = {
    "parambath": "Weights of Parambath et al.",
    "calders": "AUC polynomial of Calders and Jaroszewicz.",
    "weight_search": "Our weight search.",
    "threshold_only": "Threshold only: the classifier takes no weights.",
}


def cost_sensitive(task: Task) -> Fitted:
    model = CostSensitiveClassifier(
        task.classifier,
        scoring=task.metric,
        cv=None if task.protocol == "paper" else task.folds(),
        n_weights=None if task.grid_size >= FULL_GRID else max(3, task.grid_size),
        pos_label=1,
        random_state=task.seed,
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=_ROUTES[model.route_])


def original(task: Task) -> Fitted:
    return Fitted(task.train(task.X, task.y), 1, len(task.y))


def threshold(task: Task) -> Fitted:
    """A ranking metric ignores the threshold, which is then tuned for MCC."""
    metric = get_metric("mcc") if task.metric.ranks else task.metric
    folds = task.folds()
    scorer = make_scorer(lambda y, predicted: metric(y, predicted))
    model = TunedThresholdClassifierCV(task.classifier, scoring=scorer, cv=folds)
    try:
        model.fit(task.X, task.y)
    except ValueError as error:
        if "constant predictions" not in str(error):
            raise
        raise NotApplicable(
            "The classifier gives all rows one score, so no threshold helps."
        ) from error
    return Fitted(model, len(folds) + 1, len(task.y))


def class_weight(task: Task, ratio: float) -> Fitted:
    """`ratio` is the majority's total weight over the minority's."""
    if not has_fit_parameter(task.classifier, "sample_weight"):
        raise NotApplicable(f"{type(task.classifier).__name__} takes no weights.")
    small, large = task.counts
    minority = task.y == (task.y.sum() == small)
    weights = class_weights(minority, large / small / ratio)
    return Fitted(task.train(task.X, task.y, sample_weight=weights), 1, len(task.y))
