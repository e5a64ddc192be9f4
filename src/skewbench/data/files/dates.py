"""Dates as people write them, with or without a time of day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.cells import DistinctValues, matching

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_EITHER_ORDER = r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_DATE = (
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}-(?:0[1-9]|1[0-2])|{_EITHER_ORDER}"
    rf"|(?:{_DAY}[-/. ]*{_MONTH}|{_MONTH}[-/ ]{_DAY})[-/, ]*(?:\d{{4}}|\d\d)|{_MONTH}[- ]\d{{4}})"
    r"(?:(?:t|,? )(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?)"
    r" ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:Z|[-+]\d\d:?\d\d)?)?"
_SERIAL = r"[2-6]\d{4}(?:\.\d+)?"  # days since 1899-12-30, for the years 1954 to 2091
_COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d"
_DAY_FORMATS = ["%Y %m %d", "%Y %m", "%b %Y", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y"]
_CLOCK_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I:%M:%S.%f%p"]
MOMENT = "datetime64[us]"
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day", "month", "year"
_ORDERS = {DAY_FIRST: "%d %m %y", MONTH_FIRST: "%m %d %y", YEAR_FIRST: "%y %m %d"}


def look_like_dates(values: pa.Array) -> np.ndarray:
    return matching(values, _DATE)


def look_like_date_numbers(values: pa.Array) -> np.ndarray:
    """Which values could be a spreadsheet's serial numbers, or dates such as 20240131."""
    return matching(values, f"{_SERIAL}|{_COMPACT}")


@dataclass(frozen=True)
class Dates:
    """A column read as dates, up to the order of its parts and the century."""

    cells: DistinctValues
    century_from: int

    @cached_property
    def short(self) -> np.ndarray:
        """Which values have a year of two digits."""
        return ~matching(self.cells.values, r"[^:]*\d{4}.*")

    def read(self, order: str | None) -> np.ndarray:
        """The moments, with NaT where there is none."""
        moments = _read(self.cells.values, order or DAY_FIRST)
        months = moments.astype("M8[M]")
        late = (months.astype(np.int64) // 12 + 1970 - self.century_from) // 100
        return (months - np.where(self.short, 1200 * late, 0)).astype(MOMENT) + (moments - months)

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """By the orders under which most values are dates; none if the order does not matter."""
        values, orders = self.cells.values, [DAY_FIRST, MONTH_FIRST]
        if not (open_ := matching(values, rf"(?:\pL+,? )?(?:{_EITHER_ORDER})(\D.*)?")).any():
            return {}
        ends = pc.extract_regex(values.filter(open_), r"^(?P<a>\d\d)\D\d\d\D(?P<b>\d\d)(?:\D|$)")
        first, last = (set(part.to_pylist()) for part in ends.flatten())
        # Years vary less than days, and only they go beyond 31.
        if not ends.null_count and max(first) >= ("10" if len(first) <= len(last) else "32"):
            orders.append(YEAR_FIRST)
        readings = {order: self.read(order) for order in orders}
        fewest = min(np.isnat(moments).sum() for moments in readings.values())
        return {order: m for order, m in readings.items() if np.isnat(m).sum() == fewest}


def _read(values: pa.Array, order: str) -> np.ndarray:
    moments = np.full(len(values), "NaT", dtype=MOMENT)
    iso, serial, compact = (matching(values, form) for form in (_ISO, _SERIAL, _COMPACT))
    moments[iso] = _parse(values.filter(iso), ["ISO8601"])
    moments[compact] = _parse(values.filter(compact), ["%Y%m%d"])
    seconds = np.round(np.asarray(values.filter(serial).cast(pa.float64())) * 86400)
    moments[serial] = np.datetime64("1899-12-30") + seconds.astype("timedelta64[s]")
    if (written := ~iso & look_like_dates(values)).any():
        moments[written] = _read_written(values.filter(written), order)
    return moments


def _read_written(values: pa.Array, order: str) -> np.ndarray:
    day, clock, offset = pc.extract_regex(pc.utf8_lower(values), f"^(?:{_DATE})$").flatten()
    day = _replace(day, (r"(\d)(st|nd|rd|th)", r"\1"), (r"([a-z]{3})[a-z]*", r" \1 "))
    day = pc.utf8_trim_whitespace(_replace(day, (r"[-/., ]+", " ")))
    days = _parse(day, [_ORDERS[order].replace("y", "Y"), _ORDERS[order], *_DAY_FORMATS])
    clock = _replace(clock, (" ", ""), (",", "."), (r"(\.\d{6})\d+", r"\1"), ("^$", "0:00"))
    offset = _replace(offset, (r"^(...)$", r"\1:00"), ("^$", "+00:00"))
    origin = np.datetime64("1900-01-01")
    return days + (_parse(clock, _CLOCK_FORMATS) - origin) + (_parse(offset, ["%z"]) - origin)


def _replace(values: pa.Array, *rules: tuple[str, str]) -> pa.Array:
    for pattern, replacement in rules:
        values = pc.replace_substring_regex(values, pattern, replacement)
    return values


def _parse(values: pa.Array, formats: list[str]) -> np.ndarray:
    """Read each value by the first format that fits it, in UTC."""
    encoded = values.dictionary_encode()
    distinct = np.asarray(encoded.dictionary, dtype=object)
    moments = np.full(len(distinct), "NaT", dtype=MOMENT)
    for form in formats:
        if (left := np.isnat(moments)).any():
            parsed = pd.to_datetime(distinct[left], format=form, errors="coerce", utc=True)
            moments[left] = parsed.tz_localize(None).to_numpy().astype(MOMENT)
    return moments[np.asarray(encoded.indices)]
