"""The held-out protocol: tune inside the training fold, then score once on the test fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skewbench.classwise import neg_log_loss, one_hot
from skewbench.evaluate.methods.method import Method
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.evaluate.predictions import predicted, probabilities
from skewbench.evaluate.records import Outcome, Output, Row, cpu_seconds, failure, label
from skewbench.evaluate.split import Split
from skewbench.evaluate.store import FitStore
from skewbench.evaluate.tuning import FinalFit, InnerFits, Tuned, Tuner
from skewbench.metrics import Curve, Metric, ranking_scores
from skewbench.models.decision import DecisionRule, OutOfFoldProbabilities


@dataclass(frozen=True)
class Outputs:
    """A model's outputs for a split. `probability` and `seconds` are those of the test rows."""

    train: Output
    test: Output
    probability: np.ndarray
    seconds: float

    @classmethod
    def of(cls, split: Split, fitted: Fitted) -> "Outputs":
        model = fitted.model
        train, started = Output.of(model, split.X), cpu_seconds()
        scores = ranking_scores(model, split.X_test)
        seconds, test = cpu_seconds() - started, Output.of(model, split.X_test, scores)
        return cls(train, test, probabilities(model, split.X_test, scores), seconds)


# What a fold leaves in a `FitStore`.
STORED_FITS: dict[str, type] = {
    kind.__name__: kind
    for kind in (InnerFits, FinalFit, Outputs, Output, Curve, OutOfFoldProbabilities)
}


def run_heldout(
    method: Method, task: Task, metrics: list[Metric], split: Split, store: FitStore | None = None
) -> Outcome:
    outcome, tuner = Outcome(), Tuner(method, task, partial(Outputs.of, split), store)
    for metric in metrics:
        try:
            row, predictions = _scored(tuner.tuned(metric), metric, split)
            outcome.predictions.append(predictions)
        except Exception as error:
            row = failure(error)
        outcome.rows.append({"metric": metric.name, "scored_on": "test"} | row)
    return outcome


def _scored(tuned: Tuned, metric: Metric, split: Split) -> tuple[Row, Row]:
    final, y = tuned.final, split.y_test
    train, output, probability = final.product.train, final.product.test, final.product.probability
    moved = output.under(tuned.rule) if tuned.rule else output
    if tuned.rule and final.out_of_fold:  # setting the threshold is part of the model
        train, output = train.under(tuned.rule), moved
    each = probability if probability.ndim == 2 else np.c_[1 - probability, probability]
    row = {
        "status": "ok",
        "setting": label(tuned.setting),
        "train_score": train.score(metric, split.y),
        "score_tuned": moved.score(metric, y),
        "threshold": None,
        **_rule_columns(tuned.rule),
        "fits": tuned.fits,
        "seconds": tuned.seconds,
        "fit_seconds": final.seconds,
        "predict_seconds": final.product.seconds,
        "log_loss": -neg_log_loss(one_hot(y, each.shape[1]), each),
        "mean_probability": float(probability.mean()) if probability.ndim == 1 else None,
        **final.facts,
        **output.columns(metric, y),
        **moved.counts(y, "_tuned"),
    }
    names = {"metric": metric.name, "setting": row["setting"], "scored_on": "test"}
    calibrated = tuned.calibration(output.scores) if tuned.calibration else output.scores * np.nan
    columns = predicted(probability, output, moved) | {"calibrated": calibrated}
    return row, names | {"row": split.test_rows, "y": y} | columns


def _rule_columns(rule: DecisionRule | None) -> Row:
    if rule is None or rule.costs:
        return {}
    if rule.offsets:
        return {"offsets": str(np.round(rule.offsets, 2).tolist())}
    return {"threshold": rule.threshold}
