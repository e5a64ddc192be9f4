"""Choose the history features that help, with a small booster on forward folds."""

from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from skewbench.data.history.describe import describe
from skewbench.data.history.features import FAMILIES, History, propose
from skewbench.data.history.log import Log
from skewbench.errors import SkewbenchError
from skewbench.splits import Fold, most_folds

MOST_NUMBERS = 5
MOST_CATEGORIES = 3
_FOLDS = 3
_MOST_EVENTS = 3000
_OTHERS_FOR_EACH = 8
_FEWEST_OTHERS = 6000
_ROUNDS = 70
_PILOT = {
    "objective": "binary",
    "num_leaves": 8,
    "learning_rate": 0.12,
    "min_child_weight": 1,
    "min_data_in_leaf": 10,
    "lambda_l2": 10,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "max_delta_step": 2,
    "max_cat_to_onehot": 2**30,  # a split among many levels at once would fit noise
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


class HistoryPilot:
    """Judges on a sample of the `train` rows of a log, and reads no other row's label as a target.

    Its seeds are fixed, so that every method meets the same features.
    """

    def __init__(self, log: Log, train: np.ndarray, columns: Mapping[Any, str]) -> None:
        """`columns` names those of the log that the model will see, with their kinds."""
        self._log = log
        self._train = train
        self._rows = _sample(log.events, train)
        self._y = log.events[self._rows].astype(int)
        self._numbers = [name for name in columns if name in log.numbers]
        self._categories = [name for name in columns if name in log.keys]
        numbers = (log.numbers[name][self._rows] for name in self._numbers)
        codes = (pd.factorize(log.keys[name][self._rows])[0] + 1 for name in self._categories)
        self._X = np.column_stack([*codes, *numbers, np.zeros(len(self._rows))])

    def proposal(self) -> History:
        """Every feature that suits the training rows, for the columns that matter most."""
        numbers = self._numbers
        categories = self._categories
        is_wide = len(numbers) > MOST_NUMBERS or len(categories) > MOST_CATEGORIES
        if is_wide and len(self._rows):
            gains = self._fit(self._X, slice(None)).feature_importance("gain")
            gain = dict(zip([*categories, *numbers], gains.tolist(), strict=False))
            numbers = sorted(numbers, key=lambda name: -gain[name])
            categories = sorted(categories, key=lambda name: -gain[name])
        numbers = sorted(numbers, key=lambda name: name != self._log.roles.amount)
        is_known = self._log.time <= self._log.time[self._train].max()
        known = self._log if is_known.all() else self._log.take(is_known)
        return propose(known, [*numbers[:MOST_NUMBERS], *categories[:MOST_CATEGORIES]])

    def choice(self) -> History:
        """Each family in turn is dropped unless the log loss on later rows is worse without it.

        With too few events for folds nothing can be shown, and only counts and labels stay.
        """
        history = self.proposal()
        families = [name for name in FAMILIES if history.of_families([name]).features]
        if not families:
            return history
        log = self._log
        try:
            folds = most_folds(
                self._y, _FOLDS, 0, None, log.time[self._rows], log.roles.label_delay
            )
        except SkewbenchError:
            return history.of_families(["counts", "labels"])
        values = describe(history, log.starting_with(self._rows), len(self._rows))

        def loss(kept: list[str]) -> float:
            return self._loss(values[list(history.of_families(kept).named)].to_numpy(), folds)

        least = loss(families)
        for family in list(families):
            others = [name for name in families if name != family]
            if (without := loss(others)) <= least:
                families = others
                least = without
        return history.of_families(families)

    def _loss(self, added: np.ndarray, folds: list[Fold]) -> float:
        X = np.hstack([self._X, added])
        total = 0.0
        for train, test in folds:
            odds = np.asarray(self._fit(X, train).predict(X[test], raw_score=True, num_threads=1))
            total += np.logaddexp(0, np.where(self._y[test], -odds, odds)).sum()
        return total

    def _fit(self, X: np.ndarray, rows: Any) -> lightgbm.Booster:
        coded = list(range(len(self._categories)))
        data = lightgbm.Dataset(X[rows], self._y[rows], categorical_feature=coded)
        return lightgbm.train(_PILOT, data, _ROUNDS)


def _sample(events: np.ndarray, train: np.ndarray) -> np.ndarray:
    """The events, and several other labelled rows for each."""
    rng = np.random.default_rng(0)

    def some(rows: np.ndarray, most: int) -> np.ndarray:
        return rng.choice(rows, min(most, len(rows)), replace=False)

    rare = some(train[events[train] == 1], _MOST_EVENTS)
    others = some(train[events[train] == 0], max(_OTHERS_FOR_EACH * len(rare), _FEWEST_OTHERS))
    return np.sort(np.r_[rare, others])
