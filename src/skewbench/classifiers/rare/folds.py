"""The kept rows, as each fold's models and the final ones see them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from skewbench.classifiers.rare.earlier import EarlierRates
from skewbench.classifiers.rare.rates import TargetEncoder
from skewbench.models.portable import (
    Derived,
    PortableModel,
    Rates,
    WithDerived,
    WithRates,
    add_derived,
)
from skewbench.models.text import pass_on_texts
from skewbench.splits import Fold, most_folds

FOLDS, MORE_FOLDS, SCARCE = 3, 5, 50


@dataclass(frozen=True)
class Folds:
    """Each matrix has the `native` columns, then the rates, then the `derived` columns.

    `X` is for the final models. Iterating gives each fold's own X, with its two sides.
    `make_encoder` takes `also_rated`: categories, alone or in pairs, that get rates although they
    have few levels. `directions` has 1, -1 or 0 for each native column.
    """

    native: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    categorical: list[int]
    make_encoder: Callable[[Sequence[list[int]]], TargetEncoder | EarlierRates]
    sides: list[Fold]
    directions: Sequence[int]
    also_rated: Sequence[list[int]] = ()
    derived: Sequence[Derived] = ()

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for X, (train, test) in zip(self._matrices, self.sides, strict=True):
            yield X, train, test

    @property
    def X(self) -> np.ndarray:
        return self._final[0]

    @property
    def rates(self) -> Rates:
        return self._final[1]

    @cached_property
    def signs(self) -> np.ndarray:
        """The direction of each column of `X`. A derived one rises with its first column."""
        own = self.directions
        derived = [own[column.first] or -own[column.second] for column in self.derived]
        rates = [0] * (self.X.shape[1] - len(own) - len(derived))
        return np.array([*own, *rates, *derived])

    @cached_property
    def tested(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.sides])

    def with_texts_from(self, X: Any, kept: np.ndarray) -> Self:
        """For an `X` that was encoded already, as in `compare` and the workflow."""
        return replace(self, native=pass_on_texts(X, kept, self.native))

    def for_native_rows(self, model: PortableModel) -> WithRates:
        """A model of `X` as one that adds the further columns itself."""
        if self.derived:
            model = WithDerived(list(self.derived), model)
        return WithRates(self.rates, model)

    @cached_property
    def _encoder(self) -> TargetEncoder | EarlierRates:
        return self.make_encoder(self.also_rated)

    @cached_property
    def _final(self) -> tuple[np.ndarray, Rates]:
        return self._learned_from(np.arange(len(self.y)))

    @cached_property
    def _matrices(self) -> list[np.ndarray]:
        if not self.rates.columns:  # nothing else depends on the labels
            return [self.X] * len(self.sides)
        return [self._learned_from(train)[0] for train, _ in self.sides]

    def _learned_from(self, train: np.ndarray) -> tuple[np.ndarray, Rates]:
        X, rates = self._encoder.fit(self.native, train)
        return add_derived(X, self.derived), rates


def inner_folds(
    y: np.ndarray, seed: int, groups: np.ndarray | None, time: np.ndarray | None
) -> list[Fold]:
    """More folds where each rare row counts."""
    count = MORE_FOLDS if np.bincount(y).min() < SCARCE else FOLDS
    return most_folds(y, count, seed, groups, time)
