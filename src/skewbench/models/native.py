"""The native view of a table, for models that handle gaps and categories themselves."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from skewbench.errors import SkewbenchError

TEXT_COMPONENTS = 100


class NativeEncoder:
    """Numbers stay as they are, a date becomes four numbers, and text its leading components.

    Categories come last, as codes from the commonest down. A gap or an unseen one is NaN.
    """

    def __init__(self, kinds: Mapping[Any, str], seed: int = 0) -> None:
        self.kinds, self.seed = kinds, seed

    def fit(self, X: pd.DataFrame) -> Self:
        self._texts = {name: self._fit_text(X[name]) for name in self._named("text")}
        self.levels_ = {name: _levels(X[name]) for name in self._named("categorical")}
        first = self._numbers(X.iloc[:1]).shape[1]
        self.categorical_ = tuple(range(first, first + len(self.levels_)))
        return self

    def native(self, X: pd.DataFrame) -> np.ndarray:
        codes = self.codes(X)
        with np.errstate(over="ignore"):  # trees need only the order
            parts = self._numbers(X), np.where(codes < 0, np.nan, codes)
            largest = np.finfo(np.float32).max
            return np.hstack(parts, dtype=np.float32).clip(-largest, largest)

    def codes(self, X: pd.DataFrame) -> np.ndarray:
        """A column for each categorical one, with -1 for a gap or an unseen category."""
        codes = np.empty((len(X), len(self.levels_)), dtype=np.int32)
        for place, (name, levels) in enumerate(self.levels_.items()):
            own, distinct = _spelled(X[name])
            codes[:, place] = np.append(levels.get_indexer(distinct), -1)[own]
        return codes

    def _named(self, kind: str) -> list[str]:
        return [name for name, its_kind in self.kinds.items() if its_kind == kind]

    def _numbers(self, X: pd.DataFrame) -> np.ndarray:
        parts = [_floats(X[self._named("numeric")])]
        for name in self._named("date"):
            moments = _moments(X[name])
            days = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
            fields = [days, moments.dt.month, moments.dt.day_of_week, moments.dt.hour]
            parts.append(np.column_stack(fields).astype(float))
        for name, steps in self._texts.items():
            if steps is not None:
                words = steps[0].transform(X[name].fillna(""))
                parts.append(words.toarray() if steps[1] is None else steps[1].transform(words))
        return np.hstack(parts)

    def _fit_text(self, column: pd.Series) -> tuple[Any, Any] | None:
        """None if the training rows hold no word at all."""
        column, vectorizer = column.fillna(""), TfidfVectorizer()
        if not any(map(vectorizer.build_analyzer(), column)):
            return None
        words = vectorizer.fit_transform(column)
        if words.shape[1] <= TEXT_COMPONENTS:
            return vectorizer, None
        svd = TruncatedSVD(min(TEXT_COMPONENTS, len(column)), random_state=self.seed)
        return vectorizer, svd.fit(words)


def _floats(columns: pd.DataFrame) -> np.ndarray:
    if any(dtype.kind not in "biuf" for dtype in columns.dtypes):
        columns = pd.DataFrame({name: _as_numbers(columns[name]) for name in columns})
    return columns.to_numpy(float, na_value=np.nan)


def _as_numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return _whole(pd.to_numeric(column.astype(object), errors="coerce"), column, "numbers")


def _moments(column: pd.Series) -> pd.Series:
    moments = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    return _whole(moments, column, "dates such as 2024-01-31")


def _whole(converted: pd.Series, column: pd.Series, what: str) -> pd.Series:
    if len(lost := column[converted.isna() & column.notna()]):
        raise SkewbenchError(
            f"Column {column.name!r} is read as {what}, but holds {lost.iloc[0]!r}. "
            "Correct that value, or make it missing."
        )
    return converted


def _spelled(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes and their values as strings, so that 7, 7.0 and "7" are one category."""
    codes, distinct = pd.factorize(column)
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist())
    return codes, list(map(str, whole))


def _levels(column: pd.Series) -> pd.Index:
    codes, distinct = _spelled(column)
    order = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    return pd.Index(distinct, dtype=object)[order].unique()
