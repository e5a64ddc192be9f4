"""Split delimited text into fields.

The `csv` module reads anything and knows its line. Arrow is several times faster but does neither,
so it gets only the blocks of a long file on which the two are bound to agree.
"""

import csv
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from skewbench.data.files import limits
from skewbench.data.files.cells import matching
from skewbench.data.files.grid import Grid
from skewbench.data.files.raw import STRING
from skewbench.errors import SkewbenchError

BLOCK_BYTES = 1 << 22


def reader(stream: io.BytesIO, separator: str, **dialect: Any) -> Any:
    """A `csv.reader` that takes from the stream no more than the records that it yields."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    lines = (line.strip() + b"\n" for line in stream) if separator == " " else stream
    text = map(bytes.decode, lines)
    return csv.reader(text, delimiter=separator, skipinitialspace=True, **dialect)


def split_fields(text: bytes, separator: str) -> Grid:
    """Read UTF-8 text whose lines end in a line feed."""
    try:
        return _grid(text, separator, csv.QUOTE_MINIMAL)
    except SkewbenchError as error:
        if not isinstance(error.__cause__, csv.Error):
            raise
    if separator == "\t" and b'\t"' not in text.partition(b"\n")[0]:
        grid = _grid(text, separator, csv.QUOTE_NONE)  # such files often escape nothing
        if len(np.unique(grid.lengths[grid.reach > 0])) == 1:
            return grid
    padding = rb'" +(?=' + re.escape(separator.encode()) + rb"|\n|\Z)"
    return _grid(re.sub(padding, b'"', text), separator, csv.QUOTE_MINIMAL)


def _grid(text: bytes, separator: str, quoting: int) -> Grid:
    grid, stream, line, width = Grid(), io.BytesIO(text), 1, 0
    while (start := stream.tell()) < len(text):
        end = text.find(b"\n", start + BLOCK_BYTES) + 1 or len(text)
        if end - start > BLOCK_BYTES + limits.MAX_LINE_BYTES:
            raise SkewbenchError(
                f"A line is longer than the limit of {limits.MAX_LINE_BYTES / 1e6:g} MB. "
                "Check the export."
            )
        if width > 1 and (columns := _regular_block(text[start:end], separator, width)):
            grid.append_block(line, columns)
            line += len(columns[0])
            stream.seek(end)
            continue
        first, records = line, reader(stream, separator, quoting=quoting, strict=True)
        try:
            while stream.tell() < end:
                grid.append(line, cells := next(records))
                line = first + records.line_num
        except csv.Error as error:
            cause = "a quote that is not closed, or not doubled inside a value"
            if "field limit" in str(error):
                cause = (
                    f"an open quote, or over {limits.MAX_CELL_CHARACTERS:,} characters in a cell"
                )
            raise SkewbenchError(f"Line {line:,} has {cause}. Mend that line.") from error
        width = len(cells) if quoting == csv.QUOTE_MINIMAL else 0
    return grid.close()


def _regular_block(block: bytes, separator: str, width: int) -> list[pa.Array] | None:
    """The columns of a block, if each line is one record of `width` well-quoted fields."""
    if separator not in ",;|\t" or block.startswith(b"\n") or b"\n\n" in block:
        return None
    field = rf'(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)'
    well_quoted = rf"{field}(?:[\n{separator}]{field})*"
    if b'"' in block and not matching(pa.array([block], pa.large_binary()), well_quoted)[0]:
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(block), use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, STRING), check_utf8=False),
        )
    except pa.ArrowInvalid:  # a line of another width
        return None
    return [column.combine_chunks() for column in table.columns]
