"""Split the log-odds of a calibrated probability among the features, from a typical row's.

A feature is a column that an encoding reads. A scorer's own contributions are on its own scale, and
start from the rows that it was fitted on, which after any sampling or weighting are not typical.

A date's parts and a text's terms are summed. A derived column, or the rate of a pair, is shared
equally by its two columns. A history feature goes to the column that it describes, or else to its
entity. Models of formats 1 and 2 have no typical row, and so no importances.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat
from scipy.special import expit, logsumexp

from skewbench.errors import unknown
from skewbench.models.calibration import Calibration
from skewbench.models.portable import PortableModel

BATCH_ROWS = 2000  # whose parts for every class and column are held at once
_SAMPLED_ROWS = 1000
_BASELINE = "baseline"
_TINY = 1e-300


class TypicalRow(BaseModel):
    """Means over a sample of the training rows, whatever the model made of them.

    Attributes
    ----------
    log_odds : list
        Of each class.
    parts : list of lists
        The scorer's own contributions, for each class and feature.
    scale : float
        The log-odds that a unit of those is worth.
    """

    log_odds: list[FiniteFloat]
    parts: list[list[FiniteFloat]]
    scale: FiniteFloat


@dataclass(frozen=True)
class ScorerParts:
    """What a scorer says of some rows, before a typical row is taken off.

    `parts` is (row, class, feature), and `logs` has the logs of the calibrated probabilities, up
    to a constant in each row. Of two classes, the first has 0 in both.
    """

    parts: np.ndarray
    logs: np.ndarray
    slope: float

    @classmethod
    def measure(
        cls, scorer: PortableModel, calibration: Calibration, sources: Sequence[Any], X: np.ndarray
    ) -> Self | None:
        """`sources` has the feature behind each column of `X`. None if the scorer cannot say."""
        if (parts := scorer.contributions(X)) is None:
            return None
        if parts.ndim == 2:
            parts = np.stack([np.zeros_like(parts), parts], axis=1)
        by_feature = by_column(parts, sources, list(dict.fromkeys(sources)))
        return cls(by_feature, calibration.logs(scorer.scores(X)), calibration.slope)

    def typical(self) -> TypicalRow:
        """The mean of these rows."""
        odds = log_odds(self.logs)
        means = self.parts.mean(axis=0)
        moves = odds - odds.mean(axis=0)
        unscaled = TypicalRow(log_odds=odds.mean(axis=0), parts=means.tolist(), scale=1)
        sums = self._against_rivals(unscaled).sum(axis=2)
        (scale,) = np.linalg.lstsq(sums.reshape(-1, 1), moves.ravel())[0]
        return unscaled.model_copy(update={"scale": float(scale)})

    def origin(self) -> TypicalRow:
        """The row that the scorer's own contributions start from. Any one row shows it."""
        logs = self.logs[:1] - self.slope * self.parts[:1].sum(axis=2)
        zeros = np.zeros(self.parts.shape[1:])
        return TypicalRow(log_odds=log_odds(logs)[0], parts=zeros.tolist(), scale=self.slope)

    def contributions(self, typical: TypicalRow) -> np.ndarray:
        """(row, class, feature). They add up to each class's log-odds less the typical row's.

        With many classes, or an average of probabilities, the log-odds are no plain sum of the
        parts. What that leaves over is shared in proportion to their sizes.
        """
        parts = self._against_rivals(typical)
        left_over = log_odds(self.logs) - typical.log_odds - parts.sum(axis=2)
        sizes = np.abs(parts)
        shares = sizes / (sizes.sum(axis=2, keepdims=True) + _TINY)
        return np.asarray(parts + left_over[..., None] * shares)

    def _against_rivals(self, typical: TypicalRow) -> np.ndarray:
        """Each class's parts less the others', which count by how likely they are."""
        parts = self.parts - typical.parts
        halfway = (expit(log_odds(self.logs)) + expit(typical.log_odds)) / 2 + _TINY
        rivals = halfway[:, None] * (1 - np.eye(halfway.shape[1]))
        rivals /= rivals.sum(axis=2, keepdims=True)
        return np.asarray(typical.scale * (parts - rivals @ parts))


def log_odds(logs: np.ndarray) -> np.ndarray:
    """Of each class against all the others."""
    others = np.where(np.eye(logs.shape[1], dtype=bool), -np.inf, logs[:, None])
    return np.asarray(logs - logsumexp(others, axis=2))


def sample_rows(weight: np.ndarray) -> np.ndarray:
    """The places of the rows to take a typical one from: all, or some drawn by their weight."""
    if len(weight) <= _SAMPLED_ROWS and np.ptp(weight) == 0:
        return np.arange(len(weight))
    # One from each of many equal stretches, so that every part of the table has its share.
    running = np.cumsum(weight, dtype=float)
    within = np.random.default_rng(0).random(_SAMPLED_ROWS)
    return running.searchsorted((np.arange(_SAMPLED_ROWS) + within) * running[-1] / _SAMPLED_ROWS)


def shares_of_all(contributions: np.ndarray) -> np.ndarray:
    """Each column's mean absolute contribution over the rows and the classes, as a share."""
    sizes = np.abs(contributions).mean(axis=(0, 1))
    return np.asarray(sizes / (sizes.sum() or 1))


def by_column(
    contributions: np.ndarray, behind: Sequence[Any], columns: Collection[Any]
) -> np.ndarray:
    """Sum the last axis into `columns`. `behind` has the column that each feature is made from."""
    places = {name: place for place, name in enumerate(columns)}
    sums = np.zeros((*contributions.shape[:-1], len(columns)))
    np.add.at(sums.T, [places[name] for name in behind], contributions.T)
    return sums


def place_of_class(label: Any, labels: np.ndarray) -> int:
    if label not in (known := labels.tolist()):
        raise unknown("label", str(label), map(str, known))
    return int(known.index(label))


def contributions_table(
    values: np.ndarray, baseline: np.ndarray, columns: Collection[Any], rows: Any
) -> pd.DataFrame:
    """With the index of the user's `rows`, if they have one."""
    name = _BASELINE
    while name in columns:
        name += "_"
    index = rows.index if isinstance(rows, pd.DataFrame) else None
    return pd.DataFrame(np.column_stack([values, baseline]), index, [*columns, name])
