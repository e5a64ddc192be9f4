"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from skewbench.config.tables import TableOptions
from skewbench.data.tables import limits
from skewbench.data.tables.grid import Grid
from skewbench.data.tables.header import HEAD_ROWS
from skewbench.data.tables.layout import cut_table
from skewbench.data.tables.raw import Expected, RawTable
from skewbench.errors import SkewbenchError

# A tie goes to the earlier one, since commas also occur in numbers and prose.
_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_SAMPLE_BYTES = 1_000_000


def read_delimited(text: bytes, options: TableOptions, expected: Expected) -> RawTable:
    """Read UTF-8 text."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    separator = _given(options.separator) if options.separator else _detect(text, expected)
    lines = max(text.count(b"\n"), text.count(b"\r"), 1)
    limits.check_shape(lines - 1, _usual_width(_sample(text, separator))[0])
    table = cut_table(_parse(text, separator), "line", options.header_row, expected)
    table.separator = separator
    if separator != "," and not options.separator and len(table.columns) > 1:
        table.notes.insert(0, f"Fields are separated by {_NAMES[separator]}s.")
    return table


def _given(separator: str) -> str:
    by_name = {name: character for character, name in _NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise SkewbenchError(f"{separator!r} cannot separate fields. Give one character, or tab.")
    return separator


def _detect(text: bytes, expected: Expected) -> str:
    """The separator that brings out the expected names, and then gives the most even rows."""
    scores = {}
    for separator in _NAMES:
        rows = _sample(text, separator)
        width, even = _usual_width(rows)
        matches = max(map(expected.matches, rows[:50]), default=0)
        scores[separator] = (matches, even / len(rows) if width > 1 else 0)
    spaces = scores.pop(" ")
    best = max(scores, key=scores.__getitem__)
    if scores[best][1] < 0.5 and spaces[1] > 0.9 and spaces[0] >= scores[best][0]:
        one_named_column = scores[best][0] > 0
        return "," if one_named_column else " "
    return best if scores[best][1] else ","


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The most common number of fields, and how many rows have it."""
    counts = Counter(map(len, rows))
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))


def _sample(text: bytes, separator: str) -> list[list[str]]:
    head = text[:_SAMPLE_BYTES].decode(errors="ignore").encode()
    return list(islice(filter(None, _reader(head, separator)), HEAD_ROWS))


def _reader(text: bytes, separator: str, **dialect: Any) -> Any:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _parse(text: bytes, separator: str) -> Grid:
    try:
        return _grid(text, separator, strict=True)
    except SkewbenchError as error:
        if not isinstance(error.__cause__, csv.Error):
            raise
        if separator == "\t" and not text.startswith(b'"'):  # such files often escape nothing
            grid = _grid(text, separator, quoting=csv.QUOTE_NONE)
            if len(np.unique(grid.lengths[grid.reach > 0])) == 1:
                return grid
        padding = rb'" +(?=' + re.escape(separator.encode()) + rb"|[\r\n]|\Z)"
        return _grid(re.sub(padding, b'"', text), separator, strict=True)


def _grid(text: bytes, separator: str, **dialect: Any) -> Grid:
    grid, reader, line = Grid(), _reader(text, separator, **dialect), 1
    try:
        for cells in reader:
            grid.append(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quote that is not closed, or not doubled inside a value"
        if "field limit" in str(error):
            cause = f"an open quote, or a cell of over {limits.MAX_CELL_CHARACTERS:,} characters"
        raise SkewbenchError(f"Line {line:,} has {cause}. Mend that line.") from error
    return grid.close()
