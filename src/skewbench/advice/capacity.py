"""Fill a capacity, also in each period, and although many rows have the same score.

Tied rows are ordered by lot. A row's lot is a hash of its own values, so its label depends on no
other row, and identical rows get the same label.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat

from skewbench.metrics import Curve, nearest_count
from skewbench.review import Quota


class TieBreak(BaseModel):
    """Rows that tie at `score`, between `floor` and the threshold, are flagged by a low lot."""

    score: FiniteFloat
    floor: FiniteFloat
    highest_lot: float = Field(ge=0, le=1)

    def admits(self, scores: np.ndarray, lots: np.ndarray) -> np.ndarray:
        return (scores > self.floor) & (lots <= self.highest_lot)


def draw_lots(columns: Mapping[str, Any] | pd.DataFrame) -> np.ndarray:
    """A number from 0 to 1 for each row."""
    table = pd.DataFrame({name: _canonical(np.asarray(columns[name])) for name in sorted(columns)})
    return pd.util.hash_pandas_object(table, index=False).to_numpy() / 2.0**64


def _canonical(values: np.ndarray) -> np.ndarray:
    """Equal values with equal bytes, however they were read."""
    if values.dtype.kind == "M":
        return values.astype("M8[s]").view(np.int64)
    if values.dtype.kind == "O":
        return np.where(pd.isna(values), "", values)
    return np.where(np.isnan(values), np.inf, values.astype(float) + 0.0)  # -0.0 becomes 0.0


def top_share(scores: np.ndarray, lots: np.ndarray, share: float) -> np.ndarray:
    """Flag the highest scores, as nearly that share of the rows as identical ones allow."""
    threshold, tie_break = capacity_rule(
        share, Curve.of(np.zeros(len(scores)), scores), scores, lots
    )
    flagged = scores > threshold
    return flagged | tie_break.admits(scores, lots) if tie_break else flagged


def whole_period_rows(quota: Quota, dates: np.ndarray) -> int:
    """The fewest rows that count as a whole period: half of what a quiet one had in training."""
    return max(int(np.quantile(quota.period_sizes(dates), 0.1) / 2), quota.count + 1)


def edge_score(share: float, curve: Curve) -> float:
    """The score of the last row that a capacity holds."""
    return float(curve.thresholds[_edge(share, curve)])


def capacity_rule(
    share: float, curve: Curve, scores: np.ndarray, lots: np.ndarray
) -> tuple[float, TieBreak | None]:
    """The threshold, and if need be the tie-break, that flag `share` of the rows of `curve`.

    `scores` and `lots` are the model's own for some rows. They show which lots a tie holds.
    """
    edge = _edge(share, curve)
    flagged = np.r_[0, curve.tp + curve.fp]
    ceiling, floor = curve.cuts[edge : edge + 2].tolist()
    tied_lots, sizes = np.unique(lots[(floor < scores) & (scores <= ceiling)], return_counts=True)
    parts = np.r_[0, sizes.cumsum() / sizes.sum()] if len(sizes) else np.array([0, 1])
    counts = flagged[edge] + parts * (flagged[edge + 1] - flagged[edge])
    admitted = nearest_count(counts, share * flagged[-1])
    if admitted == 0:
        return ceiling, None
    if admitted == len(parts) - 1:
        return floor, None
    highest_lot = tied_lots[admitted - 1 : admitted + 1].mean()
    return ceiling, TieBreak(score=curve.thresholds[edge], floor=floor, highest_lot=highest_lot)


def _edge(share: float, curve: Curve) -> int:
    flagged = curve.tp + curve.fp
    return int(np.searchsorted(flagged, share * flagged[-1]))
