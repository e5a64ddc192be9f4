"""Which rows of the common class to keep, and the weights that undo the choice.

The rule follows local case-control sampling (Fithian and Hastie, 2014) and nonuniform negative
sampling (Wang, Zhang and Wang, 2021).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from skewbench.classwise import PROBABILITY_EPSILON, one_hot
from skewbench.errors import needed
from skewbench.models.boosters import objective
from skewbench.models.trees import LightGBMTrees

lightgbm = needed("lightgbm")

FEWEST_KEPT, FEWEST_OF_MANY = 5000, 1500  # the latter for each of many classes
MOST_RATIO, LEAST_RATIO, ROOT_FACTOR = 20, 4, 400
LEAST_SHARE = 0.01  # of the common rows; with fewer, a huge table loses average precision
UNIFORM_SHARE = 0.3  # of the kept rows, which bounds the weight of one that the pilot finds easy
PILOT_RATIO, PILOT_ROUNDS, PILOT_MOST = 5, 30, 20_000
RARE_ROWS_PER_ROUND = 100  # many rare rows support a longer pilot, which then chooses better
PILOT = {"num_leaves": 8, "learning_rate": 0.15, "min_data_in_leaf": 10, "max_bin": 63}
PILOT_OF_MANY = {"learning_rate": 0.3, "lambda_l2": 1, "max_delta_step": 2}
CHUNK = 100_000


def rows_wanted(rare_rows: np.ndarray, common_rows: np.ndarray, ratio: float | None) -> np.ndarray:
    """By default the ratio falls as rare rows get plentiful, and with it what one more row adds."""
    if ratio is None:
        wanted = np.maximum(ROOT_FACTOR * np.sqrt(rare_rows), LEAST_SHARE * common_rows)
        return np.clip(wanted, LEAST_RATIO * rare_rows, MOST_RATIO * rare_rows)
    return ratio * rare_rows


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
    rounds = max(PILOT_ROUNDS, len(ours) // RARE_ROWS_PER_ROUND)
    booster = lightgbm.train(params | PILOT | {"objective": "binary"}, data, rounds)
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


def pilot_errors(
    view: Callable[[Any], np.ndarray],
    y: np.ndarray,
    categorical: list[int],
    params: dict[str, Any],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """For many classes: each row's odds of another label, and the rows mistaken for each class."""
    classes = [np.flatnonzero(y == label) for label in range(y.max() + 1)]
    rows = np.sort(np.concatenate([rng.permutation(own)[:FEWEST_OF_MANY] for own in classes]))
    data = lightgbm.Dataset(view(rows), y[rows], categorical_feature=categorical)
    settings = params | PILOT | PILOT_OF_MANY | objective(y)
    pilot = LightGBMTrees.of(lightgbm.train(settings, data, PILOT_ROUNDS))
    odds, mistaken = np.empty(len(y), dtype=np.float32), np.zeros(len(classes))
    for start in range(0, len(y), CHUNK):
        part = slice(start, start + CHUNK)
        found = softmax(pilot.scores(view(part), params["num_threads"]), axis=1)
        others = found * (1 - one_hot(y[part], len(classes)))
        odds[part] = others.sum(axis=1).clip(PROBABILITY_EPSILON) / (found - others).sum(
            axis=1
        ).clip(PROBABILITY_EPSILON)
        mistaken += others.sum(axis=0)
    return odds, mistaken
