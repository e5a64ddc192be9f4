"""The parsed form of every data set: nothing in it has been learned from the rows."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from skewbench.files import atomic

Kind = Literal["numeric", "categorical", "text", "date"]

_ROW_ARRAYS = ("y", "groups", "time", "is_test")


@dataclass(frozen=True)
class Dataset:
    """Features and binary labels.

    Attributes
    ----------
    X : DataFrame
        By kind: `numeric` is float, `categorical` and `text` are strings, `date` is
        datetime64. Any may have missing values.
    y : ndarray
        1 for the positive class, else 0.
    kinds : dict
        The kind of each column of `X`, in order.
    labels : tuple
        The negative and the positive label in the source's own words.
    groups : ndarray, optional
        Integer codes; rows that share one never cross a split.
    time : ndarray, optional
        Numbers that order the rows; no split trains on later rows.
    is_test : ndarray, optional
        Marks a test draw that comes with the data. Only the paper's protocol uses it.
    notes : list of str
        Sentences that a reader of the results should see.
    details : dict
        Further facts about the source, as JSON values.
    """

    X: pd.DataFrame
    y: np.ndarray
    kinds: dict[str, Kind]
    labels: tuple[str, str] = ("negative", "positive")
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    is_test: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_arrays(cls, X: np.ndarray, y: np.ndarray, **others: Any) -> "Dataset":
        names = [f"x{index}" for index in range(X.shape[1])]
        frame = pd.DataFrame(np.asarray(X, dtype=float), columns=names)
        return cls(frame, np.asarray(y, dtype=np.int8), dict.fromkeys(names, "numeric"), **others)

    def save(self, path: Path) -> None:
        """Write one Parquet file. Features are stored by position, so any name is safe."""
        columns = {str(index): pa.array(self.X[name]) for index, name in enumerate(self.kinds)}
        columns |= {n: getattr(self, n) for n in _ROW_ARRAYS if getattr(self, n) is not None}
        about = {name: getattr(self, name) for name in ("kinds", "labels", "notes", "details")}
        with atomic(path) as temporary:
            pq.write_table(pa.table(columns, metadata={"skewbench": json.dumps(about)}), temporary)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        with path.open("rb") as stream:
            table = pq.read_table(stream, use_threads=False)
        about = json.loads(table.schema.metadata[b"skewbench"])
        frame = table.to_pandas(use_threads=False)
        arrays = {name: frame.pop(name).to_numpy() for name in _ROW_ARRAYS if name in frame}
        frame.columns = list(about["kinds"])
        return cls(frame, **arrays, **about | {"labels": tuple(about["labels"])})
