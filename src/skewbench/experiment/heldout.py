"""The held-out protocol: tune inside the training fold, then score once on the test fold."""

from typing import Any

from skewbench.experiment.failures import failure
from skewbench.experiment.predictions import predicted
from skewbench.experiment.records import Outcome, Output, Row, label
from skewbench.experiment.split import Split
from skewbench.experiment.tuning import Tuned, Tuner
from skewbench.methods.method import Method
from skewbench.methods.task import Task
from skewbench.metrics import Metric


def run_heldout(method: Method, task: Task, metrics: list[Metric], split: Split) -> Outcome:
    outcome, tuner = Outcome(), Tuner(method, task)
    for metric in metrics:
        try:
            row, predictions = _scored(tuner.tuned(metric), metric, split)
            outcome.predictions.append(predictions)
        except Exception as error:
            row = failure(error)
        outcome.rows.append({"metric": metric.name, "scored_on": "test"} | row)
    return outcome


def _scored(tuned: Tuned, metric: Metric, split: Split) -> tuple[Row, dict[str, Any]]:
    fitted, y = tuned.fitted, split.y_test
    output = Output.of(fitted.model, split.X_test)
    moved = output if tuned.threshold is None else output.at(tuned.threshold)
    row = {
        "status": "ok",
        "message": fitted.message,
        "setting": label(tuned.setting),
        "train_score": Output.of(fitted.model, split.X).score(metric, split.y),
        "score_tuned": moved.score(metric, y),
        "threshold": tuned.threshold,
        "n_kept": fitted.n_kept,
        "fits": tuned.fits,
        "seconds": tuned.seconds,
        **fitted.columns,
        **output.columns(metric, y),
        **moved.counts(y, "_tuned"),
    }
    names = {"metric": metric.name, "setting": row["setting"], "scored_on": "test"}
    columns = predicted(fitted.model, split.X_test, output, moved)
    return row, names | {"row": split.test_rows, "y": y} | columns
