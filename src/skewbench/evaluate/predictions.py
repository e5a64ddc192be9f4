"""The rows of a predictions file.

It is predictions/DATASET/CLASSIFIER/METHOD/BATCH.parquet, and is empty for a cell without a score.
Beside the columns that name the cell and the run, as in results.csv, it has:

    row, y                  the row's place among the labelled rows, from 0, and its label
    score, probability      what the model ranks by, and its probability if it has one
    calibrated              the probability after calibration inside the training fold
    flagged, flagged_tuned  the decision at the default threshold and at the tuned one

Many classes have `label`, `label_tuned`, `score_0`, `probability_0` and so on in their place,
numbered in the order of `labels` in provenance.json.
"""

from typing import Any

import numpy as np
import pandas as pd

from skewbench.evaluate.records import Outcome, Output
from skewbench.evaluate.spec import RunSpec

_TYPES = dict.fromkeys(("dataset", "classifier", "method", "metric", "setting", "scored_on"), "str")
_TYPES |= {"run": "int64", "row": "int64", "y": "int8", "score": "float64"}
_TYPES |= {"probability": "float32", "flagged": "bool", "flagged_tuned": "bool"}
_TYPES |= {"calibrated": "float64"}
_OF_MANY = {"label": "int16", "label_tuned": "int16"}
_EACH_CLASS = ("score", "probability", "calibrated")


def probabilities(model: Any, X: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of class 1, or of each of many, as its `scores` are; NaN from a model that has none."""
    if not hasattr(model, "predict_proba"):
        return np.full(scores.shape, np.nan)
    return scores if scores.ndim == 2 else np.asarray(model.predict_proba(X)[:, 1], dtype=float)


def predicted(probability: np.ndarray, output: Output, moved: Output) -> dict[str, np.ndarray]:
    """A model's columns. `moved` is its output at the tuned threshold."""
    name = "flagged" if output.scores.ndim == 1 else "label"
    decisions = {name: output.flagged, f"{name}_tuned": moved.flagged}
    return {"score": output.scores, "probability": probability, **decisions}


def columns_named(predictions: pd.DataFrame, name: str) -> np.ndarray:
    """A column or, with many classes, its columns for each."""
    each = predictions.filter(regex=rf"^{name}_\d+$")
    return np.array(each if len(each.columns) else predictions[name], dtype=float)


def _frame(table: dict[str, Any]) -> pd.DataFrame:
    if "label" not in table:
        return pd.DataFrame(table).reindex(columns=list(_TYPES)).astype(_TYPES)
    types = {name: _TYPES[name] for name in list(_TYPES)[:9]} | _OF_MANY
    each = {
        f"{name}_{label}": column.astype(np.float32)
        for name in _EACH_CLASS
        if name in table
        for label, column in enumerate(table[name].T)
    }
    return pd.DataFrame({name: table[name] for name in types} | each).astype(types)


def predictions_table(spec: RunSpec, outcomes: list[Outcome]) -> pd.DataFrame:
    """Every fold's test rows. Under the paper's protocol, all rows for each metric's best run."""
    tables = [table for outcome in outcomes for table in outcome.predictions]
    if spec.protocol == "paper":
        ranked = sorted(tables, key=lambda table: (table["train_score"], -table["run"]))
        tables = list({(table["metric"], table["scored_on"]): table for table in ranked}.values())
    return pd.concat([_frame(spec.names() | table) for table in tables] or [_frame({})])
