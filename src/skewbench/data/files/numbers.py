"""Numbers as people write them: 1,234.5, 1.234,5, (12), 12-, $5, 5 kg, <5, 12% and 9:30."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.distinct import DistinctValues, all_match, matching, may_hold
from skewbench.errors import SkewbenchError

# The units of a column with colons, by what 9:30 means in it. Schemas of version 1 have the last.
HOURS, HOURS_WITH_SECONDS, MINUTES, ALWAYS_HOURS = "h:m", "h:m:s", "m:s", "h:mm"
CLOCKS = (HOURS, HOURS_WITH_SECONDS, MINUTES, ALWAYS_HOURS)
CURRENCY = (
    r"(?:[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|RMB|NZD|HKD|SGD|SEK|NOK|DKK|ISK"
    r"|PLN|CZK|HUF|RON|BGN|RUB|UAH|TRY|ILS|AED|SAR|QAR|EGP|MAD|ZAR|NGN|KES|GHS|BRL|MXN|ARS|CLP|COP"
    r"|PEN|KRW|TWD|THB|IDR|MYR|PHP|VND|PKR|BDT|LKR|KWD|BHD|OMR|JOD|TND|DZD|XOF|XAF|UGX|TZS|ETB|RSD"
    r"|KZT|NPR|UYU|usd|eur|gbp|Rs|RS|Rp|RM|Tk|[Kk]r|S?Fr|Ft|TL|[KTU][Ss]hs?|Bs|Gs|Php|Dhs?|din|S/"
    r"|zł|Kč|lei|лв|руб|грн|円|元|원)\.?|R)"  # noqa: RUF001
)
BOUND = r"^(?:[<>]=?|[≤≥~≈]) ?|(\d)\+$"

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_DIGITS = rf"[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}|(?i:inf(?:inity)?)"
_UNIT = r'(?:sq |per )?(?:m[23]|[\pL\p{Sc}\p{So}%"])(?:m[23]|[A-Za-z/$]|[^ -~]){0,11}\.?'
_PARTS = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>{CURRENCY}?) ?(?P<inner>[-(]?)"
    rf"(?P<digits>{_DIGITS})(?P<minus>-?)(?P<shut>\)?) ?"
    rf"(?P<after>(?:{_UNIT})?)(?P<close>\)?)"
)
# What to write plainly first: the characters that are its sign, the pattern and its replacement.
_PLAIN_FORMS = (
    ("<>≤≥~≈+", BOUND, r"\1"),
    ("-", rf"^({CURRENCY}) ?-+$|^-+ ?({CURRENCY})$", r"\1\2 0"),  # how accountants write zero
    ("-", r"(\d[.,])-+( |$)", r"\100\2"),  # 12,- is 12,00
    ("/:", r"(\d)[/:]-$", r"\1"),  # and 12/- is 12
)
_CLOCK = (
    r"(?:(?P<days>\d+) days?,? )?(?P<first>\d{1,3}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?"
    r"(?P<fraction>\.\d+)? ?(?P<half>[AaPp][Mm])?"
)


def _grammar(mark: str, grouping: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+"
    if mark == ".":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    return rf"[-+]?(?:(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}|(?i:inf(?:inity)?))"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def look_like_numbers(values: pa.Array) -> np.ndarray:
    """Which values are numbers under some decimal mark, with a unit or none."""
    if not may_hold(values, "0123456789"):
        return matching(values, r"(?i)[-+]?inf(inity)?")
    return matching(_split(values)[0], "|".join(_GRAMMARS.values())) | matching(values, _CLOCK)


def are_clocks(values: pa.Array) -> bool:
    return len(values) > 0 and all_match(values, _CLOCK)


def is_currency(unit: str) -> bool:
    return bool(matching(pa.array([unit]), CURRENCY)[0])


def read_clocks(cells: DistinctValues, trained_unit: str) -> tuple[np.ndarray, str]:
    """Times of day and durations in hours, and the column's unit."""
    *parts, half = pc.extract_regex(cells.lower, _CLOCK).flatten()
    days, first, second, third, fraction = (_floats(pc.utf8_lpad(p, 1, "0")) for p in parts)
    is_short = matching(parts[3], "")
    has_fraction = ~matching(parts[4], "")
    has_half = ~matching(half, "")
    first = np.where(has_half, first % 12 + 12 * matching(half, "pm"), first) + 24 * days
    unit = HOURS if is_short.all() else HOURS_WITH_SECONDS
    if trained_unit in (MINUTES, ALWAYS_HOURS):
        unit = trained_unit
    elif (is_short & has_fraction).any():
        unit = MINUTES
    elif is_short.any() and third.any() and not has_half.any():
        # Durations under an hour leave out the hours, and times of day leave out zero seconds.
        if max(23, first[~is_short].max()) < first[is_short].max() < 60:
            unit = MINUTES
        elif np.average(is_short, weights=cells.counts) > 0.1 and first[is_short].max() < 60:
            raise SkewbenchError(
                f"{cells.first(is_short)}, which could start with hours or with minutes. "
                "Write all its values as h:mm:ss."
            )
    hours = first + second / 60 + (third + fraction) / 3600
    if unit == MINUTES:
        hours = np.where(is_short, first / 60 + (second + fraction) / 3600, hours)
    return hours, unit


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers, up to the choice of decimal mark."""

    cells: DistinctValues
    settled_unit: str | None = None  # where the cells are only some of the column's

    @cached_property
    def _plain(self) -> np.ndarray | None:
        """The numbers, if all are written as programs write them. That spares the patterns."""
        try:
            _floats(self.cells.values[:100])  # a cast goes on to the end after a failure
            return _floats(self.cells.values)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def _parts(self) -> tuple[pa.Array, np.ndarray, pa.Array | None]:
        if self._plain is not None:
            return self.cells.values, np.zeros(len(self._plain), dtype=bool), None
        return _split(self.cells.values)

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks under which every value is a number."""
        written = self._parts[0].filter(~self.cells.stored)
        marks = ["."] if self._plain is not None or all_match(written, _GRAMMARS["."]) else []
        return [*marks, ","] if all_match(written, _GRAMMARS[","]) else marks

    @cached_property
    def doubtful(self) -> np.ndarray:
        """Which values change with the mark, where both fit."""
        if not may_hold(self._parts[0], ".,"):
            return np.zeros(len(self.cells.values), dtype=bool)
        return matching(self._parts[0], ".*[.,].*") & ~self.cells.stored

    @cached_property
    def unit(self) -> str:
        if self.settled_unit is not None:
            return self.settled_unit
        if (units := self._parts[2]) is None:
            return ""
        counts = pc.value_counts(units).to_pylist()
        commonest = max(counts, key=lambda entry: entry["counts"])["values"]
        return commonest or next(filter(is_currency, units.unique().to_pylist()), "")

    @property
    def unit_spellings(self) -> list[str]:
        """The unit, and of a word such as `day` both its singular and its plural."""
        stem = self.unit.removesuffix("s")
        return [stem, f"{stem}s"] if len(stem) > 2 else [self.unit]

    def misfits(self, mark: str) -> np.ndarray:
        """Which values are not numbers with this mark and the column's unit."""
        digits, _, units = self._parts
        wrong = np.zeros(len(digits), dtype=bool)
        if mark not in self.marks:
            wrong = ~matching(digits, _GRAMMARS[mark]) & ~self.cells.stored
        if units is not None:
            may_be_bare = matching(digits, "[0.,]+") | is_currency(self.unit)
            is_bare = np.asarray(pc.equal(units, ""))
            has_unit = np.asarray(pc.is_in(units, pa.array(self.unit_spellings, units.type)))
            wrong |= ~has_unit & ~(is_bare & may_be_bare)
        return wrong

    @cached_property
    def likeliest_mark(self) -> str:
        return self.marks[0] if self.marks else min(".,", key=lambda m: self.misfits(m).sum())

    def read(self, mark: str, remedy: str) -> np.ndarray:
        """The number in each value, without its unit."""
        if mark == "." and self._plain is not None:
            return self._plain
        if (wrong := self.misfits(mark)).any():
            like = f"in {self.unit!r}" if self.unit else f"with the decimal mark {mark!r}"
            raise SkewbenchError(
                f"{self.cells.first(wrong)}, which is not a number {like}. {remedy}"
            )
        digits, negative, _ = self._parts
        plain = digits
        for character in {".": ", '", ",": ". '"}[mark]:
            if may_hold(digits, character):
                plain = pc.replace_substring(plain, character, "")
        plain = pc.if_else(self.cells.stored, digits, pc.replace_substring(plain, ",", "."))
        return np.where(negative, -1, 1) * _floats(plain)


