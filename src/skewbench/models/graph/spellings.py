"""Give each spelling of a category its code, as `ColumnParser` and the encoder do in Python.

ONNX has no operator that replaces text, but it can split a string at a fixed delimiter and join
the halves. So `tidy` and `category` become lists of replacements, made from those functions, and a
loop applies them to the few cells that need any. All columns go through together, marked with their
place and two spaces: "Gold" in the third becomes "2 Gold ". By the spaces a replacement can tell
where the value starts and ends.
"""

import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from skewbench.data.files.categories import training_spellings
from skewbench.data.files.schema import Column
from skewbench.data.words import MISSING, NO, YES, tidy
from skewbench.models.encoding import GAP, UNSEEN
from skewbench.models.graph.builder import Tensor

_LAST_CHARACTER = 0x2FA1D  # no later one has a case or another form
_ZERO_DECIMALS = r"(?:[.,]00?)?"


class Replacement(NamedTuple):
    """Of the first `old` in a cell. Given a `pattern`, only in cells that match it."""

    old: str
    new: str
    pattern: str = ""


# An empty cell keeps its two marks, so that a gap needs no turn of the loop.
_DOUBLE_SPACE = Replacement("  ", " ", r"\d+ (?s:.*  .*| .+)")
_WHOLE_NUMBERS = [
    Replacement(" +", " ", rf"\d+ \+-?\p{{Nd}}+{_ZERO_DECIMALS} "),
    Replacement(" 0", " ", rf"\d+ 0\p{{Nd}}+{_ZERO_DECIMALS} "),
    Replacement(" -0", " -", rf"\d+ -0\p{{Nd}}+{_ZERO_DECIMALS} "),
    *(
        Replacement(f"{mark}{zeros} ", " ", rf"\d+ -?\p{{Nd}}+[{mark}]{zeros} ")
        for mark in ".,"
        for zeros in ("0", "00")
    ),
]


def category_codes(
    cells: Tensor,
    columns: Sequence[Column],
    levels: Sequence[Sequence[str | None]],
    given_missing: Collection[str],
) -> Tensor:
    """For a matrix of strings: each one's place in its column's `levels`, `UNSEEN` or `GAP`."""
    codes = list(map(_codes, columns, levels))
    gaps = [
        {word.casefold(): 1 for word in sorted({*(MISSING - {*own.meant_words}), *given_missing})}
        for own in columns
    ]
    apart = [dict.fromkeys(own.kept_apart, 1) for own in columns]
    alphabet = set("".join(word for own in codes + gaps for word in own).casefold() + " +.,0")

    starts = [f"{place} " for place in range(len(columns))]
    marked = cells.graph.apply("StringConcat", starts, cells.apply("StringConcat", " "))
    tidied = _replaced(marked.apply("Reshape", [-1]), _tidying(alphabet))
    # Every system has the locale C, but it knows only the case of ASCII.
    folded = _replaced(tidied, _case_folding(alphabet)).apply(
        "StringNormalizer", case_change_action="LOWER", is_case_sensitive=1, locale="C"
    )
    values = _replaced(folded, _WHOLE_NUMBERS)
    if any(apart):
        values = values.look_up(_one_table(apart), 0).cast(bool).where(tidied, values)
    found = values.look_up(_one_table([{"": GAP} | own for own in codes]), UNSEEN)
    found = folded.look_up(_one_table(gaps), 0).cast(bool).where(GAP, found)
    found = found.apply("Reshape", [-1, len(columns)])
    if any(None in own for own in levels):
        rare = [own.index(None) if None in own else UNSEEN for own in levels]
        found = found.apply("Equal", UNSEEN).where(rare, found)
    return found


def _one_table(tables: Sequence[Mapping[str, int]]) -> dict[str, int]:
    """The columns' tables, with their words marked as the cells are."""
    return {
        f"{place} {word} ": value for place, own in enumerate(tables) for word, value in own.items()
    }


