"""CSV and its relatives, with the separator and the layout inferred."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits
from skewbench.data.files.layout import HEAD_ROWS, cut_table
from skewbench.data.files.raw import Expected, Grid, RawTable, Record
from skewbench.errors import SkewbenchError

# A tie goes to the earlier one, since commas also occur in numbers and prose.
_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_SAMPLE_BYTES = 1_000_000


def read_delimited(content: str, options: TableOptions, expected: Expected) -> RawTable:
    text = content.encode()
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = _given(options.separator) if options.separator else _detect(text, expected)
    limits.check_shape(text.count(b"\n") - 1, _usual_width(_sample(text, separator))[0])
    table = cut_table(_split_fields(text, separator), "line", options.header_row, expected)
    table.separator = separator
    if separator != "," and not options.separator and len(table.columns) > 1:
        table.notes.insert(0, f"Fields are separated by {_NAMES.get(separator, repr(separator))}s.")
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
    for separator in dict.fromkeys([*_NAMES, expected.separator or ","]):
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
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    lines: Iterable[bytes] = map(limits.checked_line, io.BytesIO(text))
    lines = (line.strip() + b"\n" for line in lines) if separator == " " else lines
    return csv.reader(
        map(bytes.decode, lines), delimiter=separator, skipinitialspace=True, **dialect
    )


def _split_fields(text: bytes, separator: str) -> Grid:
    """Read UTF-8 text whose lines end in a line feed."""
    try:
        return Grid(_records(text, separator))
    except SkewbenchError as error:
        if not isinstance(error.__cause__, csv.Error):
            raise
    if separator == "\t" and b'\t"' not in text.partition(b"\n")[0]:
        grid = Grid(_records(text, separator, csv.QUOTE_NONE))  # such files often escape nothing
        if len(np.unique(grid.lengths[grid.reach > 0])) == 1:
            return grid
    padding = rb'" +(?=' + re.escape(separator.encode()) + rb"|\n|\Z)"
    return Grid(_records(re.sub(padding, b'"', text), separator))


def _records(text: bytes, separator: str, quoting: int = csv.QUOTE_MINIMAL) -> Iterator[Record]:
    line = 1
    records = _reader(text, separator, quoting=quoting, strict=True)
    try:
        for cells in records:
            yield line, cells
            line = 1 + records.line_num
    except csv.Error as error:
        cause = "a quote that is not closed, or not doubled inside a value"
        if "field limit" in str(error):
            cause = f"an open quote, or over {limits.MAX_CELL_CHARACTERS:,} characters in a cell"
        raise SkewbenchError(f"Line {line:,} has {cause}. Mend that line.") from error
