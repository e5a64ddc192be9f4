"""The recall, precision and other shares that a stored model will give, with their ranges.

A range is centred on the held-out rows at the share that the stored threshold flags. It is
Jeffreys' interval, with a variance that allows for:

- chance, in the held-out rows and in the new batch;
- related rows, by Kish's design effect, and unequal amounts, by his effective number;
- the choice among pairs, which is made again without each fold. Half of what the chosen pair gains
  on that winner lowers the range, and half widens it. Pairs that were dropped early do not count;
- the final fit: the more it overfits, and the smaller the sample that it was compared on;
- with a time, as much drift as the tested periods showed beyond chance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from skewbench.advice.clusters import design_effect, intraclass_correlation, typical_size
from skewbench.advice.counts import Counts

# These two were set on the design seeds of benchmarks/ranges.py.
_PRIOR_UNITS = 3  # the weight of all rows' correlation beside that of the rows that are counted
_FEW_UNITS = 15  # with fewer on the rarer side of a share, the largest ones decide its spread
_BLOCK = 50_000


class Share(BaseModel):
    """A share, such as recall, as held-out rows gave it.

    Attributes
    ----------
    tries : float
        So many independent rows would make it as sure as it is.
    per_row : float
        The part of all rows that it is a share of: for recall, the positives.
    design_effect : float
        So many new rows say as much as one independent row.
    drift : float
        Its variance from one period to the next, over that of a single try.
    """

    value: float = Field(ge=0, le=1)
    tries: float = Field(gt=0)
    per_row: float = Field(gt=0)
    design_effect: float = Field(1, ge=1)
    drift: float = Field(0, ge=0)

    @classmethod
    def from_counts(cls, counts: Counts) -> dict[str, Self]:
        """As if the rows were independent, for an answer that was stored with nothing more."""
        tallies = {
            "flagged": (counts.flagged, counts.rows),
            "positives": (counts.positives, counts.rows),
            "recall": (counts.caught, counts.positives),
            "precision": (counts.caught, counts.flagged),
        }
        return {
            name: cls(value=hits / tries, tries=tries, per_row=tries / counts.rows)
            for name, (hits, tries) in tallies.items()
            if tries
        }

    def range(self, rows: int, level: float = 0.95) -> tuple[float, float]:
        """Where it will lie in so many new rows: Jeffreys' interval for both samples' variance."""
        from scipy.stats import beta, betabinom

        tail = (1 - level) / 2
        new = rows * self.per_row / self.design_effect
        tries = 1 / (1 / self.tries + self.drift)
        low, high = beta.interval(level, *self._posterior(1 / (1 / tries + 1 / new)))
        none, every = betabinom.pmf([0, np.ceil(new)], np.ceil(new), *self._posterior(tries))
        return 0.0 if none > tail else float(low), 1.0 if every > tail else float(high)

    def interval(self) -> tuple[float, float]:
        """Where the share itself lies: Jeffreys' 95% interval."""
        from scipy.stats import beta

        low, high = beta.interval(0.95, *self._posterior(self.tries))
        return min(float(low), self.value), max(float(high), self.value)

    def limits(self, tries: float, chance: float) -> tuple[float, float]:
        """What it passes in so many independent new tries with at most that chance.

        `range` is right on average. An alarm has to be rare for every number of tries, so this is
        the exact beta-binomial law. It makes no allowance for drift, which is what it should find.
        """
        from scipy.stats import betabinom

        new = max(int(tries), 1)
        # SciPy's own search for a quantile sums the masses anew at every step. They are summed in
        # blocks, or else they would take a hundred bytes for each row of a large file.
        ends = np.zeros(2)
        below = np.zeros(1)
        for start in range(0, new + 1, _BLOCK):
            hits = np.arange(start, min(start + _BLOCK, new + 1))
            below = below[-1] + betabinom.pmf(hits, new, *self._posterior(self.tries)).cumsum()
            ends += np.searchsorted(below, [chance / 2, 1 - chance / 2])
        low, high = ends / new
        return float(low), float(high)

    def _posterior(self, tries: float) -> tuple[float, float]:
        return self.value * tries + 0.5, (1 - self.value) * tries + 0.5


