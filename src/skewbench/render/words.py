"""Numbers and lists as the reports write them."""

import re
from collections.abc import Iterable
from hashlib import sha256

import pandas as pd

BLANK = "–"


def number(value: float | None, digits: int = 3) -> str:
    """
    >>> number(0.93569), number(-0.5, 1), number(-0.0001), number(None)
    ('0.936', '−0.5', '0.000', '–')
    """
    return BLANK if pd.isna(value) else f"{value:z,.{digits}f}".replace("-", "−")


def signed(value: float | None, digits: int = 3) -> str:
    return BLANK if pd.isna(value) else f"{value:+z,.{digits}f}".replace("-", "−")


def amount(value: float) -> str:
    """A count for each 1,000 rows, which for a rare class is a small fraction.

    >>> amount(123.4), amount(12.34), amount(0.0123), amount(0)
    ('123', '12.3', '0.012', '0')
    """
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def significant(value: float) -> str:
    """
    >>> significant(0.012345), significant(12.345), significant(1234.5)
    ('0.0123', '12.3', '1,234')
    """
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def percent(share: float | None) -> str:
    """
    >>> percent(0.5), percent(0.8996), percent(0.0017), percent(1), percent(None)
    ('50.0%', '90.0%', '0.17%', '100%', '–')
    """
    return BLANK if share is None or pd.isna(share) else f"{amount(100 * share)}%"


def seconds(value: float) -> str:
    return number(value, 2 if value < 1 else 1 if value < 100 else 0)


def interval(low: float, high: float, digits: int = 3) -> str:
    """The interval of a difference, or nothing if there is none."""
    return "" if pd.isna(low) else f"{signed(low, digits)} to {signed(high, digits)}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p)


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def count(n: int, one: str, many: str = "") -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def listed(items: Iterable[str], most: int | None = None, last: str = "and") -> str:
    """
    >>> listed("abc"), listed("abcde", most=2)
    ('a, b and c', 'a, b and 3 more')
    """
    names = list(dict.fromkeys(items))
    if most is not None and len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def stem(*names: str) -> str:
    """A safe file name, distinct for distinct names even where case does not count.

    >>> stem("ranks", "tree", "mcc"), stem("scores", "../a")
    ('ranks-tree-mcc', 'scores-___a_61b4c9')
    """
    parts = []
    for name in names:
        safe = re.sub(r"[^a-z0-9_]", "_", name.lower())[:60]
        parts.append(safe if safe == name else f"{safe}_{sha256(name.encode()).hexdigest()[:6]}")
    return "-".join(parts)
