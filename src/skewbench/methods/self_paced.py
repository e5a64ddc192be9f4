"""Self-paced Ensemble, with its ratio tuned like its rivals'."""

from skewbench.classifiers.self_paced import SelfPacedEnsembleClassifier
from skewbench.methods.task import Fitted, Task, of_ensemble, ratio_grid

grid = ratio_grid


def fit(task: Task, ratio: float) -> Fitted:
    model = SelfPacedEnsembleClassifier(
        task.classifier, n_estimators=task.members, ratio=ratio, pos_label=1, random_state=task.seed
    )
    return of_ensemble(model.fit(task.X, task.y))