def effective_count(amounts: np.ndarray) -> float:
    """So many equal amounts would make a share of the total as sure as these do (Kish, 1965).

    >>> effective_count(np.array([5.0, 5, 5])), round(effective_count(np.array([1.0, 1, 98])), 2)
    (3.0, 1.04)
    """
    return float(amounts.sum() ** 2 / (amounts @ amounts))


@dataclass(frozen=True)
class HeldOut:
    """Held-out rows, as the stored rule would treat them.

    Attributes
    ----------
    flagged : ndarray
        From 0 to 1, since the edge may pass through a tie.
    units : ndarray, optional
        Codes that related rows share.
    periods : ndarray, optional
        Each row's fold, where those follow each other in time.
    lucky_catches : float
        The positives that the pair caught only because it was chosen on these rows.
    refit_spread : float
        The standard deviation, in log-odds, by which the final model may differ from the folds'.
    amounts : ndarray, optional
        What each row has at stake. Of that, `lucky_amount` was caught by luck in the same way.
    """

    positive: np.ndarray
    flagged: np.ndarray
    units: np.ndarray | None = None
    periods: np.ndarray | None = None
    lucky_catches: float = 0
    refit_spread: float = 0
    amounts: np.ndarray | None = None
    lucky_amount: float = 0

    def shares(self) -> dict[str, Share]:
        positive = self.positive.astype(float)
        flagged = self.flagged.astype(float)
        everyone = np.ones(len(positive))
        shares = {
            "flagged": (flagged, everyone, 0.0, self.refit_spread),
            "positives": (positive, everyone, 0.0, 0.0),
            "recall": (flagged, positive, self.lucky_catches, self.refit_spread),
            "precision": (positive, flagged, self.lucky_catches, self.refit_spread),
        }
        if self.amounts is not None:
            at_stake = positive * self.amounts
            # Few positives seldom show how long the tail is, so all rows' amounts have half a say.
            own = effective_count(at_stake)
            by_all_rows = effective_count(self.amounts) * positive.mean()
            per_unit = min(own, np.sqrt(own * by_all_rows)) / at_stake.sum()
            lucky = self.lucky_amount * per_unit
            shares["amount"] = (flagged, at_stake * per_unit, lucky, self.refit_spread)
        return {name: self.share(*parts) for name, parts in shares.items() if parts[1].any()}

    def share(
        self, hit: np.ndarray, tried: np.ndarray, lucky: float = 0, spread: float = 0
    ) -> Share:
        """Of the rows that are `tried`, those that are a `hit`."""
        tries = tried.sum()
        # The luck is itself a rough figure, so half of it moves the share and half widens it.
        luck = lucky / tries / 2
        value = float(np.clip(hit @ tried / tries - luck, 0, 1))
        effect = self._design_effect(hit, tried > 0, min(value, 1 - value) * tries)
        smoothed = (value * tries + effect / 2) / (tries + effect)
        of_one_try = smoothed * (1 - smoothed)
        variance = of_one_try * effect / tries + luck**2 + (spread * of_one_try) ** 2
        return Share(
            value=value,
            tries=of_one_try / variance,
            per_row=tries / len(tried),
            design_effect=effect,
            drift=self._between_periods(hit, tried, of_one_try * effect) / of_one_try,
        )

    def _design_effect(self, hit: np.ndarray, counted: np.ndarray, rarer_side: float) -> float:
        if self.units is None:
            return 1.0
        units = self.units[counted]
        sizes = np.bincount(units)
        size = sizes @ sizes / sizes.sum()
        evidence = rarer_side / size
        size += (typical_size(units) - size) * _FEW_UNITS / max(evidence, _FEW_UNITS)
        own = intraclass_correlation(hit[counted, None].round(), units)
        overall = intraclass_correlation(self.flagged[:, None].round(), self.units)
        correlation = np.average([own, overall], weights=[evidence, _PRIOR_UNITS])
        return max(design_effect(float(correlation), size), 1.0)

    def _between_periods(self, hit: np.ndarray, tried: np.ndarray, of_one_try: float) -> float:
        """The variance by which the next period will differ, beyond chance, from the mean."""
        if self.periods is None:
            return 0.0
        hits, tries = (np.bincount(self.periods, weights) for weights in (hit * tried, tried))
        shares = hits[tries > 0] / tries[tries > 0]
        if len(shares) < 2:
            return 0.0
        excess = shares.var(ddof=1) - np.mean(of_one_try / tries[tries > 0])
        return float(max(excess, 0) * (1 + 1 / len(shares)))
