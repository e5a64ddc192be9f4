"""The base class of our samplers."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type

from skewbench.reward.rows import take
from skewbench.sampling.problem import Problem, inherit_input_tags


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
        problem = Problem.from_fit(self, X, y, sample_weight)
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
        return inherit_input_tags(tags, self.estimator)
