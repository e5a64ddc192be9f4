"""The base classes of the classifiers that wrap another estimator."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skewbench.sampling.problem import Problem, checked_rows, inherit_input_tags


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
        problem = Problem.from_fit(self, X, y, sample_weight)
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
        return inherit_input_tags(tags, self.estimator)


class BinaryClassifier(LabelledClassifier):
    """A classifier whose method is defined for two classes only."""

    _binary = True
