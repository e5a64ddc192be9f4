"""Turn a table's columns into the matrix that a model reads. These hold only arrays and names.

A table is anything that gives a column for its name.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skewbench.errors import SkewbenchError

GAP, UNSEEN = -1, -2
_DATE_FIELDS = 4
_LARGEST = np.finfo(np.float32).max


@dataclass(frozen=True)
class Words:
    """TF-IDF, and then its leading `components` if there are any."""

    name: Any
    vocabulary: list[str]
    idf: np.ndarray
    components: np.ndarray | None

    @property
    def width(self) -> int:
        return len(self.vocabulary if self.components is None else self.components)

    @cached_property
    def _vectorizer(self) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(vocabulary=self.vocabulary)
        vectorizer.idf_ = self.idf
        return vectorizer

    def __call__(self, column: Any) -> np.ndarray:
        words = self._vectorizer.transform(texts(column))
        return words.toarray() if self.components is None else words @ self.components.T


@dataclass(frozen=True)
class OrdinalEncoding:
    """For models that handle gaps and categories themselves.

    Numbers stay as they are, a date becomes four numbers, and text its leading components.
    Categories come last, as places in their `levels`. A gap or an unseen one is NaN.
    """

    numeric: list[Any]
    dates: list[Any]
    texts: list[Words]
    coded: list[Any]
    levels: list[list[str]]

    @cached_property
    def sources(self) -> list[Any]:
        """The table's column behind each of the matrix's."""
        dates = [name for name in self.dates for _ in range(_DATE_FIELDS)]
        words = [text.name for text in self.texts for _ in range(text.width)]
        return [*self.numeric, *dates, *words, *self.coded]

    @property
    def categorical(self) -> tuple[int, ...]:
        return tuple(range(len(self.sources) - len(self.coded), len(self.sources)))

    def __call__(self, table: Any) -> np.ndarray:
        codes = [np.where(column < 0, np.nan, column) for column in self.codes(table)]
        with np.errstate(over="ignore"):  # trees need only the order
            columns = np.array([*self.numbers(table), *codes], dtype=np.float32)
        return np.ascontiguousarray(columns.clip(-_LARGEST, _LARGEST, out=columns).T)

    def numbers(self, table: Any) -> list[np.ndarray]:
        columns = [_floats(name, table[name]) for name in self.numeric]
        columns += [field for name in self.dates for field in _fields(name, table[name])]
        return columns + [part for text in self.texts for part in text(table[text.name]).T]

    def codes(self, table: Any) -> list[np.ndarray]:
        columns = []
        for name, known in zip(self.coded, self._places, strict=True):
            own, distinct = spelled(table[name])
            places = [*(known.get(level, UNSEEN) for level in distinct), GAP]
            columns.append(np.array(places, dtype=np.int32)[own])
        return columns

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        return [{level: place for place, level in enumerate(own)} for own in self.levels]


@dataclass(frozen=True)
class OneHotEncoding:
    """Scaled numbers with their gaps filled, indicators of the `gappy` ones, and one-hot blocks.

    Each of `steps` has what is subtracted, divided by, multiplied by and added. `hot` gives each
    level's place in its block, then an unseen level's and a gap's, or -1 for none.
    """

    native: OrdinalEncoding
    fills: np.ndarray
    steps: np.ndarray
    gappy: np.ndarray
    hot: list[np.ndarray]

    @cached_property
    def sources(self) -> list[Any]:
        numbers = self.native.sources[: len(self.fills)]
        widths = zip(self.native.coded, self.hot, strict=True)
        blocks = [name for name, hot in widths for _ in range(hot.max() + 1)]
        return [*numbers, *(numbers[place] for place in self.gappy), *blocks]

    def __call__(self, table: Any) -> np.ndarray:
        parts: list[np.ndarray] = []
        if len(self.fills):
            numbers = np.array(self.native.numbers(table), dtype=float).T
            gaps = np.isnan(numbers)
            numbers = np.where(gaps, self.fills, numbers)
            for less, over, times, plus in self.steps:
                numbers = (numbers - less) / over * times + plus
            parts = [numbers, gaps[:, self.gappy]]
        for codes, hot in zip(self.native.codes(table), self.hot, strict=True):
            parts.append(hot[codes][:, None] == np.arange(hot.max() + 1))
        return np.ascontiguousarray(np.hstack(parts), dtype=float)


def texts(column: Any) -> list[str]:
    return ["" if pd.isna(text) else str(text) for text in column]


def spelled(column: Any) -> tuple[np.ndarray, list[str]]:
    """Codes and their values as strings, so that 7, 7.0 and "7" are one category."""
    codes, distinct = pd.factorize(column)
    whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist())
    return codes, list(map(str, whole))


def _floats(name: Any, column: Any) -> np.ndarray:
    if column.dtype.kind == "m":
        return np.asarray(column / np.timedelta64(1, "s"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    column = pd.Series(column, dtype=object)
    numbers = _whole(name, pd.to_numeric(column, errors="coerce"), column, "numbers")
    return numbers.to_numpy(float, na_value=np.nan)


def _fields(name: Any, column: Any) -> np.ndarray:
    """Days since 1970, the month, the day of the week and the hour, in UTC."""
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"):
        column = pd.Series(column)
        parsed = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
        column = _whole(name, parsed, column, "dates such as 2024-01-31").dt.tz_localize(None)
    moments = np.asarray(column)
    months, days, hours = (moments.astype(f"M8[{unit}]").astype(np.int64) for unit in "MDh")
    since = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return np.where(np.isnat(moments), np.nan, [since, months % 12 + 1, (days + 3) % 7, hours % 24])


def _whole(name: Any, converted: pd.Series, column: pd.Series, what: str) -> pd.Series:
    if len(lost := column[converted.isna() & column.notna()]):
        raise SkewbenchError(
            f"Column {name!r} is read as {what}, but holds {lost.iloc[0]!r}. "
            "Correct that value, or make it missing."
        )
    return converted
