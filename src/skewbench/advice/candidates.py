"""Judge each pair of a classifier and a method on its held-out rows, and choose among them.

- One pair clearly beats another if it has the higher mean score by the goal, and a log loss that is
  lower by over 2% of its own gain on no skill, and beyond chance: at 99% to displace
  `RareEventClassifier`, and otherwise at 95%.
- A pair loses little if, at the far end of a paired 95% interval, it loses at most 2% of the
  favourite's lead over no skill, and has no clearly higher log loss.
- Simpler goes first by the order of `evaluate.classifiers`, and then by the method: `org` and
  `threshold`, `class_weight`, `rus` and `ros`, other samplers. Searches and ensembles come last.
- A pair has skill if it passes a rank-sum or Fisher test, corrected for the number of pairs.
- A precision is out of reach if the 95% Wilson interval of the held-out one ends below it, or
  starts below half of it.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy import stats

from skewbench.advice.counts import Counts
from skewbench.advice.skill import has_signal, no_skill, no_skill_review
from skewbench.classwise import PROBABILITY_EPSILON, matrix_of
from skewbench.errors import SkewbenchError
from skewbench.evaluate.classifiers import OWN, SPECS
from skewbench.evaluate.intervals import corrected_interval
from skewbench.evaluate.methods.registry import METHODS
from skewbench.evaluate.predictions import columns_named, predictions_table
from skewbench.evaluate.records import Outcome, Row
from skewbench.evaluate.results import as_table
from skewbench.evaluate.spec import RunSpec
from skewbench.metrics import Metric, get_metric
from skewbench.models.calibration import calibrate
from skewbench.review import Stakes

Pair = tuple[str, str]  # a classifier and a method

DEFAULT: Pair = (OWN, "rare_event")  # recommended unless there is evidence for another
LITTLE = 0.02  # of the best pair's lead over no skill
# How sure a lower log loss must be. Up to six pairs get a try at displacing the default.
CONFIDENCE = 0.95
CONFIDENCE_TO_DISPLACE = 0.99
_AMOUNT_CAP = 0.95  # a quantile
_PARTS = 50  # into which the held-out rows are dealt for that test
# `org` and `threshold` end as the same thing: one model of all rows, and one number.
_METHODS = {"org": 0, "threshold": 0, "class_weight": 1, "rus": 2, "ros": 2}
_OTHER_SAMPLERS = 3
_OF_ROWS = ("knn", "svm_rbf")  # their models consist of training rows


@dataclass(frozen=True)
class Candidate:
    """A pair and its folds' outcomes. `chosen` is its classifier, as `evaluate` takes it, and
    `searches` has each fold's table of the settings that were tried."""

    spec: RunSpec
    outcomes: list[Outcome]
    chosen: dict[str, Any] | None = None
    searches: list[list[Row]] = field(default_factory=list)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return as_table([row for outcome in self.outcomes for row in outcome.rows])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return predictions_table(self.spec, self.outcomes)

    @property
    def failure(self) -> str | None:
        return next(iter(self.rows.message[self.rows.status != "ok"]), None)

    def labels(self, *, tuned: bool) -> np.ndarray:
        """The held-out rows' flags or, with many classes, the place of each one's label."""
        name = "label" if "label" in self.predictions else "flagged"
        return np.asarray(self.predictions[f"{name}_tuned" if tuned else name])

    def no_skill(self, metric: Metric, stakes: Stakes) -> float:
        scores = [
            no_skill_review(metric.review, fold.y.to_numpy(), stakes.at(fold.row.to_numpy()))
            if metric.review
            else no_skill(metric, np.bincount(fold.y))
            for _, fold in self.predictions.groupby("run")
        ]
        return float(np.mean(scores))


@dataclass(frozen=True)
class Standing:
    """A pair's mean `score` by the goal, and its `gains`, as `log_loss_gains` gives them."""

    score: float
    gains: list[float]

    def clearly_beats(self, other: "Standing", confidence: float = CONFIDENCE) -> bool:
        """A goal such as MCC rests on the few rows near the threshold, so among scarce positives
        a lead in it is often luck. Log loss, which draws on every row, must bear it out."""
        return self.score > other.score and self.has_lower_loss(other, confidence)

    def has_lower_loss(self, other: "Standing", confidence: float = CONFIDENCE) -> bool:
        """Beyond chance, by a paired one-sided t-test, and by more than a little."""
        leads = np.subtract(self.gains, other.gains)
        if len(leads) < 2:
            return False
        by_chance = stats.t.ppf(confidence, len(leads) - 1) * stats.sem(leads)
        return bool(leads.mean() > max(by_chance, LITTLE * abs(np.mean(self.gains))))


def standing(candidate: Candidate, units: np.ndarray, amounts: np.ndarray | None) -> Standing:
    score = float(candidate.rows.score_tuned.mean())
    return Standing(score, log_loss_gains(candidate.predictions, units, amounts))


