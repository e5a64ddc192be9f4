"""Models on random undersamples: by hard votes (EasyEnsemble), or by mean probability."""

from typing import Literal

from skewbench.classifiers.under_bagging import UnderBaggingClassifier
from skewbench.methods.task import Fitted, Task, of_ensemble, ratio_grid

grid = ratio_grid


def fit(task: Task, kind: Literal["hard", "soft"], ratio: float) -> Fitted:
    model = UnderBaggingClassifier(
        task.classifier,
        n_estimators=task.members,
        ratio=ratio,
        voting=kind,
        pos_label=1,
        random_state=task.seed,
    )
    return of_ensemble(model.fit(task.X, task.y))
