"""Methods that keep every row: no remedy, a threshold, weights, an average, or a metric's loss."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV

from skewbench.classifiers.cost_sensitive import CostSensitiveClassifier
from skewbench.classifiers.reinforced import ReinforcedClassifier
from skewbench.errors import NotApplicable
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.decision import DecisionRule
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
        n_weights=None if task.budget.grid_size >= FULL_GRID else max(3, task.budget.grid_size),
        pos_label=1,
        random_state=task.seed,
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=_ROUTES[model.route_])


def original(task: Task) -> Fitted:
    return Fitted(task.train(task.X, task.y), 1, len(task.y))


def logistic_average(task: Task) -> Fitted:
    """The plain mean of the classifier's probabilities and those of logistic regression."""
    if not hasattr(task.classifier, "predict_proba"):
        raise NotApplicable(f"{type(task.classifier).__name__} gives no probabilities to average.")
    logistic = LogisticRegression(**CLASSIFIERS["logistic"].params)
    model = VotingClassifier([("given", task.classifier), ("logistic", logistic)], voting="soft")
    return Fitted(model.fit(task.X, task.y), 2, len(task.y))


@dataclass(frozen=True)
class WithOffsets:
    """A model of many classes, with the rule that gives its labels."""

    model: Any
    rule: DecisionRule

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.model.classes_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return ranking_scores(self.model, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.rule.labels(self.predict_proba(X))


def offsets(task: Task) -> Fitted:
    X, y, folds = task.X, task.y, task.folds()
    scores = [ranking_scores(task.train(X[train], y[train]), X[test]) for train, test in folds]
    rule = DecisionRule.fit(
        task.metric, np.concatenate([y[test] for _, test in folds]), np.vstack(scores)
    )
    return Fitted(WithOffsets(task.train(X, y), rule), len(folds) + 1, len(y))


def threshold(task: Task) -> Fitted:
    """A ranking metric ignores the threshold, which is then tuned for MCC."""
    if len(task.sizes) > 2:
        return offsets(task)
    metric = get_metric("mcc") if task.metric.ranks else task.metric
    folds = task.folds()
    scorer = make_scorer(lambda y, predicted: metric(y, predicted))
    model = TunedThresholdClassifierCV(task.classifier, scoring=scorer, cv=folds)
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
        replay=lambda rows: task.train(task.X[rows], task.y[rows]),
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


STEPS = 500


def reinforced(task: Task) -> Fitted:
    """The paper's RL baseline. A budget below 500 fits shortens it to as many gradient steps."""
    steps = min(STEPS, task.budget.max_fits)
    model = ReinforcedClassifier(
        task.classifier, scoring=task.metric, steps=steps, pos_label=1, random_state=task.seed
    ).fit(task.X, task.y)
    return Fitted(model, model.n_fits_, len(task.y), message=f"{steps} gradient steps.")
