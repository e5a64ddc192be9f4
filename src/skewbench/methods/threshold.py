"""The classifier on all rows, with scikit-learn's tuned threshold."""

from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from skewbench.errors import NotApplicable
from skewbench.methods.task import Fitted, Task, no_grid
from skewbench.metrics import get_metric

grid = no_grid


def fit(task: Task) -> Fitted:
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
