"""Mean ranks over families, and which of their differences are significant."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import pandas as pd

from skewbench.analysis.paired import compare
from skewbench.analysis.significance import ALPHA, friedman, wilcoxon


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
