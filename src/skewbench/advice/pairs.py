"""Each classifier and method, judged by the rule that it would be stored with."""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.counts import Counts
from skewbench.advice.skill import has_signal, no_skill_of
from skewbench.classwise import matrix_of
from skewbench.evaluate.intervals import corrected_interval
from skewbench.evaluate.methods.registry import METHODS
from skewbench.metrics import Metric


class CandidateScore(BaseModel):
    """`scores` has one value for each fold. `tuned` is False where the default threshold counts.

    Many classes have a `confusion` matrix, and their `counts` set the rarest against the rest.
    """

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
    confusion: list[list[int]] | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.classifier, self.method

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))

    def behind(self, other: "CandidateScore") -> tuple[float, float, float]:
        """How much lower it scores than `other` on the same folds, and the 95% interval of that."""
        losses = np.subtract(other.scores, self.scores)
        return float(losses.mean()), *corrected_interval(losses, self.test_over_train)


def baselines(predictions: pd.DataFrame, metric: Metric) -> np.ndarray:
    """The no-skill score of each of a cell's folds."""
    return np.array([no_skill_of(metric, np.bincount(y)) for _, y in predictions.groupby("run").y])


def judge(
    rows: pd.DataFrame,
    predictions: pd.DataFrame,
    metric: Metric,
    *,
    tuned: bool,
    storable: bool,
    tried: int,
) -> CandidateScore:
    """`rows` are a cell's results, and `predictions` its test predictions with their `unit`."""
    suffix = "_tuned" if tuned else ""
    many = "label" in predictions
    scores = rows[f"score{suffix}"].to_numpy()
    flags = predictions[("label" if many else "flagged") + suffix]
    matrix = matrix_of(predictions.y.to_numpy(), flags.to_numpy())
    share = float(rows.n_scored.sum() / rows.n_train.sum())
    info = METHODS.get(rows.method.iloc[0])
    return CandidateScore(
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
        counts=Counts.of_each(matrix)[matrix.sum(axis=1).argmin() if many else 1],
        confusion=matrix.tolist() if many else None,
        beats_no_skill=bool(scores.mean() > baselines(predictions, metric).mean() + 1e-9)
        and has_signal(predictions.assign(flag=flags), tried),
    )
