"""A report's content, free of any output format. Every string is plain text, never markup."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Paragraph:
    """Running text. `lead` gives it the prominence of a finding."""

    text: str
    lead: bool = False


@dataclass(frozen=True)
class Note:
    """A caveat or warning, set apart from the text."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    title: str = ""


@dataclass(frozen=True)
class Code:
    """Lines to be copied as they are, such as a command."""

    text: str


@dataclass(frozen=True)
class Link:
    """A line that leads to the report in another `folder`, a path from this report's."""

    text: str
    folder: str


@dataclass(frozen=True)
class TableCell:
    """A table cell, with an optional smaller line beneath it."""

    text: str
    detail: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files. The first `labels` columns are words, the rest numbers.

    `data`, if given, is what the CSV file holds in place of the formatted cells. A `folded` table
    is long, and the page shows it on request.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | TableCell]]
    caption: str = ""
    notes: Sequence[str] = ()
    labels: int = 1
    data: pd.DataFrame | None = None
    folded: bool = False

    @property
    def entries(self) -> list[list[TableCell]]:
        return [[TableCell(c) if isinstance(c, str) else c for c in row] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty matplotlib figure of `size` inches. `name` is the stem of its files."""

    name: str
    title: str
    caption: str
    draw: Callable[[Any], None]
    size: tuple[float, float] = (7.0, 3.5)


Block = Paragraph | Note | Bullets | Code | Link | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def filled(self) -> list[Section]:
        """A section with nothing in it is not shown."""
        return [section for section in self.sections if section.blocks]

    def blocks(self) -> Iterator[Block]:
        for section in self.sections:
            yield from section.blocks
