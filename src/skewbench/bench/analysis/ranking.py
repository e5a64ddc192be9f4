"""Rank entrants over data sets. An entrant is a method, or a classifier with a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from skewbench.bench.analysis.significance import (
    ALPHA,
    DIGITS,
    compare,
    friedman,
    over_families,
    wilcoxon,
)

NOT_RUN = ("unavailable", "left_out", "not_recorded")
LAST_PLACE = 1e-6  # how far below a task's lowest score a failure counts


def by_task(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each data set and task, and a column for each entrant."""
    return cells.pivot(index=["dataset", "task"], columns="entrant", values=column)


@dataclass(frozen=True)
class Scores:
    """Tasks × entrants, where higher is better.

    `observed` has NaN wherever an entrant has no score. `penalised` gives it last place where it
    was run and failed, and has NaN only where it was never run.
    """

    observed: pd.DataFrame
    penalised: pd.DataFrame
    families: Mapping[str, str]

    @classmethod
    def from_cells(cls, cells: pd.DataFrame, column: str, families: Mapping[str, str]) -> Self:
        """`cells` has the columns dataset, task, entrant, status and `column`.

        A task on which no entrant scored says nothing about any, and is dropped.
        """
        run = cells[~cells.status.isin(NOT_RUN)]
        observed = by_task(run, column).astype(float).dropna(how="all")
        failed = by_task(run, "status").reindex_like(observed).notna() & observed.isna()
        penalised = observed.mask(failed, observed.min(axis=1) - LAST_PLACE, axis=0)
        return cls(observed, penalised, families)

    @property
    def failures(self) -> pd.Series:
        """The number of tasks on which each entrant was run and gave no score."""
        return self.penalised.count() - self.observed.count()

    def relative(self) -> Self:
        """Each score as a share of its task's best."""
        best = self.observed.max(axis=1)
        shares = self.penalised.div(best, axis=0)
        shares.loc[best < 0] = 1 / shares  # of negated losses: the lowest loss over its own
        shares.loc[best == 0] = 1 + self.penalised  # zero has no shares, so use the shortfall
        return replace(self, observed=shares.where(self.observed.notna()), penalised=shares)

    def complete(self, entrants: Sequence[str]) -> pd.DataFrame:
        """Families × these entrants, over the tasks on which all of them were run."""
        return self.by_family(self.penalised.reindex(columns=list(entrants)).dropna())

    def differences(self, entrant: str, rival: str) -> pd.Series:
        """`entrant` less `rival`, by family.

        Its own failures count against it, but the rival's do not count in its favour.
        """
        if entrant not in self.observed or rival not in self.observed:
            return pd.Series(dtype=float)
        return self.by_family((self.penalised[entrant] - self.observed[rival]).dropna())

    def by_family(self, values: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
        """Average over each data set's tasks, and then over related data sets."""
        by_dataset = values.groupby(level="dataset").mean()
        return by_dataset.groupby(by_dataset.index.map(self.families)).mean().round(DIGITS)


@dataclass(frozen=True)
class Ranking:
    """`scores` is families × entrants, where higher is better.

    An entrant with gaps is compared with each rival where both were run. The significance tests
    need scores without gaps. No interval reaches above the `ceiling`.
    """

    scores: pd.DataFrame
    ceiling: float = np.inf

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each entrant's mean `rank`, mean `score` and `win_rate`, best first.

        The columns that end in `_low` and `_high` are 95% intervals.
        """
        entrants = len(self.scores.columns)
        floor = 0 if self.scores.min(axis=None) >= 0 else -np.inf
        estimates = {
            "rank": over_families(self._family_ranks()).clip(1, entrants),
            "score": over_families(self.scores).clip(floor, self.ceiling),
        }
        table = pd.DataFrame({"families": self.scores.count()})
        for name, estimate in estimates.items():
            table[[name, f"{name}_low", f"{name}_high"]] = estimate.round(DIGITS).to_numpy()
        table["win_rate"] = (entrants - table["rank"]) / max(entrants - 1, 1)
        return table.sort_values("rank", kind="stable")

    def _family_ranks(self) -> pd.DataFrame:
        """One plus the rivals that beat an entrant in each family, where a tie counts half.

        A rival that is absent counts as it does on average. Its departures from that average weigh
        the more, the fewer families it has, so that they give the mean its true spread.
        """
        values = self.scores.to_numpy()
        losses = (1 - np.sign(values[:, :, None] - values[:, None, :])) / 2
        meetings = np.count_nonzero(~np.isnan(losses), axis=0)
        usual = np.where(meetings, np.nansum(losses, axis=0) / meetings.clip(1), 0.5)
        weights = meetings.diagonal()[:, None] / meetings.clip(1)
        counted = usual + weights * np.nan_to_num(losses - usual)
        ranks = counted.sum(axis=2) + 0.5  # the tie with itself gave the other half of 1
        return pd.DataFrame(ranks, self.scores.index, self.scores.columns).where(
            self.scores.notna()
        )

    @property
    def ranks(self) -> pd.Series:
        """Mean ranks, best first. Rank 1 is the highest score, and ties share their ranks."""
        return self.table["rank"]

    @property
    def leaders(self) -> list[str]:
        """The entrants with the best mean rank."""
        return list(self.ranks.index[self.ranks == self.ranks.min()])

    @cached_property
    def p(self) -> float:
        """Whether the entrants differ at all: Friedman's test, or Wilcoxon's for two."""
        values = self.scores.to_numpy()
        return friedman(values) if values.shape[1] > 2 else wilcoxon(values[:, 0] - values[:, 1])[0]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair, better rank first, with Holm over all. A verdict also needs `p` < 0.05."""
        pairs = combinations(self.ranks.index, 2)
        table = compare({(a, b): self.scores[a] - self.scores[b] for a, b in pairs})
        return table if self.p < ALPHA else table.assign(verdict=0)

    def verdict(self, entrant: str, rival: str) -> int:
        """1 if `entrant` is significantly ahead, -1 if behind, else 0."""
        verdicts = self.pairs.verdict.to_dict()
        return int(verdicts.get((entrant, rival), 0) - verdicts.get((rival, entrant), 0))

    def far_apart(self, entrant: str, rival: str) -> bool:
        """Whether their mean ranks differ by more than the critical difference."""
        return abs(self.ranks[entrant] - self.ranks[rival]) > self.critical_difference

    @cached_property
    def critical_difference(self) -> float:
        """The least significant difference of mean ranks, by Nemenyi's test (Demšar, 2006)."""
        families, entrants = self.scores.shape
        spread = np.sqrt(entrants * (entrants + 1) / (12 * families))
        return float(stats.studentized_range.ppf(1 - ALPHA, entrants, np.inf) * spread)
