"""From the probabilities of many classes to a label: by an offset for each class, or by costs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, FiniteFloat
from scipy.ndimage import gaussian_filter1d

from skewbench.classwise import one_hot
from skewbench.metrics import Metric, get_metric
from skewbench.models.calibration import Softmax

POWERS = np.linspace(0, 1.2, 13)  # of the classes' shares, by which probabilities are divided
MOVES = np.linspace(-3, 3, 61)  # of one offset
BLUR, SWEEPS = 3, 2  # the former in steps of `MOVES`


@dataclass(frozen=True)
class OutOfFoldProbabilities:
    """Calibrated probabilities of unseen rows, and how much each row counts as each class."""

    probabilities: np.ndarray
    weights: np.ndarray


class Rule(BaseModel):
    """Gives the class of least expected cost or, without `costs`, the likeliest after `offsets`.

    These are added to the logs of the calibrated probabilities.
    """

    calibration: Softmax
    offsets: list[FiniteFloat]
    costs: list[list[FiniteFloat]] | None = None

    @classmethod
    def plain(cls, calibration: Softmax) -> Self:
        """The model's own choice, which is the likeliest class before calibration."""
        return cls(calibration=calibration, offsets=[-shift for shift in calibration.intercepts])

    @classmethod
    def on(
        cls, metric: Metric, scored: OutOfFoldProbabilities, calibration: Softmax | None = None
    ) -> Self:
        """A metric of probabilities has no rule of its own, and takes that of macro-F1."""
        classes = scored.weights.shape[1]
        metric.require(classes)
        calibration = calibration or Softmax(slope=1, intercepts=[0] * classes)
        if metric.costs:
            return cls(calibration=calibration, offsets=[0] * classes, costs=metric.costs)
        offsets = best_offsets(get_metric("f1_macro") if metric.ranks else metric, scored)
        return cls(calibration=calibration, offsets=offsets.tolist())

    @classmethod
    def fit(cls, metric: Metric, y: np.ndarray, scores: np.ndarray) -> Self:
        """Calibrate a model's probabilities of unseen rows, and set the rule on them."""
        calibration = Softmax.fit(y, scores)
        return cls.on(
            metric,
            OutOfFoldProbabilities(calibration(scores), one_hot(y, scores.shape[1])),
            calibration,
        )

    def averaging(self, shares: np.ndarray, scores: np.ndarray) -> Self:
        """With probabilities of these scores that have those means. The offsets undo the shift."""
        new = self.calibration.averaging(shares, scores)
        offsets = np.add(self.offsets, self.calibration.intercepts) - new.intercepts
        return self.model_copy(update={"calibration": new, "offsets": offsets.tolist()})

    def merits(self, scores: np.ndarray) -> np.ndarray:
        if self.costs:
            return -self.calibration(scores) @ np.array(self.costs)
        return self.calibration.logs(scores) + self.offsets

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.merits(scores).argmax(axis=1)


def best_offsets(metric: Metric, scored: OutOfFoldProbabilities) -> np.ndarray:
    """Divide by the best power of the classes' shares, then move each offset in turn.

    For balanced accuracy that is the first power, which gives the Bayes rule. The metric's sharp
    peaks are single rows, so it is blurred, and a move of 1 must gain as much as one row would.
    """
    assert metric.of_matrix is not None
    weights, shares = scored.weights, np.log(scored.weights.sum(axis=0))
    logs = np.log(scored.probabilities.clip(np.finfo(float).tiny))
    starts = -np.outer(1 if metric.name == "balanced_accuracy" else POWERS, shares)
    tallies = [_tally(weights, (logs + start).argmax(axis=1), len(shares)) for start in starts]
    offsets = starts[np.argmax(metric.of_matrix(np.array(tallies)))]
    for label in np.tile(np.argsort(shares), SWEEPS):
        blurred = gaussian_filter1d(metric.of_matrix(_moved(logs + offsets, weights, label)), BLUR)
        price = 1 / (len(shares) * weights[:, label].sum())
        offsets[label] += MOVES[np.argmax(blurred - price * np.abs(MOVES))]
    return offsets - offsets[shares.argmax()]


def _tally(weights: np.ndarray, places: np.ndarray, size: int) -> np.ndarray:
    return np.array([np.bincount(places, column, size) for column in weights.T])


def _moved(logs: np.ndarray, weights: np.ndarray, label: int) -> np.ndarray:
    """The confusion matrix after each of `MOVES` is added to one class's column."""
    classes, own = logs.shape[1], logs[:, label].copy()
    logs[:, label] = -np.inf
    first = np.searchsorted(MOVES, logs.max(axis=1) - own, side="right")  # move that wins the row
    tally = _tally(weights, first * classes + logs.argmax(axis=1), (len(MOVES) + 1) * classes)
    tally = tally.reshape(classes, -1, classes).swapaxes(0, 1)
    matrices = tally[:0:-1].cumsum(axis=0)[::-1]
    matrices[:, :, label] = tally[:-1].cumsum(axis=0).sum(axis=2)
    return matrices
