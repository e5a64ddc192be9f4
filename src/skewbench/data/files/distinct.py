"""One column as its distinct values, so that each spelling is examined once."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files.raw import STRING, RawTable, is_text
from skewbench.data.words import MISSING, MISSING_OR_MEANT, NO, YES, quoted, tidy

PLAIN_NUMBER = r"[-+]?\d[\d.,]*"
_REGIONS = ("eu", "emea", "apac", "latam")  # beside which NA is North America


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def all_match(values: pa.Array, pattern: str) -> bool:
    parts = (part for part in (values[:100], values[100:]) if len(part))
    return all(matching(part, pattern).all() for part in parts)


def may_hold(values: pa.Array, characters: Collection[str]) -> bool:
    """A quick test, which is False only if no value has any of the characters."""
    content = bytes(values.buffers()[2] or b"")
    return any(character.encode() in content for character in characters)


@dataclass(frozen=True)
class DistinctValues:
    name: str
    values: pa.Array  # tidied, in order of first appearance
    codes: np.ndarray  # for each row its index in `values`, or -1 where it is missing
    stored: np.ndarray  # which values the file held as numbers, so that a point marks decimals
    table: RawTable

    @classmethod
    def from_column(cls, table: RawTable, name: str, most: int | None = None) -> Self:
        """Every value of a column, with the spellings of a missing one still among them."""
        encoded = table.columns[name][:most].dictionary_encode(null_encoding="encode")
        values = encoded.dictionary
        if pa.types.is_floating(values.type):
            with suppress(pa.ArrowInvalid):  # long whole numbers would get an exponent
                values = values.cast(pa.int64())
        values = values.cast(STRING).fill_null("")
        codes = np.asarray(encoded.indices)
        untidy = ~np.asarray(pc.ascii_is_printable(values))
        if may_hold(values, ["  "]):
            untidy |= np.asarray(pc.match_substring(values, "  "))
        untidy |= np.asarray(pc.not_equal(pc.ascii_trim(values, " "), values))
        if untidy.any():
            tidied = pa.array(map(tidy, values.filter(untidy).to_pylist()), STRING)
            merged = pc.replace_with_mask(values, untidy, tidied).dictionary_encode()
            values = merged.dictionary
            codes = np.asarray(merged.indices)[codes]
        stored = np.full(len(values), not is_text(table.columns[name]))
        if name in table.stored:
            stored[codes[table.stored[name][:most]]] = True
        return cls(name, values, codes, stored, table)

    @cached_property
    def lower(self) -> pa.Array:
        is_ascii = pc.all(pc.string_is_ascii(self.values)).as_py()
        return (pc.ascii_lower if is_ascii else pc.utf8_lower)(self.values)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    @property
    def distinct_share(self) -> float:
        return len(self.values) / self.counts.sum()

    def among(self, words: Collection[str]) -> np.ndarray:
        return np.asarray(pc.is_in(self.lower, pa.array(list(words), STRING)))

    def without(self, words: Collection[str]) -> Self:
        """Make missing the values that are among some lower-case words."""
        if (keep := ~self.among(words)).all():
            return self
        codes = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)[self.codes]
        return replace(self, values=self.values.filter(keep), codes=codes, stored=self.stored[keep])

    def are_answers_or_numbers(self) -> bool:
        return bool((self.among(YES + NO) | matching(self.values, PLAIN_NUMBER)).all())

    def meant_words(self) -> list[str]:
        """Spellings of a missing value that are more likely categories in this column."""
        others = self.without(MISSING)
        meant: set[str] = set()
        # Beside a "no" or a 0, "none" can only mean that there is no answer.
        if not (others.are_answers_or_numbers() and others.among([*NO, "0.0"]).any()):
            meant |= MISSING_OR_MEANT
        if others.among(["+"]).any():
            meant.add("-")
        are_regions = matching(others.values, "[A-Z]{2}").sum() > 2
        if (are_regions or others.among(_REGIONS).any()) and all_match(others.values, "[A-Z]{2,5}"):
            meant.add("na")
        if not others.are_answers_or_numbers():  # no program spells a gap as these names are spelt
            meant.update(self.lower.filter(matching(self.values, "Na|Nan|Nat")).to_pylist())
        return sorted(self.lower.filter(self.among(meant)).unique().to_pylist())

    def spread(self, per_value: np.ndarray, missing: object = np.nan) -> np.ndarray:
        """One entry for each row, from one for each value."""
        return np.append(per_value, np.array([missing], dtype=per_value.dtype))[self.codes]

    def first(self, mask: np.ndarray) -> str:
        """The start of a message about the first row whose value is marked."""
        row = int(np.argmax(self.spread(mask, False)))
        value = quoted(self.values[int(self.codes[row])].as_py())
        return f"{self.table.where(row)} has {value} in column {self.name!r}"
