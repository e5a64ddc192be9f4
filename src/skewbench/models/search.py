"""A random search over one classifier's settings, with early stopping if it is a booster."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils.validation import has_fit_parameter

from skewbench.clock import cpu_seconds
from skewbench.config.entries import ClassifierEntry
from skewbench.metrics import get_metric, ranking_scores
from skewbench.models.build import build
from skewbench.splits import Fold, most_folds

FOLDS = 3
METRIC = get_metric("average_precision")
ONE_FOLD_ROWS = 50_000


def random_search(
    entry: ClassifierEntry,
    X: np.ndarray,
    y: np.ndarray,
    seed: int,
    *,
    categorical: tuple[int, ...] = (),
    groups: np.ndarray | None = None,
    order: np.ndarray | None = None,
    go_on: Callable[[], object] = lambda: None,
) -> list[dict[str, Any]]:
    """Score `entry.trials` settings on folds that honour groups and time; the best comes first.

    The first setting is each list's first value. Large data is validated on one fold. The score is
    average precision, so one search serves every goal. A booster's `n_estimators` becomes the mean
    number of rounds after which its log loss was lowest.
    """
    started, folds = cpu_seconds(), _folds(y, seed, groups, order)
    count = min(entry.trials or 1, len(ParameterGrid(entry.grid)))
    first = {name: values[0] for name, values in entry.grid.items()}
    drawn = [s for s in ParameterSampler(entry.grid, count, random_state=seed) if s != first]
    table: list[dict[str, Any]] = []
    for setting in [first, *drawn][:count]:
        params, scores, rounds = entry.params | setting, [], []
        for train, test in folds:
            go_on()
            model = build(str(entry.estimator), params, random_state=seed, categorical=categorical)
            if has_fit_parameter(model, "validation"):
                rounds.append(model.fit(X[train], y[train], validation=(X[test], y[test])).rounds_)
            else:
                model.fit(X[train], y[train])
            scores.append(METRIC(y[test], ranking_scores(model, X[test])))
        if rounds:
            setting = setting | {"n_estimators": max(1, round(float(np.mean(rounds))))}
        row = {"estimator": entry.estimator, "params": params | setting, "setting": setting}
        table.append(row | {"score": float(np.mean(scores))})
        logging.getLogger(__name__).info("%s: %s", setting, table[-1]["score"])
    cost = {"search_seconds": cpu_seconds() - started}
    return [row | cost for row in sorted(table, key=lambda row: -row["score"])]


def _folds(y: np.ndarray, seed: int, *related: np.ndarray | None) -> list[Fold]:
    folds = most_folds(y, FOLDS, seed, *related)
    return folds[-1:] if len(y) > ONE_FOLD_ROWS else folds
