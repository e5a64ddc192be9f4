"""Dates as people write them, with or without a day, a time of day and a zone."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.distinct import matching, may_hold

MOMENT = "datetime64[us]"
USUAL_CENTURY = 1969
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day", "month", "year"
# A column's zone is one of these, or a name such as IST that means several offsets.
NO_CLOCK, NO_ZONE, UTC = "no time of day", "no zone", "a zone or offset"

# How each month's name begins in English, German, Dutch, French, Spanish, Italian and Portuguese.
_MONTHS = {"JAN": "j[aä]n|ene|gen", "FEB": "f[eé][bv]", "MAR": "m[aä]r|mrt|maa", "APR": "a[pvb]r"}
_MONTHS |= {"MAY": "ma[iyg]|mei", "JUN": "jun|juin|giu", "JUL": "jul|juil|lug", "SEP": "se[pt]"}
_MONTHS |= {"AUG": "aug|ao[uû]|ago", "OCT": "o[ckut]t", "NOV": "nov", "DEC": "d[eéi][cz]"}
_MONTH = rf"(?:{'|'.join(_MONTHS.values())})[a-zà-ü]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_YEAR = r"(?:19|20)\d\d"
_GAP = r"[-/., ]*(?:de |of )?"
_EITHER_ORDER = r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_DAYS = (
    r"\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d\d?[.日일]?",
    _EITHER_ORDER,
    rf"(?:{_DAY}{_GAP}{_MONTH}|{_MONTH}[-/ ]{_DAY}){_GAP}(?:\d{{4}}|\d\d)",
    rf"{_YEAR}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?|{_MONTH}(?:{_GAP}{_YEAR}|(?:-| ?')\d\d)",
    rf"(?:\d{{4}}-|{_YEAR}[/m])(?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/]{_YEAR}|{_YEAR}年\d\d?月",
    rf"(?:0[1-9]|1[0-2])\.{_YEAR}",
    rf"{_YEAR}[-/ ]?(?:q[1-4]|w\d\d)|q[1-4][-/ ]?{_YEAR}",
)
_CLOCK = (
    r"(?:\d\d?(?::\d\d){1,2}|\d\d?(?:[.h]\d\d){1,2}|\d\d-\d\d-\d\d|\d{6})(?:[.,]\d+)?"
    r"(?: ?[ap]\.?m\b\.?)?|\d\d? ?[ap]m"
)
_OFFSET = r"(?:[a-z]{1,5} ?)?[-+]\d\d?(?::?\d\d)?(?: ?[a-z(\[].*)?"
_ZONE_NAME = r"[(\[]?[a-z][a-z_/-]*(?:(?: \w+)? time)?[)\]]?"
_DATE = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(_DAYS)})"
    rf"(?:(?:[t:_]|,? | at )(?P<clock>{_CLOCK}) ?(?P<zone>{_OFFSET}|{_ZONE_NAME})?)?"
)
_OTHER_ORDERS = {
    r"^(\w+ \w+ \d\d?) (\d\d:.*) (\d{4})$": r"\1 \3 \2",  # Wed Jan 31 10:00:00 EST 2024
    r"^(\d\d?:[\d:]+),? (\d+[-/.]\d+[-/.]\d+)$": r"\2 \1",  # 10:00 31/01/2024
    rf"^({_YEAR})(\d\d)(\d\d)(T\d{{6}}.*)$": r"\1-\2-\3\4",  # 20240131T100000Z
}
_SERIAL = r"[2-6]\d{4}(?:\.\d+)?"  # days since 1899-12-30, for the years 1954 to 2091
_COMPACT = rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d"
_ORDERS = {DAY_FIRST: "%d %m %y", MONTH_FIRST: "%m %d %y", YEAR_FIRST: "%y %m %d"}
_DAY_FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"]
_DAY_FORMATS += ["%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%G w %V %u"]
_CLOCK_FORMATS = ["%H %M %S %f", "%I %M %S %f%p"]
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9}
_ZONE_HOURS |= {"KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def look_like_dates(values: pa.Array) -> np.ndarray:
    if not may_hold(values, "0123456789"):
        return np.zeros(len(values), dtype=bool)
    return matching(values, "|".join([_DATE, *_OTHER_ORDERS]))


def look_like_date_numbers(values: pa.Array) -> np.ndarray:
    """Which values could be a spreadsheet's serial numbers, or dates such as 20240131."""
    return matching(values, f"{_SERIAL}|{_COMPACT}")


def iso_moments(column: pa.Array, missing: Collection[str]) -> pa.Array | None:
    """The column as timestamps, if all are in ISO form without a zone. That spares the patterns."""
    is_gap = pc.is_in(pc.ascii_lower(column), pa.array(list(missing), column.type))
    column = pc.if_else(is_gap, None, column)
    with suppress(pa.ArrowInvalid):
        column[:100].cast(pa.timestamp("us"))  # a cast goes on to the end after a failure
        return column.cast(pa.timestamp("us"))
    return None