def _floats(values: pa.Array) -> np.ndarray:
    return np.asarray(values.cast(pa.float64()))


def _split(values: pa.Array) -> tuple[pa.Array, np.ndarray, pa.Array | None]:
    """The digits of each value, whether they are to be negated, and its unit if any has one."""
    if all_match(values, rf"[-+]?(?:{_DIGITS})"):
        return values, np.zeros(len(values), dtype=bool), None
    for characters, pattern, replacement in _PLAIN_FORMS:
        if may_hold(values, characters):
            values = pc.replace_substring_regex(values, pattern, replacement)
    found = pc.extract_regex(values, f"^{_PARTS}$")
    part = {f.name: p.fill_null("") for f, p in zip(found.type, found.flatten(), strict=True)}

    def count(character: str, *names: str) -> np.ndarray:
        return np.sum([np.asarray(pc.equal(part[name], character)) for name in names], axis=0)

    brackets = count("(", "open", "inner")
    signs = brackets + count("-", "sign", "inner", "minus")
    sound = (signs <= 1) & (brackets == count(")", "shut", "close"))
    nothing = pa.scalar("", values.type)
    units = pc.ascii_rtrim(pc.binary_join_element_wise(part["before"], part["after"], nothing), ".")
    return pc.if_else(sound, part["digits"], nothing), signs == 1, units
