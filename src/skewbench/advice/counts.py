"""What a rule catches, misses and falsely flags."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from skewbench.classwise import margins
from skewbench.metrics import confusion
from skewbench.review import fair_lots, ranks_within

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


class AmountCaught(BaseModel):
    """Of the amount that positive rows have `at_stake`, what so many `reviews` have `caught`.

    `cost` is that of them all. `by_largest` is what as many reviews catch of the largest amounts.
    """

    at_stake: float
    caught: float
    reviews: int
    cost: float
    by_largest: float

    @classmethod
    def tally(
        cls,
        y: np.ndarray,
        flagged: np.ndarray,
        amounts: np.ndarray,
        periods: np.ndarray,
        review_cost: float,
    ) -> Self:
        """The largest amounts get as many reviews in each of the `periods` as the flags did."""
        periods = np.unique(periods, return_inverse=True)[1]
        ranks = ranks_within(periods, amounts, fair_lots(y, amounts, periods))
        is_largest = ranks < np.bincount(periods, flagged)[periods]
        at_stake = y * amounts
        return cls(
            at_stake=at_stake.sum(),
            caught=at_stake @ flagged,
            reviews=flagged.sum(),
            cost=review_cost * flagged.sum(),
            by_largest=at_stake @ is_largest,
        )

    def sentences(self) -> str:
        digits = 0 if self.at_stake >= 1000 else 2
        reviews = "1 review catches" if self.reviews == 1 else f"{self.reviews:,} reviews catch"
        text = (
            f"{reviews} {self.caught:,.{digits}f} of the {self.at_stake:,.{digits}f} at stake "
            f"({self.caught / self.at_stake:.1%}). Spent on the largest amounts, they would catch "
            f"{self.by_largest:,.{digits}f} ({self.by_largest / self.at_stake:.1%})."
        )
        if self.cost:
            text += (
                f" The reviews cost {self.cost:,.{digits}f}, which leaves "
                f"{self.caught - self.cost:,.{digits}f} saved."
            )
        return text