@dataclass(frozen=True)
class Dates:
    """Distinct values read as dates, up to the order of their parts and the century."""

    values: pa.Array
    century_from: int = USUAL_CENTURY

    @cached_property
    def _parts(self) -> list[pa.Array]:
        """The day, the clock and the zone of each value."""
        values = self.values
        for pattern, usual in _OTHER_ORDERS.items():
            values = pc.replace_substring_regex(values, pattern, usual)
        return [part.fill_null("") for part in pc.extract_regex(values, f"^(?:{_DATE})$").flatten()]

    @cached_property
    def short(self) -> np.ndarray:
        """Which values have a year of two digits."""
        return ~matching(self._parts[0], r"|.*\d{4}.*")

    @property
    def zones(self) -> pa.Array:
        return self._parts[2]

    def read(self, order: str | None) -> np.ndarray:
        """The moments as the clock shows them, with NaT where there is none."""
        values = self.values
        form = _ORDERS[order or DAY_FIRST]
        days = _parse(self._parts[0], [form.replace("y", "Y"), form, *_DAY_FORMATS], _plain_day)
        months = days.astype("M8[M]")
        late = (months.astype(np.int64) // 12 + 1970 - self.century_from) // 100
        days = (months - np.where(self.short, 1200 * late, 0)).astype(MOMENT) + (days - months)
        clocks = _parse(self._parts[1], _CLOCK_FORMATS, _plain_clock)
        moments = days + (clocks - np.datetime64("1900-01-01"))
        compact = matching(values, _COMPACT)
        moments[compact] = _parse(values.filter(compact), ["%Y%m%d"])
        serial = matching(values, _SERIAL)
        seconds = np.round(np.asarray(values.filter(serial).cast(pa.float64())) * 86400)
        moments[serial] = np.datetime64("1899-12-30") + seconds.astype("timedelta64[s]")
        return moments

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """By the orders under which most values are dates; none if the order does not matter."""
        if not (open_ := matching(self._parts[0], _EITHER_ORDER)).any():
            return {}
        orders = [DAY_FIRST, MONTH_FIRST]
        days = self._parts[0].filter(open_).unique()
        ends = pc.extract_regex(days, r"^(?P<a>\d\d)\D\d\d\D(?P<b>\d\d)$")
        first, last = (set(part.to_pylist()) for part in ends.flatten())
        # Years vary less than days, and only they go beyond 31.
        if not ends.null_count and max(first) >= ("10" if len(first) <= len(last) else "32"):
            orders.append(YEAR_FIRST)
        readings = {order: self.read(order) for order in orders}
        fewest = min(np.isnat(moments).sum() for moments in readings.values())
        return {order: m for order, m in readings.items() if np.isnat(m).sum() == fewest}


def without_offsets(local: np.ndarray, zones: pa.Array | None) -> tuple[np.ndarray, set[str]]:
    """The moments in UTC where their zone is known, and the kinds of zone that they have."""
    moments = local.copy()
    found = set()
    for zone in [""] if zones is None else zones.unique().to_pylist():
        own = slice(None) if zones is None else np.asarray(pc.equal(zones, zone))
        name = zone.strip("()[]")
        if not name:
            if (local[own] > local[own].astype("M8[D]")).any():
                found.add(NO_ZONE)
        elif offset := re.search(r"([-+])(\d\d?):?(\d\d)?", name):
            minutes = 60 * int(offset[2]) + int(offset[3] or 0)
            moments[own] -= np.timedelta64(minutes if offset[1] == "+" else -minutes, "m")
            found.add(UTC)
        elif name.upper() in _ZONE_HOURS:
            moments[own] -= np.timedelta64(_ZONE_HOURS[name.upper()], "h")
            found.add(UTC)
        elif "/" in name and name in _places():
            summer = np.ones(len(local[own]), dtype=bool)  # for the hour that comes twice
            placed = pd.DatetimeIndex(local[own]).tz_localize(name, summer, "shift_forward")
            moments[own] = placed.tz_convert(None)
            found.add(UTC)
        else:  # CST is Chicago's or China's, but in either case CDT is an hour ahead of it
            moments[own] -= np.timedelta64(int(name.upper().endswith("DT")), "h")
            found.add(re.sub("DT$", "ST", name.upper()))
    return moments, found


_places = cache(available_timezones)


def _plain_day(text: str) -> str:
    """Numbers and English months, with single spaces. A quarter or a week is its first day."""
    text = re.sub(r"q([1-4])", lambda q: f" {3 * int(q[1]) - 2} ", text.lower())
    if week := re.fullmatch(r"(\d{4}).?w(\d\d)", text):
        return f"{week[1]} w {week[2]} 1"
    for name, start in _MONTHS.items():
        text = re.sub(rf"(?<![^\W\d])(?:{start})[^\W\d]*", name, text)
    return " ".join(re.findall(r"\d+|[A-Z]+", text))


def _plain_clock(text: str) -> str:
    """Hours, minutes, seconds and their fraction, and then am or pm if it has one."""
    parts = r"(\d\d?)?\D?(\d\d)?\D?(\d\d)?\D?(\d{1,6})?"
    numbers = next(re.finditer(parts, text)).groups("0")
    return " ".join(numbers) + re.sub("[^apm]", "", text.lower())


def _parse(
    values: pa.Array, formats: list[str], plain: Callable[[str], str] | None = None
) -> np.ndarray:
    """Read each value by the first format that fits it."""
    encoded = values.dictionary_encode()
    distinct = np.asarray(encoded.dictionary, dtype=object)
    if plain:
        distinct = np.array(list(map(plain, distinct)), dtype=object)
    moments = np.full(len(distinct), "NaT", dtype=MOMENT)
    for form in formats:
        if (left := np.isnat(moments)).any():
            moments[left] = pd.to_datetime(distinct[left], format=form, errors="coerce")
    return moments[np.asarray(encoded.indices)]
