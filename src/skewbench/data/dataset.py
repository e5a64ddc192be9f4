"""The parsed form of every data set: nothing in it has been learned from the rows."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from skewbench.data.amounts import (
    amount_notes,
    amounts_at_stake,
    require_known_beforehand,
    usual_amount,
)
from skewbench.data.durations import read_delay
from skewbench.data.history.log import Log, Roles, spellings_matter
from skewbench.data.labels import read_labels
from skewbench.data.words import counted
from skewbench.errors import SkewbenchError, unknown
from skewbench.files import atomic, report_corruption

Kind = Literal["numeric", "categorical", "text", "date"]

_ROW_ARRAYS = ("y", "groups", "time", "is_test", "amounts", "places")
_LOG = "log:"
_TYPES = {"numeric": float, "categorical": "str", "text": "str"}


@dataclass(frozen=True)
class Dataset:
    """Features and labels.

    Attributes
    ----------
    X : DataFrame
        By kind: `numeric` is float, `categorical` and `text` are strings, `date` is
        datetime64. Any may have missing values.
    y : ndarray
        Places in `labels`. Of two classes, 1 is the positive one.
    kinds : dict
        The kind of each column of `X`, in order.
    labels : tuple
        In the source's own words: the negative and the positive label, or more in order.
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
    amounts : ndarray, optional
        What each row has at stake: 0 or more, and never missing.
    log : Log, optional
        With an entity or a label delay: these rows, and then those that count only as history.
    places : ndarray, optional
        Where each row was before any were taken.
    """

    X: pd.DataFrame
    y: np.ndarray
    kinds: dict[str, Kind]
    labels: tuple[str, ...] = ("negative", "positive")
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    is_test: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    amounts: np.ndarray | None = None
    log: Log | None = None
    places: np.ndarray | None = None

    @property
    def label_delay(self) -> float | None:
        return None if self.log is None else self.log.roles.label_delay

    @property
    def dates(self) -> np.ndarray | None:
        """`time`, if that holds dates, as seconds since 1970."""
        return self.time if self.details.get("dated") else None

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        target: str,
        *,
        positive: str | None = None,
        negative: str | None = None,
        group: str | None = None,
        time: str | None = None,
        entity: Sequence[str] = (),
        label_delay: float | str | None = None,
        amount: str | None = None,
        drop: Sequence[str] = (),
        kinds: Mapping[str, Kind] | None = None,
    ) -> "Dataset":
        """Give a table's columns their roles. Rows without a label are left out, with a note.

        Every other column is a feature, whose kind follows its type unless `kinds` gives it.
        So is the `amount`, unless it is dropped.

        Examples
        --------
        >>> frame = pd.DataFrame({"age": [31, 58, 44], "ill": ["no", "yes", "no"]})
        >>> data = Dataset.from_frame(frame, "ill")
        >>> data.y.tolist(), data.labels, data.kinds
        ([0, 1, 0], ('no', 'yes'), {'age': 'numeric'})
        """
        reserved = [name for name in (target, group, time, *entity, *drop) if name is not None]
        for name in [*reserved, amount, *(kinds or {})]:
            if name is not None and name not in frame:
                raise unknown("column", name, map(str, frame.columns))
        are_codes = (kinds or {}).get(target) == "categorical"
        labels = read_labels(frame[target], positive, negative, are_codes=are_codes)
        whole = frame
        frame, notes = frame[labels.y >= 0].reset_index(drop=True), labels.notes
        X = frame.drop(columns=reserved)
        kinds = {name: (kinds or {}).get(name) or _kind_by_type(X[name]) for name in X}
        types = {name: _TYPES[kind] for name, kind in kinds.items() if kind != "date"}
        dates = [name for name in X if kinds[name] == "date"]
        X[dates] = X[dates].apply(pd.to_datetime)
        groups = None if group is None else _groups(frame[group], notes)
        times = None if time is None else _times(frame[time])
        y = labels.y[labels.y >= 0]
        amounts = None if amount is None else _amounts(frame[amount], y, notes)
        is_dated = time is not None and _kind_by_type(frame[time]) != "numeric"
        others: dict[str, Any] = {"notes": notes, "details": {"dated": True} if is_dated else {}}
        if time is not None and (entity or label_delay is not None):
            roles = Roles(
                time=time,
                is_dated=is_dated,
                label_delay=read_delay(label_delay, time, is_dated=is_dated),
                entities={name: spellings_matter(whole[name]) for name in entity},
                amount=amount,
                usual_class=int(np.bincount(y).argmax()) if len(labels.names) > 2 else 0,
            )
            others["log"] = _log(whole, labels.y, roles, kinds if entity else {})
        return cls(
            X.astype(types), y, kinds, labels.names, groups, times, amounts=amounts, **others
        )

    @classmethod
    def from_arrays(cls, X: np.ndarray, y: np.ndarray, **others: Any) -> "Dataset":
        frame = pd.DataFrame(X).add_prefix("x").assign(y=np.where(y, "positive", "negative"))
        return replace(cls.from_frame(frame, "y", positive="positive"), **others)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Some of the rows. The others still count as their history."""
        arrays = {name: getattr(self, name) for name in _ROW_ARRAYS}
        kept = {name: array[rows] for name, array in arrays.items() if array is not None}
        log = None if self.log is None else self.log.starting_with(rows)
        return replace(self, X=self.X.iloc[rows].reset_index(drop=True), log=log, **kept)

    def save(self, path: Path) -> None:
        """Write one Parquet file. Features are stored by position, so any name is safe."""
        columns = {str(index): pa.array(self.X[name]) for index, name in enumerate(self.kinds)}
        columns |= {n: getattr(self, n) for n in _ROW_ARRAYS if getattr(self, n) is not None}
        about = {name: getattr(self, name) for name in ("kinds", "labels", "notes", "details")}
        table = pa.table(columns)
        metadata = {"skewbench": json.dumps(about)}
        if self.log is not None:  # its rows follow, in columns of their own
            log = pa.table(self.log.to_frame().add_prefix(_LOG))
            table = pa.concat_tables([table, log], promote_options="default")
            metadata["roles"] = self.log.roles.model_dump_json()
        with atomic(path) as temporary:
            pq.write_table(table.replace_schema_metadata(metadata), temporary)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        with report_corruption(path), path.open("rb") as stream:
            table = pq.read_table(stream, use_threads=False)
        about = json.loads(table.schema.metadata[b"skewbench"])
        if roles := table.schema.metadata.get(b"roles"):
            names = [name for name in table.column_names if name.startswith(_LOG)]
            rows = len(table) - table["y"].null_count
            log = table.select(names).slice(rows).to_pandas(use_threads=False)
            log.columns = [name.removeprefix(_LOG) for name in names]
            about["log"] = Log.from_frame(Roles.model_validate_json(roles), log)
            table = table.drop_columns(names).slice(0, rows)
        frame = table.to_pandas(use_threads=False)
        arrays = {name: frame.pop(name).to_numpy() for name in _ROW_ARRAYS if name in frame}
        frame.columns = list(about["kinds"])
        return cls(frame, **arrays, **about | {"labels": tuple(about["labels"])})


