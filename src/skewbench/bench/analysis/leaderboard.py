"""Rank whole entries, each a classifier with a method, over data sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skewbench.bench.analysis.panel import LAST_PLACE
from skewbench.bench.analysis.significance import DIGITS

ENTRY = ["classifier", "method"]
RESAMPLES = 2000
FEWEST_RESAMPLED = 5  # even the whole range of four values misses their median one time in eight


def fold_means(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Data sets × entries. An entry that lacks a value in any fold has none."""
    keys = [rows[name] for name in ("dataset", *ENTRY)]
    known = values.astype(float).where(rows.status == "ok")
    return known.groupby(keys).mean(skipna=False).unstack(ENTRY)


@dataclass(frozen=True)
class Board:
    """`scores` is families × entries, and higher is better.

    An entry that was run and gave no score takes last place there, and is counted in `lost`.
    One that was never run has NaN, and is compared with each rival where both were run.
    """

    scores: pd.DataFrame
    lost: pd.Series

    @classmethod
    def of(cls, rows: pd.DataFrame, values: pd.Series, families: Mapping[str, str]) -> Self:
        """`rows` are those of results.csv for one metric, and `values` their scores."""
        rows = rows[rows.status != "unavailable"]
        scores = fold_means(rows, values[rows.index]).dropna(how="all")
        run = rows.groupby(["dataset", *ENTRY]).size().unstack(ENTRY).reindex_like(scores).notna()
        lost = run & scores.isna()
        scores = scores.mask(lost, scores.min(axis=1) - LAST_PLACE, axis=0)
        return cls(scores.groupby(scores.index.map(families)).mean().round(DIGITS), lost.sum())

    @property
    def relative(self) -> pd.DataFrame:
        """Each score as a share of the best one. For a negated loss, the best as a share of it."""
        shares = self.scores.div(self.scores.max(axis=1), axis=0)
        return 1 / shares if (self.scores.max() < 0).all() else shares

    def table(self) -> pd.DataFrame:
        """Best first. Intervals are 95%, from resampling the families, if there are enough."""
        count, entries = self.scores.shape
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        weights, values = np.vstack([np.ones(count), draws]), self.scores.to_numpy()
        wins = (np.sign(values[:, :, None] - values[:, None, :]) + 1) / 2
        beaten = 1 - np.nan_to_num(_means(weights, wins), nan=0.5)
        table = pd.DataFrame({"families": self.scores.count(), "lost": self.lost})
        for name, drawn in (
            ("rank", beaten.sum(axis=2) + 0.5),  # an entry ties with itself
            ("relative", _means(weights, self.relative.to_numpy())),
        ):
            table[name] = drawn[0]
            ends = np.nanquantile(drawn, [0.025, 0.975], 0)
            ends[:, table.families < FEWEST_RESAMPLED] = np.nan
            table[f"{name}_low"], table[f"{name}_high"] = ends
        table["win_rate"] = (entries - table["rank"]) / max(entries - 1, 1)
        return table.sort_values("rank", kind="stable")


def _means(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Over the first axis of `values`, without their gaps, for each row of weights."""
    with np.errstate(invalid="ignore"):
        sums = np.tensordot(weights, np.nan_to_num(values), 1)
        return sums / np.tensordot(weights, ~np.isnan(values), 1)
