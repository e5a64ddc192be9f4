"""A user's array or frame as a pandas table whose columns each have a kind."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from sklearn.utils import check_array

from skewbench.errors import SkewbenchError, unknown

_SAMPLE = 1000
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?"


def as_frame(X: Any) -> pd.DataFrame:
    """An array is not copied."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "__arrow_c_stream__"):
        return pd.DataFrame.from_arrow(X)
    return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), copy=False)


def kinds_of(frame: pd.DataFrame, categorical: Collection[Any] = ()) -> dict[Any, str]:
    """`categorical` holds the names or positions of columns whose numbers are codes."""
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise SkewbenchError(f"Several columns are named {name!r}. Rename them.")
    by_place_or_name = dict(enumerate(frame)) | {name: name for name in frame}
    for name in set(categorical) - by_place_or_name.keys():
        raise unknown("column in `categorical`", str(name), map(str, frame))
    coded = {by_place_or_name[name] for name in categorical}
    return {name: "categorical" if name in coded else kind_of(frame[name]) for name in frame}


def kind_of(column: pd.Series) -> str:
    """Strings are dates if written as 2024-01-31, and text if long and seldom repeated."""
    if column.dtype.kind in "biufm":
        return "numeric"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categorical"
    sample = column.dropna()
    sample = sample.iloc[:: 1 + len(sample) // _SAMPLE]
    held = pd.api.types.infer_dtype(sample)
    if held in _NUMBERS:
        return "numeric"
    words = sample.astype("str")
    if held.startswith("date") or words.str.fullmatch(_ISO_DATE).all():
        return "date"
    is_text = words.str.count(r"\S+").mean() >= 3 and words.nunique() > len(words) / 2
    return "text" if is_text else "categorical"
