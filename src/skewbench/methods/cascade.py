"""BalanceCascade."""

from typing import Literal

from skewbench.classifiers.balance_cascade import BalanceCascadeClassifier
from skewbench.methods.task import Fitted, Setting, Task, of_ensemble, ratio_grid


def grid(task: Task) -> list[Setting]:
    """Each ratio with both ways to flag a row, which a ranking metric cannot tell apart."""
    cuts = ["thresholds"] if task.metric.ranks else ["thresholds", "half"]
    return [setting | {"cut": cut} for setting in ratio_grid(task) for cut in cuts]


def fit(task: Task, ratio: float, cut: Literal["thresholds", "half"]) -> Fitted:
    model = BalanceCascadeClassifier(
        task.classifier,
        n_estimators=task.members,
        ratio=ratio,
        cut=cut,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))
