"""Scorers made of others."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from skewbench.classwise import one_hot
from skewbench.models.scorers.base import PortableModel


@dataclass(frozen=True)
class Sum(PortableModel):
    """`offset` plus the weighted members: as they are, as probabilities, or as votes over `cut`.

    With many classes a vote goes to the highest score.
    """

    members: list[PortableModel]
    weights: list[float]
    offset: float | list[float] = 0.0
    link: Literal["none", "sigmoid", "vote"] = "none"
    cut: float = 0.0

    @property
    def holds_rows(self) -> bool:  # type: ignore[override]
        return any(member.holds_rows for member in self.members)

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        total: Any = 0.0
        for member, weight in zip(self.members, self.weights, strict=True):
            own = member.scores(X, threads)
            if self.link != "none" and own.ndim == 2:
                votes = one_hot(own.argmax(axis=1), own.shape[1])
                own = votes if self.link == "vote" else softmax(own, axis=1)
            elif self.link != "none":
                own = own > self.cut if self.link == "vote" else expit(own)
            total = total + weight * own.astype(float)
        return total + self.offset

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        """The members' own, before the link."""
        parts = [part for member in self.members if (part := member.contributions(X)) is not None]
        return np.tensordot(self.weights, parts, 1) if len(parts) == len(self.members) else None


@dataclass(frozen=True)
class EachClass(PortableModel):
    """A column of scores from each member."""

    members: list[PortableModel]

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.column_stack([member.scores(X, threads) for member in self.members])

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        parts = [part for member in self.members if (part := member.contributions(X)) is not None]
        return np.stack(parts, axis=1) if len(parts) == len(self.members) else None


@dataclass(frozen=True)
class Rates:
    """For each group of `columns` of codes: its sorted `keys`, and rates and a count for each.

    The last row of a table is for keys that were never seen.
    """

    columns: list[list[int]]
    keys: list[np.ndarray]
    tables: list[np.ndarray]

    def added(self, native: np.ndarray) -> np.ndarray:
        parts = [native]
        for columns, keys, table in zip(self.columns, self.keys, self.tables, strict=True):
            own = keys_of(np.nan_to_num(native[:, columns], nan=-1))
            places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
            parts.append(table[np.where(keys[places] == own, places, -1)])
        return np.hstack(parts) if self.columns else native


@dataclass(frozen=True)
class WithRates(PortableModel):
    rates: Rates
    inner: PortableModel

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.inner.scores(self.rates.added(X), threads)

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        """What a pair's rate adds is shared by its two columns."""
        if (parts := self.inner.contributions(self.rates.added(X))) is None:
            return None
        edges = np.cumsum([X.shape[1], *(table.shape[1] for table in self.rates.tables)])
        own, *added = np.split(parts, edges, axis=-1)
        for columns, part in zip(self.rates.columns, added, strict=False):
            own[..., columns] += part.sum(axis=-1, keepdims=True) / len(columns)
        return own


def keys_of(codes: np.ndarray) -> np.ndarray:
    return (codes.astype(np.int64) + 1) @ (1 << 31 * np.arange(codes.shape[1]))
