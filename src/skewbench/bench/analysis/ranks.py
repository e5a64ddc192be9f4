"""Mean ranks over families, and which of their differences are significant."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from skewbench.bench.analysis.paired import compare
from skewbench.bench.analysis.significance import ALPHA, friedman, wilcoxon


@dataclass(frozen=True)
class Ranking:
    """`scores` is families × at least two methods, with no gaps."""

    scores: pd.DataFrame

    @cached_property
    def ranks(self) -> pd.Series:
        """Mean ranks, best first. Rank 1 is the highest score, and ties share their ranks."""
        return self.scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")

    @cached_property
    def p(self) -> float:
        """Whether the methods differ at all: Friedman's test, or Wilcoxon's for two."""
        values = self.scores.to_numpy()
        return friedman(values) if values.shape[1] > 2 else wilcoxon(values[:, 0] - values[:, 1])[0]

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair, better rank first, with Holm over all. A verdict also needs `p` < 0.05."""
        pairs = combinations(self.ranks.index, 2)
        table = compare({(a, b): self.scores[a] - self.scores[b] for a, b in pairs})
        return table if self.p < ALPHA else table.assign(verdict=0)

    def verdict(self, method: str, rival: str) -> int:
        """1 if `method` is significantly ahead, -1 if behind, else 0."""
        verdicts = self.pairs.verdict.to_dict()
        return int(verdicts.get((method, rival), 0) - verdicts.get((rival, method), 0))


def joined(ranks: pd.Series, differ: pd.DataFrame) -> pd.DataFrame:
    """Which pairs one bar may join: those with no difference anywhere between its ends."""

    def alike(*ends: float) -> bool:
        covered = ranks.index[ranks.between(min(ends), max(ends))]
        return not differ.loc[covered, covered].any(axis=None)

    table = [[alike(one, other) for other in ranks] for one in ranks]
    return pd.DataFrame(table, ranks.index, ranks.index)


def nemenyi(scores: pd.DataFrame) -> float:
    """The least difference of mean ranks that is significant by Nemenyi's test (Demšar, 2006)."""
    units, methods = scores.shape
    spread = np.sqrt(methods * (methods + 1) / (12 * units))
    return float(stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) * spread)
