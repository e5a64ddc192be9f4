"""The held-out protocol: tune inside the training fold, then score once on the test fold."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skewbench.classwise import neg_log_loss, one_hot
from skewbench.clock import cpu_seconds
from skewbench.evaluate.failures import failure
from skewbench.evaluate.memo import Memo
from skewbench.evaluate.methods.method import Method
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.evaluate.predictions import predicted, probabilities
from skewbench.evaluate.records import Outcome, Output, Row, label
from skewbench.evaluate.split import Split
from skewbench.evaluate.tuning import Final, Inner, Tuned, Tuner
from skewbench.metrics import Curve, Metric, ranking_scores
from skewbench.models.offsets import OutOfFoldProbabilities, Rule


@dataclass(frozen=True)
class Outputs:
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


REMEMBERED = (Inner, Final, Outputs, Output, Curve, OutOfFoldProbabilities)


def run_heldout(
    method: Method, task: Task, metrics: list[Metric], split: Split, memo: Memo | None = None
) -> Outcome:
    outcome, tuner = Outcome(), Tuner(method, task, partial(Outputs.of, split), memo)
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
    moved = output if tuned.threshold is None else output.at(tuned.threshold)
    if final.out_of_fold:  # setting the threshold is part of the model
        train, output = train.at(tuned.threshold), moved
    each = probability if probability.ndim == 2 else np.c_[1 - probability, probability]
    row = {
        "status": "ok",
        "setting": label(tuned.setting),
        "train_score": train.score(metric, split.y),
        "score_tuned": moved.score(metric, y),
        **_rule_columns(tuned.threshold),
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


def _rule_columns(threshold: float | Rule | None) -> Row:
    if not isinstance(threshold, Rule):
        return {"threshold": threshold}
    return {"offsets": "" if threshold.costs else str(np.round(threshold.offsets, 2).tolist())}
