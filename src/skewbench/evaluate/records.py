"""The rows of results.csv, and how a fitted model's output is scored for them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skewbench.metrics import MANY_CLASS_NAMES, Metric, confusion, get_metric, ranking_scores
from skewbench.models.offsets import Rule

Row = dict[str, Any]

OTHER_METRICS = tuple(
    map(get_metric, ("mcc", "gmean", "f1", "roc_auc", "average_precision", "auprc_trapezoid"))
)
LATER_METRICS = tuple(map(get_metric, ("f1_macro", "balanced_accuracy")))
COUNTS = ("tp", "fp", "fn", "tn")
COLUMNS = (
    *("protocol", "dataset", "classifier", "method", "setting", "metric", "scored_on", "run"),
    *("score", "train_score", "n_train", "n_kept", "fits", "seconds", "status", "message"),
    *("score_tuned", "threshold", "n_scored", "eq9_score", "shortened"),
    *(metric.name for metric in OTHER_METRICS),
    *COUNTS,
    *(f"{count}_tuned" for count in COUNTS),
    *("log_loss", "mean_probability", "fit_seconds", "predict_seconds"),
    *(metric.name for metric in LATER_METRICS),
    "offsets",
)


@dataclass
class Outcome:
    """What one run or fold leaves: result rows, test predictions, and material for figures.

    `seconds` is what the method took, without the search for its classifier's settings.
    """

    rows: list[Row] = field(default_factory=list)
    predictions: list[dict[str, Any]] = field(default_factory=list)
    traces: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0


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

    def at(self, threshold: float | Rule) -> "Output":
        if isinstance(threshold, Rule):
            return Output(threshold.calibration(self.scores), threshold(self.scores))
        return Output(self.scores, self.scores > threshold)

    def score(self, metric: Metric, y: np.ndarray) -> float:
        return metric(y, self.scores if metric.ranks else self.flagged)

    def counts(self, y: np.ndarray, suffix: str = "") -> Row:
        if self.scores.ndim == 2:
            return {}
        return {
            name + suffix: n for name, n in zip(COUNTS, confusion(y, self.flagged), strict=True)
        }

    def columns(self, metric: Metric, y: np.ndarray) -> Row:
        others = {
            other.name: self.score(other, y)
            for other in (*OTHER_METRICS, *LATER_METRICS)
            if self.scores.ndim == 1 or other.name in MANY_CLASS_NAMES
        }
        return {"score": self.score(metric, y), "n_scored": len(y), **others, **self.counts(y)}


def label(setting: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in setting.items()
    )
