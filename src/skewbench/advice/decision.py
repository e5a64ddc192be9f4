"""decision.json: all that the page and the terminal say about a comparison."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import logit
from scipy.stats import binomtest

from skewbench.advice.by_group import GroupFigures
from skewbench.advice.candidates import CandidateScore
from skewbench.advice.counts import AmountCaught, Counts, Reach
from skewbench.advice.drivers import Driver
from skewbench.advice.guarantee import Guarantee
from skewbench.advice.ranges import Share
from skewbench.classwise import one_hot
from skewbench.data.history.features import History
from skewbench.evaluate.predictions import columns_named
from skewbench.files import read_json, report_corruption
from skewbench.folder import DECISION
from skewbench.metrics import Curve
from skewbench.models.calibration import calibrate
from skewbench.review import fair_lots, ranks_within

_THRESHOLDS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
_SHARES = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
_FEWEST_REVIEWED = 10
_TOLERANCE = 1.3  # on the odds
_CURVE_POINTS = 200


class Bin(BaseModel):
    """Rows of similar probability: its mean, and their share of positives."""

    rows: int
    predicted: float
    observed: float

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        test = binomtest(round(self.observed * self.rows), self.rows)
        low, high = test.proportion_ci(level, method="exact")
        return float(low), float(high)

    @property
    def is_off(self) -> bool:
        """By more than chance explains, and by enough to matter."""
        low, high = logit(self.interval(0.99))
        return not low - np.log(_TOLERANCE) <= logit(self.predicted) <= high + np.log(_TOLERANCE)


def held_out_probabilities(
    predictions: pd.DataFrame, margin: bool, *, forward: bool = False
) -> np.ndarray:
    """As calibrated inside each fold's training rows or, failing that, on the other folds.

    Of `forward` folds only the earlier ones serve for that, so the first may be left with NaN.
    """
    y, scores = predictions.y.to_numpy(), columns_named(predictions, "score")
    probabilities = columns_named(predictions, "calibrated")
    for run in predictions.run[np.isnan(probabilities).reshape(len(y), -1)[:, 0]].unique():
        own = (predictions.run == run).to_numpy()
        others = (predictions.run < run).to_numpy() if forward else ~own
        if others.any():
            probabilities[own] = calibrate(y[others], scores[others], margin=margin)(scores[own])
    return probabilities


def by_threshold(y: np.ndarray, probabilities: np.ndarray) -> list[tuple[float, Counts]]:
    """Round thresholds, from somewhat below the share of positives."""
    return [(t, Counts.of(y, probabilities >= t)) for t in _THRESHOLDS if t >= y.mean() / 5]


def by_share(
    y: np.ndarray, priorities: np.ndarray, folds: np.ndarray, wanted: list[float]
) -> dict[float, np.ndarray]:
    """The rows that are reviewed, for several shares of each fold. Ties go by lot."""
    ranks = ranks_within(folds, priorities, fair_lots(y, priorities, folds))
    place = (ranks + 1) / np.bincount(folds)[folds]
    shares = {share for share in _SHARES if share * len(place) >= _FEWEST_REVIEWED} | {*wanted}
    return {share: place <= share for share in sorted(shares)}


def precision_recall(y: np.ndarray, probabilities: np.ndarray) -> list[tuple[float, float]]:
    curve = Curve.of(y, probabilities)
    places = np.unique(np.searchsorted(curve.recall, np.linspace(0, 1, _CURVE_POINTS + 1)[1:]))
    return list(zip(curve.recall[places].tolist(), curve.precision[places].tolist(), strict=True))


def reliability(y: np.ndarray, probabilities: np.ndarray) -> list[Bin]:
    """With many classes, each row counts once for each."""
    if probabilities.ndim == 2:
        y, probabilities = one_hot(y, probabilities.shape[1]).ravel(), probabilities.ravel()
    edges = [threshold for threshold in _THRESHOLDS if threshold >= y.mean() / 5]
    table = pd.DataFrame({"predicted": probabilities, "observed": y})
    groups = table.groupby(np.digitize(probabilities, edges))
    return [Bin(rows=len(group), **group.mean().to_dict()) for _, group in groups]


class Decision(BaseModel):
    """`pairs` are those with a score, best first. `threshold` is a calibrated probability or,
    with many classes, an offset for each.

    `reach` says whether the wanted precision was met, if one was asked for. `gains` go by the
    share of rows that is reviewed, and `curve` holds recalls and precisions. `drivers` is None for
    a model that cannot give reasons. `groups` counts those of related rows. `shares` are what
    the stored model will give on new rows. At the probability `tied_at` it flags rows by lot.
    By amounts, that and `threshold` are of probability times amount; `amount` is what the held-out
    flags caught, and `amount_gains` has the same for each of `gains`. `history` is what was
    kept of the entities' past, if the table had any. `guarantee` is that of a wanted recall, and
    `by` has the figures by group for each column that was asked for.
    """

    metric: str
    no_skill: float
    pairs: list[CandidateScore]
    chosen: CandidateScore
    best: CandidateScore
    reach: Reach | None
    setting: dict[str, float | str]
    kept: int | None
    shortened: bool
    threshold: float | list[float]
    thresholds: list[tuple[float, Counts]] = []
    reliability: list[Bin]
    gains: list[tuple[float, Counts]] = []
    curve: list[tuple[float, float]] = []
    drivers: list[Driver] | None = None
    picked: bool = False
    fitted_rows: int | None = None
    holds_rows: bool = False
    groups: int | None = None
    shares: dict[str, Share] = {}
    tied_at: float | None = None
    amount: AmountCaught | None = None
    amount_gains: list[AmountCaught] = []
    history: History | None = None
    guarantee: Guarantee | None = None
    by: dict[str, list[GroupFigures]] = {}

    @property
    def counts(self) -> Counts:
        """The stored rule's own, if rows were held back for it, and otherwise the folds'."""
        return self.guarantee.counts if self.guarantee else self.chosen.counts

    @classmethod
    def load(cls, folder: Path) -> Self:
        with report_corruption(folder / DECISION):
            return cls.model_validate(read_json(folder / DECISION))
