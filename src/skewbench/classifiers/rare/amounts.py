"""Deciding by probability times amount."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from skewbench.data.amounts import amounts_at_stake, require_known_beforehand, usual_amount
from skewbench.data.files.frame_reader import FrameReader
from skewbench.errors import SkewbenchError, unknown
from skewbench.metrics import Curve, Metric, get_metric, threshold_on
from skewbench.review import Review


@dataclass(frozen=True)
class AmountReader:
    """Reads the column at `place` as amounts, whether or not it is a feature."""

    place: int
    reader: FrameReader
    usual: float

    @classmethod
    def fit(
        cls, frame: pd.DataFrame, column: Any, y: np.ndarray, reading: Mapping[str, Any] | None
    ) -> Self:
        """`column` is a name or a position."""
        places = {key: place for place, name in enumerate(frame) for key in (place, name)}
        if column not in places:
            raise unknown("column", str(column), map(str, frame))
        place = places[column]
        as_number = {**(reading or {}), "kinds": {0: "numeric"}, "drop": []}
        reader, read = FrameReader.fit(_alone(frame, place), reading=as_number)
        values = read.iloc[:, 0].to_numpy(float)
        require_known_beforehand(values, y, column)
        return cls(place, reader, usual_amount(values, column))

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        read = self.reader.read(_alone(frame, self.place))[0]
        return amounts_at_stake(read.iloc[:, 0].to_numpy(float), self.usual)


def _alone(frame: pd.DataFrame, place: int) -> pd.DataFrame:
    return frame.iloc[:, [place]].rename(columns=str)


def amount_goal(metric: Metric, *, has_amount: bool) -> Metric:
    """With an amount, the default metric stands for the amount saved."""
    if has_amount and metric.name == "mcc":
        metric = get_metric("amount_saved")
    if metric.review and metric.review.quota:
        raise SkewbenchError(
            f"A threshold cannot keep a capacity of {metric.review.quota}. Give a share of the "
            "rows, or use `skewbench.compare`."
        )
    if has_amount != (metric.review is not None):
        raise SkewbenchError(
            f"The goal is {metric.name}, and `amount` is {'given' if has_amount else 'missing'}. "
            "Give it together with a scoring such as 'amount_saved:5', or give neither."
        )
    return metric


def amount_threshold(review: Review, curve: Curve) -> float:
    """From the curve of probability times amount: the cost, or more to fill only the capacity."""
    share = review.share
    if review.is_unlimited:
        share = curve.tp[-1] / (curve.tp[-1] + curve.fp[-1])
    if share is None:
        return review.cost
    return max(review.cost, threshold_on(get_metric(f"recall_at_top:{share:.12g}"), curve))
