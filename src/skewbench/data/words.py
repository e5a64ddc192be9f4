"""Spellings: when two cells or two column names mean the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from skewbench.errors import SkewbenchError, unknown

# A stored model holds no category or word that fewer rows have: it could name a person.
MIN_ROWS = 5
LARGEST_EXACT = 2**53  # floats hold every whole number below this

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "nil", "missing", "\\n"}
    | {"?", "-", "--", "---", ".", "<na>", "<null>", "(null)", "(blank)", "#na", "#n/a"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
MISSING_OR_MEANT = frozenset({"none", "nil", "missing"})
YES = ("true", "yes", "y", "t", "1")
NO = ("false", "no", "n", "f", "0")

_ANSWERS = ("true", "false", "yes", "no", "ok", "on", "off")
_PLAIN = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width ASCII
    **dict.fromkeys([*range(0x20), 0x7F], ord(" ")),
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], ord("-")),
    **dict.fromkeys([0x2018, 0x2019], ord("'")),
    **dict.fromkeys([0x201C, 0x201D], ord('"')),
    **dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0xFEFF], None),  # invisible
}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_WHOLE_NUMBER = re.compile(r"\+?(-?)0*(\d+?)(?:[.,]0{1,2})?")


def tidy(text: str) -> str:
    """Undo what keyboards and word processors do to text, and collapse white space."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    plain = unicodedata.normalize("NFC", _COLOUR_CODE.sub("", text)).translate(_PLAIN)
    return " ".join(plain.split())


def category(text: str) -> str:
    """The one spelling of a tidy value.

    >>> category("Gold"), category("007"), category("7.0")
    ('gold', '7', '7')
    """
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] + whole[2] if whole else text.casefold()


def kept_apart(rows: Mapping[str, int], *, is_declared: bool = False) -> list[str]:
    """The categories whose spellings are different values, from the rows of each spelling.

    Spellings of a word are one value. Those of a code are too, unless the column is declared to
    hold categories, or enough rows have each of two spellings of some code.

    >>> kept_apart({"AA": 9, "Aa": 9, "0263": 9, "263": 1, "Gold": 9, "GOLD": 9})
    ['263', 'aa']
    """
    spellings = defaultdict(list)
    for spelling in rows:
        spellings[category(spelling)].append(spelling)
    if set(spellings) in ({"y", "n"}, {"t", "f"}, {"m", "f"}):
        return []
    sizes = {
        key: sorted(rows[spelling] for spelling in own)
        for key, own in spellings.items()
        if len(own) > 1 and key not in _ANSWERS and (is_declared or not _spell_a_word(own))
    }
    if not (is_declared or any(own[-2] >= MIN_ROWS for own in sizes.values())):
        return []
    return sorted(key for key, own in sizes.items() if sum(own) >= MIN_ROWS)


def _spell_a_word(spellings: list[str]) -> bool:
    """True of PayPal and PAYPAL, but not of AaBb and AABb, or of TP53 and Tp53."""
    letters = set(spellings[0].casefold())
    mixed = sum(bool(re.search("[a-z][A-Z]", spelling)) for spelling in spellings)
    return len(letters) > 2 and mixed < 2 and not any(map(str.isdigit, letters))


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A column name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[ _-]", "", tidy(name).casefold()) or name


def name_words(name: str) -> list[str]:
    """
    >>> name_words("customerID"), name_words("zip_code")
    (['customer', 'id'], ['zip', 'code'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that equals `wanted`, or else the one that differs only in spelling."""
    if wanted in (names := list(names)):
        return wanted
    key = name_key(wanted)
    matches = [name for name in names if name_key(name) == key]
    if len(matches) > 1:
        raise SkewbenchError(f"{wanted!r} could mean {listing(matches)}. Use the exact name.")
    return matches[0] if matches else None


def require_name(wanted: str, names: Iterable[str], kind: str = "column") -> str:
    names = list(names)
    if (found := find_name(wanted, names)) is None:
        raise unknown(kind, wanted, names)
    return found


def split_at_commas(wanted: Iterable[str], names: Collection[str]) -> list[str]:
    """`a,b` means two columns, unless a column has that name."""
    entries = ([entry] if find_name(entry, names) else entry.split(",") for entry in wanted)
    return [name.strip() for entry in entries for name in entry if name.strip()]


def column_names(given: str | int | Iterable[object] | None) -> list[str]:
    """From an argument that takes one name or several."""
    if given is None:
        return []
    return [str(given)] if isinstance(given, str | int) else list(map(str, given))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(texts: Iterable[str], most: int = 8) -> str:
    texts = list(texts)
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class CountingNote(str):
    phrase: tuple[str, str, str]  # what comes before the number, its noun, and what comes after
    number: int


def counting(before: str, number: int, noun: str, after: str) -> str:
    """A sentence with a count in it, which `merged_notes` can add up."""
    note = CountingNote(before + counted(number, noun) + after)
    note.phrase = (before, noun, after)
    note.number = number
    return note


def merged_notes(earlier: Iterable[str], later: Iterable[str]) -> list[str]:
    """The notes on two parts of a file, as those on both.

    >>> one, two = (counting("In ", number, "row", ".") for number in (1, 2))
    >>> merged_notes(["Hm.", one], ["Hm.", two])
    ['Hm.', 'In 3 rows.']
    """
    notes: dict[object, str] = {}
    for note in (*dict.fromkeys(earlier), *dict.fromkeys(later)):
        key = note.phrase if isinstance(note, CountingNote) else note
        if isinstance(note, CountingNote) and isinstance(other := notes.get(key), CountingNote):
            before, noun, after = note.phrase
            note = counting(before, other.number + note.number, noun, after)
        notes[key] = note
    return list(notes.values())
