"""Held-out scores side by side, with related data sets averaged into one family."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from skewbench.bench.analysis.significance import DIGITS

TASK = ["dataset", "classifier", "metric"]
LAST_PLACE = 1e-6


@dataclass(frozen=True)
class Panel:
    """A row for each task (data set, classifier, metric) and a column for each method.

    `scores` has NaN where a method gave no score. `charged` fills those cells with a little less
    than the task's lowest score, and has NaN only where the method was never run.
    """

    scores: pd.DataFrame
    charged: pd.DataFrame
    families: Mapping[str, str]

    @classmethod
    def of(cls, summary: pd.DataFrame, families: Mapping[str, str], column: str) -> "Panel":
        """A task on which no method scored says nothing about any, and is dropped."""
        run = summary[summary.status != "unavailable"].set_index([*TASK, "method"])
        scores = run[column].astype(float).unstack().dropna(how="all")
        lost = run.status.unstack().reindex_like(scores).notna() & scores.isna()
        charged = scores.mask(lost, scores.min(axis=1) - LAST_PLACE, axis=0)
        return cls(scores, charged, families)

    def where(self, **allowed: Collection[str]) -> "Panel":
        """Keep the tasks whose `dataset`, `classifier` or `metric` is among those given."""
        keep = pd.Series(True, self.scores.index)
        for level, names in allowed.items():
            keep &= self.scores.index.isin(names, level=level)
        return replace(self, scores=self.scores[keep], charged=self.charged[keep])

    def means(self, methods: Sequence[str]) -> pd.DataFrame:
        """Families × methods, over the tasks on which all of these methods were run."""
        return self.by_family(self.charged[list(methods)].dropna())

    def differences(self, method: str, rival: str) -> pd.Series:
        """`method` less `rival`, by family. Its own failures count against it; the rival's do not
        count for it."""
        return self.by_family((self.charged[method] - self.scores[rival]).dropna())

    def by_family(self, values: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
        by_dataset = values.groupby(level="dataset").mean()
        return by_dataset.groupby(by_dataset.index.map(self.families)).mean().round(DIGITS)
