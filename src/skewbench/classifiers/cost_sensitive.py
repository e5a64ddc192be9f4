"""Cost-sensitive learning, by the route that suits the metric."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from skewbench.classifiers.base import BinaryClassifier
from skewbench.classifiers.differentiable import fine_tune, is_differentiable, soft_auc
from skewbench.errors import NotApplicable
from skewbench.metrics import Metric, best_threshold, ranking_scores
from skewbench.reward.rows import fit_weighted, take, weight_name
from skewbench.sampling.arguments import Scoring, check_count
from skewbench.sampling.problem import Problem

AUC_STEPS = 300
AUC_RATE = 0.01


@dataclass(eq=False, repr=False)
class CostSensitiveClassifier(BinaryClassifier):
    """Search class weights and a threshold for the metric.

    - F-measures: the weights of Parambath et al. (2014).
    - ROC AUC with a differentiable model: the polynomial of Calders and Jaroszewicz (2007).
    - Anything else: a log-spaced search of the weight ratio, which is our extension.
      A classifier that takes no weights has only its threshold tuned.

    Parameters
    ----------
    estimator, pos_label, random_state
        As for :class:`~skewbench.TrainableUnderSampler`.
    scoring : str, default="mcc"
        One of skewbench's metric names.
    cv : int, splitter, list of (train, test) indices or None, default=3
        Where weights and threshold are judged. A number means stratified folds that keep `groups`
        whole and each hold both classes. None judges them on the training rows.
    n_weights : int, optional
        How many weight ratios to try, at most. By default 19 for F-measures, else 17.

    Attributes
    ----------
    route_ : {"parambath", "calders", "weight_search", "threshold_only"}
    weight_ratio_ : float
        A positive's weight over a negative's.
    threshold_, n_fits_

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> X, y = make_classification(200, weights=[0.9], random_state=0)
    >>> CostSensitiveClassifier(scoring="f0.5", random_state=0).fit(X, y).route_
    'parambath'
    """

    estimator: Any = None
    _: KW_ONLY
    scoring: Scoring = "mcc"
    cv: Any = 3
    n_weights: int | None = None
    pos_label: Any = None
    random_state: Any = None

    def _fit(self, problem: Problem, groups: Any) -> None:
        metric = problem.named_metric()
        y = problem.y
        if metric.name == "roc_auc" and is_differentiable(problem.estimator):
            self._fit_auc(problem, metric)
            return
        self.route_, ratios = self._candidates(problem, metric)
        everything = np.arange(len(y))
        folds = [(everything, everything)] if self.cv is None else problem.folds(self.cv, groups)
        truth = np.concatenate([y[test] for _, test in folds])
        best = -np.inf
        for ratio in sorted(ratios, key=lambda ratio: abs(np.log(ratio))):
            models = [fit_at_ratio(problem, train, ratio) for train, _ in folds]
            pairs = zip(models, folds, strict=True)
            scores = np.concatenate(
                [ranking_scores(model, take(problem.X, test)) for model, (_, test) in pairs]
            )
            threshold = best_threshold(metric, truth, scores)
            if (score := metric(truth, scores if metric.ranks else scores > threshold)) > best:
                best = score
                self.weight_ratio_ = float(ratio)
                self.threshold_ = threshold
                self.estimator_ = models[0]
        self.n_fits_ = len(ratios) * len(folds)
        if self.cv is not None:
            self.estimator_ = fit_at_ratio(problem, everything, self.weight_ratio_)
            self.n_fits_ += 1

    def _fit_auc(self, problem: Problem, metric: Metric) -> None:
        y = problem.y
        self.estimator_ = fine_tune(
            problem, lambda z: -soft_auc(z, y), lambda z: metric(y, z), AUC_STEPS, AUC_RATE
        )
        self.threshold_ = best_threshold(metric, y, ranking_scores(self.estimator_, problem.X))
        self.route_ = "calders"
        self.weight_ratio_ = 1.0
        self.n_fits_ = 2

    def _candidates(self, problem: Problem, metric: Metric) -> tuple[str, np.ndarray]:
        if self.n_weights is not None:
            check_count(self.n_weights, "n_weights", least=3)
        if weight_name(problem.estimator) is None:
            if metric.ranks:
                raise NotApplicable(
                    f"{type(problem.estimator).__name__} takes no weights, and a threshold "
                    f"cannot change {metric.title}."
                )
            return "threshold_only", np.ones(1)
        if metric.beta is not None:
            # Weights 1 + beta² − t and t, for t evenly spaced; the middle t is unweighted.
            count = ((self.n_weights or 19) - 1) // 2 * 2 + 1
            shares = np.arange(1, count + 1) / (count + 1)
            return "parambath", (1 - shares) / shares
        imbalance = len(problem.negatives) / len(problem.positives)
        spaced = np.geomspace(0.25, 4 * imbalance, (self.n_weights or 17) - 2)
        return "weight_search", np.unique(np.r_[spaced, 1.0, imbalance])

    def _margin(self, X: Any) -> np.ndarray:
        return ranking_scores(self.estimator_, X) - self.threshold_


def class_weights(y: np.ndarray, ratio: float) -> np.ndarray:
    """Row weights with mean 1, which keeps the meaning of a penalty such as C."""
    weights = np.where(y == 1, ratio, 1.0)
    return weights / weights.mean()


def fit_at_ratio(problem: Problem, rows: np.ndarray, ratio: float) -> Any:
    if ratio == 1:
        return problem.fit(rows)
    weights = class_weights(problem.y[rows], ratio)
    if problem.sample_weight is not None:
        weights *= problem.sample_weight[rows]
    model = clone(problem.estimator)
    return fit_weighted(model, take(problem.X, rows), problem.y[rows], weights)
