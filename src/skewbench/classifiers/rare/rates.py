"""Numbers for categories with many levels, and for pairs of them: how common, and how risky."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from skewbench.data.words import MIN_ROWS
from skewbench.models.portable import Rates, keys_of
from skewbench.sampling.labels import rare_and_common

MANY_LEVELS = 50  # with all the rare ones counted as one
MOST_PAIRED = 8  # columns
PRIOR_POSITIVES = 1.0  # a level's rate starts from as many rows as would hold these
PARTS, MOST_CLASSES = 10, 8
SEEN = 1 - 1 / PARTS  # a new row's rate rests on as much evidence as a training row's did


@dataclass(frozen=True)
class TargetEncoder:
    """The kept rows' levels, from which rates are made that a row's own label has no part in."""

    columns: list[list[int]]
    keys: list[np.ndarray]
    levels: list[np.ndarray]
    dropped: list[np.ndarray]
    counts: list[np.ndarray]
    y: np.ndarray
    weight: np.ndarray
    parts: np.ndarray

    @classmethod
    def from_codes(
        cls,
        codes: np.ndarray,
        first: int,
        y: np.ndarray,
        weight: np.ndarray,
        kept: np.ndarray,
        parts: np.ndarray,
        also: Sequence[list[int]] = (),
    ) -> Self:
        """`codes`, `y` and `weight` cover all rows; the codes start at column `first` of the
        ordinal encoding. Rows that share one of `parts` tell nothing about each other."""
        encoder = cls([], [], [], [], [], y[kept], weight[kept], parts)
        for columns, keys, levels in described_codes(codes, first, also):
            own = np.bincount(levels[kept], weight[kept], len(keys))
            encoder.columns.append([first + column for column in columns])
            encoder.keys.append(keys)
            encoder.levels.append(levels[kept])
            encoder.dropped.append(np.bincount(levels, weight) - own)
            encoder.counts.append(np.bincount(levels))
        return encoder

    def fit(self, native: np.ndarray, train: np.ndarray) -> tuple[np.ndarray, Rates]:
        """All kept rows with their rates, which come from `train` less a row's own part."""
        native = np.asarray(native)
        added = [native]
        rates = Rates(self.columns, [], [])
        y, weight, parts = self.y[train], self.weight[train], self.parts[train]
        described = zip(self.keys, self.levels, self.dropped, self.counts, strict=True)
        for keys, levels, dropped, counts in described:
            is_common = counts[levels, None] >= MIN_ROWS  # any other is described as unseen
            size, cell = len(counts), levels[train] * PARTS + parts
            rows = np.bincount(cell, weight, size * PARTS).reshape(size, PARTS)
            rows += dropped[:, None] * np.bincount(parts, minlength=PARTS) / len(levels)
            table = []
            for label in described_classes(self.y, self.weight):
                hits = np.bincount(cell, weight * (y == label), size * PARTS).reshape(size, PARTS)
                prior = hits.sum() / rows.sum()
                whole = log_ratio(SEEN * hits.sum(axis=1), SEEN * prior * rows.sum(axis=1))
                own = whole[levels].astype(np.float32)
                others = (t.sum(axis=1)[levels[train]] - t.flat[cell] for t in (hits, prior * rows))
                own[train] = log_ratio(*others)
                added.append(own[:, None] * is_common)
                table.append(np.r_[whole, 0])
            added.append(np.log(counts[levels, None]).astype(np.float32) * is_common)
            # A new row is not among those counted, whereas a kept row is.
            table.append(np.log1p(np.r_[counts, 0]))
            store_common(rates, keys, np.column_stack(table).astype(np.float32), counts)
        return np.hstack(added) if self.columns else native, rates


def store_common(rates: Rates, keys: np.ndarray, table: np.ndarray, counts: np.ndarray) -> None:
    """Add a table without its rare keys, whose rates would tell the classes of single rows."""
    is_common = counts >= MIN_ROWS
    rates.keys.append(keys[is_common])
    rates.tables.append(table[np.r_[is_common, True]])


def log_ratio(found: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.log((found + PRIOR_POSITIVES) / (expected + PRIOR_POSITIVES))


def described_classes(y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The classes that get a rate: the largest few, but for the common one."""
    order = np.argsort(-np.bincount(y, weight), kind="stable")
    return order[order != rare_and_common(y)[1]][:MOST_CLASSES]


def described_codes(
    codes: np.ndarray, first: int, also: Sequence[list[int]]
) -> Iterator[tuple[list[int], np.ndarray, np.ndarray]]:
    """Each column with many levels, alone and paired with the others that have most, and `also`.

    The codes start at column `first` of the ordinal encoding, by which `also` counts. With the
    columns come the sorted keys of their levels, and each row's place among those.
    """
    sizes = codes.max(axis=0, initial=0) + 1
    many = np.flatnonzero(sizes > MANY_LEVELS).tolist()
    most = np.argsort(-sizes, kind="stable")[:MOST_PAIRED].tolist()
    pairs = [list(pair) for pair in combinations(most, 2) if pair[0] in many]
    asked = [[place - first for place in group] for group in also]
    for columns in [[column] for column in many] + pairs + asked:
        keys, levels = np.unique(keys_of(codes[:, columns]), return_inverse=True)
        repeats = len(columns) == 1 or len(keys) <= 0.8 * len(codes)
        if repeats and np.bincount(levels).max() >= MIN_ROWS:
            yield columns, keys, levels
