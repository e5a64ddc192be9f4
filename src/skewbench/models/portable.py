"""Fitted models as arrays and numbers, which can be stored and need no code but ours."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax

from skewbench.classwise import one_hot
from skewbench.metrics import ranking_scores
from skewbench.models.text import carried_texts, with_texts


class PortableModel(ABC):
    """Scores an encoded matrix. `holds_rows` says whether it consists of training rows."""

    holds_rows = False

    @abstractmethod
    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        """What `ranking_scores` gives for the model that this was made from."""

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        """What each column adds to each row's score, over a typical row's; None if not known.

        With many classes it is (row, class, column).
        """
        return None


def single(values: np.ndarray) -> np.ndarray:
    """Without the second axis, which is for the classes, if one score serves both."""
    return values[:, 0] if values.shape[1] == 1 else values


def as_bytes(text: str | bytes | bytearray) -> np.ndarray:
    return np.frombuffer(text.encode() if isinstance(text, str) else text, np.uint8)


_KERNEL_CELLS = 4_000_000


@dataclass(frozen=True)
class Layers(PortableModel):
    """ReLU lies between the layers, so one layer is a linear model. `means` are the columns'."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    means: np.ndarray

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            X = (X @ weights + bias).clip(0)
        return single(X @ self.weights[-1] + self.biases[-1])

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        is_linear = len(self.weights) == 1
        return single((X - self.means)[:, None] * self.weights[0].T) if is_linear else None


@dataclass(frozen=True)
class Additive(PortableModel):
    """A sum over columns: of `values` interpolated at `knots`, or of `gaps` where missing."""

    knots: list[np.ndarray]
    values: list[np.ndarray]
    gaps: np.ndarray
    intercept: float

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.contributions(X).sum(axis=1) + self.intercept

    def contributions(self, X: np.ndarray) -> np.ndarray:
        terms = [np.interp(*column) for column in zip(X.T, self.knots, self.values, strict=True)]
        return np.where(np.isnan(X), self.gaps, np.array(terms).T)

    def centred(self, X: np.ndarray, weight: np.ndarray) -> "Additive":
        """The same model, with contributions that average 0 over these rows."""
        means = np.average(self.contributions(X), axis=0, weights=weight)
        values = [own - mean for own, mean in zip(self.values, means, strict=True)]
        return Additive(self.knots, values, self.gaps - means, self.intercept + float(means.sum()))


@dataclass(frozen=True)
class TextWeights(PortableModel):
    """For each text that the rows carry: its TF-IDF times `weights`, less a typical row's sum."""

    weights: list[np.ndarray]
    means: list[float]

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.sum(list(self._sums(X).values()), axis=0)

    def contributions(self, X: np.ndarray) -> np.ndarray:
        """A text's sum goes to the first of its columns."""
        parts = np.zeros(X.shape)
        for place, sums in self._sums(X).items():
            parts[:, place] = sums
        return parts

    def _sums(self, X: np.ndarray) -> dict[int, np.ndarray]:
        texts = zip(carried_texts(X), self.weights, self.means, strict=True)
        return {text.start: text.tfidf @ weights - mean for text, weights, mean in texts}


@dataclass(frozen=True)
class Kernel(PortableModel):
    """An SVM with the RBF kernel. Its support vectors are training rows."""

    rows: np.ndarray
    weights: np.ndarray
    gamma: float
    intercept: float
    holds_rows = True

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        from sklearn.metrics.pairwise import rbf_kernel

        parts = np.array_split(X, 1 + len(X) * len(self.rows) // _KERNEL_CELLS)
        sums = [rbf_kernel(part, self.rows, self.gamma) @ self.weights for part in parts]
        return np.concatenate(sums) + self.intercept


@dataclass(frozen=True)
class Neighbours(PortableModel):
    rows: np.ndarray
    y: np.ndarray
    count: int
    holds_rows = True

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        return NearestNeighbors(n_neighbors=self.count).fit(self.rows)

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return np.asarray(self.y[self._index.kneighbors(X, return_distance=False)].mean(axis=1))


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
        return with_texts(np.hstack(parts), carried_texts(native)) if self.columns else native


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


@dataclass(frozen=True)
class UnexportedModel(PortableModel):
    """A user's own model, of a kind that cannot be stored."""

    model: Any

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return ranking_scores(self.model, X)
