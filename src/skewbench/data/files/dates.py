"""Dates as people write them, with or without a day, a time of day and a zone."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.distinct import DistinctValues, all_match, matching, may_hold

MOMENT = "datetime64[us]"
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
_DATE = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(_DAYS)})"
    r"(?:(?:[t:]|,? | at )(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m\b)?) ?(?P<zone>"
    r"(?:[a-z]{1,5} ?)?[-+]\d\d?(?::?\d\d)?(?: ?[a-z(\[].*)?|[(\[]?[a-z][a-z_/-]*[)\]]?)?)?"
)
_YEAR_LAST = r"^(\w+ \w+ \d\d?) (\d\d:.*) (\d{4})$"  # as in Wed Jan 31 10:00:00 EST 2024
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_SERIAL = r"[2-6]\d{4}(?:\.\d+)?"  # days since 1899-12-30, for the years 1954 to 2091
_COMPACT = rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d"
_ORDERS = {DAY_FIRST: "%d %m %y", MONTH_FIRST: "%m %d %y", YEAR_FIRST: "%y %m %d"}
_DAY_FORMATS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"]
_DAY_FORMATS += ["%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%G w %V %u"]
_CLOCK_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p", "%I:%M:%S.%f%p"]
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2}
_ZONE_HOURS |= {"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9}
_ZONE_HOURS |= {"KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EST": -5, "EDT": -4}
_ZONE_HOURS |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def look_like_dates(values: pa.Array) -> np.ndarray:
    if not may_hold(values, "0123456789"):
        return np.zeros(len(values), dtype=bool)
    return matching(values, f"{_DATE}|{_YEAR_LAST}")


def look_like_date_numbers(values: pa.Array) -> np.ndarray:
    """Which values could be a spreadsheet's serial numbers, or dates such as 20240131."""
    return matching(values, f"{_SERIAL}|{_COMPACT}")


def few_iso_days(column: pa.Array) -> np.ndarray | None:
    """A few rows such as 2024-01-31 are spared the patterns, which take long to compile."""
    texts = column[:100].to_pylist()
    if len(texts) < 100 and all(re.fullmatch(r"\d{4}-\d\d-\d\d", str(text)) for text in texts):
        with suppress(ValueError):
            return np.array(texts, dtype=MOMENT)
    return None


@dataclass(frozen=True)
class Dates:
    """A column read as dates, up to the order of its parts and the century."""

    cells: DistinctValues
    century_from: int

    @cached_property
    def _parts(self) -> list[pa.Array] | None:
        """The day, the clock and the zone of each value; None if all are in plain ISO form."""
        if all_match(self.cells.values, _ISO):
            return None
        values = pc.replace_substring_regex(self.cells.values, _YEAR_LAST, r"\1 \3 \2")
        return [part.fill_null("") for part in pc.extract_regex(values, f"^(?:{_DATE})$").flatten()]

    @cached_property
    def short(self) -> np.ndarray:
        """Which values have a year of two digits."""
        if self._parts is None:
            return np.zeros(len(self.cells.values), dtype=bool)
        return ~matching(self._parts[0], r"|.*\d{4}.*")

    @cached_property
    def zones(self) -> pa.Array | None:
        return self._parts[2] if self._parts else None

    def read(self, order: str | None) -> np.ndarray:
        """The moments as the clock shows them, with NaT where there is none."""
        values = self.cells.values
        if self._parts is None:
            return _parse(values, ["ISO8601"])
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
        if self._parts is None or not (open_ := matching(self._parts[0], _EITHER_ORDER)).any():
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
    return re.sub(r"[.,](\d{1,6})\d*", r".\1", text.replace(" ", "")) or "0:00"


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
