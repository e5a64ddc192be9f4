"""Choose a classifier and its settings by cross-validation."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid

from skewbench.config.entries import ClassifierEntry
from skewbench.errors import SkewbenchError
from skewbench.metrics import Metric, score_model
from skewbench.models.build import build
from skewbench.splits import Fold


def subsample(
    rows: np.ndarray, y: np.ndarray, limit: int, metric: Metric, rng: np.random.Generator
) -> np.ndarray:
    """At most `limit` of `rows`.

    The classes keep their shares, since a shifted prior would move a candidate's threshold.
    A ranking metric has no threshold, so there the positives of two classes may fill up to half.
    """
    if len(rows) <= limit:
        return rows
    if y.max() > 1:
        classes = (rng.permutation(rows[y[rows] == label]) for label in np.unique(y[rows]))
        return np.sort(np.concatenate([c[: max(1, limit * len(c) // len(rows))] for c in classes]))
    positives, negatives = rows[y[rows] == 1], rows[y[rows] == 0]
    count = max(1, round(limit * len(positives) / len(rows)))
    count = min(max(count, min(len(positives), limit // 2)) if metric.ranks else count, limit - 1)
    drawn = rng.permutation(positives)[:count], rng.permutation(negatives)[: limit - count]
    return np.sort(np.concatenate(drawn))


def cross_validate(
    candidates: Mapping[str, ClassifierEntry],
    X: np.ndarray,
    y: np.ndarray,
    folds: list[Fold],
    metric: Metric,
    limits: Mapping[str, int],
    seed: int,
    categorical: tuple[int, ...] = (),
) -> list[dict[str, Any]]:
    """Score every setting of every candidate on whole validation folds; the best comes first.

    A candidate with an entry in `limits` is fitted on at most that many rows of each fold.
    A setting that cannot be fitted has no score and says why.
    """
    table = []
    for name, entry in candidates.items():
        rng = np.random.default_rng(seed)
        trains = [subsample(train, y, limits.get(name, len(y)), metric, rng) for train, _ in folds]
        for setting in ParameterGrid(entry.grid):
            row = {
                "classifier": name,
                "estimator": entry.estimator,
                "params": entry.params | setting,
                "setting": setting,
                "rows": max(map(len, trains)),
                "subsampled": len(trains[0]) < len(folds[0][0]),
            }
            pairs = [(train, test) for train, (_, test) in zip(trains, folds, strict=True)]
            table.append(
                row | _scored(row, X, y, pairs, metric, random_state=seed, categorical=categorical)
            )
            print(f"{name} {setting}: {table[-1]['score']}", flush=True)
    table.sort(key=lambda row: np.inf if row["score"] is None else -row["score"])
    if table[0]["score"] is None:
        raise SkewbenchError(f"No classifier could be fitted. {table[0]['message']}")
    return table


def _scored(
    row: dict[str, Any],
    X: np.ndarray,
    y: np.ndarray,
    folds: list[Fold],
    metric: Metric,
    **offered: Any,
) -> dict[str, Any]:
    scores = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        for train, test in folds:
            model = build(row["estimator"], row["params"], **offered)
            try:
                scores.append(score_model(metric, model.fit(X[train], y[train]), X[test], y[test]))
            except ValueError as error:
                return {"score": None, "spread": None, "message": str(error)}
    stalled = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    return {
        "score": float(np.mean(scores)),
        "spread": float(np.std(scores, ddof=1)),
        "message": "The solver did not converge." if stalled else "",
    }
