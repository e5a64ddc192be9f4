"""Methods that keep every row: no remedy, a threshold, or weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from skewbench.classifiers.cost_sensitive import CostSensitiveClassifier
from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.offsets import Rule
from skewbench.reward.rows import weight_name

FULL_GRID = 12
_ROUTES = {
    "parambath": "Weights of Parambath et al.",
    "calders": "AUC polynomial of Calders and Jaroszewicz.",
    "weight_search": "Our weight search.",
    "threshold_only": "Threshold only: the classifier takes no weights.",
}


def cost_sensitive(task: Task) -> Fitted:
    model = CostSensitiveClassifier(
        task.classifier,
        scoring=task.metric,
        cv=None if task.protocol == "paper" else task.folds(),
        n_weights=None if task.grid_size >= FULL_GRID else max(3, task.grid_size),
        pos_label=1,
        random_state=task.seed,
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=_ROUTES[model.route_])


def original(task: Task) -> Fitted:
    return Fitted(task.plain(task.X, task.y), 1, len(task.y))


@dataclass(eq=False, repr=False)
class Plain(ClassifierMixin, BaseEstimator):
    """A task's classifier, whose fits scikit-learn's tuner then shares with other methods."""

    train: Callable[[np.ndarray, np.ndarray], Any]
    estimator: Any

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.train, self.estimator)

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.model_ = self.train(X, y)
        self.classes_ = self.model_.classes_
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict", "predict_proba", "decision_function"):
            raise AttributeError(name)
        return getattr(vars(self).get("model_", self.estimator), name)


@dataclass(frozen=True)
class Decided:
    """A model of many classes, with the rule that gives its labels."""

    model: Any
    rule: Rule

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.model.classes_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return ranking_scores(self.model, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.rule(self.predict_proba(X))


def offsets(task: Task) -> Fitted:
    X, y, folds = task.X, task.y, task.folds()
    scores = [ranking_scores(task.plain(X[train], y[train]), X[test]) for train, test in folds]
    rule = Rule.fit(task.metric, np.concatenate([y[test] for _, test in folds]), np.vstack(scores))
    return Fitted(Decided(task.plain(X, y), rule), len(folds) + 1, len(y))


def threshold(task: Task) -> Fitted:
    """A ranking metric ignores the threshold, which is then tuned for MCC."""
    if len(task.sizes) > 2:
        return offsets(task)
    metric = get_metric("mcc") if task.metric.ranks else task.metric
    folds = task.folds()
    scorer = make_scorer(lambda y, predicted: metric(y, predicted))
    model = TunedThresholdClassifierCV(Plain(task.plain, task.classifier), scoring=scorer, cv=folds)
    try:
        model.fit(task.X, task.y)
    except ValueError as error:
        if "constant predictions" not in str(error):
            raise
        raise NotApplicable(
            "The classifier gives all rows one score, so no threshold helps."
        ) from error
    return Fitted(
        model,
        len(folds) + 1,
        len(task.y),
        replay=lambda rows: task.plain(task.X[rows], task.y[rows]),
    )


def class_weight(task: Task, ratio: float) -> Fitted:
    """`ratio` is the majority's total weight over the minority's.

    The weight of a class in between is the same power of its rarity.
    """
    if weight_name(task.classifier) is None:
        raise NotApplicable(f"{type(task.classifier).__name__} takes no weights.")
    small, large = task.counts
    rarity = np.log(large / np.array(task.sizes))
    powers = rarity / rarity.max() if small < large else np.arange(len(rarity)) == 1
    weights = ((large / small / ratio) ** powers)[task.y]
    return Fitted(task.train(task.X, task.y, weights / weights.mean()), 1, len(task.y))
