"""A data set's splits, each preprocessed on its own training rows.

Identical rows share a fold, unless there is a time, or under 5% of the rows are distinct.
Repetition is then the nature of the data, and the rows count as independent.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from skewbench.data.dataset import Dataset, Kind
from skewbench.data.history.describe import describe
from skewbench.data.history.features import History
from skewbench.errors import SkewbenchError
from skewbench.files import atomic, report_corruption
from skewbench.models.encoding import Encoding, OneHotEncoding, OrdinalEncoding
from skewbench.models.text import Terms, TextBlock, carried_texts, with_texts
from skewbench.review import Stakes
from skewbench.seeds import derive_seed
from skewbench.splits import Fold, linked, make_folds, with_class_names

# With fewer distinct rows than this share, equal rows are the nature of the data, not copies.
FEWEST_DISTINCT = 0.05
_NATIVE = ("native", "native_test")
_SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Split:
    """Training rows with their groups and times, and test rows with their places in the data.

    `X` is the one-hot encoding, whose categories span the column ranges in `blocks`. `native` is
    the ordinal encoding of the same rows, with codes in its `categorical` columns.
    `table_dates` are those of the whole table, whose periods the test rows may hold only in part.
    `directions` constrain the score in the numbers with which both encodings start.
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
    amounts_test: np.ndarray | None = None
    dates_test: np.ndarray | None = None
    table_dates: np.ndarray | None = None
    directions: np.ndarray | None = None

    @property
    def test_stakes(self) -> Stakes:
        return Stakes(self.amounts_test, self.dates_test, self.table_dates)

    def seen_by(self, encoding: str) -> "Split":
        """The split with `X` and `X_test` in a classifier's encoding."""
        if encoding == "numeric":
            return replace(self, categorical=None)
        assert self.native is not None and self.native_test is not None
        return replace(self, X=self.native, X_test=self.native_test)

    @property
    def coded(self) -> tuple[int, ...]:
        return () if self.categorical is None else tuple(self.categorical.tolist())

    @property
    def signs(self) -> tuple[int, ...]:
        return () if self.directions is None else tuple(self.directions.tolist())

    def save(self, path: Path) -> None:
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        for name in _NATIVE:
            for place, text in enumerate(carried_texts(arrays[name])):
                arrays |= _text_arrays(text, f"{name}.{place}")
        with atomic(path) as temporary:
            np.savez(temporary, **{name: a for name, a in arrays.items() if a is not None})

    @classmethod
    def load(cls, path: Path) -> "Split":
        # The workflow makes a data set's splits together, so it is their folder that must go.
        with report_corruption(path.parent), np.load(path) as arrays:
            parts = {name: arrays[name] for name in arrays if "." not in name}
            for name in parts.keys() & _NATIVE:
                parts[name] = with_texts(parts[name], _stored_texts(arrays, name))
            return cls(**parts)


def _text_arrays(text: TextBlock, prefix: str) -> dict[str, np.ndarray]:
    arrays = {f"{prefix}.{part}": getattr(text.tfidf, part) for part in _SPARSE_PARTS}
    return arrays | {f"{prefix}.layout": np.array([text.start, text.stop, *text.tfidf.shape])}


def _stored_texts(arrays: Any, name: str) -> list[TextBlock]:
    texts = []
    for place in count():
        prefix = f"{name}.{place}"
        if f"{prefix}.layout" not in arrays:
            break
        start, stop, *shape = arrays[f"{prefix}.layout"].tolist()
        parts = tuple(arrays[f"{prefix}.{part}"] for part in _SPARSE_PARTS)
        texts.append(TextBlock(start, stop, csr_matrix(parts, tuple(shape))))
    return texts


def related_rows(dataset: Dataset) -> tuple[np.ndarray | None, list[str]]:
    """Codes for the rows that must share a fold, and what a reader should know about them."""
    if dataset.time is not None or dataset.details.get("random_folds"):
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
                dataset.y[rows], folds, derive_seed(seed, repeat), groups, time, dataset.label_delay
            )
        ]


