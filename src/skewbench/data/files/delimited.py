"""CSV and its relatives, with the separator and the layout inferred."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.config.tables import TableOptions
from skewbench.data.files import limits
from skewbench.data.files.decoding import Text
from skewbench.data.files.layout import HEAD_ROWS, cut_table
from skewbench.data.files.raw import STRING, Batch, Expected, Grid, Parts, Record, batched
from skewbench.errors import SkewbenchError

# A tie goes to the earlier one, since commas also occur in numbers and prose.
_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}

# Makes the grids of a table from its blocks of rows: one of all, or one of each.
Gather = Callable[[Iterator[Iterable[Batch]]], Sequence[Grid]]


def read_delimited(text: Text, options: TableOptions, expected: Expected, gather: Gather) -> Parts:
    separator = _given(options.separator) if options.separator else _detect(text.head, expected)
    parts = cut_table(_split_fields(text, separator, gather), "line", options.header_row, expected)
    table = parts.outline
    table.separator = separator
    if separator != "," and not options.separator and len(table.columns) > 1:
        table.notes.insert(0, f"Fields are separated by {_NAMES.get(separator, repr(separator))}s.")
    return parts


def _given(separator: str) -> str:
    by_name = {name: character for character, name in _NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(separator.lower(), separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise SkewbenchError(f"{separator!r} cannot separate fields. Give one character, or tab.")
    return separator


def _detect(text: str, expected: Expected) -> str:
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


def _sample(head: str, separator: str) -> list[list[str]]:
    return list(islice(filter(None, _reader(_lines(head), separator)), HEAD_ROWS))


def _lines(block: str) -> Iterable[str]:
    return io.StringIO(block, newline="\n")


def _reader(lines: Iterable[str], separator: str, **dialect: Any) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    lines = (line.strip() + "\n" for line in lines) if separator == " " else lines
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _split_fields(text: Text, separator: str, gather: Gather) -> Sequence[Grid]:
    try:
        return gather(_blocks(text, separator))
    except SkewbenchError as error:
        if not isinstance(error.__cause__, csv.Error):
            raise
    if separator == "\t" and '\t"' not in text.head.partition("\n")[0]:
        grids = gather(_blocks(text, separator, csv.QUOTE_NONE))  # such files often escape nothing
        widths = (np.unique(grid.lengths[grid.reach > 0]) for grid in grids)
        if len(set(chain.from_iterable(widths))) == 1:
            return grids
    return gather(_blocks(text, separator, is_padded=True))


def _blocks(
    text: Text, separator: str, quoting: int = csv.QUOTE_MINIMAL, *, is_padded: bool = False
) -> Iterator[Iterable[Batch]]:
    """The rows of each block of the text. `is_padded` allows spaces after a closing quote."""
    padding = re.compile(rf'" +(?={re.escape(separator)}|\n|\Z)')
    line = 1

    def records(block: str) -> Iterator[Record]:
        """The last may have a quoted line break, and go on beyond the block."""
        nonlocal line
        before = line
        count = block.removesuffix("\n").count("\n") + 1
        lines: Iterable[str] = chain(_lines(block), iter(text.read_line, ""))
        lines = (padding.sub('"', own) for own in lines) if is_padded else lines
        reader = _reader(lines, separator, quoting=quoting, strict=True)
        try:
            for cells in reader:
                yield line, cells
                line = before + reader.line_num
                if reader.line_num >= count:
                    return
        except csv.Error as error:
            cause = "a quote that is not closed, or not doubled inside a value"
            if "field limit" in str(error):
                cause = (
                    f"an open quote, or over {limits.MAX_CELL_CHARACTERS:,} characters in a cell"
                )
            raise SkewbenchError(f"Line {line:,} has {cause}. Mend that line.") from error

    for block in text.blocks():
        if (rows := _split_plainly(block, separator, quoting)) is None:
            yield batched(records(block))
        else:
            yield [(line + np.arange(len(rows)), rows)]
            line += len(rows)


def _split_plainly(block: str, separator: str, quoting: int) -> pa.ListArray | None:
    """The csv module's rows, several times as fast, if quotes only enclose whole, plain fields."""
    quotes = block.count('"')
    if separator == " " or (quotes and quoting == csv.QUOTE_NONE):
        return None
    lines = pc.split_pattern(pa.array([block.removesuffix("\n")], STRING), "\n").values
    sizes = pc.binary_length(lines)
    if pc.max(sizes).as_py() > limits.MAX_CELL_CHARACTERS:
        return None
    rows = pc.split_pattern(pc.if_else(pc.equal(sizes, 0), None, lines), separator)
    if not quotes:
        return rows
    cells = rows.values
    has_both = pc.and_(pc.starts_with(cells, '"'), pc.ends_with(cells, '"'))
    enclosed = pc.and_(has_both, pc.greater(pc.binary_length(cells), 1))
    if quotes != 2 * enclosed.true_count:
        return None
    return pa.ListArray.from_arrays(rows.offsets, pc.ascii_trim(cells, '"'))
