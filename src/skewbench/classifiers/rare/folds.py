"""The kept rows, as each fold's models and the final ones see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skewbench.classifiers.rare.earlier import EarlierRates
from skewbench.classifiers.rare.rates import TargetEncoder
from skewbench.models.text import pass_on_texts
from skewbench.splits import Fold, most_folds

FOLDS, MORE_FOLDS, SCARCE = 3, 5, 50


@dataclass(frozen=True)
class Folds:
    """`X` is for the final models. Iterating gives each fold's own X, with its two sides."""

    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    categorical: list[int]
    native: np.ndarray
    rates_encoder: TargetEncoder | EarlierRates
    sides: list[Fold]

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for train, test in self.sides:
            yield self.rates_encoder.fit(self.native, train)[0], train, test

    def with_texts_from(self, X: Any, kept: np.ndarray) -> Self:
        """For an `X` that was encoded already, as in `compare` and the workflow."""
        return replace(self, native=pass_on_texts(X, kept, self.native))

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.sides])


def inner_folds(y: np.ndarray, seed: int, *related: np.ndarray | None) -> list[Fold]:
    """More folds where each rare row counts."""
    return most_folds(y, MORE_FOLDS if np.bincount(y).min() < SCARCE else FOLDS, seed, *related)