def _kind_by_type(column: pd.Series) -> Kind:
    if column.dtype.kind == "M":
        return "date"
    return "numeric" if pd.api.types.is_numeric_dtype(column) else "categorical"


def group_codes(values: Any) -> np.ndarray:
    """Whole numbers that are equal where the values are. A row with a gap is a group of its own."""
    codes, distinct = pd.factorize(values)
    gaps = codes < 0
    codes[gaps] = len(distinct) + np.arange(gaps.sum())
    return codes


def _groups(column: pd.Series, notes: list[str]) -> np.ndarray:
    if column.nunique() < 2:
        raise SkewbenchError(f"Column {column.name!r} has fewer than two groups. Check --group.")
    if count := int(column.isna().sum()):
        notes.append(
            f"{column.name!r} is missing in {counted(count, 'row')}; each is a group of its own."
        )
    return group_codes(column)


def _log(frame: pd.DataFrame, y: np.ndarray, roles: Roles, kinds: Mapping[str, Kind]) -> Log:
    """The labelled rows, and then the others that have a time."""
    others = (y < 0) & frame[roles.time].notna().to_numpy()
    rows = np.r_[np.flatnonzero(y >= 0), np.flatnonzero(others)]
    frame = frame.iloc[rows]
    return Log.of(roles, _times(frame[roles.time]), frame, kinds, y[rows])


def _amounts(column: pd.Series, y: np.ndarray, notes: list[str]) -> np.ndarray:
    if _kind_by_type(column) != "numeric":
        raise SkewbenchError(f"Column {column.name!r} holds no numbers. Check --amount.")
    values = column.to_numpy(dtype=float, na_value=np.nan)
    usual = usual_amount(values, column.name)
    require_known_beforehand(values, y, column.name)
    notes += amount_notes(values, usual, column.name)
    return amounts_at_stake(values, usual)


def _times(column: pd.Series) -> np.ndarray:
    """The numbers in a column, or for dates the seconds since 1970."""
    if _kind_by_type(column) != "numeric":
        dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
        column = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    if gaps := int(column.isna().sum()):
        raise SkewbenchError(
            f"Column {column.name!r} holds no number or YYYY-MM-DD date in "
            f"{counted(gaps, 'row')}. Fill in or remove those, or check --time."
        )
    if column.nunique() == 1:
        raise SkewbenchError(
            f"Column {column.name!r} has the same time in every row. Check --time."
        )
    return column.to_numpy(dtype=float)
