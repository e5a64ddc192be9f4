"""What our samplers share, and what our classifiers share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skewbench.metrics import ranking_scores
from skewbench.reward.rows import take
from skewbench.sampling.problem import Problem, checked_rows, default_estimator


def probability(model: Any, X: Any) -> np.ndarray:
    """Of class 1, or of each of many. A model with none gives its squashed decision function."""
    if len(getattr(model, "classes_", ())) > 2:
        return ranking_scores(model, X)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    return expit(model.decision_function(X))


def _inherit_input_tags(tags: Any, estimator: Any) -> Any:
    inner = get_tags(default_estimator() if estimator is None else estimator).input_tags
    tags.input_tags.allow_nan, tags.input_tags.sparse = inner.allow_nan, inner.sparse
    return tags


class RowSampler(BaseSampler):
    """An imbalanced-learn sampler that returns some of the given rows, unchanged and in order."""

    # With metadata routing, the groups that a splitter gets are honoured here too.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__fit_resample: ClassVar = {"groups": True}
    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    estimator: Any

    @abstractmethod
    def _select(self, problem: Problem, groups: Any) -> np.ndarray:
        """Return the indices to keep, in increasing order."""

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, reward_rows: Any = None
    ) -> Self:
        """Choose the rows and store their positions in `sample_indices_`.

        `sample_weight` goes to the estimator. Rows that share a value of `groups` share a fold
        wherever the sampler makes folds. `reward_rows`, indices or a mask, limits the rows on
        which subsets are scored, for example to the real ones among oversampled rows.
        """
        if getattr(y, "ndim", 1) == 2 and y.shape[1] > 1:  # a column for each class
            y = check_target_type(np.asarray(y))
        problem = Problem.of(self, X, y, sample_weight)
        if reward_rows is not None:
            problem = replace(problem, reward_rows=np.arange(len(problem.y))[reward_rows])
        self.sample_indices_ = self._select(problem, groups)
        self.pos_label_ = problem.pos_label
        counts = np.bincount(problem.y[self.sample_indices_], minlength=len(problem.labels))
        self.sampling_strategy_ = dict(zip(problem.labels.tolist(), counts.tolist(), strict=True))
        return self

    def fit_resample(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, reward_rows: Any = None
    ) -> tuple[Any, Any]:
        """Choose the rows and return them, in the containers and labels that they came in."""
        rows = self.fit(X, y, sample_weight, groups, reward_rows).sample_indices_
        return take(X, rows), take(y, rows)

    def _fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        return self.fit_resample(X, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return _inherit_input_tags(tags, self.estimator)


class LabelledClassifier(ClassifierMixin, BaseEstimator):
    """A classifier in the user's labels, over one that calls the positive class 1.

    A subclass defines `_fit` and one of `_probability` and `_margin`, for the positive class or
    for each of many.
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    _binary = False
    estimator: Any

    @abstractmethod
    def _fit(self, problem: Problem, groups: Any) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        problem = Problem.of(self, X, y, sample_weight)
        self._fit(problem, groups)
        self.pos_label_ = problem.pos_label
        self.classes_ = np.sort(problem.labels)
        return self

    @available_if(lambda self: hasattr(self, "_probability"))
    def predict_proba(self: Any, X: Any) -> np.ndarray:
        positive = self._probability(self._rows(X))
        if positive.ndim == 2:
            return positive
        return np.column_stack([1 - positive, positive])[:, :: self._sign]

    @available_if(lambda self: hasattr(self, "_margin"))
    def decision_function(self: Any, X: Any) -> np.ndarray:
        return self._margin(self._rows(X)) * self._sign

    def predict(self: Any, X: Any) -> np.ndarray:
        X = self._rows(X)
        has_margin = hasattr(self, "_margin")
        scores = self._margin(X) if has_margin else self._probability(X)
        if scores.ndim == 2:
            return self.classes_[scores.argmax(axis=1)]
        flagged = scores > 0 if has_margin else scores >= 0.5
        return self.classes_[:: self._sign][flagged.astype(int)]

    @property
    def _sign(self) -> int:
        return -1 if self.classes_[0] == self.pos_label_ else 1

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return checked_rows(self, X, reset=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._binary
        return _inherit_input_tags(tags, self.estimator)


class BinaryClassifier(LabelledClassifier):
    """One whose method is made for two classes."""

    _binary = True