def log_loss_gains(
    predictions: pd.DataFrame, units: np.ndarray, amounts: np.ndarray | None = None
) -> list[float]:
    """By how much the held-out scores lower the log loss of no skill, summed in random parts.

    Rows of equal `units` are related and share a part, so the parts are independent. The scores
    are calibrated on each fold's own rows, which leaves only how well they tell classes apart.
    With `amounts`, a row counts by its own, up to a cap that keeps a few from deciding the test.
    """
    y = predictions.y.to_numpy().astype(int)
    scores = columns_named(predictions, "score")
    are_probabilities = scores.min() >= 0 and scores.max() <= 1
    gains = np.empty(len(y))
    for rows in predictions.groupby("run").indices.values():
        labels = y[rows]
        chances = calibrate(labels, scores[rows], margin=not are_probabilities)(scores[rows])
        if chances.ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        of_truth = chances[np.arange(len(rows)), labels].clip(PROBABILITY_EPSILON)
        gains[rows] = np.log(of_truth / (np.bincount(labels) / len(rows))[labels])
    if amounts is not None:
        weights = np.minimum(amounts, np.quantile(amounts[amounts > 0], _AMOUNT_CAP))
        gains *= weights[predictions.row] / weights.mean()
    codes = np.unique(units[predictions.row], return_inverse=True)[1]
    parts = np.random.default_rng(0).permutation(codes.max() + 1) % _PARTS
    return list(np.bincount(parts[codes], gains).round(4).tolist())


class CandidateScore(BaseModel):
    """`scores` has one value for each fold. `tuned` is False where the default threshold counts.

    Many classes have a `confusion` matrix, and their `counts` set the rarest against the rest.
    `gains` are those of `log_loss_gains`.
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
    gains: list[float] = []
    roc_auc: float | None = None

    @property
    def key(self) -> Pair:
        return self.classifier, self.method

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))

    @property
    def standing(self) -> Standing:
        return Standing(self.score, self.gains)

    def behind(self, other: "CandidateScore") -> tuple[float, float, float]:
        """How much lower it scores than `other` on the same folds, and the 95% interval of that."""
        losses = np.subtract(other.scores, self.scores)
        return float(losses.mean()), *corrected_interval(losses, self.test_over_train)


def judge(
    candidate: Candidate,
    units: np.ndarray,
    amounts: np.ndarray | None,
    rivals: list[Pair],
    baseline: float,
) -> CandidateScore:
    """Judge it by the rule that it would be stored with. Rows of equal `units` are related."""
    spec, rows, predictions = candidate.spec, candidate.rows, candidate.predictions
    metric = get_metric(spec.metrics[0])
    # Beside `threshold`, `org` stands for doing nothing at all.
    untuned = spec.method == "org" and (spec.classifier, "threshold") in rivals and not metric.ranks
    suffix = "" if untuned else "_tuned"
    has_many = "label" in predictions
    scores = rows[f"score{suffix}"].to_numpy()
    labels = candidate.labels(tuned=not untuned)
    matrix = matrix_of(predictions.y.to_numpy(), labels)
    test_over_train = float(rows.n_scored.sum() / rows.n_train.sum())
    beats_no_skill = scores.mean() > baseline + 1e-9 and has_signal(
        predictions.assign(flag=labels, unit=units[predictions.row]), len(rivals)
    )
    return CandidateScore(
        classifier=spec.classifier,
        method=spec.method,
        tuned=not untuned,
        storable=spec.info.storable,
        shortened=bool(rows.shortened.any()),
        scores=scores.tolist(),
        interval=corrected_interval(scores, test_over_train),
        default_score=None if spec.info.tunes_threshold else rows.score.mean(),
        average_precision=rows.average_precision.mean(),
        roc_auc=rows.roc_auc.mean(),
        test_over_train=test_over_train,
        counts=Counts.per_class(matrix)[matrix.sum(axis=1).argmin() if has_many else 1],
        confusion=matrix.tolist() if has_many else None,
        beats_no_skill=bool(beats_no_skill),
        gains=log_loss_gains(predictions, units, amounts),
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
    only if all do. The best mean score is often luck, and so is passing the test of skill alone, so
    `RareEventClassifier` gives way only to a pair that clearly beats it. Either then gives way to
    a simpler pair that loses little.
    """
    eligible = [pair for pair in pairs if pair.storable]
    if not eligible:
        raise SkewbenchError("No pair that has a score can be stored; add a built-in classifier.")
    eligible = [pair for pair in eligible if pair.classifier not in _OF_ROWS] or eligible
    for precision in metric.parameters("recall_at_precision"):
        eligible = [pair for pair in eligible if pair.counts.reach(precision) != "out"] or eligible
    default = next((pair for pair in eligible if pair.key == DEFAULT), None)
    eligible = [pair for pair in eligible if pair.beats_no_skill] or eligible
    eligible.sort(key=lambda pair: (complexity(pair), -pair.score, pair.method))
    best = max(eligible, key=lambda pair: pair.score)
    favourite = best
    if default:
        better = [
            pair
            for pair in eligible
            if pair.standing.clearly_beats(default.standing, CONFIDENCE_TO_DISPLACE)
        ]
        favourite = max(better, key=lambda pair: pair.score, default=default)
    little = LITTLE * abs(favourite.score - baseline)
    as_good = (
        pair
        for pair in eligible
        if pair.behind(favourite)[2] <= little
        and not favourite.standing.has_lower_loss(pair.standing)
    )
    return next(as_good, favourite), best
