"""The largest files that are read. Each limit is checked before the memory is spent.

Of a file that is read in parts, each part is held to the limits on size and shape.
"""

from skewbench.errors import SkewbenchError

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 100_000_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 50_000_000
MAX_EXPANSION = 200
ANY_EXPANSION_BYTES = 50_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise SkewbenchError(
            f"The file holds more than the limit of {MAX_BYTES / 1e9:g} GB. Use a sample of it."
        )


def check_expansion(packed: float, unpacked: int) -> None:
    if unpacked > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise SkewbenchError(
            f"The file unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            "If you trust it, unpack it first."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, things in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise SkewbenchError(
                f"The table has more than the limit of {limit:,} {things}. Use a part of it."
            )


def checked_line(line: str) -> str:
    if len(line) > MAX_LINE_CHARACTERS:
        raise SkewbenchError(
            f"A line has more than the limit of {MAX_LINE_CHARACTERS:,} characters. "
            "Check the export."
        )
    return line
