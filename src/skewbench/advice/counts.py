"""What a rule catches, misses and falsely flags."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from skewbench.classwise import margins
from skewbench.metrics import confusion

Reach = Literal["met", "short", "out"]


class Counts(BaseModel):
    """Held-out rows, summed over the folds."""

    caught: int
    false_alarms: int
    missed: int
    cleared: int

    @classmethod
    def of(cls, y: np.ndarray, flagged: np.ndarray) -> Self:
        return cls(**dict(zip(cls.model_fields, confusion(y, flagged), strict=True)))

    @classmethod
    def per_class(cls, matrix: np.ndarray) -> list[Self]:
        """Each class of a confusion matrix against the rest."""
        right, true, given = margins(matrix)
        each = np.c_[right, given - right, true - right, true.sum() - true - given + right]
        return [cls(**dict(zip(cls.model_fields, row, strict=True))) for row in each.tolist()]

    @property
    def rows(self) -> int:
        return self.flagged + self.missed + self.cleared

    @property
    def flagged(self) -> int:
        return self.caught + self.false_alarms

    @property
    def positives(self) -> int:
        return self.caught + self.missed

    @property
    def recall(self) -> float:
        return self.caught / self.positives

    @property
    def precision(self) -> float | None:
        return self.caught / self.flagged if self.flagged else None

    def per_thousand(self, count: float) -> float:
        return 1000 * count / self.rows

    def reach(self, precision: float) -> Reach:
        """`short` is below `precision` by no more than chance explains, on enough flags to tell."""
        from scipy.stats import binomtest

        if not self.caught:
            return "out"
        low, high = binomtest(self.caught, self.flagged).proportion_ci(method="wilson")
        if high < precision or low < precision / 2:
            return "out"
        return "met" if self.caught >= precision * self.flagged - 1e-9 else "short"
