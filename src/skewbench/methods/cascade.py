"""BalanceCascade."""

from skewbench.methods.task import Fitted, Task, of_ensemble, ratio_grid
from skewbench.sampling.balance_cascade import BalanceCascadeClassifier

grid = ratio_grid


def fit(task: Task, ratio: float) -> Fitted:
    model = BalanceCascadeClassifier(
        task.classifier, n_estimators=task.members, ratio=ratio, pos_label=1, random_state=task.seed
    )
    return of_ensemble(model.fit(task.X, task.y))
