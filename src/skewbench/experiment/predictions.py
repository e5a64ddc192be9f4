"""The rows of a predictions file."""

from typing import Any

import numpy as np
import pandas as pd

from skewbench.experiment.cell import Cell
from skewbench.experiment.records import Outcome, Output

_TYPES = dict.fromkeys(("dataset", "classifier", "method", "metric", "setting", "scored_on"), "str")
_TYPES |= {"run": "int64", "row": "int64", "y": "int8", "score": "float64"}
_TYPES |= {"probability": "float32", "flagged": "bool", "flagged_tuned": "bool"}
_TYPES |= {"calibrated": "float64"}


def probabilities(model: Any, X: np.ndarray) -> np.ndarray:
    """Of class 1; NaN from a model that has none."""
    if not hasattr(model, "predict_proba"):
        return np.full(len(X), np.nan)
    return np.asarray(model.predict_proba(X)[:, 1], dtype=float)


def predicted(probability: np.ndarray, output: Output, moved: Output) -> dict[str, np.ndarray]:
    """A model's columns. `moved` is its output at the tuned threshold."""
    decisions = {"flagged": output.flagged, "flagged_tuned": moved.flagged}
    return {"score": output.scores, "probability": probability, **decisions}


def predictions_table(cell: Cell, outcomes: list[Outcome]) -> pd.DataFrame:
    """Every fold's test rows. Under the paper's protocol, all rows for each metric's best run."""
    tables = [table for outcome in outcomes for table in outcome.predictions]
    if cell.protocol == "paper":
        ranked = sorted(tables, key=lambda table: (table["train_score"], -table["run"]))
        tables = list({(table["metric"], table["scored_on"]): table for table in ranked}.values())
    frames = [pd.DataFrame(cell.names() | table) for table in tables] or [pd.DataFrame()]
    return pd.concat(frames).reindex(columns=list(_TYPES)).astype(_TYPES)
