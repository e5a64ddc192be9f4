"""Each classifier and method, judged by the rule that it would be stored with."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.counts import Counts
from skewbench.advice.skill import has_signal, no_skill
from skewbench.methods.registry import METHODS
from skewbench.metrics import Metric
from skewbench.results.intervals import corrected_interval


class Pair(BaseModel):
    """`scores` has one value for each fold. `tuned` is False where the default threshold counts."""

    classifier: str
    method: str
    tuned: bool
    storable: bool
    shortened: bool
    scores: list[float]
    interval: tuple[float, float]
    default_score: float | None
    average_precision: float
    test_over_train: float
    counts: Counts
    beats_no_skill: bool

    @property
    def key(self) -> tuple[str, str]:
        return self.classifier, self.method

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))

    def behind(self, other: "Pair") -> tuple[float, float, float]:
        """How much lower it scores than `other` on the same folds, and the 95% interval of that."""
        losses = np.subtract(other.scores, self.scores)
        return float(losses.mean()), *corrected_interval(losses, self.test_over_train)


def baselines(rows: pd.DataFrame, metric: Metric) -> np.ndarray:
    """The no-skill score of each of a cell's folds."""
    sizes = zip(rows.tp + rows.fn, rows.fp + rows.tn, strict=True)
    return np.array([no_skill(metric, int(p), int(n)) for p, n in sizes])


def judge(
    rows: pd.DataFrame,
    predictions: pd.DataFrame,
    metric: Metric,
    *,
    tuned: bool,
    storable: bool,
    tried: int,
) -> Pair:
    """`rows` are a cell's results, and `predictions` its test predictions with their `unit`."""
    suffix = "_tuned" if tuned else ""
    scores, flags = rows[f"score{suffix}"].to_numpy(), predictions[f"flagged{suffix}"]
    share = float(rows.n_scored.sum() / rows.n_train.sum())
    info = METHODS.get(rows.method.iloc[0])
    return Pair(
        classifier=rows.classifier.iloc[0],
        method=rows.method.iloc[0],
        tuned=tuned,
        storable=storable,
        shortened=bool(rows.shortened.any()),
        scores=scores.tolist(),
        interval=corrected_interval(scores, share),
        default_score=None if info and info.tunes_threshold else rows.score.mean(),
        average_precision=rows.average_precision.mean(),
        test_over_train=share,
        counts=Counts.of(predictions.y.to_numpy(), flags.to_numpy()),
        beats_no_skill=bool(scores.mean() > baselines(rows, metric).mean() + 1e-9)
        and has_signal(predictions.assign(flag=flags), tried),
    )
