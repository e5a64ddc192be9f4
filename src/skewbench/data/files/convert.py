"""Turn a column into values of a given kind. Training and prediction share this."""

import re
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pyarrow as pa

from skewbench.data.files.dates import (
    DAY_FIRST,
    MOMENT,
    MONTH_FIRST,
    YEAR_FIRST,
    look_like_date_numbers,
)
from skewbench.data.files.habits import FormatResolver
from skewbench.data.files.numbers import CLOCK, Numbers
from skewbench.data.files.raw import is_text
from skewbench.data.files.schema import Column
from skewbench.data.words import NO, YES, category, counted, tidy
from skewbench.errors import SkewbenchError

LISTED_CATEGORIES = 1000
_MEANINGS = {"%": "fractions, so that 12% is 0.12", CLOCK: "hours, so that 9:30 is 9.5"}

Converted = tuple[np.ndarray, dict[str, object]]


def convert(name: str, about: Column, habits: FormatResolver, remedy: str) -> Converted:
    """The values, by `about.kind`, and how they were written, as fields of a `Column`.

    Missing values are NaN, NaT or None. One that does not fit is an error that ends with `remedy`.
    """
    if about.kind == "numeric":
        return _numbers(name, about, habits, remedy)
    if about.kind == "date":
        return _dates(name, about, habits, remedy)
    values, spellings = words(name, habits, about.meant_words, fold=about.kind == "categorical")
    distinct = sorted(set(spellings.values()))
    if merged := len(spellings) - len(distinct):
        habits.table.notes.append(
            f"Merged {counted(merged, 'spelling')} in {name!r} with others that differ only in "
            "case or zeros."
        )
    listed = about.kind == "categorical" and len(distinct) <= LISTED_CATEGORIES
    return values, {"categories": distinct if listed else None}


def words(
    name: str, habits: FormatResolver, meant: list[str], *, fold: bool
) -> tuple[np.ndarray, dict[str, str]]:
    """Tidied text, which with `fold` has one spelling for each category; and those spellings."""
    encoded = habits.table.columns[name].dictionary_encode(null_encoding="encode")
    missing = (habits.missing - {*meant}) | habits.given_missing if meant else habits.missing
    midnight = " 00:00:00" if pa.types.is_timestamp(encoded.dictionary.type) else ""
    values = encoded.dictionary.to_pylist()
    tidied = ["" if v is None else _tidy(str(v).removesuffix(midnight)) for v in values]
    spellings = {v: _category(v) if fold else v for v in tidied if v.lower() not in missing}
    values = np.array([spellings.get(v) for v in tidied], dtype=object)
    return values[encoded.indices.to_numpy()], spellings


_tidy, _category = (lru_cache(maxsize=4096)(function) for function in (tidy, category))


def _numbers(name: str, trained: Column, habits: FormatResolver, remedy: str) -> Converted:
    column, notes, written = habits.table.columns[name], habits.table.notes, {}
    if not is_text(column) and not pa.types.is_timestamp(column.type):
        values = column.to_numpy(zero_copy_only=False).astype(float)
    elif (cells := habits.cells(name).without(habits.missing)).among(YES + NO).all() and (
        trained.fractions or not trained.span
    ):
        values = cells.spread(cells.among(YES).astype(float))
    else:
        mark = habits.decimal(numbers := Numbers(cells), trained)
        values = cells.spread(numbers.read(mark or ".", remedy))
        written = {"decimal": mark, "unit": numbers.unit}
        if numbers.unit:
            reading = _MEANINGS.get(numbers.unit, f"numbers in {numbers.unit!r}")
            notes.append(f"{name!r} is read as {reading}.")
    for word in habits.given_missing:
        if re.fullmatch(r"[-+]?\d+([.,]\d+)?", word):
            values[values == float(word.replace(",", "."))] = np.nan
    if infinite := int(np.isinf(values).sum()):
        notes.append(f"{name!r} has {counted(infinite, 'infinite value')}, read as missing.")
        values[np.isinf(values)] = np.nan
    return values, dict(written)


def _dates(name: str, trained: Column, habits: FormatResolver, remedy: str) -> Converted:
    if pa.types.is_timestamp((column := habits.table.columns[name]).type):
        return column.to_numpy(zero_copy_only=False), {}
    if is_text(column) and len(column) < 100:  # a few rows in ISO form are spared the patterns
        texts = column.to_pylist()
        if all(re.fullmatch(r"\d{4}-\d\d-\d\d", text) for text in texts):
            with suppress(ValueError):
                return np.array(texts, dtype=MOMENT), {}
    cells, notes = habits.cells(name).without(habits.missing | {"0000-00-00"}), habits.table.notes
    dates, order = habits.dates(cells, trained)
    if (wrong := np.isnat(moments := dates.read(order))).any():
        like = f" with the {order} first" if order else ""
        raise SkewbenchError(f"{cells.first(wrong)}, which is not a date{like}. {remedy}")
    if order:
        notes.append(f"Dates in {name!r} are read with the {order} first.")
    if dates.short.any():
        years = f"{dates.century_from} to {dates.century_from + 99}"
        notes.append(f"Two-digit years in {name!r} are read as {years}; --century-from moves that.")
    if look_like_date_numbers(cells.values).any():
        notes.append(f"Numbers in {name!r} are read as dates.")
    day_first = {DAY_FIRST: True, MONTH_FIRST: False}.get(order or "")
    return cells.spread(moments, "NaT"), {"day_first": day_first, "year_first": order == YEAR_FIRST}
