"""Fitted models as arrays and numbers, which can be stored and need no code but ours."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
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
        """What each column adds to each row's score; None if not known.

        With many classes it is (row, class, column). They start from the rows that the model was
        fitted on, and `models.explanation` makes them start from a typical one.
        """
        return None


def single(values: np.ndarray) -> np.ndarray:
    """Without the second axis, which is for the classes, if one score serves both."""
    return values[:, 0] if values.shape[1] == 1 else values


def as_bytes(text: str | bytes | bytearray) -> np.ndarray:
    return np.frombuffer(text.encode() if isinstance(text, str) else text, np.uint8)


LEAST_DIVISOR = 1e-30  # part of the stored format
_KERNEL_CELLS = 4_000_000
_FEW_ROWS = 20  # for which a NumPy call costs more than its work
_CODE_BITS = 24  # float32 holds no larger code


@dataclass(frozen=True)
class Layers(PortableModel):
    """ReLU lies between the layers, so one layer is a linear model. `means` are the columns'."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    means: np.ndarray

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        for weights, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            X = (X @ weights + bias).clip(0)
        # A matrix product would round a row's sum by its place among the others.
        sums = [np.multiply(X, own, order="C").sum(axis=1) for own in self.weights[-1].T]
        return single(np.array(sums).T + self.biases[-1])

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
        if len(X) > _FEW_ROWS:
            columns = zip(X.T, self.knots, self.values, strict=True)
            terms = np.column_stack([np.interp(*column) for column in columns])
        else:
            terms = self._segments.interpolate(X)
        return np.where(np.isnan(X), self.gaps, terms)

    @cached_property
    def _segments(self) -> "_Segments":
        return _Segments(self.knots, self.values)

    def centred(self, X: np.ndarray, weight: np.ndarray) -> "Additive":
        """The same model, with contributions that average 0 over these rows."""
        means = np.average(self.contributions(X), axis=0, weights=weight)
        values = [own - mean for own, mean in zip(self.values, means, strict=True)]
        return Additive(self.knots, values, self.gaps - means, self.intercept + float(means.sum()))


class _Segments:
    """`np.interp` for all columns in one step.

    Complex numbers sort by their real part first, so with a column's place as that part, all
    columns' knots make one sorted array.
    """

    def __init__(self, knots: list[np.ndarray], values: list[np.ndarray]) -> None:
        knots = [own.astype(float) for own in knots]
        values = [own.astype(float) for own in values]
        self._places = np.arange(len(knots), dtype=float)
        self._least = np.array([own[0] for own in knots])
        self._greatest = np.array([own[-1] for own in knots])
        self._knots = np.concatenate(knots)
        self._values = np.concatenate(values)
        self._keys = self._places.repeat(list(map(len, knots))) + 1j * self._knots
        slopes = (np.diff(y) / np.diff(x) for x, y in zip(knots, values, strict=True))
        self._slopes = np.concatenate([np.append(own, 0) for own in slopes])

    def interpolate(self, X: np.ndarray) -> np.ndarray:
        """A gap counts as the least knot."""
        X = np.fmin(np.fmax(X, self._least), self._greatest)
        at = self._keys.searchsorted(self._places + 1j * X, side="right") - 1
        return self._slopes[at] * (X - self._knots[at]) + self._values[at]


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
            total = total + weight * np.asarray(own, float)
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
        if not self.columns:
            return native
        used, units, starts, keys, table, unseen = self._joined
        codes = np.fmax(native.take(used, axis=1), -1).astype(np.int64)
        own = codes @ units + starts
        places = keys.searchsorted(own)  # no further than the last group's key for the unseen
        rates = table.take(np.where(keys[places] == own, places, unseen), axis=0)
        joined = np.concatenate(
            [native, rates.reshape(len(native), len(starts) * table.shape[1])], axis=1
        )
        return with_texts(joined, carried_texts(native))

    @cached_property
    def _joined(self) -> tuple[np.ndarray, ...]:
        """All groups as one table, to be searched once. Its keys have the group's place on top."""
        used = np.unique(np.concatenate(self.columns))
        units = np.zeros((len(used), len(self.columns)), dtype=np.int64)
        groups = np.arange(len(self.columns), dtype=np.int64) << 2 * _CODE_BITS
        keys = []
        for group, (columns, own) in enumerate(zip(self.columns, self.keys, strict=True)):
            units[used.searchsorted(columns), group] = 1 << _CODE_BITS * np.arange(len(columns))
            second, first = np.divmod(own, 1 << 31)
            last = (1 << 2 * _CODE_BITS) - 1
            keys.append(groups[group] + np.append(first + (second << _CODE_BITS), last))
        unseen = np.cumsum(list(map(len, keys))) - 1
        starts = groups + units.sum(axis=0)  # a gap's code is -1
        return used, units, starts, np.concatenate(keys), np.concatenate(self.tables), unseen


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


@dataclass(frozen=True)
class Derived:
    """A column made of two others, in double precision. It is a gap where it has no value.

    A `deviation` is the first column less the entry of `means` for the code in the second. The
    last entry is for gaps and for higher codes. A `positive_ratio` takes nothing below 0, so that
    for any values it rises with the first column and falls with the second.
    """

    operation: Literal["difference", "ratio", "positive_ratio", "deviation"]
    first: int
    second: int
    means: np.ndarray | None = None

    def values(self, X: np.ndarray) -> np.ndarray:
        first = X[:, self.first].astype(float)
        second = X[:, self.second]
        if self.means is not None:
            second = self.means[np.fmin(second, len(self.means) - 1).astype(int)]
        if self.operation == "ratio":
            return first / np.where(second == 0, np.nan, second)
        if self.operation == "positive_ratio":
            return first.clip(0) / second.astype(float).clip(LEAST_DIVISOR)
        return first - second


def add_derived(X: np.ndarray, derived: Sequence[Derived]) -> np.ndarray:
    if not derived:
        return X
    plain = np.asarray(X)
    joined = np.column_stack([plain, *(column.values(plain) for column in derived)])
    return with_texts(joined, carried_texts(X))


@dataclass(frozen=True)
class WithDerived(PortableModel):
    derived: list[Derived]
    inner: PortableModel

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.inner.scores(add_derived(X, self.derived), threads)

    def contributions(self, X: np.ndarray) -> np.ndarray | None:
        """What a derived column adds is shared by the two that it is made of."""
        if (parts := self.inner.contributions(add_derived(X, self.derived))) is None:
            return None
        own = parts[..., : X.shape[1]]
        for place, column in enumerate(self.derived, X.shape[1]):
            own[..., [column.first, column.second]] += parts[..., [place]] / 2
        return own


def keys_of(codes: np.ndarray) -> np.ndarray:
    return (codes.astype(np.int64) + 1) @ (1 << 31 * np.arange(codes.shape[1]))


@dataclass(frozen=True)
class UnexportedModel(PortableModel):
    """A user's own model, of a kind that cannot be stored."""

    model: Any

    def scores(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return ranking_scores(self.model, X)