def _codes(column: Column, levels: Sequence[str | None]) -> dict[str, int]:
    codes = {level: place for place, level in enumerate(levels) if level is not None}
    answers = training_spellings({*YES, *NO}, column, are_numbers=False)
    return codes | {word: codes.get(answers[word], UNSEEN) for word in sorted(answers)}


def _replaced(cells: Tensor, replacements: Sequence[Replacement]) -> Tensor:
    """Make the replacements in a vector of strings, again and again until none applies."""
    graph = cells.graph
    anywhere = "|".join(_escaped(each.old) for each in replacements if not each.pattern)
    patterns = [each.pattern for each in replacements if each.pattern]
    pattern = "|".join([*patterns, f"(?s:.*(?:{anywhere}).*)"] if anywhere else patterns)

    def any_applies(cells: Tensor) -> Tensor:
        return cells.apply("RegexFullMatch", pattern=pattern).apply("ReduceMax", keepdims=0)

    def step(cells: Tensor) -> Tensor:
        places = cells.apply("RegexFullMatch", pattern=pattern).apply("NonZero")
        places = places.apply("Reshape", [-1])
        distinct, _, inverse = graph.apply_for_outputs(3, "Unique", places.take_from(cells))
        for replacement in replacements:
            distinct = _replaced_once(distinct, replacement)
        return cells.apply("ScatterElements", places, inverse.take_from(distinct))

    return graph.repeat(step, any_applies, cells)


def _replaced_once(cells: Tensor, replacement: Replacement) -> Tensor:
    halves, counts = cells.graph.apply_for_outputs(
        2, "StringSplit", cells, delimiter=replacement.old, maxsplit=1
    )
    start = halves.columns(0).apply("StringConcat", replacement.new)
    if replacement.pattern:
        applies = cells.apply("RegexFullMatch", pattern=replacement.pattern)
    else:
        applies = counts.apply("Equal", 2)
    return applies.where(start.apply("StringConcat", halves.columns(-1)), cells)


def _tidying(alphabet: set[str]) -> list[Replacement]:
    """A cell with a character from outside the `alphabet` is unseen, however it is written."""
    changes = {old: new for old, new in _untidy().items() if set(new.casefold()) <= alphabet}
    for letter in sorted(alphabet) + [each.old for each in _case_folding(alphabet)]:
        changes.update(_compositions(letter))
    # Longer runs spare the loop a turn for each space of a padded field.
    changes |= {" " * length: "  " for length in (128, 64, 32, 16, 8, 4, 3)}
    return [*(Replacement(*change) for change in changes.items()), _DOUBLE_SPACE]


def _case_folding(alphabet: set[str]) -> list[Replacement]:
    return [Replacement(old, new) for old, new in _cased().items() if set(new) <= alphabet]


def _compositions(letter: str) -> Iterator[tuple[str, str]]:
    """Each way to write a letter as a simpler one and an accent, and so on for the simpler one."""
    parts = unicodedata.normalize("NFD", letter)
    for place in range(1, len(parts)):
        simpler = unicodedata.normalize("NFC", parts[:place] + parts[place + 1 :])
        if unicodedata.normalize("NFC", simpler + parts[place]) == letter:
            yield simpler + parts[place], letter
            yield from _compositions(simpler)


@cache
def _untidy() -> dict[str, str]:
    tidied = ((old, tidy(f"|{old}|")[1:-1]) for old in map(chr, range(_LAST_CHARACTER + 1)))
    return {old: new for old, new in tidied if old != new}


@cache
def _cased() -> dict[str, str]:
    beyond_ascii = map(chr, range(0x80, _LAST_CHARACTER + 1))
    return {old: old.casefold() for old in beyond_ascii if old != old.casefold()}


def _escaped(text: str) -> str:
    return "".join(rf"\x{{{ord(character):x}}}" for character in text)