def make_split(
    dataset: Dataset,
    groups: np.ndarray | None,
    fold: Fold,
    ordinal: OrdinalEncoding,
    one_hot: OneHotEncoding | None,
) -> Split:
    """Encode a fold's rows. Without `one_hot`, which can be far the larger, `X` has no columns."""
    train, test = fold
    asked = dataset.details.get("directions")

    def encoded(encoding: Encoding | None, rows: np.ndarray) -> np.ndarray:
        if encoding is None or not len(rows):
            return np.empty((len(rows), len(encoding.sources) if encoding else 0))
        return encoding(_rows(dataset, rows))

    return Split(
        X=encoded(one_hot, train),
        y=dataset.y[train],
        X_test=encoded(one_hot, test),
        y_test=dataset.y[test],
        test_rows=test,
        blocks=np.array(one_hot.blocks if one_hot else [], dtype=int).reshape(-1, 2),
        groups=_at(groups, train),
        time=_at(dataset.time, train),
        native=encoded(ordinal, train),
        native_test=encoded(ordinal, test),
        categorical=np.array(ordinal.categorical, dtype=int),
        amounts_test=_at(dataset.amounts, test),
        dates_test=_at(dataset.dates, test),
        table_dates=dataset.dates,
        directions=np.array([asked.get(name, 0) for name in ordinal.numeric]) if asked else None,
    )


def make_splits(
    dataset: Dataset,
    groups: np.ndarray | None,
    folds: list[Fold],
    seed: int = 0,
    text_terms: Terms = "ngrams",
    **scaling: Any,
) -> Iterator[Split]:
    """Learn history and encodings on each fold's training rows. `OneHotEncoding` gets `scaling`."""
    for fold in folds:
        described = with_history(dataset, fold[0])[0]
        training = _rows(described, fold[0])
        ordinal = OrdinalEncoding.fit(training, described.kinds, seed, text_terms)
        one_hot = OneHotEncoding.fit(ordinal, training, **scaling)
        yield make_split(described, groups, fold, ordinal, one_hot)


def with_history(dataset: Dataset, train: np.ndarray) -> tuple[Dataset, History | None]:
    """Add the features of each row's past that help on the `train` rows, if it has entities."""
    log = dataset.log
    if log is None or not log.roles.entities:
        return dataset, None
    from skewbench.models.history import HistoryPilot  # LightGBM is slow to import

    history = HistoryPilot(log, train, dataset.kinds).choice()
    if taken := history.named.keys() & dataset.kinds.keys():
        raise SkewbenchError(f"{min(taken)!r} is also the name of a history feature. Rename it.")
    X = pd.concat([dataset.X, describe(history, log, len(dataset.y)).astype(float)], axis=1)
    kinds: dict[str, Kind] = dict.fromkeys(history.named, "numeric")
    details = dataset.details
    if asked := details.get("directions"):  # each feature of a number rises with that number
        follow = {name: asked.get(own.column, 0) for name, own in history.named.items()}
        details = details | {"directions": asked | follow}
    return replace(dataset, X=X, kinds=dataset.kinds | kinds, details=details), history


def class_sizes(y: np.ndarray) -> dict[str, Any]:
    """With many classes, `classes` has each one's rows, and the positives are the rarest."""
    sizes = np.bincount(y).tolist()
    many = {"classes": sizes, "positives": min(sizes)} if len(sizes) > 2 else {}
    return {"rows": len(y), "positives": int(y.sum())} | many


def describe_dataset(data: Dataset, folds: list[Fold], notes: list[str]) -> dict[str, Any]:
    """What provenance.json says of a data set."""
    y = data.y if data.is_test is None else data.y[~data.is_test]
    by = {"time": data.time, "group": data.groups, "class": data.y}
    return {
        **class_sizes(y),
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


def _rows(dataset: Dataset, rows: np.ndarray) -> pd.DataFrame:
    return dataset.X if len(rows) == len(dataset.y) else dataset.X.iloc[rows]


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]
