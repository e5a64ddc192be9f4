"""A random search over one classifier's settings, with early stopping if it is a booster."""

import time
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils.validation import has_fit_parameter

from skewbench.config.entries import ClassifierEntry
from skewbench.metrics import Metric, best_threshold, ranking_scores
from skewbench.models.build import build
from skewbench.splits import make_folds

FOLDS = 3
ONE_FOLD_ROWS = 50_000


def random_search(
    entry: ClassifierEntry,
    X: np.ndarray,
    y: np.ndarray,
    metric: Metric,
    seed: int,
    *,
    categorical: tuple[int, ...] = (),
    groups: np.ndarray | None = None,
    order: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """Score `entry.trials` settings on folds that honour groups and time; the best comes first.

    The first setting is each list's first value. Large data is validated on one fold. A metric of
    labels is taken at its best threshold. A booster's `n_estimators` becomes the mean number of
    rounds after which its log loss was lowest.
    """
    started, folds = time.process_time(), _folds(y, seed, groups, order)
    count = min(entry.trials or 1, len(ParameterGrid(entry.grid)))
    first = {name: values[0] for name, values in entry.grid.items()}
    drawn = [s for s in ParameterSampler(entry.grid, count, random_state=seed) if s != first]
    table = []
    for setting in [first, *drawn][:count]:
        params, scores, rounds = entry.params | setting, [], []
        for train, test in folds:
            model = build(str(entry.estimator), params, random_state=seed, categorical=categorical)
            if has_fit_parameter(model, "validation"):
                rounds.append(model.fit(X[train], y[train], validation=(X[test], y[test])).rounds_)
            else:
                model.fit(X[train], y[train])
            output = ranking_scores(model, X[test])
            if not metric.ranks:
                output = output > best_threshold(metric, y[test], output)
            scores.append(metric(y[test], output))
        if rounds:
            setting = setting | {"n_estimators": max(1, round(float(np.mean(rounds))))}
        row = {"estimator": entry.estimator, "params": params | setting, "setting": setting}
        table.append(row | {"score": float(np.mean(scores))})
        print(f"{setting}: {table[-1]['score']}", flush=True)
    cost = {"search_seconds": time.process_time() - started}
    return [row | cost for row in sorted(table, key=lambda row: -row["score"])]


def _folds(y: np.ndarray, seed: int, *related: np.ndarray | None) -> list[Any]:
    folds = make_folds(y, FOLDS, seed, *related)
    return folds[-1:] if len(y) > ONE_FOLD_ROWS else folds
