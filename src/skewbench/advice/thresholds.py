"""What `predict --threshold` would do, counted on rows that set neither model nor calibration."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.calibration import Calibration
from skewbench.advice.counts import Counts
from skewbench.advice.final import Final, calibrate
from skewbench.advice.fitting import scoring_method
from skewbench.experiment.cell import Cell
from skewbench.experiment.records import label
from skewbench.experiment.run import make_classifier, make_task
from skewbench.experiment.split import Split
from skewbench.methods.registry import METHODS

_LEEWAY = 1.1
_THRESHOLDS = (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


class Bin(BaseModel):
    """Rows of similar probability: its mean, and their share of positives."""

    rows: int
    predicted: float
    observed: float


def held_out_probabilities(
    cell: Cell, rows: pd.DataFrame, predictions: pd.DataFrame, split: Callable[[int], Split]
) -> np.ndarray:
    """Calibrate each fold's model inside its training rows, as the final one is on all rows.

    A fold's search cannot be had again, so its scores are calibrated on the other folds'.
    """
    y, scores = predictions.y.to_numpy(), predictions.score.to_numpy()
    probabilities = np.empty(len(y))
    for run, chosen in zip(rows.run.tolist(), rows.setting, strict=True):
        own = (predictions.run == run).to_numpy()
        if METHODS[cell.method].search:
            calibration = Calibration.fit(y[~own], scores[~own])
        else:
            fold = split(run)
            task = make_task(cell, run, fold, make_classifier(cell, fold))
            settings = {label(s): s for s in scoring_method(cell.method).grid(task)}
            calibration = calibrate(cell.method, task, settings[chosen])
        probabilities[own] = calibration(scores[own])
    return probabilities


def held_to_promise(final: Final, probabilities: np.ndarray, promised: Counts) -> Final:
    """Move the final threshold, if need be, until it flags about the share that the folds did.

    Where a metric is flat, two tunings can end far apart, and the folds' counts would then
    describe another rule than the stored one. No label is looked at here.
    """
    if not promised.flagged:
        return final
    shares = np.minimum(1, np.array([_LEEWAY, 1 / _LEEWAY]) * promised.flagged / promised.rows)
    low, high = map(final.calibration.score_of, np.quantile(probabilities, 1 - shares))
    return replace(final, score_threshold=float(np.clip(final.score_threshold, low, high)))


def by_threshold(y: np.ndarray, probabilities: np.ndarray) -> list[tuple[float, Counts]]:
    """Round thresholds, from somewhat below the share of positives."""
    return [(t, Counts.of(y, probabilities >= t)) for t in _THRESHOLDS if t >= y.mean() / 5]


def reliability(y: np.ndarray, probabilities: np.ndarray) -> list[Bin]:
    edges = [threshold for threshold in _THRESHOLDS if threshold >= y.mean() / 5]
    table = pd.DataFrame({"predicted": probabilities, "observed": y})
    groups = table.groupby(np.digitize(probabilities, edges))
    return [Bin(rows=len(group), **group.mean().to_dict()) for _, group in groups]
