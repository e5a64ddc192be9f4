"""imbalanced-learn's balanced random forest and RUSBoost, on their own trees."""

from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier

from skewbench.errors import NotApplicable
from skewbench.methods.task import Fitted, Task

MEMBERS = 100


def fit(task: Task, kind: str) -> Fitted:
    ensemble = {"forest": BalancedRandomForestClassifier, "boost": RUSBoostClassifier}[kind]
    try:
        model = ensemble(n_estimators=MEMBERS, random_state=task.seed).fit(task.X, task.y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        raise NotApplicable("RUSBoost's first tree is no better than chance.") from error
    return Fitted(model, len(model.estimators_), 2 * task.counts[0])
