"""Cells before they are parsed: a `Grid` of rows, and the `RawTable` of columns cut from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.words import name_key, tidy

STRING = pa.large_string()
_BATCH_CELLS = 10_000  # few enough to stay in the cache, and out of the garbage collector's way

Record = tuple[int, list[str]]  # the line where a row starts, and its cells
Batch = tuple[np.ndarray, pa.ListArray]  # the same for many rows


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read. It only breaks ties between readings."""

    names: tuple[str, ...] = ()
    headerless: bool = False
    may_have_units: bool = True
    had_units: bool = True  # if not, a row of units must be plain to see
    separator: str | None = None
    categories: frozenset[str] = frozenset()

    @cached_property
    def _keys(self) -> set[str]:
        return {name_key(name) for name in self.names}

    def matches(self, cells: Iterable[str]) -> int:
        """How many of the expected column names are among the cells."""
        return len(self._keys.intersection(map(name_key, cells))) if self.names else 0


@dataclass
class RawTable:
    """Cells as the user wrote them. In a column of text, an absent cell is the empty string."""

    columns: dict[str, pa.Array]
    lines: np.ndarray  # where each row is in the file, counted from 1 in units of `place`
    place: str = "row"
    first: str = ""  # the name of the leftmost column
    stored: dict[str, np.ndarray] = field(default_factory=dict)  # a mixed column's numbers
    categorical: set[str] = field(default_factory=set)  # by the file's own word
    unnamed: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)  # names that several columns had
    units: dict[str, str] = field(default_factory=dict)  # from a row under the names
    typed: bool = False  # the format has types, so digits held as text are codes
    headerless: bool = False
    target: str | None = None  # the format's own default, as is `positive`
    positive: str | None = None
    separator: str | None = None
    encoding: str | None = None  # if it was guessed
    encoding_is_weak: bool = False
    notes: list[str] = field(default_factory=list)

    def where(self, row: int) -> str:
        return f"{self.place.capitalize()} {self.lines[row]:,}"

    def take(self, rows: np.ndarray) -> "RawTable":
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            stored={name: mask[rows] for name, mask in self.stored.items()},
            lines=self.lines[rows],
        )

    def followed_by(self, other: "RawTable") -> "RawTable":
        """Rows of two parts of a file, in the columns that both have."""
        shared = [name for name in self.columns if name in other.columns]
        return replace(
            self,
            columns={name: _joined(self.columns[name], other.columns[name]) for name in shared},
            lines=np.r_[self.lines, other.lines],
        )

    def add(self, name: str, cells: pa.Array, stored: np.ndarray | None = None) -> str:
        """Append a column, and return the unique name that it was given."""
        base = tidy(name) or f"column_{len(self.columns) + 1}"
        if base in self.columns and (is_blank(cells) or is_blank(self.columns[base])):
            self.notes.append(f"Skipped an empty column that is also named {base!r}.")
            if is_blank(cells):
                return base
            del self.columns[base]
        unique = base
        copy = 1
        while unique in self.columns:
            copy += 1
            unique = f"{base} ({copy})"
        if copy > 1:
            self.repeated.add(base)
            self.notes.append(f"Another column is also named {base!r}; it is called {unique!r}.")
        if not tidy(name) and not self.headerless:
            self.unnamed.add(unique)
        self.columns[unique] = cells.fill_null("") if cells.null_count and is_text(cells) else cells
        self.first = self.first or unique
        if stored is not None:
            self.stored[unique] = stored
        return unique


@dataclass(frozen=True)
class Parts:
    """A table as runs of rows, which can be gone through more than once.

    `outline` has the names of the columns and all else that the parts share, such as the notes.
    """

    outline: RawTable
    rows: int
    cut: Callable[[], Iterator[tuple[dict[str, pa.Array], np.ndarray]]]  # columns and lines

    @classmethod
    def whole(cls, table: RawTable) -> "Parts":
        return cls(table, len(table.lines), lambda: iter([(table.columns, table.lines)]))

    @property
    def is_whole(self) -> bool:
        return len(self.outline.lines) == self.rows

    def __iter__(self) -> Iterator[RawTable]:
        for columns, lines in self.cut():
            yield replace(self.outline, columns=columns, lines=lines)


def _joined(first: pa.Array, second: pa.Array) -> pa.Array:
    if first.type != second.type:  # Parquet's long codes are numbers only where they fit
        first, second = (cells.cast(STRING).fill_null("") for cells in (first, second))
    return pa.concat_arrays([first, second])


def is_text(cells: pa.Array) -> bool:
    return bool(cells.type == STRING)


def is_blank(cells: pa.Array) -> bool:
    return is_text(cells) and not pc.any(pc.not_equal(cells, "")).as_py()


class Grid:
    """Rows of any length, held end to end in one Arrow array.

    Attributes
    ----------
    lines, lengths, reach : ndarray
        For each row: where it starts in the file, its number of cells, and that number without
        the blank cells at its end.
    """

    def __init__(self, batches: Iterable[Batch]) -> None:
        texts, facts = [], []
        count = 0
        cells = 0
        for lines, rows in batches:
            count += len(rows)
            cells += len(rows.values)
            limits.check_shape(1, np.diff(rows.offsets).max(initial=0))
            limits.check_shape(count, cells // max(count, 1))
            texts.append(pc.utf8_trim_whitespace(rows.values))
            offsets, filled = np.asarray(rows.offsets), np.flatnonzero(pc.binary_length(texts[-1]))
            ends = np.append(0, filled + 1)[np.searchsorted(filled, offsets[1:])]
            reach = (ends - offsets[:-1]).clip(0)
            facts.append(np.array([lines, np.diff(offsets), reach], int))
        self._text = pa.concat_arrays(texts)
        self.lines, self.lengths, self.reach = np.concatenate(facts, axis=1)
        self._starts = np.cumsum(self.lengths) - self.lengths

    def row(self, index: int) -> list[str]:
        return list(self._text.slice(self._starts[index], self.lengths[index]).to_pylist())

    def column(self, position: int, rows: np.ndarray) -> pa.Array:
        places = pa.array(self._starts[rows] + position, mask=self.lengths[rows] <= position)
        return self._text.take(places).fill_null("")

    def values(self, position: int, rows: np.ndarray) -> tuple[pa.Array, np.ndarray | None]:
        """A column as the file holds it; and, if it mixes text and numbers, which are numbers."""
        return self.column(position, rows), None


def batched(records: Iterable[Record]) -> Iterator[Batch]:
    lines = []
    rows = []
    size = 0
    for line, cells in records:
        lines.append(line)
        rows.append(cells)
        size += 1 + len(cells)
        if size > _BATCH_CELLS:
            yield np.array(lines), pa.array(rows, pa.list_(STRING))
            lines.clear()
            rows.clear()
            size = 0
    yield np.array(lines), pa.array(rows, pa.list_(STRING))
