"""What every format is read into: named columns of text, numbers or moments."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.words import name_key, tidy

STRING = pa.large_string()


@dataclass(frozen=True)
class Expected:
    """What is known of a table before it is read. It settles doubts and forces nothing."""

    names: tuple[str, ...] = ()
    encoding: str | None = None
    headerless: bool = False
    may_have_units: bool = True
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
    """Cells as the user wrote them. In a column of text, an absent cell is the empty string.

    Attributes
    ----------
    lines : ndarray
        Where each row is in the file, counted from 1 in units of `place`.
    stored : dict
        For a workbook, which cells of a column were numbers and not text.
    categorical : set
        Columns that the file declares to be categorical.
    unnamed, repeated : set
        Columns that had no name, and names that several columns had.
    target, positive : str, optional
        The format's own default for these.
    """

    columns: dict[str, pa.Array]
    lines: np.ndarray
    place: str = "row"
    stored: dict[str, np.ndarray] = field(default_factory=dict)
    categorical: set[str] = field(default_factory=set)
    unnamed: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    typed: bool = False  # so text in it was meant as text
    headerless: bool = False
    has_units: bool = False
    target: str | None = None
    positive: str | None = None
    separator: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "RawTable":
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            stored={name: mask[rows] for name, mask in self.stored.items()},
            lines=self.lines[rows],
        )

    def add(self, name: str, cells: pa.Array, stored: np.ndarray | None = None) -> str:
        """Append a column, and return the unique name that it was given."""
        base = tidy(name) or f"column_{len(self.columns) + 1}"
        if base in self.columns and (is_blank(cells) or is_blank(self.columns[base])):
            self.notes.append(f"Skipped an empty column that is also named {base!r}.")
            if is_blank(cells):
                return base
            del self.columns[base]
        unique, copy = base, 1
        while unique in self.columns:
            copy += 1
            unique = f"{base} ({copy})"
        if copy > 1:
            self.repeated.add(base)
            self.notes.append(f"Another column is also named {base!r}; it is called {unique!r}.")
        if not tidy(name) and not self.headerless:
            self.unnamed.add(unique)
        self.columns[unique] = cells.fill_null("") if cells.null_count and is_text(cells) else cells
        if stored is not None:
            self.stored[unique] = stored
        return unique


def is_text(cells: pa.Array) -> bool:
    return bool(cells.type == STRING)


def is_blank(cells: pa.Array) -> bool:
    return is_text(cells) and not pc.any(pc.not_equal(cells, "")).as_py()
