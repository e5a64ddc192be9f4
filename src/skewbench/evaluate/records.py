"""The rows of results.csv, and how a fitted model's output is scored for them.

summary.csv has the means of the main columns, the paper's value as `published`, and the 95%
interval over folds as `ci_low` and `ci_high`. The columns whose names do not say enough:

    metric              what the method was tuned for, and what `score` measures
    status, message     only `ok` has a score, and the message gives the reason
    score, score_tuned  at the default threshold and at the tuned one, on the rows `scored_on`
    threshold, offsets  the tuned threshold or, with many classes, the offsets
    eq9_score           of the subset that takes the likelier action at each row
    fits, seconds       classifier fits and CPU seconds, with all tuning
    fit_seconds         of the final fit alone; `predict_seconds` is of scoring the test fold
    n_kept              the training rows after sampling
    shortened           whether time ran out in a search
    log_loss, brier     of the model's own probabilities; `_calibrated`, after calibration
"""

import logging
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skewbench.classwise import neg_log_loss, one_hot
from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.metrics import (
    MANY_CLASS_NAMES,
    METRIC_NAMES,
    Curve,
    Metric,
    confusion,
    get_metric,
    ranking_scores,
)
from skewbench.models.decision import DecisionRule

Row = dict[str, Any]

COUNTS = ("tp", "fp", "fn", "tn")
# A curve is too long to store for every fold, so these points stand for it.
CURVE_POINTS = (
    *("recall_at_top:0.01", "recall_at_top:0.05", "recall_at_top:0.1"),
    *("recall_at_precision:0.5", "recall_at_precision:0.8", "recall_at_precision:0.9"),
)
COLUMNS = (
    *("protocol", "dataset", "classifier", "method", "setting", "metric", "scored_on", "run"),
    *("score", "train_score", "n_train", "n_kept", "fits", "seconds", "status", "message"),
    *("score_tuned", "threshold", "n_scored", "eq9_score", "shortened"),
    *("mcc", "gmean", "f1", "roc_auc", "average_precision", "auprc_trapezoid"),
    *COUNTS,
    *(f"{count}_tuned" for count in COUNTS),
    *("log_loss", "mean_probability", "fit_seconds", "predict_seconds"),
    *("f1_macro", "balanced_accuracy", "offsets"),
    *("brier", "log_loss_calibrated", "brier_calibrated", *CURVE_POINTS),
)
# Every run is scored by these too, whatever it was tuned for.
OTHER_METRICS = [get_metric(name) for name in COLUMNS if name in METRIC_NAMES]


@dataclass
class Outcome:
    """What one run or fold leaves: result rows, test predictions, and material for figures."""

    rows: list[Row] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    traces: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Output:
    """A model's ranking scores and its own labels for some rows: flags, or one of many classes."""

    scores: np.ndarray
    flagged: np.ndarray

    @classmethod
    def of(cls, model: Any, X: np.ndarray, scores: np.ndarray | None = None) -> "Output":
        scores = ranking_scores(model, X) if scores is None else scores
        by_scores = getattr(model, "flags_above_zero", False)  # spares a second pass through trees
        if scores.ndim == 2:
            return cls(scores, scores.argmax(axis=1) if by_scores else np.asarray(model.predict(X)))
        if by_scores:
            return cls(scores, scores > 0)
        return cls(scores, np.asarray(model.predict(X)) == 1)

    def under(self, rule: DecisionRule) -> "Output":
        """With the rule's labels. Calibration changes how many classes rank, but not two."""
        scores = self.scores if self.scores.ndim == 1 else rule.calibration(self.scores)
        return Output(scores, rule.labels(self.scores))

    def score(self, metric: Metric, y: np.ndarray, amounts: np.ndarray | None = None) -> float:
        if metric.review:
            return metric.review.score(y, self.flagged, amounts)
        return metric(y, self.scores if metric.ranks else self.flagged)

    def counts(self, y: np.ndarray, suffix: str = "") -> Row:
        if self.scores.ndim == 2:
            return {}
        return {
            name + suffix: n for name, n in zip(COUNTS, confusion(y, self.flagged), strict=True)
        }

    def columns(self, metric: Metric, y: np.ndarray, amounts: np.ndarray | None = None) -> Row:
        others = {
            other.name: self.score(other, y)
            for other in OTHER_METRICS
            if self.scores.ndim == 1 or other.name in MANY_CLASS_NAMES
        }
        score = self.score(metric, y, amounts)
        return {"score": score, "n_scored": len(y), **others, **self.counts(y)}


def curve_points(y: np.ndarray, scores: np.ndarray) -> Row:
    if scores.ndim == 2:
        return {}
    curve = Curve.of(y, scores)
    return {name: score(curve) for name in CURVE_POINTS if (score := get_metric(name).of_curve)}


def losses(y: np.ndarray, probability: np.ndarray, suffix: str = "") -> Row:
    """The log loss and the Brier score, as scikit-learn has them."""
    each = probability if probability.ndim == 2 else np.c_[1 - probability, probability]
    truth = one_hot(y, each.shape[1])
    errors = (each - truth) ** 2
    brier = errors.sum(axis=1).mean() if probability.ndim == 2 else errors.mean()
    return {f"log_loss{suffix}": -neg_log_loss(truth, each), f"brier{suffix}": float(brier)}


def label(setting: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in setting.items()
    )


def failure(error: Exception) -> Row:
    """The `status` and `message` for an error. A real failure's traceback goes to the log."""
    message = " ".join(str(error).split())[:500]
    if isinstance(error, NotApplicable):
        return {"status": "not_applicable", "message": message}
    logging.getLogger(__name__).info("", exc_info=error)
    if not isinstance(error, SkewbenchError):
        message = f"{type(error).__name__}: {message}"
    return {"status": "failed", "message": message}


def cpu_seconds() -> float:
    """A job has its process to itself, whereas `compare` gives each fit a thread."""
    is_main = threading.current_thread() is threading.main_thread()
    return time.process_time() if is_main else time.thread_time()
