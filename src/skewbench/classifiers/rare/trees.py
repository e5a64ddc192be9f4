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
    "max_cat_to_onehot": 2**31 - 1,  # a split among many levels at once fits noise
}
SHAPES: dict[str, dict[str, Any]] = {
    "deep": _SHARED | {"num_leaves": 32, "max_depth": 6, "learning_rate": 0.06},
    "shallow": _SHARED | {"num_leaves": 4, "learning_rate": 0.12},
}
STRIDE, PATIENCE, MOST_ROUNDS = 3, 15, 2000  # rounds; the loss is looked at after each stride
SLOWER, LONGER = 1.5, 1.25
FASTER_FOR_MANY = 2.0  # classes, each of which takes a tree in every round
COARSE, FINE = 63, 255  # bins; fine ones fit noise among few rare rows
RARE_ROWS_PER_BIN = 4
_MOST_COPIES = 100_000
_BINNING = {"bin_construct_sample_cnt": 20_000, "feature_pre_filter": False}


class BinnedFolds:
    """The folds' rows as LightGBM holds them, made once for all boosters."""

    def __init__(self, folds: Folds, params: dict[str, Any]) -> None:
        sizes = np.bincount(folds.y)
        bins = FINE if len(sizes) > 2 else np.clip(sizes.min() // RARE_ROWS_PER_BIN, COARSE, FINE)
        self.folds = folds
        self.params = objective(folds.y) | _BINNING | params | {"max_bin": int(bins)}
        if folds.signs.any():
            self.params["monotone_constraints"] = folds.signs.tolist()
        self.sides = []
        for X, train, test in folds:
            training = self.training_rows(X, train)
            self.sides.append((training, self._dataset(X, test, training)))

    def training_rows(self, X: np.ndarray, rows: np.ndarray) -> Any:
        """LightGBM cuts its bins at quantiles. Copies of the rare rows draw the cuts to those."""
        copies = rows[_rare_copies(self.folds.y[rows], self.params["max_bin"])]
        return self._dataset(X, np.r_[rows, copies]).subset(range(len(rows))).construct()

    def _dataset(self, X: np.ndarray, rows: np.ndarray, reference: Any = None) -> Any:
        folds = self.folds
        return lightgbm.Dataset(
            X[rows],
            folds.y[rows],
            reference=reference,
            weight=folds.weight[rows],
            categorical_feature=folds.categorical,
            params=self.params,
        ).construct()


def _rare_copies(y: np.ndarray, bins: int) -> np.ndarray:
    """Of every class but the largest: as many as there are rows, unless one would fill a bin."""
    rarer = np.argsort(np.bincount(y), kind="stable")[:-1]
    per_class = min(len(y), _MOST_COPIES) / len(rarer)
    per_row = 2 * len(y) / (bins * RARE_ROWS_PER_BIN)
    copies = []
    for label in rarer:
        own = np.flatnonzero(y == label)
        count = int(min(per_class, per_row * len(own)))
        copies.append(own[np.linspace(0, len(own), count, endpoint=False, dtype=int)])
    return np.concatenate(copies)


class TreesMember:
    """After `out_of_fold`, `importance` holds the gain of the splits on each column."""

    def __init__(self, shape: str, binned: BinnedFolds) -> None:
        self._binned = binned
        self._params = SHAPES[shape] | binned.params
        if "num_class" in self._params:
            self._params["learning_rate"] *= FASTER_FOR_MANY
            self._params["max_delta_step"] /= FASTER_FOR_MANY

    def out_of_fold(self) -> np.ndarray:
        """The folds' boosters grow side by side, until their summed log loss stops falling."""
        boosters = [
            lightgbm.Booster(self._params, train).add_valid(test, "")
            for train, test in self._binned.sides
        ]
        best = np.inf
        for rounds in range(STRIDE, MOST_ROUNDS + 1, STRIDE):
            for booster in boosters:
                for _ in range(STRIDE):
                    booster.update()
            if (loss := sum(booster.eval_valid()[0][2] for booster in boosters)) < best * 0.9995:
                best = loss
                self._rounds = rounds
            elif rounds >= self._rounds + PATIENCE:
                break
        self.importance = sum(b.feature_importance("gain", self._rounds) for b in boosters)
        threads = self._params["num_threads"]
        return np.concatenate(
            [
                booster.predict(X[test], 0, self._rounds, raw_score=True, num_threads=threads)
                for booster, (X, _, test) in zip(boosters, self._binned.folds, strict=True)
            ]
        )

    def final(self) -> LightGBMTrees:
        """Smaller steps make up for the averaging that the folds' boosters would have given."""
        params = self._params | {"learning_rate": self._params["learning_rate"] / SLOWER}
        X = self._binned.folds.X
        booster = lightgbm.Booster(params, self._binned.training_rows(X, np.arange(len(X))))
        for _ in range(round(self._rounds * SLOWER * LONGER)):
            booster.update()
        return LightGBMTrees.of(booster)
