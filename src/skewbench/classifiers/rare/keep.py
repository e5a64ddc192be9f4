"""Which rows of the common class to keep, and the weights that undo the choice.

The rule follows local case-control sampling (Fithian and Hastie, 2014) and nonuniform negative
sampling (Wang, Zhang and Wang, 2021).
"""

from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np

from skewbench.models.scorers.trees import LightGBMTrees

FEWEST_KEPT = 5000
UNIFORM_SHARE = 0.3  # of the kept rows, which bounds the weight of one that the pilot finds easy
PILOT_RATIO, PILOT_ROUNDS, PILOT_MOST = 5, 30, 20_000
PILOT = {"num_leaves": 8, "learning_rate": 0.15, "min_data_in_leaf": 10, "max_bin": 63}
CHUNK = 100_000


def pilot_odds(
    view: Callable[[Any], np.ndarray],
    rare: np.ndarray,
    categorical: list[int],
    params: dict[str, Any],
    rng: np.random.Generator,
) -> np.ndarray:
    """Each row's odds of being rare, up to a factor, by a small model of a random sample."""
    ours, others = np.flatnonzero(rare), np.flatnonzero(~rare)
    ours = rng.permutation(ours)[:PILOT_MOST]
    drawn = rng.choice(others, min(len(others), PILOT_RATIO * len(ours)), replace=False)
    rows = np.sort(np.r_[ours, drawn])
    data = lightgbm.Dataset(view(rows), rare[rows], categorical_feature=categorical)
    booster = lightgbm.train(params | PILOT | {"objective": "binary"}, data, PILOT_ROUNDS)
    pilot = LightGBMTrees.of(booster)
    odds = np.empty(len(rare), dtype=np.float32)
    for start in range(0, len(rare), CHUNK):
        part = slice(start, start + CHUNK)
        odds[part] = pilot.scores(view(part), params["num_threads"])
    return np.exp(odds, out=odds)


def chances(odds: np.ndarray, wanted: float) -> np.ndarray:
    """Keep probabilities that rise with the root of the odds, and sum to at most `wanted`."""
    root = np.sqrt(odds)
    root *= (1 - UNIFORM_SHARE) * wanted / root.sum(dtype=float)
    return np.minimum(root + UNIFORM_SHARE * wanted / len(odds), 1)
