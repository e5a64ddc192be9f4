"""Methods that bring their own model and read the ordinal encoding: ours, and FLAML's search."""

import time
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from skewbench.classifiers.rare_event import RareEventClassifier
from skewbench.errors import SkewbenchError, needed
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.evaluate.records import cpu_seconds
from skewbench.models.trees import with_whole_codes


@dataclass(frozen=True)
class LogOdds:
    """Its scores before any threshold, so that one fit serves every metric."""

    model: RareEventClassifier
    flags_above_zero = True

    @property
    def classes_(self) -> np.ndarray:
        return self.model.classes_

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.model._log_odds(X, warn=False)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        odds = self.decision_function(X)
        return softmax(odds, axis=1) if odds.ndim == 2 else expit(odds[:, None] * [-1, 1])

    def predict(self, X: np.ndarray) -> np.ndarray:
        odds = self.decision_function(X)
        return odds.argmax(axis=1) if odds.ndim == 2 else (odds > 0).astype(int)


def rare_event(task: Task) -> Fitted:
    encoded = {"kinds": dict.fromkeys(range(task.X.shape[1]), "numeric")}  # so nothing is inferred
    model = RareEventClassifier(
        categorical=task.categorical,
        reading=encoded,
        random_folds=task.groups is None and task.time is None,  # the task has settled that
        pos_label=1,
        verbose=False,
        random_state=task.seed,
    ).fit(task.X, task.y, groups=task.groups, time=task.time)
    kept = len(model.sample_indices_)
    return Fitted(LogOdds(model), model.n_fits_, kept, out_of_fold=model.out_of_fold_)


TIMES_OURS = 5
FLAML_FOLDS = 5  # its default, where it cross-validates
_FLAML_LOCK = Lock()  # it keeps its trials in module globals, so only one search may run at a time


@dataclass(frozen=True)
class FlamlModel:
    """FLAML's best model, reading the ordinal encoding."""

    automl: Any
    categorical: tuple[int, ...]

    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.automl.classes_)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.automl.predict_proba(_frame(X, self.categorical)))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


def flaml(task: Task) -> Fitted:
    """It searches by the clock: for `max_seconds`, or five times as long as `rare_event` takes.

    Where the task forbids the clock, it gets `max_fits` fits. It seeks average precision or, with
    many classes, log loss.
    """
    started = cpu_seconds()
    limit = _flaml_limit(task)
    spent = cpu_seconds() - started
    found = _search(task, **limit)
    learner, best = found.automl.best_estimator, found.automl.best_config
    if learner is None:
        key = "max_seconds" if task.by_clock else "max_fits"
        raise SkewbenchError(f"FLAML fitted no model within its budget. Raise {key}.")

    def replay(rows: np.ndarray) -> FlamlModel:
        start = {"estimator_list": [learner], "starting_points": {learner: best}}
        return _search(task.on(rows), max_iter=1, **start)

    trials, way = found.automl._track_iter + 1, found.automl._state.eval_method  # neither is public
    fits = 1 + trials * (FLAML_FOLDS if way == "cv" else 1)
    return Fitted(found, fits, len(task.y), replay=replay, others_seconds=spent)


def _flaml_limit(task: Task) -> dict[str, float]:
    if not task.by_clock:
        return {"max_iter": task.budget.max_fits // FLAML_FOLDS}
    if task.budget.max_seconds is not None:
        return {"time_budget": task.budget.max_seconds}
    started = time.monotonic()
    rare_event(task)
    return {"time_budget": TIMES_OURS * (time.monotonic() - started)}


def _search(task: Task, **limits: Any) -> FlamlModel:
    related: dict[str, Any] = {}
    if task.time is not None:
        task, related = task.on(np.argsort(task.time, kind="stable")), {"split_type": "time"}
    elif task.groups is not None:
        # With groups FLAML does not shuffle, and its CatBoost stops early on the last rows.
        task = task.on(np.random.default_rng(task.seed).permutation(len(task.y)))
        related = {"split_type": "group", "groups": task.groups}
    goal = "ap" if len(task.sizes) == 2 else partial(_log_loss, range(len(task.sizes)))
    automl = needed("flaml").AutoML(metric=goal, n_jobs=1, seed=task.seed, verbose=0)
    frame = _frame(task.X, task.categorical)
    with _FLAML_LOCK:
        automl.fit(frame, task.y, task="classification", **related, **limits)
    return FlamlModel(automl, task.categorical)


def _log_loss(
    classes: range, X: pd.DataFrame, y: np.ndarray, learner: Any, *_: Any
) -> tuple[float, dict[str, float]]:
    """FLAML's own is infinite for every model if one of its folds lacks a class."""
    known = pd.DataFrame(learner.predict_proba(X), columns=learner.classes_)
    return log_loss(y, known.reindex(columns=classes, fill_value=0), labels=list(classes)), {}


def _frame(X: np.ndarray, categorical: tuple[int, ...]) -> pd.DataFrame:
    frame = with_whole_codes(X, categorical).astype(dict.fromkeys(categorical, str))
    return frame.astype(dict.fromkeys(categorical, "category")).add_prefix("x")
