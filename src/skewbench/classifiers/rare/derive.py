"""Propose columns that trees find hard to build themselves, from what the blend gets wrong.

Each candidate sorts the rows into cells. It is worth a trial if shifting each cell's log-odds, by
what the other folds suggest, lowers the out-of-fold log loss.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from skewbench.classifiers.rare.blend import chances_of, summed_loss, targets
from skewbench.classifiers.rare.folds import Folds
from skewbench.data.words import MIN_ROWS
from skewbench.models.portable import Derived, keys_of
from skewbench.models.text import carried_texts

LEADING_NUMBERS, LEADING_CATEGORIES = 6, 4
MOST_ADDED = 6
CELLS = 12  # of a number
SHRINKAGE = 5.0  # a cell's shift starts from as many rows as would hold these positives
LEAST_GAIN, LEAST_SHARE = 4.0, 0.01  # of the summed log loss: in nats, and as a share of it
_EDGE_ROWS = 600
_WORDS = {
    "difference": "{} - {}",
    "ratio": "{} / {}",
    "positive_ratio": "{} / {}",
    "deviation": "{} - its mean by {}",
}


def with_promising_columns(
    folds: Folds, odds: np.ndarray, importance: np.ndarray, *, rates: bool
) -> Folds | None:
    """`odds` are those of the tested rows, and `importance` ranks the columns. None if no luck."""
    residuals = _Residuals(folds, odds)
    tested = np.asarray(folds.native)[folds.tested]
    numbers, categories = _leading(folds, importance)
    gains: list[tuple[float, Any]] = []
    for formula in _formulas(folds, numbers, categories):
        gains.append((residuals.gain_of_number(formula.values(tested)), formula))
    groups = [*combinations(categories, 1), *combinations(categories, 2)] if rates else []
    for group in groups:
        if not any(set(group) == set(rated) for rated in folds.rates.columns):
            keys = keys_of(np.nan_to_num(tested[:, group], nan=-1))
            gains.append((residuals.gain(np.unique(keys, return_inverse=True)[1]), list(group)))
    gains.sort(key=lambda pair: -pair[0])
    least = least_gain(residuals.loss)
    chosen = [candidate for gain, candidate in gains[:MOST_ADDED] if gain > least]
    if not chosen:
        return None
    return replace(
        folds,
        derived=[candidate for candidate in chosen if isinstance(candidate, Derived)],
        also_rated=[candidate for candidate in chosen if isinstance(candidate, list)],
    )


def least_gain(loss: float) -> float:
    """A smaller fall in this summed log loss may be chance, or is not worth the time."""
    return max(LEAST_GAIN, LEAST_SHARE * loss)


def describe_columns(folds: Folds, names: list[Any]) -> list[str]:
    """What was added, by the user's columns. `names` has those for the native columns."""
    formulas = [
        _WORDS[column.operation].format(names[column.first], names[column.second])
        for column in folds.derived
    ]
    groups = (" and ".join(str(names[place]) for place in group) for group in folds.also_rated)
    return formulas + [f"rate by {group}" for group in groups]


def _leading(folds: Folds, importance: np.ndarray) -> tuple[list[int], list[int]]:
    """The numbers and the categories on which the trees gained most. Flags are neither."""
    native = np.asarray(folds.native)
    importance = importance[: native.shape[1]].copy()
    for text in carried_texts(folds.native):
        importance[text.start : text.stop] = 0
    order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)].tolist()
    categories = [place for place in order if place in folds.categorical]
    numbers: list[int] = []
    for place in order:
        is_wanted = len(numbers) < LEADING_NUMBERS and place not in folds.categorical
        if is_wanted and len(np.unique(native[:, place])) > 3:
            numbers.append(place)
    return numbers, categories[:LEADING_CATEGORIES]


def _formulas(folds: Folds, numbers: list[int], categories: list[int]) -> Iterator[Derived]:
    for first, second in combinations(numbers, 2):
        signs = folds.directions[first], folds.directions[second]
        if signs[0] * signs[1] > 0:  # it would have to rise with one and fall with the other
            continue
        yield Derived("difference", first, second)
        yield Derived("positive_ratio" if any(signs) else "ratio", first, second)
    native = np.asarray(folds.native)
    for number in numbers[:LEADING_CATEGORIES]:
        for category in categories:
            means = _level_means(native[:, number], native[:, category], folds.weight)
            yield Derived("deviation", number, category, means)


def _level_means(number: np.ndarray, codes: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """With NaN for a level that too few rows have, and a last NaN for gaps and unseen levels."""
    known = ~np.isnan(number) & ~np.isnan(codes)
    levels = codes[known].astype(int)
    is_common = np.bincount(levels) >= MIN_ROWS
    sums = np.bincount(levels, weight[known] * number[known])
    means = np.full(len(sums) + 1, np.nan)
    np.divide(sums, np.bincount(levels, weight[known]), out=means[:-1], where=is_common)
    return means


class _Residuals:
    """The slope and the curvature of each tested row's loss, with a column for each log-odds."""

    def __init__(self, folds: Folds, odds: np.ndarray) -> None:
        y = folds.y[folds.tested]
        weight = folds.weight[folds.tested]
        chances = chances_of(odds).reshape(len(y), -1)
        sizes = [len(test) for _, test in folds.sides]
        self.loss = summed_loss(chances_of(odds), y, weight)
        self._fold = np.arange(len(sizes)).repeat(sizes)
        self._folds = len(sizes)
        self._errors = weight[:, None] * (targets(y).reshape(len(y), -1) - chances)
        self._curvatures = weight[:, None] * chances * (1 - chances)
        # Rows drawn by their curvature, so that the cells are narrow where the positives are.
        running = self._curvatures.sum(axis=1).cumsum()
        self._edge_rows = running.searchsorted(np.linspace(0, running[-1], _EDGE_ROWS, False))

    def gain_of_number(self, values: np.ndarray) -> float:
        edges = np.sort(values[self._edge_rows])[_EDGE_ROWS // CELLS :: _EDGE_ROWS // CELLS]
        return self.gain(np.where(np.isnan(values), CELLS, edges.searchsorted(values)))

    def gain(self, cells: np.ndarray) -> float:
        """The fall in log loss, to second order, from a Newton step on the other folds' rows."""
        places = cells * self._folds + self._fold
        size = (cells.max() + 1) * self._folds
        total = 0.0
        for errors, curvatures in zip(self._errors.T, self._curvatures.T, strict=True):
            error = np.bincount(places, errors, size).reshape(-1, self._folds)
            curvature = np.bincount(places, curvatures, size).reshape(-1, self._folds)
            other_error = error.sum(axis=1, keepdims=True) - error
            other_curvature = curvature.sum(axis=1, keepdims=True) - curvature
            step = other_error / (other_curvature + SHRINKAGE)
            total += (step * error - step**2 * curvature / 2).sum()
        return total
