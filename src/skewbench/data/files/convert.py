"""Turn cells into a column of a given kind. Training and prediction share this."""

import numpy as np
import pandas as pd
import pyarrow as pa

from skewbench.data.files.cells import Cells, matching
from skewbench.data.files.dates import Dates, look_like_date_numbers
from skewbench.data.files.habits import Habits
from skewbench.data.files.numbers import CLOCK, Numbers
from skewbench.data.files.raw import STRING
from skewbench.data.files.schema import Column
from skewbench.data.words import category, counted
from skewbench.errors import SkewbenchError

_LISTED_CATEGORIES = 1000

Converted = tuple[pd.Series, Column]


def to_numbers(cells: Cells, habits: Habits, remedy: str) -> Converted:
    numbers, notes = Numbers(cells.without(habits.missing)), habits.table.notes
    mark = habits.decimal(numbers)
    per_value = numbers.read(mark or ".", remedy)
    codes = [word for word in habits.given_missing if matching(pa.array([word]), r"-?\d+")[0]]
    per_value = np.where(np.isin(per_value, np.array(codes, dtype=float)), np.nan, per_value)
    values = numbers.cells.spread(per_value)
    if infinite := int(np.isinf(values).sum()):
        notes.append(f"{cells.name!r} has {counted(infinite, 'infinite value')}, read as missing.")
        values[np.isinf(values)] = np.nan
    if numbers.unit:
        meaning = {"%": "fractions, so that 12% is 0.12", CLOCK: "hours, so that 9:30 is 9.5"}
        reading = meaning.get(numbers.unit, f"numbers in {numbers.unit!r}")
        notes.append(f"{cells.name!r} is read as {reading}.")
    fractions = not (np.abs(values) > 1).any()
    return pd.Series(values), Column(
        kind="numeric", decimal=mark, unit=numbers.unit, fractions=fractions
    )


def to_dates(cells: Cells, habits: Habits, remedy: str) -> Converted:
    dates, notes = Dates(cells.without(habits.missing | {"0000-00-00"})), habits.table.notes
    day_first = habits.day_first(dates)
    moments = dates.readings[bool(day_first)]
    order = "day first" if day_first else "month first"
    if (wrong := np.isnat(moments)).any():
        like = "" if day_first is None else f" with the {order}"
        raise SkewbenchError(f"{dates.cells.first(wrong)}, which is not a date{like}. {remedy}")
    if dates.doubtful.any():
        notes.append(f"Dates in {cells.name!r} are read with the {order}.")
    if look_like_date_numbers(dates.cells.values).any():
        notes.append(f"Numbers in {cells.name!r} are read as dates.")
    return pd.Series(dates.cells.spread(moments, "NaT")), Column(kind="date", day_first=day_first)


def to_categories(cells: Cells, habits: Habits, meant_words: list[str]) -> Converted:
    cells = cells.without((habits.missing - set(meant_words)) | habits.given_missing)
    spellings = [category(value) for value in cells.values.to_pylist()]
    distinct = sorted(set(spellings))
    if merged := len(spellings) - len(distinct):
        habits.table.notes.append(
            f"Merged {counted(merged, 'spelling')} in {cells.name!r} with others that differ "
            "only in case or zeros."
        )
    return cells.strings(pa.array(spellings, STRING)), Column(
        kind="categorical",
        meant_words=meant_words,
        categories=distinct if len(distinct) <= _LISTED_CATEGORIES else None,
    )


def to_text(cells: Cells, habits: Habits) -> Converted:
    cells = cells.without(habits.missing)
    return cells.strings(cells.values), Column(kind="text")


def convert(cells: Cells, about: Column, habits: Habits, remedy: str) -> Converted:
    """Read by `about.kind`. A value that does not fit is an error that ends with `remedy`."""
    if about.kind == "numeric":
        return to_numbers(cells, habits, remedy)
    if about.kind == "date":
        return to_dates(cells, habits, remedy)
    if about.kind == "text":
        return to_text(cells, habits)
    return to_categories(cells, habits, about.meant_words)
