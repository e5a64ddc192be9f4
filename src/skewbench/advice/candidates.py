"""Judge each pair of a classifier and a method on its held-out rows, and choose among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from skewbench.advice.counts import Counts
from skewbench.advice.skill import has_signal, no_skill
from skewbench.classwise import matrix_of
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import OWN, SPECS
from skewbench.evaluate.intervals import corrected_interval
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.predictions import predictions_table
from skewbench.evaluate.records import Outcome
from skewbench.evaluate.results import as_table
from skewbench.evaluate.spec import RunSpec
from skewbench.metrics import Metric

Pair = tuple[str, str]  # a classifier and a method

LITTLE = 0.02  # of the best pair's lead over no skill
# `org` and `threshold` end as the same thing: one model of all rows, and one number.
_METHODS = {"org": 0, "threshold": 0, "class_weight": 1, "rus": 2, "ros": 2}
_OTHER_SAMPLERS = 3
_OF_ROWS = ("knn", "svm_rbf")  # their models consist of training rows


@dataclass(frozen=True)
class Candidate:
    """A pair that has run on every fold. `chosen` is its classifier, as `evaluate` takes it."""

    spec: RunSpec
    outcomes: list[Outcome]
    chosen: dict[str, Any] | None = None

    @cached_property
    def rows(self) -> pd.DataFrame:
        return as_table([row for outcome in self.outcomes for row in outcome.rows])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return predictions_table(self.spec, self.outcomes)

    @property
    def failure(self) -> str | None:
        return next(iter(self.rows.message[self.rows.status != "ok"]), None)

    def no_skill(self, metric: Metric) -> float:
        folds = self.predictions.groupby("run").y
        return float(np.mean([no_skill(metric, np.bincount(y)) for _, y in folds]))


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
    def key(self) -> Pair:
        return self.classifier, self.method

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))

    def behind(self, other: "CandidateScore") -> tuple[float, float, float]:
        """How much lower it scores than `other` on the same folds, and the 95% interval of that."""
        losses = np.subtract(other.scores, self.scores)
        return float(losses.mean()), *corrected_interval(losses, self.test_over_train)


def judge(
    candidate: Candidate, metric: Metric, units: np.ndarray, rivals: list[Pair]
) -> CandidateScore:
    """Judge it by the rule that it would be stored with. Rows of equal `units` are related."""
    spec, rows, predictions = candidate.spec, candidate.rows, candidate.predictions
    # Beside `threshold`, `org` stands for doing nothing at all.
    untuned = spec.method == "org" and (spec.classifier, "threshold") in rivals and not metric.ranks
    suffix = "" if untuned else "_tuned"
    has_many = "label" in predictions
    scores = rows[f"score{suffix}"].to_numpy()
    labels = predictions[("label" if has_many else "flagged") + suffix]
    matrix = matrix_of(predictions.y.to_numpy(), labels.to_numpy())
    test_over_train = float(rows.n_scored.sum() / rows.n_train.sum())
    beats_no_skill = scores.mean() > candidate.no_skill(metric) + 1e-9 and has_signal(
        predictions.assign(flag=labels, unit=units[predictions.row]), len(rivals)
    )
    return CandidateScore(
        classifier=spec.classifier,
        method=spec.method,
        tuned=not untuned,
        storable=spec.method != "flaml",
        shortened=bool(rows.shortened.any()),
        scores=scores.tolist(),
        interval=corrected_interval(scores, test_over_train),
        default_score=None if spec.info.tunes_threshold else rows.score.mean(),
        average_precision=rows.average_precision.mean(),
        test_over_train=test_over_train,
        counts=Counts.per_class(matrix)[matrix.sum(axis=1).argmin() if has_many else 1],
        confusion=matrix.tolist() if has_many else None,
        beats_no_skill=bool(beats_no_skill),
    )


def complexity(pair: CandidateScore) -> tuple[bool, int, int]:
    """Searches and ensembles come last; otherwise the classifier counts before the method."""
    info, names = METHODS.get(pair.method), [*SPECS, pair.classifier]
    several = bool(info and (info.search or info.ensemble))
    return several, names.index(pair.classifier), _METHODS.get(pair.method, _OTHER_SAMPLERS)


def picked(text: str, keys: list[Pair]) -> Pair:
    """The pair that `CLASSIFIER:METHOD` names. A method with its own model needs no classifier."""
    classifier, _, method = text.strip().rpartition(":")
    for key in ((classifier, method), (OWN, method), (classifier or method, "org")):
        if key in keys and (key[1] == method or not classifier):
            return key
    known = ", ".join(key[1] if key[0] == OWN else ":".join(key) for key in keys)
    raise SkewbenchError(f"--pick cannot be {text!r}. Choose from {known}, or add it to the run.")


def choose(
    pairs: list[CandidateScore], metric: Metric, baseline: float = 0.0
) -> tuple[CandidateScore, CandidateScore]:
    """The pair to recommend, and the best of those that it was chosen from.

    A pair that holds training rows, misses the wanted precision, or may have no skill, counts
    only if all do.
    """
    field = [pair for pair in pairs if pair.storable]
    if not field:
        raise SkewbenchError("No pair that has a score can be stored; add a built-in classifier.")
    field = [pair for pair in field if pair.classifier not in _OF_ROWS] or field
    for precision in metric.parameters("recall_at_precision"):
        field = [pair for pair in field if pair.counts.reach(precision) != "out"] or field
    field = [pair for pair in field if pair.beats_no_skill] or field
    field.sort(key=lambda pair: (complexity(pair), -pair.score, pair.method))
    best = max(field, key=lambda pair: pair.score)
    little = LITTLE * abs(best.score - baseline)
    return next(pair for pair in field if pair.behind(best)[2] <= little), best
