"""Ensembles of the task's classifier on undersamples, with the ratio tuned."""

from typing import Literal

from skewbench.classifiers.balance_cascade import BalanceCascadeClassifier
from skewbench.classifiers.self_paced import SelfPacedEnsembleClassifier
from skewbench.classifiers.under_bagging import UnderBaggingClassifier
from skewbench.evaluate.methods.task import Fitted, Setting, Task, of_ensemble, ratio_grid


def bagging(task: Task, kind: Literal["hard", "soft"], ratio: float) -> Fitted:
    model = UnderBaggingClassifier(
        task.classifier,
        n_estimators=task.members,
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
        n_estimators=task.members,
        ratio=ratio,
        cut=cut,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))


def self_paced(task: Task, ratio: float) -> Fitted:
    model = SelfPacedEnsembleClassifier(
        task.classifier, n_estimators=task.members, ratio=ratio, pos_label=1, random_state=task.seed
    )
    return of_ensemble(model.fit(task.X, task.y))
