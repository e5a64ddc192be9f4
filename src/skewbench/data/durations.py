"""Lengths of time: in seconds where a time column holds dates, and otherwise in its own unit."""

import re

import numpy as np

from skewbench.errors import SkewbenchError

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_UNITS = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_WORDS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}


def as_numbers(times: np.ndarray) -> np.ndarray:
    """Numbers as they are, and moments as seconds since 1970."""
    if times.dtype.kind != "M":
        return times.astype(float, copy=False)
    return np.asarray((times - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def read_delay(delay: float | str | None, time: str, *, is_dated: bool) -> float | None:
    """A label delay that `TableOptions` has accepted, in the numbers of the column `time`.

    >>> read_delay("2h", "ts", is_dated=True), read_delay(3, "year", is_dated=False)
    (7200.0, 3.0)
    """
    if delay is None:
        return None
    number, unit = re.split(r"\s*(?=[a-z]|$)", str(delay), maxsplit=1)
    if is_dated and not unit and float(number):
        raise SkewbenchError(
            f"{time!r} holds dates, so --label-delay needs a unit, as in {number}d or {number}h."
        )
    if unit and not is_dated:
        raise SkewbenchError(
            f"{time!r} holds numbers, whose unit is not known. Give --label-delay as a plain "
            "number in that unit."
        )
    return float(number) * _UNITS[unit[:1] or "s"]


def length_in_words(length: float, *, is_dated: bool) -> str:
    """
    >>> length_in_words(5400, is_dated=True), length_in_words(12, is_dated=False)
    ('1.5 hours', '12')
    """
    if not is_dated:
        return rounded(length)
    word = next((word for word, size in _WORDS.items() if length >= size), "second")
    count = rounded(length / _WORDS[word])
    return f"{count} {word}" + ("" if count == "1" else "s")


def time_in_words(time: float, *, is_dated: bool) -> str:
    if not is_dated:
        return f"{time:.12g}"
    return str(np.datetime64(int(time), "s")).replace("T", " ").removesuffix(" 00:00:00")


def rounded(number: float) -> str:
    """Whole from 100 on, and with three digits below that."""
    if abs(number) >= 100:
        return f"{number:,.0f}"
    return np.format_float_positional(number, 3, fractional=False, trim="-")
