"""Split delimited text into fields."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from skewbench.data.files import limits
from skewbench.data.files.grid import Grid, Record
from skewbench.errors import SkewbenchError


def reader(text: bytes, separator: str, **dialect: Any) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))
    lines: Iterable[bytes] = map(limits.checked_line, io.BytesIO(text))
    lines = (line.strip() + b"\n" for line in lines) if separator == " " else lines
    return csv.reader(
        map(bytes.decode, lines), delimiter=separator, skipinitialspace=True, **dialect
    )


def split_fields(text: bytes, separator: str) -> Grid:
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
    line, records = 1, reader(text, separator, quoting=quoting, strict=True)
    try:
        for cells in records:
            yield line, cells
            line = 1 + records.line_num
    except csv.Error as error:
        cause = "a quote that is not closed, or not doubled inside a value"
        if "field limit" in str(error):
            cause = f"an open quote, or over {limits.MAX_CELL_CHARACTERS:,} characters in a cell"
        raise SkewbenchError(f"Line {line:,} has {cause}. Mend that line.") from error
