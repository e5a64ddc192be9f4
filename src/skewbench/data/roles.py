"""Give the columns of a clean frame the roles that a source names: label, group, time, feature."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from skewbench.config.sources import Source
from skewbench.data.dataset import Dataset, Kind
from skewbench.errors import SkewbenchError, unknown


def assign_roles(frame: pd.DataFrame, target: str, source: Source) -> Dataset:
    reserved = [name for name in (target, source.group, source.time, *source.drop) if name]
    for name in reserved:
        if name not in frame:
            raise unknown("column", name, frame.columns)
    y, labels = _binary(_complete(frame[target]).astype("str"), source)
    X = frame.drop(columns=reserved).reset_index(drop=True)
    strings: Kind = "text" if source.format == "messages" else "categorical"
    kinds: dict[str, Kind] = {n: "numeric" if is_numeric_dtype(X[n]) else strings for n in X}
    X = X.astype({name: float for name, kind in kinds.items() if kind == "numeric"})
    groups = pd.factorize(_complete(frame[source.group]))[0] if source.group else None
    time = _times(_complete(frame[source.time])) if source.time else None
    return Dataset(X, y, kinds, labels, groups, time)


def _complete(column: pd.Series) -> pd.Series:
    if missing := int(column.isna().sum()):
        raise SkewbenchError(
            f"Column {column.name!r} is empty in {missing:,} rows. Fill or remove those rows."
        )
    return column


def _times(column: pd.Series) -> np.ndarray:
    try:
        return column.to_numpy(dtype=float)
    except ValueError:
        try:
            dates = pd.to_datetime(column, format="ISO8601", utc=True)
        except ValueError:
            raise SkewbenchError(
                f"Column {column.name!r} cannot order the rows. Use numbers or YYYY-MM-DD dates."
            ) from None
    return (dates - dates.min()).dt.total_seconds().to_numpy()


def _binary(column: pd.Series, source: Source) -> tuple[np.ndarray, tuple[str, str]]:
    counts = column.value_counts().sort_index()
    if source.counts and counts.to_dict() != source.counts:
        raise SkewbenchError(
            f"The labels number {counts.to_dict()} instead of {source.counts}. "
            "Replace the copy in the mirror, or delete the one in the cache."
        )
    if len(counts) < 2:
        raise SkewbenchError(f"Column {column.name!r} holds one class only. Two are needed.")
    named = source.negative or source.positive
    if named is None and len(counts) > 2:
        raise SkewbenchError(
            f"Column {column.name!r} holds {len(counts)} classes. "
            "Name one as `positive` or as `negative`; the rest form the other class."
        )
    label = named or str(counts[::-1].idxmin())
    if label not in counts:
        raise unknown("label", label, counts.index)
    rest = str(counts.drop(label).index[0]) if len(counts) == 2 else f"not {label}"
    matches = (column == label).to_numpy(dtype=np.int8)
    return (1 - matches, (label, rest)) if source.negative else (matches, (rest, label))
