"""The held-out protocol: tune inside the training fold, then score once on the test fold."""

import time
from typing import Any, NamedTuple

import numpy as np

from skewbench.experiment.failures import failure
from skewbench.experiment.predictions import predicted, probabilities
from skewbench.experiment.records import Outcome, Output, Row, label
from skewbench.experiment.split import Split
from skewbench.experiment.tuning import Tuned, Tuner
from skewbench.methods.method import Method
from skewbench.methods.task import Task
from skewbench.metrics import Metric, ranking_scores

# Log loss is taken with probabilities this far from 0 and 1, since a forest can give both.
SUREST = 1e-7


def run_heldout(method: Method, task: Task, metrics: list[Metric], split: Split) -> Outcome:
    outcome, tuner = Outcome(), Tuner(method, task)
    model, outputs = None, None
    for metric in metrics:
        try:
            tuned = tuner.tuned(metric)
            if outputs is None or tuned.fitted.model is not model:
                outputs, model = _Outputs.of(tuned.fitted.model, split), tuned.fitted.model
            row, predictions = _scored(tuned, outputs, metric, split)
            outcome.predictions.append(predictions)
        except Exception as error:
            row = failure(error)
        outcome.rows.append({"metric": metric.name, "scored_on": "test"} | row)
    return outcome


class _Outputs(NamedTuple):
    train: Output
    test: Output
    probability: np.ndarray
    seconds: float

    @classmethod
    def of(cls, model: Any, split: Split) -> "_Outputs":
        train, started = Output.of(model, split.X), time.process_time()
        scores = ranking_scores(model, split.X_test)
        seconds = time.process_time() - started
        test = Output(scores, np.asarray(model.predict(split.X_test)) == 1)
        return cls(train, test, probabilities(model, split.X_test), seconds)


def _scored(tuned: Tuned, outputs: _Outputs, metric: Metric, split: Split) -> tuple[Row, Row]:
    fitted, y, output = tuned.fitted, split.y_test, outputs.test
    moved = output if tuned.threshold is None else output.at(tuned.threshold)
    of_truth = np.where(y == 1, outputs.probability, 1 - outputs.probability)
    row = {
        "status": "ok",
        "message": fitted.message,
        "setting": label(tuned.setting),
        "train_score": outputs.train.score(metric, split.y),
        "score_tuned": moved.score(metric, y),
        "threshold": tuned.threshold,
        "n_kept": fitted.n_kept,
        "fits": tuned.fits,
        "seconds": tuned.seconds,
        "fit_seconds": tuned.fit_seconds,
        "predict_seconds": outputs.seconds,
        "log_loss": float(-np.log(of_truth.clip(SUREST)).mean()),
        "mean_probability": float(outputs.probability.mean()),
        **fitted.columns,
        **output.columns(metric, y),
        **moved.counts(y, "_tuned"),
    }
    names = {"metric": metric.name, "setting": row["setting"], "scored_on": "test"}
    columns = predicted(outputs.probability, output, moved)
    return row, names | {"row": split.test_rows, "y": y} | columns
