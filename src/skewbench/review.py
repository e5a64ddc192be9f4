"""Which rows to review, where an amount is at stake or each period has a capacity.

Dates are seconds since 1970.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
from pydantic import BaseModel, Field

from skewbench.errors import NotApplicable

Period = Literal["hour", "day", "week", "month", "year"]

_QUOTA = re.compile(rf"([1-9]\d{{0,14}}) ?(?:/|an?|per|of) ?({'|'.join(get_args(Period))})")
_UNITS = {"hour": "h", "day": "D", "week": "W", "month": "M", "year": "Y"}
_MONDAY_TO_THURSDAY = np.timedelta64(3, "D")  # NumPy's weeks begin on a Thursday


def ranks_within(groups: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each row's place in its group, from 0: the highest first key first, then by the next.

    >>> ranks_within(np.array([1, 1, 2, 1]), np.array([0.2, 0.9, 0.1, 0.5])).tolist()
    [2, 0, 0, 1]
    """
    order = np.lexsort((*(-key.astype(float) for key in reversed(keys)), groups))
    in_order = groups[order]
    ranks = np.empty(len(order), dtype=int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    return ranks


def fair_lots(*columns: np.ndarray) -> np.ndarray:
    """A random order of the rows that is the same however they were sorted."""
    lots = np.empty(len(columns[0]), dtype=int)
    lots[np.lexsort(columns)] = np.random.default_rng(0).permutation(len(lots))
    return lots


class Quota(BaseModel, frozen=True):
    """A capacity of `count` rows in each calendar period. A week begins on Monday."""

    count: int = Field(ge=1)
    period: Period

    @classmethod
    def parse(cls, text: object) -> Self | None:
        """From "10/day" or "10 a day". Anything else gives None."""
        match = _QUOTA.fullmatch(str(text).strip())
        return cls(count=int(match[1]), period=match[2]) if match else None

    def __str__(self) -> str:
        return f"{self.count}/{self.period}"

    def periods(self, dates: np.ndarray) -> np.ndarray:
        """A whole number for each date's period, which rises with time."""
        moments = np.floor(dates).astype("M8[s]")
        if self.period == "week":
            moments += _MONDAY_TO_THURSDAY
        return moments.astype(f"M8[{_UNITS[self.period]}]").astype(np.int64)

    def period_sizes(self, dates: np.ndarray) -> np.ndarray:
        return np.unique(self.periods(dates), return_counts=True)[1]

    def places(self, dates: np.ndarray, table_dates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For some of a table's rows: each one's period, from 0, and each period's reviews.

        Where they are only a part of a period's rows, at a fold's edge or in a sample, they get
        that part of its capacity. A fraction is carried to the next period.
        """
        names, periods, held = np.unique(
            self.periods(dates), return_inverse=True, return_counts=True
        )
        table_names, sizes = np.unique(self.periods(table_dates), return_counts=True)
        sizes = sizes[np.searchsorted(table_names, names)]
        due = np.cumsum(np.minimum(self.count, sizes) * held / sizes)
        return periods, np.diff(np.floor(due + 1e-6), prepend=0).astype(int)


@dataclass(frozen=True)
class Stakes:
    """Some rows' amounts and dates, and the dates of all rows of their table."""

    amounts: np.ndarray | None = None
    dates: np.ndarray | None = None
    table_dates: np.ndarray | None = None

    def at(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            amounts=None if self.amounts is None else self.amounts[rows],
            dates=None if self.dates is None else self.dates[rows],
        )


class Review(BaseModel, frozen=True):
    """A review catches a positive row's amount or, unless `by_amount`, one positive.

    Every review has a `cost`, in the same unit. Rows are reviewed in the order of what they are
    expected to catch, while that exceeds the cost, up to a `share` of them or a `quota`.
    """

    by_amount: bool
    cost: float = Field(0, ge=0, allow_inf_nan=False)
    share: float | None = Field(None, gt=0, le=1)
    quota: Quota | None = None

    @property
    def is_unlimited(self) -> bool:
        """Then reviewing every row would be best, so as many are reviewed as are positive."""
        return not (self.cost or self.share or self.quota)

    def selection(self, threshold: str) -> str:
        """The rows that a model with this `threshold` flags, in words."""
        measure = "probability × amount" if self.by_amount else "probability"
        if not self.quota:
            return f"rows whose {measure} is above {threshold}"
        rows = "row" if self.quota.count == 1 else f"{self.quota.count:,} rows"
        limit = f", if that is above {self.cost:.3g}" if self.cost else ""
        return f"the {rows} of each {self.quota.period} with the highest {measure}{limit}"

    def require(self, stakes: Stakes) -> None:
        if self.by_amount and stakes.amounts is None:
            raise NotApplicable("This metric needs a data set with an `amount`.")
        if self.quota and stakes.dates is None:
            raise NotApplicable(f"A capacity of {self.quota} needs a `time` that holds dates.")

    def catch(self, probabilities: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
        """What reviewing each row is expected to catch. Given the labels, what it does catch."""
        if not self.by_amount:
            return probabilities.astype(float)
        assert amounts is not None
        return probabilities * amounts

    def places(self, y: np.ndarray, stakes: Stakes) -> tuple[np.ndarray, np.ndarray]:
        """Of held-out rows: each one's period, and the reviews that each period can have."""
        if self.quota:
            assert stakes.dates is not None and stakes.table_dates is not None
            return self.quota.places(stakes.dates, stakes.table_dates)
        count = y.sum() if self.is_unlimited else round((self.share or 1) * len(y))
        return np.zeros(len(y), dtype=int), np.array([count])

    def flags(self, probabilities: np.ndarray, y: np.ndarray, stakes: Stakes) -> np.ndarray:
        """The held-out rows that are reviewed. Ties go by lot."""
        expected = self.catch(probabilities, stakes.amounts)
        periods, places = self.places(y, stakes)
        lots = fair_lots(y, self.catch(y, stakes.amounts), expected, periods)
        return (ranks_within(periods, expected, lots) < places[periods]) & (expected > self.cost)

    def score(self, y: np.ndarray, flagged: np.ndarray, amounts: np.ndarray | None) -> float:
        """What the reviews save, less their cost, as a share of the loss without any."""
        at_stake = self.catch(y, amounts)
        if not at_stake.any():
            raise NotApplicable("No positive row of a test fold has an amount above 0.")
        saved = (at_stake - self.cost) @ flagged
        # Without amounts, the unit is a miss and a false alarm together.
        loss = at_stake.sum() * (1 if self.by_amount else 1 - self.cost)
        return float(saved / loss)
