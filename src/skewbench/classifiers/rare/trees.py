"""The boosted members: stopped on folds, then fitted on all kept rows."""

from typing import Any

import numpy as np

from skewbench.classifiers.rare.folds import Folds
from skewbench.errors import needed
from skewbench.models.boosters import objective
from skewbench.models.trees import LightGBMTrees

lightgbm = needed("lightgbm")

_SHARED = {
    "feature_fraction": 0.7,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "min_data_in_leaf": 5,
    "lambda_l2": 0.5,
    "max_delta_step": 5,  # or else a leaf of a few rare rows runs away
    "max_cat_to_onehot": 1000,  # a split among many levels at once fits noise
}
SHAPES: dict[str, dict[str, Any]] = {
    "deep": _SHARED | {"num_leaves": 32, "max_depth": 6, "learning_rate": 0.06},
    "shallow": _SHARED | {"num_leaves": 4, "learning_rate": 0.12},
}
PATIENCE, MOST_ROUNDS = 20, 2000
COARSE, FINE, FINE_FROM = 63, 255, 1000  # bins; fine ones fit noise among fewer rare rows
SLOWER, LONGER = 1.5, 1.25


class TreesMember:
    def __init__(self, shape: str, folds: Folds, params: dict[str, Any]) -> None:
        sizes = np.bincount(folds.y)
        bins = FINE if len(sizes) > 2 or sizes.min() >= FINE_FROM else COARSE
        self._folds = folds
        self._params = objective(folds.y) | SHAPES[shape] | {"max_bin": bins} | params

    def out_of_fold(self) -> np.ndarray:
        """The folds' boosters grow side by side, until their summed log loss stops falling."""
        folds, boosters = self._folds, []
        for X, train, test in folds:
            rows = self._dataset(X, train)
            boosters.append(booster := lightgbm.Booster(self._params, rows))
            booster.add_valid(self._dataset(X, test).set_reference(rows), "")
        best, self._rounds = np.inf, 1
        for rounds in range(1, MOST_ROUNDS + 1):
            for booster in boosters:
                booster.update()
            if (loss := sum(booster.eval_valid()[0][2] for booster in boosters)) < best * 0.9999:
                best, self._rounds = loss, rounds
            elif rounds >= self._rounds + PATIENCE:
                break
        threads = self._params["num_threads"]
        return np.concatenate(
            [
                booster.predict(X[test], 0, self._rounds, raw_score=True, num_threads=threads)
                for booster, (X, _, test) in zip(boosters, folds, strict=True)
            ]
        )

    def final(self) -> LightGBMTrees:
        """Smaller steps make up for the averaging that the folds' boosters would have given."""
        params = self._params | {"learning_rate": self._params["learning_rate"] / SLOWER}
        rows = self._dataset(self._folds.X, slice(None))
        booster = lightgbm.train(params, rows, round(self._rounds * SLOWER * LONGER))
        return LightGBMTrees.of(booster)

    def _dataset(self, X: np.ndarray, rows: Any) -> Any:
        folds = self._folds
        return lightgbm.Dataset(
            X[rows],
            folds.y[rows],
            weight=folds.weight[rows],
            categorical_feature=folds.categorical,
            params=self._params,
        )
