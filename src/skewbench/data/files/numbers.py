"""Numbers as people write them: 1,234.5, 1.234,5, (12), 12-, $5, 5 kg, 12% and 9:30."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.cells import DistinctValues, all_match, characters, matching
from skewbench.errors import SkewbenchError

CLOCK = "h:mm"
CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY)"

_EXPONENT = r"(?:[eE][-+]?\d+)?"
_DIGITS = rf"[.,]?\d(?:[\d.,' ]*\d)?\.?{_EXPONENT}|(?i:inf(?:inity)?)"
_PARTS = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>{CURRENCY}?) ?(?P<inner>[-(]?)"
    rf"(?P<digits>{_DIGITS})(?P<minus>-?)(?P<shut>\)?) ?"
    r"(?P<after>(?:[\pL\p{Sc}\p{So}%][\pL/²³]{0,11})?)(?P<close>\)?)"
)
_CLOCK = r"(?P<hours>\d{1,3}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?"


def _grammar(mark: str, grouping: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+"
    if mark == ".":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    return rf"[-+]?(?:(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}|(?i:inf(?:inity)?))"


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def look_like_numbers(values: pa.Array) -> np.ndarray:
    """Which values are numbers under some decimal mark, with a unit or none."""
    if not any(digit in characters(values) for digit in b"0123456789"):
        return matching(values, r"(?i)[-+]?inf(inity)?")
    digits = _split(values)[0]
    fits = matching(digits, _GRAMMARS["."]) | matching(digits, _GRAMMARS[","])
    return fits | matching(values, _CLOCK)


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers, up to the choice of decimal mark."""

    cells: DistinctValues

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
    def _written(self) -> pa.Array:
        digits, stored = self._parts[0], self.cells.stored
        return digits.filter(~stored) if stored.any() else digits

    @cached_property
    def marks(self) -> list[str]:
        """The decimal marks under which every value is a number."""
        point = self._plain is not None or all_match(self._written, _GRAMMARS["."])
        return (["."] if point else []) + (
            [","] if all_match(self._written, _GRAMMARS[","]) else []
        )

    @cached_property
    def doubtful(self) -> np.ndarray:
        """Which values change with the mark, where both fit."""
        if not self._written or not any(mark in characters(self._written) for mark in b".,"):
            return np.zeros(len(self.cells.values), dtype=bool)
        return matching(self._parts[0], ".*[.,].*") & ~self.cells.stored

    @cached_property
    def unit(self) -> str:
        if len(self.cells.values) and all_match(self.cells.values, _CLOCK):
            return CLOCK
        if (units := self._parts[2]) is None:
            return ""
        counts = pc.value_counts(units).to_pylist()
        commonest = max(counts, key=lambda entry: entry["counts"])["values"]
        currencies = units.filter(matching(units, CURRENCY))
        return commonest or (currencies[0].as_py() if len(currencies) else "")

    def misfits(self, mark: str) -> np.ndarray:
        """Which values are not numbers with this mark and the column's unit."""
        digits, _, units = self._parts
        if self.unit == CLOCK:
            return np.zeros(len(digits), dtype=bool)
        wrong = np.zeros(len(digits), dtype=bool)
        if mark not in self.marks:
            wrong = ~matching(digits, _GRAMMARS[mark]) & ~self.cells.stored
        if units is not None:
            is_currency = matching(pa.array([self.unit]), CURRENCY)[0]
            may_be_bare = matching(digits, "[0.,]+") | is_currency
            is_bare = np.asarray(pc.equal(units, ""))
            wrong |= np.asarray(pc.not_equal(units, self.unit)) & ~(is_bare & may_be_bare)
        return wrong

    @cached_property
    def likeliest_mark(self) -> str:
        return self.marks[0] if self.marks else min(".,", key=lambda m: self.misfits(m).sum())

    def read(self, mark: str, remedy: str) -> np.ndarray:
        """The number that each value stands for. Percentages become fractions, times hours."""
        if mark == "." and self._plain is not None:
            return self._plain
        if self.unit == CLOCK:
            parts = pc.extract_regex(self.cells.values, _CLOCK).flatten()
            hours, minutes, seconds = (_floats(pc.utf8_lpad(part, 1, "0")) for part in parts)
            return hours + minutes / 60 + seconds / 3600
        if (wrong := self.misfits(mark)).any():
            like = f"in {self.unit!r}" if self.unit else f"with the decimal mark {mark!r}"
            raise SkewbenchError(
                f"{self.cells.first(wrong)}, which is not a number {like}. {remedy}"
            )
        digits, negative, _ = self._parts
        plain, content = digits, characters(digits)
        for character in {".": ", '", ",": ". '"}[mark]:
            if character.encode() in content:
                plain = pc.replace_substring(plain, character, "")
        plain = pc.if_else(self.cells.stored, digits, pc.replace_substring(plain, ",", "."))
        numbers = np.where(negative, -1, 1) * _floats(plain)
        return np.round(numbers / 100, 15) if self.unit == "%" else numbers


def _floats(values: pa.Array) -> np.ndarray:
    return np.asarray(values.cast(pa.float64()))


def _split(values: pa.Array) -> tuple[pa.Array, np.ndarray, pa.Array | None]:
    """The digits of each value, whether they are to be negated, and its unit if any has one."""
    negative = np.zeros(len(values), dtype=bool)
    if all_match(values, rf"[-+]?(?:{_DIGITS})"):
        return values, negative, None
    nil = rf"^({CURRENCY}) ?-+$|^-+ ?({CURRENCY})$"  # how accountants write zero
    found = pc.extract_regex(pc.replace_substring_regex(values, nil, r"\1\2 0"), f"^{_PARTS}$")
    part = {f.name: p.fill_null("") for f, p in zip(found.type, found.flatten(), strict=True)}

    def count(character: str, *names: str) -> np.ndarray:
        return np.sum([np.asarray(pc.equal(part[name], character)) for name in names], axis=0)

    brackets = count("(", "open", "inner")
    signs = brackets + count("-", "sign", "inner", "minus")
    sound = (signs <= 1) & (brackets == count(")", "shut", "close"))
    nothing = pa.scalar("", values.type)
    units = pc.binary_join_element_wise(part["before"], part["after"], nothing)
    return pc.if_else(sound, part["digits"], nothing), signs == 1, units
