"""The rows of a predictions file."""

from typing import Any

import numpy as np
import pandas as pd

from skewbench.experiment.cell import Cell
from skewbench.experiment.records import Outcome, Output

_TYPES = dict.fromkeys(("dataset", "classifier", "method", "metric", "setting", "scored_on"), "str")
_TYPES |= {"run": "int64", "row": "int64", "y": "int8", "score": "float64"}
_TYPES |= {"probability": "float32", "flagged": "bool", "flagged_tuned": "bool"}


def predicted(model: Any, X: np.ndarray, output: Output, moved: Output) -> dict[str, np.ndarray]:
    """A model's columns. `moved` is its output at the tuned threshold."""
    has_probability = hasattr(model, "predict_proba")
    return {
        "score": output.scores,
        "probability": model.predict_proba(X)[:, 1] if has_probability else np.full(len(X), np.nan),
        "flagged": output.flagged,
        "flagged_tuned": moved.flagged,
    }


def predictions_table(cell: Cell, outcomes: list[Outcome]) -> pd.DataFrame:
    """Every fold's test rows. Under the paper's protocol, all rows for each metric's best run."""
    tables = [table for outcome in outcomes for table in outcome.predictions]
    if cell.protocol == "paper":
        ranked = sorted(tables, key=lambda table: (table["train_score"], -table["run"]))
        tables = list({(table["metric"], table["scored_on"]): table for table in ranked}.values())
    frames = [pd.DataFrame(cell.names() | table) for table in tables] or [pd.DataFrame()]
    return pd.concat(frames).reindex(columns=list(_TYPES)).astype(_TYPES)
