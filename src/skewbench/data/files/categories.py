"""Hold the categories and the text of new rows to those of the training rows."""

import re
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from skewbench.data.files.schema import Column
from skewbench.data.words import MIN_ROWS, NO, YES, category, counted, listing
from skewbench.errors import SkewbenchError

_ENOUGH_ROWS = 20  # to say that most values are new
_JUDGED_TEXTS = 10_000
_COUNTED_CATEGORIES = 100_000
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


@dataclass
class WordCounts:
    """The rows that have each category or text, among new rows.

    Attributes
    ----------
    doubt : str or None
        The remedy, if a guessed encoding may have garbled them.
    are_rounded : bool
        Whether they are floats too large to keep every digit.
    unlisted : int
        The rows of further values, for which `add` had no room.
    """

    rows: Counter[str]
    doubt: str | None
    are_numbers: bool
    are_rounded: bool
    unlisted: int = 0

    def add(self, other: "WordCounts", trained: Column) -> None:
        """Count the next part of a file too, in bounded memory. Of text, only letters matter."""
        self.are_rounded |= other.are_rounded
        is_text = trained.kind == "text"
        room = _JUDGED_TEXTS if is_text else _COUNTED_CATEGORIES
        if is_text:
            self.rows = Counter({text: n for text, n in self.rows.items() if not text.isascii()})
        for value, count in other.rows.items():
            if is_text and value.isascii():
                continue
            if len(self.rows) < room or value in self.rows or value in trained.known:
                self.rows[value] += count
            else:
                self.unlisted += count

    def check(self, name: str, trained: Column, notes: list[str]) -> str | None:
        """Refuse what cannot be matched with the training values. Returns a warning, if any."""
        lost_digits = self.are_rounded and not self.rows.keys() & trained.known
        lost_zeros = self.are_numbers and set(map(category, self.rows)) & set(trained.kept_apart)
        if lost_digits or lost_zeros:
            raise SkewbenchError(
                f"Column {name!r} holds its codes as numbers, which lose leading zeros and long "
                "digits that training told apart. Give them as text."
            )
        warning = _check_encoding(name, self.rows, trained, self.doubt)
        return warning or _check_unseen(name, self, trained, notes)


def vocabulary(rows: Counter[str], kind: str) -> dict[str, Any]:
    """The fields of a `Column` that say what enough training rows hold."""
    counts = rows if kind == "categorical" else _non_ascii(rows, kind)
    common = sorted(value for value, count in counts.items() if count >= MIN_ROWS)
    if kind != "categorical":
        return {"letters": common}
    share = sum(rows[value] for value in common) / max(rows.total(), 1)
    return {"categories": common, "listed_share": share}


def training_spellings(values: Set[str], trained: Column, *, are_numbers: bool) -> dict[str, str]:
    """For unseen values that can only be one known category, that category."""
    if not (unseen := values - trained.known) or not trained.categories:
        return {}
    same = {}
    yes, no = (trained.known.intersection(words) for words in (YES, NO))
    if len(yes) == len(no) == 1 and len(trained.known) == 2:
        same = dict.fromkeys(YES, min(yes)) | dict.fromkeys(NO, min(no))
    if are_numbers:  # a column of numbers cannot but make 041.90 into 41.9
        numbers = [(_number(known), known) for known in trained.categories]
        sizes = Counter(number for number, _ in numbers)
        same |= {number: known for number, known in numbers if sizes[number] == 1}
    return {value: same[value] for value in unseen & same.keys()}


def garbled_rows(rows: Counter[str], trained: Column) -> Counter[str]:
    """The non-ASCII categories, or in text the non-ASCII letters, that training did not have."""
    found = _non_ascii(rows, trained.kind)
    return Counter({value: count for value, count in found.items() if value not in trained.known})


def _check_encoding(
    name: str, rows: Counter[str], trained: Column, doubt: str | None
) -> str | None:
    """Refuse a column with two signs of a wrong code page. For one sign, return a warning.

    The signs are a guessed encoding, for which `doubt` has the remedy; non-ASCII values that are
    mostly new; and a new value that differs from a known one only in its non-ASCII letters.
    """
    if not (strange := garbled_rows(rows, trained)):
        return None
    if not (known := [value for value in trained.known if not value.isascii()]):
        return None
    most = strange.total() > _non_ascii(rows, trained.kind).total() / 2
    outlines = {_NON_ASCII.sub("?", value) for value in known if re.search("[a-z]", value)}
    twins = [value for value in strange if _NON_ASCII.sub("?", value) in outlines]
    signs = [bool(doubt), most and strange.total() >= MIN_ROWS, bool(twins)]
    text = (
        f"Column {name!r} has {listing(twins or strange, 3)} where training had "
        f"{listing(sorted(known), 3)}, so its letters may be garbled. "
        + (doubt or "Read the rows again in their own encoding, or spell them as in training.")
    )
    if sum(signs) > 1:
        raise SkewbenchError(text)
    return text if doubt or (most and strange.total() >= _ENOUGH_ROWS) else None


def _check_unseen(name: str, words: WordCounts, trained: Column, notes: list[str]) -> str | None:
    """Note new categories. If they are far more than training leads to expect, return a warning."""
    rows = words.rows
    unseen = [value for value in rows if value not in trained.known]
    if trained.categories is None or not unseen:
        return None
    count = sum(rows[value] for value in unseen) + words.unlisted
    rare = "" if trained.listed_share == 1 else "rare or "
    text = (
        f"{name!r} has categories {rare}not seen in training, in {counted(count, 'row')}: "
        f"{listing(unseen, 5)}{', at least' if words.unlisted else ''}."
    )
    known_share = 1 - count / (rows.total() + words.unlisted)
    if count >= _ENOUGH_ROWS and trained.listed_share > 0.5 > known_share / trained.listed_share:
        return f"{text} That is most rows. Check how they are written; such scores are guesses."
    notes.append(text)
    return None


def _non_ascii(rows: Counter[str], kind: str) -> Counter[str]:
    """The rows of each non-ASCII category, or of each non-ASCII letter in text."""
    values = {value: count for value, count in rows.items() if not value.isascii()}
    if kind == "categorical":
        return Counter(values)
    letters: Counter[str] = Counter()
    for text, count in islice(values.items(), _JUDGED_TEXTS):
        letters.update(dict.fromkeys("".join(_NON_ASCII.findall(text.lower())), count))
    return letters


def _number(text: str) -> str:
    with suppress(ValueError):
        return repr(float(text))
    return text
