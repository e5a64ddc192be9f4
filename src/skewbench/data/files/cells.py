"""One column as its distinct values, so that each spelling is examined once."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.raw import STRING, RawTable, is_text
from skewbench.data.words import MISSING, NO, YES, quoted, tidy


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def characters(values: pa.Array) -> bytes:
    """All the values run together: what is not in here is in none of them."""
    return bytes(values.buffers()[2] or b"")


def all_match(values: pa.Array, pattern: str) -> bool:
    return bool(matching(values[:100], pattern).all() and matching(values[100:], pattern).all())


@dataclass(frozen=True)
class DistinctValues:
    """
    Attributes
    ----------
    values : Array
        The tidied values, in order of first appearance.
    codes : ndarray
        For each row its index in `values`, or -1 where it is missing.
    stored : ndarray
        Which of `values` the file held as numbers, so that their point is a decimal point.
    """

    name: str
    values: pa.Array
    codes: np.ndarray
    stored: np.ndarray
    lines: np.ndarray
    place: str

    @classmethod
    def of(cls, table: RawTable, name: str, most: int | None = None) -> "DistinctValues":
        """Every value of a column, with the spellings of a missing one still among them."""
        encoded = table.columns[name][:most].dictionary_encode(null_encoding="encode")
        values, codes = encoded.dictionary.cast(STRING).fill_null(""), np.asarray(encoded.indices)
        untidy = ~np.asarray(pc.ascii_is_printable(values))
        if b"  " in characters(values):
            untidy |= np.asarray(pc.match_substring(values, "  "))
        untidy |= np.asarray(pc.not_equal(pc.ascii_trim(values, " "), values))
        if untidy.any():
            tidied = pa.array(map(tidy, values.filter(untidy).to_pylist()), STRING)
            merged = pc.replace_with_mask(values, untidy, tidied).dictionary_encode()
            values, codes = merged.dictionary, np.asarray(merged.indices)[codes]
        stored = np.full(len(values), not is_text(table.columns[name]))
        if name in table.stored:
            stored[codes[table.stored[name][:most]]] = True
        return cls(name, values, codes, stored, table.lines, table.place)

    @cached_property
    def _lower(self) -> pa.Array:
        is_ascii = pc.all(pc.string_is_ascii(self.values)).as_py()
        return (pc.ascii_lower if is_ascii else pc.utf8_lower)(self.values)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    def among(self, words: Collection[str]) -> np.ndarray:
        return np.asarray(pc.is_in(self._lower, pa.array(list(words), STRING)))

    def without(self, words: Collection[str]) -> "DistinctValues":
        """Make missing the values that are among some lower-case words."""
        return self.only(~self.among(words))

    def only(self, keep: np.ndarray) -> "DistinctValues":
        if keep.all():
            return self
        codes = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)[self.codes]
        return replace(self, values=self.values.filter(keep), codes=codes, stored=self.stored[keep])

    def meant_words(self) -> list[str]:
        """Spellings of a missing value that are more likely categories in this column."""
        absent = self.among(MISSING)
        words = set(self._lower.filter(absent).to_pylist()) - {""}
        others = self.only(~absent)
        if not len(others.values):
            return []
        if words == {"none"}:
            answers = others.among(YES + NO).all() or all_match(others.values, r"[-+\d.,]+")
            return [] if answers else ["none"]
        if "-" in words and others.among(["+"]).any():
            return ["-"]
        is_region = "NA" in self.values.to_pylist() and all_match(others.values, "[A-Z]{2,5}")
        return ["na"] if is_region and matching(others.values, "[A-Z]{2}").sum() > 2 else []

    def spread(self, per_value: np.ndarray, missing: object = np.nan) -> np.ndarray:
        """One entry for each row, from one for each value."""
        return np.append(per_value, np.array([missing], dtype=per_value.dtype))[self.codes]

    def first(self, mask: np.ndarray) -> str:
        """The start of a message about the first row whose value is marked."""
        row = int(np.argmax(self.spread(mask, False)))
        value = quoted(self.values[int(self.codes[row])].as_py())
        return f"{self.place.capitalize()} {self.lines[row]:,} has {value} in column {self.name!r}"
