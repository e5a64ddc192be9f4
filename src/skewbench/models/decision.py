"""The decision rule: from a model's scores to probabilities and labels, for two classes or many."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, FiniteFloat

from skewbench.classwise import one_hot
from skewbench.metrics import Curve, Metric, get_metric, threshold_on
from skewbench.models.calibration import Calibration, Sigmoid, Softmax, calibrate
from skewbench.review import Review

POWERS = np.linspace(0, 1.2, 13)  # of the classes' shares, by which probabilities are divided
MOVES = np.linspace(-3, 3, 61)  # of one offset
BLUR = 3  # in steps of `MOVES`
SWEEPS = 2


@dataclass(frozen=True)
class OutOfFoldProbabilities:
    """Calibrated probabilities of unseen rows, and how much each row counts as each class."""

    probabilities: np.ndarray
    weights: np.ndarray


# What a rule is tuned on: a curve of scores for two classes, and probabilities for more.
OutOfFold = Curve | OutOfFoldProbabilities


class DecisionRule(BaseModel):
    """With two classes, a row is flagged if its score exceeds `threshold`. Under a `review`,
    what a review of it is expected to catch takes the place of the score.

    With more, it gets the class of least expected cost or, without `costs`, the likeliest after
    `offsets` are added to the logs of its calibrated probabilities.
    """

    calibration: Calibration
    threshold: float | None = None
    offsets: list[FiniteFloat] | None = None
    costs: list[list[FiniteFloat]] | None = None
    review: Review | None = None

    @classmethod
    def fit(cls, metric: Metric, y: np.ndarray, scores: np.ndarray, *, margin: bool = True) -> Self:
        """Calibrate a model's scores of rows that it did not see, and tune the rule on them."""
        calibration = calibrate(y, scores, margin=margin)
        if scores.ndim == 1:
            return cls.tuned(metric, Curve.of(y, scores), calibration)
        out_of_fold = OutOfFoldProbabilities(calibration(scores), one_hot(y, scores.shape[1]))
        return cls.tuned(metric, out_of_fold, calibration)

    @classmethod
    def tuned(
        cls, metric: Metric, out_of_fold: OutOfFold, calibration: Calibration | None = None
    ) -> Self:
        """The rule that serves `metric` best. Without `calibration`, the scores need none.

        A metric that judges no labels takes the rule of MCC, or of macro-F1 for many classes.
        """
        if isinstance(out_of_fold, Curve):
            calibration = calibration or Sigmoid(slope=1, intercept=0)
            if review := metric.review:  # a capacity may raise the threshold later
                return cls(calibration=calibration, threshold=review.cost, review=review)
            return cls(calibration=calibration, threshold=threshold_on(metric, out_of_fold))
        classes = out_of_fold.weights.shape[1]
        metric.require(classes)
        calibration = calibration or Softmax(slope=1, intercepts=[0] * classes)
        if metric.costs:
            return cls(calibration=calibration, offsets=[0] * classes, costs=metric.costs)
        offsets = best_offsets(get_metric("f1_macro") if metric.ranks else metric, out_of_fold)
        return cls(calibration=calibration, offsets=offsets.tolist())

    @classmethod
    def untuned(cls, calibration: Calibration, threshold: float) -> Self:
        """The model's own labels: by its `threshold`, or the likeliest class before calibration."""
        if isinstance(calibration, Sigmoid):
            return cls(calibration=calibration, threshold=threshold)
        return cls(calibration=calibration, offsets=[-shift for shift in calibration.intercepts])

    @property
    def cutoff(self) -> Any:
        """What users are shown: the threshold, or the offsets."""
        return self.offsets if self.threshold is None else self.shown(self.threshold)

    def shown(self, priority: float) -> float:
        """As a probability or, by amounts, as probability times amount."""
        return priority if self.review else float(self.calibration(np.asarray(priority)))

    def priorities(self, scores: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """With two classes, what ranks the rows and is set against the threshold."""
        return self.review.catch(self.calibration(scores), amounts) if self.review else scores

    def with_means(self, shares: np.ndarray, scores: np.ndarray) -> Self:
        """With probabilities of these scores that average the classes' `shares`. No label moves."""
        if self.costs:  # labels follow the probabilities
            return self
        old = self.calibration
        new = old.with_means(shares, scores)
        offsets = None
        if isinstance(old, Softmax) and isinstance(new, Softmax):
            offsets = (np.add(self.offsets or 0, old.intercepts) - new.intercepts).tolist()
        return self.model_copy(update={"calibration": new, "offsets": offsets})

    def margins(self, scores: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Above 0 for a flagged row. With many classes, highest for the row's label."""
        if isinstance(self.calibration, Sigmoid):
            return self.priorities(scores, amounts) - self.threshold
        if self.costs:
            return -self.calibration(scores) @ np.array(self.costs)
        return self.calibration.logs(scores) + self.offsets

    def labels(self, scores: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        """Flags or, with many classes, the place of each row's class."""
        margins = self.margins(scores, amounts)
        return margins > 0 if margins.ndim == 1 else margins.argmax(axis=1)


def best_offsets(metric: Metric, out_of_fold: OutOfFoldProbabilities) -> np.ndarray:
    """Divide by the best power of the classes' shares, then move each offset in turn.

    For balanced accuracy that is the first power, which gives the Bayes rule. The metric's sharp
    peaks are single rows, so it is blurred, and a move of 1 must gain as much as one row would.
    """
    from scipy.ndimage import gaussian_filter1d

    assert metric.of_matrix is not None
    weights, shares = out_of_fold.weights, np.log(out_of_fold.weights.sum(axis=0))
    logs = np.log(out_of_fold.probabilities.clip(np.finfo(float).tiny))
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
