"""Choose a classifier, or its settings, by cross-validation inside one split's training rows."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.utils.validation import has_fit_parameter

from skewbench.config.entries import ClassifierEntry
from skewbench.errors import SkewbenchError
from skewbench.evaluate.build import build
from skewbench.evaluate.records import Row, cpu_seconds, failure
from skewbench.evaluate.split import Split
from skewbench.metrics import Metric, get_metric, score_model
from skewbench.models.boosters import Booster
from skewbench.models.monotone import constrained
from skewbench.splits import Fold, most_folds, tuning_folds

GRID_FOLDS = 5
TRIAL_FOLDS = 3
TRIAL_METRIC = "average_precision"  # so that one search serves every goal
ONE_FOLD_ROWS = 50_000


def select(
    candidates: Mapping[str, ClassifierEntry],
    split: Split,
    metric: str,
    seed: int,
    row_limits: Mapping[str, int],
    checkpoint: Callable[[], object] = lambda: None,
) -> list[Row]:
    """A row for each setting of each candidate, the best first.

    A candidate with `trials` tries that many settings by average precision, its class's defaults
    among them. A booster stops early in all but that one. Any other candidate tries its whole grid,
    by `metric`. One that is in `row_limits` is fitted on at most that many rows of a fold.
    `checkpoint` is called before each fit.

    After a failure there is one row, which holds the `error`.
    """
    try:
        table: list[Row] = []
        for name, entry in candidates.items():
            search = _Search(entry, split.seen_by(entry.encoding), seed, checkpoint)
            rows = search.run(TRIAL_METRIC if entry.trials else metric, row_limits.get(name))
            table += [{"classifier": name} | row for row in rows]
        table.sort(key=lambda row: np.inf if row["score"] is None else -row["score"])
        if table[0]["score"] is None:
            raise SkewbenchError(f"No classifier could be fitted. {table[0]['message']}")
    except Exception as error:
        return failed(failure(error)["message"])
    return table


def failed(message: str) -> list[Row]:
    return [{"error": f"Classifier selection failed. {message}"}]


@dataclass(frozen=True)
class _Search:
    entry: ClassifierEntry
    split: Split
    seed: int
    checkpoint: Callable[[], object]

    def run(self, metric_name: str, row_limit: int | None) -> list[Row]:
        started = cpu_seconds()
        metric = get_metric(metric_name).for_fitting
        y = self.split.y
        rng = np.random.default_rng(self.seed)
        whole = self._folds()
        folds = [
            (subsample(rows, y, row_limit or len(y), rng, ranks=metric.ranks), test)
            for rows, test in whole
        ]
        size = {
            "rows": max(len(train) for train, _ in folds),
            "subsampled": len(folds[0][0]) < len(whole[0][0]),
        }
        score = self._scored if self.entry.trials else self._scored_and_watched
        table = []
        for setting in self._settings():
            row: Row = {"estimator": self.entry.estimator, "setting": setting} | size
            row |= score(setting, folds, metric)
            table.append(row | {"params": self.entry.params | row["setting"]})
            logging.getLogger(__name__).info("%s: %s", row["setting"], row["score"])
        # A classifier that is always tuned pays for that in every result.
        cost = {"search_seconds": cpu_seconds() - started} if self.entry.trials else {}
        return [row | cost for row in table]

    def _folds(self) -> list[Fold]:
        y, groups, time = self.split.y, self.split.groups, self.split.time
        if not self.entry.trials:
            return tuning_folds(y, GRID_FOLDS, self.seed, groups, time)
        folds = most_folds(y, TRIAL_FOLDS, self.seed, groups, time)
        return folds[-1:] if len(y) > ONE_FOLD_ROWS else folds

    def _settings(self) -> list[dict[str, Any]]:
        """Trials start with the first value of each list, and go on with the defaults."""
        grid = self.entry.grid
        if not self.entry.trials:
            return list(ParameterGrid(grid))
        count = min(self.entry.trials, len(ParameterGrid(grid)))
        first = {name: values[0] for name, values in grid.items()}
        drawn = [s for s in ParameterSampler(grid, count, random_state=self.seed) if s != first]
        return [first, {}, *drawn][: self.entry.trials] if grid else [{}]

    def _scored(self, setting: dict[str, Any], folds: list[Fold], metric: Metric) -> Row:
        """After early stopping, the setting gains the mean number of rounds as `n_estimators`."""
        X, y = self.split.X, self.split.y
        offered = {"random_state": self.seed, "categorical": self.split.coded}
        scores, rounds = [], []
        for train, test in folds:
            self.checkpoint()
            model = build(str(self.entry.estimator), self.entry.params | setting, **offered)
            model = constrained(model, self.split.signs, X.shape[1])
            try:
                if self.entry.trials and setting and has_fit_parameter(model, "validation"):
                    model.fit(X[train], y[train], validation=(X[test], y[test]))
                    rounds.append(model.rounds_)
                else:
                    model.fit(X[train], y[train])
                scores.append(score_model(metric, model, X[test], y[test]))
            except ValueError as error:
                if isinstance(model, Booster) and isinstance(error, SkewbenchError):
                    raise  # a wrong parameter, which must not leave the defaults as the winner
                return {"score": None, "spread": None, "message": str(error)}
        if rounds:
            setting = setting | {"n_estimators": max(1, round(float(np.mean(rounds))))}
        spread = float(np.std(scores, ddof=1)) if len(scores) > 1 else None
        return {
            "setting": setting,
            "score": float(np.mean(scores)),
            "spread": spread,
            "message": "",
        }

    def _scored_and_watched(
        self, setting: dict[str, Any], folds: list[Fold], metric: Metric
    ) -> Row:
        """Catching warnings is unsafe on threads, where `compare` runs its trials."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            row = self._scored(setting, folds, metric)
        if not row["message"] and any(issubclass(w.category, ConvergenceWarning) for w in caught):
            row["message"] = "The solver did not converge."
        return row


def subsample(
    rows: np.ndarray, y: np.ndarray, limit: int, rng: np.random.Generator, *, ranks: bool = False
) -> np.ndarray:
    """At most `limit` of `rows`.

    The classes keep their shares, since a shifted prior would move a candidate's threshold.
    A metric that `ranks` has none, so for it the positives of two classes may fill up to half.
    """
    if len(rows) <= limit:
        return rows
    if y.max() > 1:
        classes = (rng.permutation(rows[y[rows] == label]) for label in np.unique(y[rows]))
        return np.sort(np.concatenate([c[: max(1, limit * len(c) // len(rows))] for c in classes]))
    positives, negatives = rows[y[rows] == 1], rows[y[rows] == 0]
    count = max(1, round(limit * len(positives) / len(rows)))
    count = min(max(count, min(len(positives), limit // 2)) if ranks else count, limit - 1)
    drawn = rng.permutation(positives)[:count], rng.permutation(negatives)[: limit - count]
    return np.sort(np.concatenate(drawn))
