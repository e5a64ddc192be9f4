"""One row of plainly typed values, read without the work that could not change them.

`ColumnParser` spends far longer on a single row than a model does. This gives the same columns for
a dict in which no convention of writing is in play and nothing needs a warning. It declines any
other, which is then for the parser to read or refuse.
"""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from skewbench.config.tables import TableOptions
from skewbench.data.files import dates, numbers
from skewbench.data.files.calendar import calendar_columns
from skewbench.data.files.categories import training_spellings
from skewbench.data.files.parser import ColumnParser
from skewbench.data.files.raw import RawTable
from skewbench.data.files.schema import Column, Schema, measured
from skewbench.data.words import LARGEST_EXACT, category, name_key, tidy

_NUMBERS = {float, int, np.float64, np.float32, np.int64, np.int32}
_CODES = {int, np.int64, np.int32, float}
_WORDS = {str, bool, np.bool_}
_MOMENTS = {date, datetime, pd.Timestamp}
_PLAIN_TYPES = {type(None), *_NUMBERS, *_WORDS, *_MOMENTS}
_ISO = re.compile(
    r"[12]\d{3}-\d\d-\d\d([ T][0-2]\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d:[0-5]\d)?)?", re.ASCII
)


class _NotPlain(Exception):
    pass


class PlainRowReader:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        parser = ColumnParser(RawTable({}, np.empty(0)), TableOptions(), schema)
        self._gap_numbers = parser.gap_numbers
        self._missing = parser.missing
        self._ranges = {}
        self._gap_words = {}
        self._dates = []
        for name, about in schema.columns.items():
            if about.kind == "numeric":
                self._ranges[name] = _quiet_range(about)
            elif about.kind == "date":
                self._dates.append(name)
            else:
                self._gap_words[name] = parser.gap_words(about.meant_words)

    def read(self, row: Any) -> dict[str, np.ndarray] | None:
        if self._schema.history:
            return None
        if type(row) is dict and _PLAIN_TYPES.issuperset(map(type, row.values())):
            with suppress(_NotPlain, KeyError):
                return self._columns(row) if _are_distinct_names(tuple(row)) else None
        return None

    def _columns(self, row: dict[str, Any]) -> dict[str, np.ndarray]:
        schema = self._schema
        values = [self._number(row[name], *ends) for name, ends in self._ranges.items()]
        columns = dict(zip(self._ranges, np.array(values, dtype=float)[:, None], strict=True))
        words = [self._word(row[name], name) for name in self._gap_words]
        columns.update(zip(self._gap_words, np.array(words, dtype=object)[:, None], strict=True))
        for name in self._dates:
            columns[name] = self._moment(row[name], schema.columns[name])
            if len(schema.columns[name].far_outside(measured(columns[name]))):
                raise _NotPlain
        if (time := schema.time) and time.parts:
            columns |= calendar_columns(time, self._moment(row[time.name], time.written))
        return columns

    def _number(self, value: Any, low: float, high: float) -> float:
        if type(value) in _NUMBERS and low < value < high and value not in self._gap_numbers:
            return value
        if _is_gap(value):
            return nan
        raise _NotPlain

    def _word(self, value: Any, name: str) -> str | None:
        about = self._schema.columns[name]
        if _is_gap(value):
            return None
        is_code = type(value) in _CODES
        if not (type(value) in _WORDS or (is_code and abs(value) < LARGEST_EXACT)):
            raise _NotPlain
        text = tidy(str(value))
        if (is_code and about.kept_apart) or (self._schema.encoding and not text.isascii()):
            raise _NotPlain
        if text.lower() in self._gap_words[name]:
            return None
        if about.kind == "text":
            return text
        word = text if (key := category(text)) in about.kept_apart else key
        if word in about.known:
            return word
        return training_spellings({word}, about, are_numbers=is_code).get(word, word)

    def _moment(self, value: Any, about: Column) -> np.ndarray:
        if _is_gap(value):
            return np.array(["NaT"], dates.MOMENT)
        if type(value) is str and _ISO.fullmatch(value) and value.lower() not in self._missing:
            with suppress(ValueError):
                value = datetime.fromisoformat(value)
        if type(value) not in _MOMENTS:
            raise _NotPlain
        offset = None if type(value) is date else value.utcoffset()
        if offset is None and about.zone in (None, dates.NO_CLOCK, dates.NO_ZONE):
            return np.array([value], dates.MOMENT)
        if offset is not None and about.zone == dates.UTC:
            return np.array([value.replace(tzinfo=None) - offset], dates.MOMENT)
        raise _NotPlain


def _is_gap(value: Any) -> bool:
    return value is None or value != value


def _quiet_range(about: Column) -> tuple[float, float]:
    """Between these, a bare number is taken as it is. Where a unit may be lacking, none is."""
    if about.unit and not numbers.is_currency(about.unit):
        return 0, 0
    low, high = about.usual_range
    return max(low, -LARGEST_EXACT), min(high, LARGEST_EXACT)


@lru_cache(maxsize=64)
def _are_distinct_names(names: tuple[Any, ...]) -> bool:
    """Whether no two could be taken for the same column."""
    if not all(type(name) is str and tidy(name) for name in names):
        return False
    return len(set(map(name_key, names))) == len(names)
