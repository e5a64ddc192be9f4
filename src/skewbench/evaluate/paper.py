"""The paper's protocol: every setting is fitted and scored on the same rows."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from skewbench.errors import NotApplicable
from skewbench.evaluate.methods.method import Method
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.evaluate.predictions import predicted, probabilities
from skewbench.evaluate.records import Outcome, Output, Row, failure, label
from skewbench.evaluate.split import Split
from skewbench.metrics import Metric, ranking_scores, score_model

HISTORY_POINTS = 60
PICTURE_ROWS, PICTURE_SIDE = 5000, 90
PICTURED = ("org", "tu", "tu_plus")


def run_paper(method: Method, task: Task, metrics: list[Metric], split: Split) -> Outcome:
    """One run of each setting. The summary later picks the setting by its best run."""
    outcome = Outcome()
    refusal = failure(NotApplicable("Amounts and capacities per period need held-out rows."))
    unserved = [metric.name for metric in metrics if metric.review]
    outcome.rows += [{"metric": name, "scored_on": "train"} | refusal for name in unserved]
    if not (metrics := [metric for metric in metrics if not metric.review]):
        return outcome
    best: dict[object, tuple[Row, Any, dict[str, Output]]] = {}
    sides = {"train": (split.X, split.y), "test": (split.X_test, split.y_test)}
    sides = {side: rows for side, rows in sides.items() if len(rows[1])}
    for setting in method.grid(task):
        for served in [metrics] if method.info.metric_free else [[m] for m in metrics]:
            cells = [
                (
                    metric,
                    side,
                    {"setting": label(setting), "metric": metric.name, "scored_on": side},
                )
                for metric in served
                for side in sides
            ]
            try:
                started = time.process_time()
                fitted = method.fit(replace(task, metric=served[0]), **setting)
                cost = {"fits": fitted.fits, "seconds": time.process_time() - started}
                about = {"status": "ok", "message": fitted.message, "n_kept": fitted.n_kept, **cost}
                outputs = {side: Output.of(fitted.model, X) for side, (X, _) in sides.items()}
                rows = [
                    cell
                    | about
                    | (_own_columns(fitted, metric, split) if side == "train" else {})
                    | outputs[side].columns(metric, sides[side][1])
                    | {"train_score": outputs["train"].score(metric, split.y)}
                    for metric, side, cell in cells
                ]
            except Exception as error:
                status = failure(error)
                outcome.rows += [cell | status for *_, cell in cells]
                continue
            outcome.rows += rows
            for row in rows:
                if (
                    row["metric"] not in best
                    or row["train_score"] > best[row["metric"]][0]["score"]
                ):
                    best[row["metric"]] = row, fitted.model, outputs
            if trace := _trace(fitted, split, method.name in PICTURED):
                outcome.traces.append({key: rows[0][key] for key in ("metric", "score")} | trace)
    trained_on = np.setdiff1d(np.arange(len(split.y) + len(split.y_test)), split.test_rows)
    places = {"train": trained_on, "test": split.test_rows}
    outcome.predictions = [
        {name: row[name] for name in ("metric", "setting", "train_score")}
        | {"scored_on": side, "row": places[side], "y": y}
        | predicted(probabilities(model, X, outputs[side].scores), outputs[side], outputs[side])
        for row, model, outputs in best.values()
        for side, (X, y) in sides.items()
    ]
    return outcome


def _own_columns(fitted: Fitted, metric: Metric, split: Split) -> dict[str, Any]:
    if fitted.eq9_model is None:
        return fitted.columns
    return fitted.columns | {"eq9_score": score_model(metric, fitted.eq9_model, split.X, split.y)}


def _trace(fitted: Fitted, split: Split, pictured: bool) -> dict[str, Any]:
    """A search's thinned history and, for small data in the plane, the decision surface."""
    trace: dict[str, Any] = {}
    if fitted.history is not None:
        length = len(fitted.history["fits"])
        points = np.unique(np.geomspace(1, length, HISTORY_POINTS).round().astype(int)) - 1
        trace["history"] = {k: v[points].round(5).tolist() for k, v in fitted.history.items()}
    if pictured and split.X.shape[1] == 2 and len(split.y) <= PICTURE_ROWS and split.y.max() == 1:
        axes = np.linspace(split.X.min(axis=0), split.X.max(axis=0), PICTURE_SIDE).T
        plane = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        scores = ranking_scores(fitted.model, plane)
        flagged = fitted.model.predict(plane) == 1
        if flagged.any() and not flagged.all():
            scores -= (scores[flagged].min() + scores[~flagged].max()) / 2
        else:
            scores = np.where(flagged, 1.0, -1.0)
        kept = np.arange(len(split.y)) if fitted.kept is None else fitted.kept
        trace["picture"] = {
            "axes": axes.round(3).tolist(),
            "surface": scores.clip(-9, 9).reshape(PICTURE_SIDE, -1).round(2).tolist(),
            "points": split.X[kept].round(2).tolist(),
            "labels": split.y[kept].tolist(),
        }
    return trace
