"""Ensembles on undersamples: of the task's classifier, and imbalanced-learn's own."""

from functools import partial
from typing import Literal

from imblearn.ensemble import BalancedRandomForestClassifier, RUSBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from skewbench.classifiers.balance_cascade import BalanceCascadeClassifier
from skewbench.classifiers.self_paced import SelfPacedEnsembleClassifier
from skewbench.classifiers.under_bagging import UnderBaggingClassifier
from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.task import Fitted, Setting, Task, of_ensemble, ratio_grid


def bagging(task: Task, kind: Literal["hard", "soft"], ratio: float) -> Fitted:
    model = UnderBaggingClassifier(
        task.classifier,
        n_estimators=task.budget.members,
        ratio=ratio,
        voting=kind,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))


def cascade_grid(task: Task) -> list[Setting]:
    """Each ratio with both ways to flag a row, which a ranking metric cannot tell apart."""
    cuts = ["thresholds"] if task.metric.ranks else ["thresholds", "half"]
    return [setting | {"cut": cut} for setting in ratio_grid(task) for cut in cuts]


def cascade(task: Task, ratio: float, cut: Literal["thresholds", "half"]) -> Fitted:
    model = BalanceCascadeClassifier(
        task.classifier,
        n_estimators=task.budget.members,
        ratio=ratio,
        cut=cut,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))


def self_paced(task: Task, ratio: float) -> Fitted:
    model = SelfPacedEnsembleClassifier(
        task.classifier,
        n_estimators=task.budget.members,
        ratio=ratio,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))


OWN_TREES = 100


def balanced(task: Task, kind: str) -> Fitted:
    # RUSBoost's default, stumps at rate 1, stops after a few rounds when a class is rare.
    boost = partial(RUSBoostClassifier, DecisionTreeClassifier(), learning_rate=0.1)
    ensemble = boost if kind == "boost" else BalancedRandomForestClassifier
    try:
        model = ensemble(n_estimators=OWN_TREES, random_state=task.seed).fit(task.X, task.y)
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        raise NotApplicable("RUSBoost's first tree is no better than chance.") from error
    return Fitted(model, len(model.estimators_), len(task.sizes) * task.counts[0])
