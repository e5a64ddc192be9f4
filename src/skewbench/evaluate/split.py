"""A data set's splits, each preprocessed on its own training rows."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.data.dataset import Dataset
from skewbench.files import atomic, report_corruption
from skewbench.models.preprocess import Preprocessor
from skewbench.seeds import derive_seed
from skewbench.splits import Fold, linked, make_folds, with_class_names

# With fewer distinct rows than this share, equal rows are the nature of the data, not copies.
FEWEST_DISTINCT = 0.05


@dataclass(frozen=True)
class Split:
    """Training rows with their groups and times, and test rows with their places in the data.

    `X` is the numeric view, whose one-hot `blocks` are ranges of columns. `native` is the same rows
    with gaps as they are and codes in its `categorical` columns.
    """

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    test_rows: np.ndarray
    blocks: np.ndarray
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    native: np.ndarray | None = None
    native_test: np.ndarray | None = None
    categorical: np.ndarray | None = None

    def seen_by(self, encoding: str) -> "Split":
        """The split with `X` and `X_test` in a classifier's encoding."""
        if encoding == "numeric":
            return replace(self, categorical=None)
        assert self.native is not None and self.native_test is not None
        return replace(self, X=self.native, X_test=self.native_test)

    @property
    def coded(self) -> tuple[int, ...]:
        return () if self.categorical is None else tuple(self.categorical.tolist())

    def save(self, path: Path) -> None:
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        with atomic(path) as temporary:
            np.savez(temporary, **{name: a for name, a in arrays.items() if a is not None})

    @classmethod
    def load(cls, path: Path) -> "Split":
        # The workflow makes a data set's splits together, so it is their folder that must go.
        with report_corruption(path.parent), np.load(path) as arrays:
            return cls(**arrays)


def related_rows(dataset: Dataset) -> tuple[np.ndarray | None, list[str]]:
    """Codes for the rows that must share a fold, and what a reader should know about them."""
    if dataset.time is not None:
        return dataset.groups, []
    copies = pd.util.hash_pandas_object(dataset.X, index=False).to_numpy()
    distinct, total = len(np.unique(copies)), len(copies)
    if distinct == total:
        return dataset.groups, []
    if distinct < FEWEST_DISTINCT * total:
        note = f"Only {distinct:,} of {total:,} rows differ, so equal rows count as independent."
        return dataset.groups, [note]
    repeats = "1 row repeats" if total - distinct == 1 else f"{total - distinct:,} rows repeat"
    groups = linked(copies) if dataset.groups is None else linked(copies, dataset.groups)
    return groups, [f"{repeats} another row; equal rows share a fold."]


def outer_folds(
    dataset: Dataset, groups: np.ndarray | None, protocol: str, folds: int, repeats: int, seed: int
) -> list[Fold]:
    """The paper's protocol is one split, whose test rows are the data's own test draw, if any."""
    is_test = np.zeros(len(dataset.y), dtype=bool) if dataset.is_test is None else dataset.is_test
    rows = np.flatnonzero(~is_test)
    if protocol == "paper":
        return [(rows, np.flatnonzero(is_test))]
    groups, time = _at(groups, rows), _at(dataset.time, rows)
    with with_class_names(dataset.labels):
        return [
            (rows[train], rows[test])
            for repeat in range(repeats)
            for train, test in make_folds(
                dataset.y[rows], folds, derive_seed(seed, repeat), groups, time
            )
        ]


def make_splits(
    dataset: Dataset,
    groups: np.ndarray | None,
    folds: list[Fold],
    preprocessor: Preprocessor,
    *,
    numeric: bool = True,
) -> Iterator[Split]:
    """Without `numeric`, that view, which can be far the larger, has no columns."""
    for train, test in folds:
        sides = [dataset.X if len(train) == len(dataset.y) else dataset.X.iloc[train]]
        sides += [dataset.X.iloc[test]] if len(test) else []
        view = preprocessor.fit(sides[0], numeric=numeric).view_
        native, native_test = _pair([view.native(side) for side in sides])
        X, X_test = _pair([view(side) if numeric else np.empty((len(side), 0)) for side in sides])
        blocks = np.array(preprocessor.blocks_, dtype=int).reshape(-1, 2)
        related = _at(groups, train), _at(dataset.time, train)
        views = native, native_test, np.array(view.native.categorical, dtype=int)
        yield Split(X, dataset.y[train], X_test, dataset.y[test], test, blocks, *related, *views)


def sizes_of(y: np.ndarray) -> dict[str, Any]:
    """With many classes, `classes` has each one's rows, and the positives are the rarest."""
    sizes = np.bincount(y).tolist()
    many = {"classes": sizes, "positives": min(sizes)} if len(sizes) > 2 else {}
    return {"rows": len(y), "positives": int(y.sum())} | many


def facts_of(data: Dataset, folds: list[Fold], notes: list[str]) -> dict[str, Any]:
    """What provenance.json says of a data set."""
    y = data.y if data.is_test is None else data.y[~data.is_test]
    by = {"time": data.time, "group": data.groups, "class": data.y}
    return {
        **sizes_of(y),
        "features": len(data.kinds),
        "labels": data.labels,
        "n_splits": len(folds),
        "splits": fingerprint(data, folds),
        "split_by": next(name for name, values in by.items() if values is not None),
        "notes": data.notes + notes,
        "details": {name: value for name, value in data.details.items() if name != "schema"},
    }


def fingerprint(dataset: Dataset, folds: list[Fold]) -> str:
    """Equal for two runs only if they have the same labels and folds."""
    digest = hashlib.sha256(dataset.y.astype("i1").tobytes())
    for fold in folds:
        for rows in fold:
            digest.update(rows.astype("<i8").tobytes())
    return digest.hexdigest()


def _pair(sides: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return sides[0], sides[1] if sides[1:] else sides[0][:0]


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]
