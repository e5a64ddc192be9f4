"""What a rule catches, misses and falsely flags."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from skewbench.classwise import margins
from skewbench.metrics import Metric, confusion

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
    def of_each(cls, matrix: np.ndarray) -> list[Self]:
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

    def expected(self, rows: int, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """Where the recall, precision and share flagged of so many new rows will likely lie."""
        sizes = (round(rows * count / self.rows) for count in (self.positives, self.flagged))
        hits, tries = (
            (self.caught, self.caught, self.flagged),
            (self.positives, self.flagged, self.rows),
        )
        ranges = map(share_range, hits, tries, (*sizes, rows), [level] * 3)
        return dict(zip(("recall", "precision", "flagged"), ranges, strict=True))

    def reach(self, precision: float) -> Reach:
        """`short` is below `precision` by no more than chance explains, on enough flags to tell."""
        from scipy.stats import binomtest

        if not self.caught:
            return "out"
        low, high = binomtest(self.caught, self.flagged).proportion_ci(method="wilson")
        if high < precision or low < precision / 2:
            return "out"
        return "met" if self.caught >= precision * self.flagged - 1e-9 else "short"


def share_range(hits: int, tries: int, new: int, level: float) -> tuple[float, float]:
    """The share of hits in `new` tries. Both samples are uncertain, so it is beta-binomial."""
    rng, new = np.random.default_rng(0), max(new, 1)
    shares = rng.binomial(new, rng.beta(hits + 0.5, tries - hits + 0.5, 100_000)) / new
    low, high = np.quantile(shares, [(1 - level) / 2, (1 + level) / 2], method="inverted_cdf")
    return float(low), float(high)


def levels(metric: Metric, kind: str) -> list[float]:
    """The numbers in the name of a metric of this kind; none for any other metric.

    >>> from skewbench.metrics import get_metric
    >>> levels(get_metric("savings:1:20"), "savings"), levels(get_metric("mcc"), "savings")
    ([1.0, 20.0], [])
    """
    name, *numbers = metric.name.split(":")
    return [float(number) for number in numbers] if name == kind else []
