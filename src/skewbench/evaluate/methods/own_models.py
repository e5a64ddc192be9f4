"""`RareEventClassifier` as a method. It brings its own model, and reads the ordinal encoding."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from skewbench.classifiers.rare_event import RareEventClassifier
from skewbench.evaluate.methods.task import Fitted, Task


@dataclass(frozen=True)
class LogOdds:
    """Its scores before any threshold, so that one fit serves every metric."""

    model: RareEventClassifier
    flags_above_zero = True

    @property
    def classes_(self) -> np.ndarray:
        return self.model.classes_

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.model._log_odds(X, warn=False)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        odds = self.decision_function(X)
        return softmax(odds, axis=1) if odds.ndim == 2 else expit(odds[:, None] * [-1, 1])

    def predict(self, X: np.ndarray) -> np.ndarray:
        odds = self.decision_function(X)
        return odds.argmax(axis=1) if odds.ndim == 2 else (odds > 0).astype(int)


def rare_event(task: Task) -> Fitted:
    encoded = {"kinds": dict.fromkeys(range(task.X.shape[1]), "numeric")}  # so nothing is inferred
    model = RareEventClassifier(
        categorical=task.categorical,
        reading=encoded,
        monotonic_cst=dict(enumerate(task.directions)),
        random_folds=task.groups is None and task.time is None,  # the task has settled that
        pos_label=1,
        verbose=False,
        random_state=task.seed,
    ).fit(task.X, task.y, groups=task.groups, time=task.time)
    kept = len(model.sample_indices_)
    return Fitted(LogOdds(model), model.n_fits_, kept, out_of_fold=model.out_of_fold_)
