"""The recommended pair, tuned on all rows just as it was in each training fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import logit

from skewbench.advice.calibration import Calibration
from skewbench.advice.fitting import prepared, scoring_method
from skewbench.advice.recipe import Steps
from skewbench.data.dataset import Dataset
from skewbench.errors import SkewbenchError
from skewbench.experiment.cell import Cell
from skewbench.experiment.tuning import Tuner
from skewbench.methods.method import load_method
from skewbench.methods.task import Fitted, Setting, Task
from skewbench.metrics import ranking_scores
from skewbench.seeds import derive_seed

CHECKED_ROWS = 250  # of each class


@dataclass(frozen=True)
class Final:
    steps: Steps
    calibration: Calibration
    score_threshold: float
    check_rows: list[int]
    check_scores: list[float]
    shortened: bool


def fit_final(cell: Cell, rows: Dataset, scaling: dict[str, Any], tuned: bool) -> Final:
    """Unless `tuned`, the model keeps its default threshold."""
    uses = ("preprocessing", "classifier", "method", "inner")
    draft: dict[str, Any] = (
        cell.model_dump(include=set(Steps.model_fields))
        | {f"{use}_seed": derive_seed(cell.seed, cell.dataset, use) for use in uses}
        | scaling
        | {"metric": cell.metrics[0], "setting": {}, "kept": []}
    )
    task = replace(prepared(Steps(**draft), rows)[1], max_seconds=cell.max_seconds)
    result = Tuner(load_method(cell.method), task).tuned(task.metric)
    fitted, threshold = result.fitted, result.threshold
    if threshold is None or not tuned:
        threshold = own_threshold(fitted.model)
    kept = None if fitted.kept is None else fitted.kept.tolist()
    rng = np.random.default_rng(0)
    drawn = [rng.permutation(np.flatnonzero(task.y == label))[:CHECKED_ROWS] for label in (0, 1)]
    checked = np.sort(np.concatenate(drawn))
    return Final(
        Steps.model_validate(draft | {"setting": result.setting, "kept": kept}),
        calibrate(cell.method, task, result.setting, fitted),
        threshold,
        checked.tolist(),
        ranking_scores(fitted.model, task.X[checked]).tolist(),
        bool(fitted.columns.get("shortened")),
    )


def calibrate(name: str, task: Task, setting: Setting, final: Fitted | None = None) -> Calibration:
    """Calibrate one setting on its own out-of-fold scores. A search keeps its `final` subset."""
    method, folds, scores = scoring_method(name), task.folds(), []
    for train, test in folds:
        if final is not None and final.replay is not None:
            model = final.replay(train)
        else:
            model = method.fit(_part(task, train), **setting).model
        scores.append(ranking_scores(model, task.X[test]))
    truth = np.concatenate([task.y[test] for _, test in folds])
    return Calibration.fit(truth, np.concatenate(scores))


def _part(task: Task, rows: np.ndarray) -> Task:
    """Rows too few for folds of their own leave a method that wants some to tune on them all."""
    part = task.on(rows)
    try:
        part.folds()
    except SkewbenchError:
        return replace(part, protocol="paper")
    return part


def own_threshold(model: Any) -> float:
    """The t for which `ranking_scores(model, X) > t` is the model's own prediction."""
    has_margin = hasattr(model, "decision_function")
    if not hasattr(model, "best_threshold_"):
        return 0.0 if has_margin else 0.5
    # scikit-learn's tuner flags at or above its threshold, and prefers probabilities.
    below = np.nextafter(model.best_threshold_, -np.inf)
    if has_margin and hasattr(model, "predict_proba"):
        return float(logit(max(below, np.finfo(float).tiny)))
    return float(below)
