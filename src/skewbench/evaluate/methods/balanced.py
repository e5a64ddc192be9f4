"""imbalanced-learn's balanced random forest and RUSBoost, on their own trees."""

from functools import partial

from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.task import Fitted, Task

MEMBERS = 100


def fit(task: Task, kind: str) -> Fitted:
    # RUSBoost's default, stumps at rate 1, stops after a few rounds when a class is rare.
    boost = partial(RUSBoostClassifier, DecisionTreeClassifier(), learning_rate=0.1)
    ensemble = boost if kind == "boost" else BalancedRandomForestClassifier
    try:
        model = ensemble(n_estimators=MEMBERS, random_state=task.seed).fit(task.X, task.y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        raise NotApplicable("RUSBoost's first tree is no better than chance.") from error
    return Fitted(model, len(model.estimators_), len(task.sizes) * task.counts[0])
