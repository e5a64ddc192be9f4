"""Other libraries' learners and searches, each with its own model, on the ordinal encoding."""

from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

from skewbench.classwise import one_hot
from skewbench.errors import MissingPackage, SkewbenchError, needed
from skewbench.evaluate.methods.task import Fitted, Task
from skewbench.metrics import Curve
from skewbench.models.decision import OutOfFold, OutOfFoldProbabilities
from skewbench.models.trees import with_whole_codes
from skewbench.splits import most_folds


@dataclass(frozen=True)
class OnFrames:
    """A library's model, which gets its rows as a frame with categorical columns."""

    model: Any
    categorical: tuple[int, ...]
    classes_: np.ndarray
    folder: TemporaryDirectory[str] | None = None  # holds the model's files for as long as it lives
    flags_above_zero = True

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.model.predict_proba(_frame(X, self.categorical)), dtype=float)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return _log_odds(self.predict_proba(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


def _on_frames(model: Any, task: Task, folder: TemporaryDirectory[str] | None = None) -> OnFrames:
    return OnFrames(model, task.categorical, np.unique(task.y), folder)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(probabilities.clip(np.finfo(np.float32).tiny))
    return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs


def _frame(X: np.ndarray, categorical: tuple[int, ...]) -> pd.DataFrame:
    frame = with_whole_codes(X, categorical).astype(dict.fromkeys(categorical, str))
    return frame.astype(dict.fromkeys(categorical, "category")).add_prefix("x")


def chimeraboost(task: Task) -> Fitted:
    model = needed("chimeraboost").ChimeraBoostClassifier(thread_count=1, random_state=task.seed)
    frame = _frame(task.X, task.categorical)
    model.fit(frame, task.y, cat_features=list(task.categorical), groups=task.groups)
    return Fitted(_on_frames(model, task), 1, len(task.y))


def ebm(task: Task) -> Fitted:
    """It averages `members` outer bags. Its threshold is tuned on models of one bag."""
    kinds = ["nominal" if i in task.categorical else "continuous" for i in range(task.X.shape[1])]

    def fit(part: Task, bags: int) -> OnFrames:
        model = needed("interpret.glassbox").ExplainableBoostingClassifier(
            feature_types=kinds, outer_bags=bags, n_jobs=1, random_state=task.seed % 2**31
        )
        return _on_frames(model.fit(_frame(part.X, part.categorical), part.y), part)

    bags = task.budget.members
    return Fitted(fit(task, bags), bags, len(task.y), replay=lambda rows: fit(task.on(rows), 1))


# Its default tree models, less the large LightGBM and each forest's twin that splits by Gini.
AUTOGLUON_MODELS = {
    "GBM": [{"extra_trees": True, "ag_args": {"name_suffix": "XT"}}, {}],
    "CAT": {},
    "RF": {"criterion": "entropy"},
    "XT": {"criterion": "entropy"},
}


def autogluon(task: Task) -> Fitted:
    """Five tree models, each bagged on `members` folds, and their weighted ensemble.

    It has no time limit, so every model is trained to its end and the result can be repeated.
    """
    if find_spec("autogluon") is None:
        raise MissingPackage(
            "AutoGluon needs pandas below 3, and so an environment of its own. "
            "Run it in the workflow, with `--sdm conda`."
        )
    from autogluon.tabular import TabularPredictor

    folder = TemporaryDirectory(prefix="skewbench-autogluon-")
    is_binary = len(task.sizes) == 2
    predictor = TabularPredictor(
        "label",
        problem_type="binary" if is_binary else "multiclass",
        eval_metric="average_precision" if is_binary else "log_loss",
        groups="bag",
        path=folder.name,
        verbosity=0,
        learner_kwargs={"random_state": task.seed, "label_count_threshold": 1},
    )
    bags = _bags(task)
    predictor.fit(
        _frame(task.X, task.categorical).assign(label=task.y, bag=bags),
        hyperparameters=AUTOGLUON_MODELS,
        num_bag_folds=len(np.unique(bags)),
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        raise_on_model_failure=True,
    )
    unseen = predictor.predict_proba_oof().to_numpy(float)
    out_of_fold: OutOfFold = (
        Curve.of(task.y, _log_odds(unseen))
        if is_binary
        else OutOfFoldProbabilities(unseen, one_hot(task.y, len(task.sizes)))
    )
    fits = (len(predictor.model_names()) - 1) * len(np.unique(bags))  # less the ensemble itself
    return Fitted(_on_frames(predictor, task, folder), fits, len(task.y), out_of_fold=out_of_fold)


def _bags(task: Task) -> np.ndarray:
    """Each row's fold. With a time these are periods, of which the first is in no forward fold."""
    count = task.budget.members - (task.time is not None)
    bags = np.zeros(len(task.y), dtype=int)
    folds = most_folds(task.y, count, task.seed, task.groups, task.time)
    for bag, (_, rows) in enumerate(folds, 1):
        bags[rows] = bag
    return bags


FLAML_SECONDS = 60
FLAML_FOLDS = 5  # its default, where it cross-validates
_FLAML_LOCK = Lock()  # it keeps its trials in module globals, so only one search may run at a time


def flaml(task: Task) -> Fitted:
    """It searches for `max_seconds`, or else for a minute or as long as it says that it needs.

    Where the task forbids the clock, it gets `max_fits` fits. It seeks average precision or, with
    many classes, log loss.
    """
    message = ""
    if task.by_clock:
        seconds = task.budget.max_seconds or FLAML_SECONDS
        found = _flaml_search(task, time_budget=seconds)
        necessary = _necessary_seconds(found.model, len(task.y))
        if necessary > seconds and task.budget.max_seconds is None:
            seconds = necessary
            found = _flaml_search(task, time_budget=seconds)
        message = f"It got {seconds:.3g} s, and asks for at least {necessary:.3g} s."
    else:
        found = _flaml_search(task, max_iter=task.budget.max_fits // FLAML_FOLDS)
    automl = found.model
    learner = automl.best_estimator
    if learner is None:
        key = "max_seconds" if task.by_clock else "max_fits"
        raise SkewbenchError(f"FLAML fitted no model within its budget. Raise {key}.")

    def replay(rows: np.ndarray) -> OnFrames:
        start = {"estimator_list": [learner], "starting_points": {learner: automl.best_config}}
        return _flaml_search(task.on(rows), max_iter=1, **start)

    trials = automl._track_iter + 1  # FLAML has no public name for this, nor for its `_state`
    fits = 1 + trials * (FLAML_FOLDS if automl._state.eval_method == "cv" else 1)
    return Fitted(found, fits, len(task.y), replay=replay, message=message)


def _necessary_seconds(automl: Any, rows: int) -> float:
    """FLAML's "necessary time budget", which it only logs, from the cost of its first trial."""
    costs = automl._eci or [0]  # estimated for each learner, on the first sample
    first_sample = min(rows, needed("flaml.config").MIN_SAMPLE_TRAIN)
    return float(max(10 * costs[0], sum(costs)) * rows / first_sample)


def _flaml_search(task: Task, **limits: Any) -> OnFrames:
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
    # Or else its CatBoost makes a folder in the working directory, which a killed job leaves.
    no_files = {"catboost": {"allow_writing_files": {"domain": False, "init_value": False}}}
    with _FLAML_LOCK:
        automl.fit(frame, task.y, task="classification", custom_hp=no_files, **related, **limits)
    return _on_frames(automl, task)


def _log_loss(
    classes: range, X: pd.DataFrame, y: np.ndarray, learner: Any, *_: Any
) -> tuple[float, dict[str, float]]:
    """FLAML's own is infinite for every model if one of its folds lacks a class."""
    known = pd.DataFrame(learner.predict_proba(X), columns=learner.classes_)
    return log_loss(y, known.reindex(columns=classes, fill_value=0), labels=list(classes)), {}
