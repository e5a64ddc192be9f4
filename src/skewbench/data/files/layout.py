"""Cut the table out of a grid: leave titles, units, blank rows, totals and footers behind."""

import numpy as np
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.files.grid import Grid
from skewbench.data.files.header import HEAD_ROWS, find_header, is_summary_row, is_units_row
from skewbench.data.files.raw import Expected, RawTable, is_blank
from skewbench.data.words import counted, quoted
from skewbench.errors import SkewbenchError

_FOOTER_ROWS = 10


def cut_table(grid: Grid, place: str, header_row: int | None, expected: Expected) -> RawTable:
    """`place` is `line` in a text file, where each must have all its fields, or else `row`."""
    rows = np.flatnonzero(grid.reach)
    if not len(rows):
        raise SkewbenchError("The file is empty. Check the export.")
    start, has_names = _locate(grid, rows, place, header_row, expected)
    table = RawTable({}, grid.lines, place, headerless=not has_names)
    if start:
        table.notes.append(f"Skipped {counted(start, place)} above the column names.")
    if has_names:
        names, body = grid.row(rows[start]), rows[start + 1 :]
    else:
        body = rows[start:]
        names = [""] * int(grid.lengths[body[0]])
        table.notes.append("No row holds column names, so they are column_1, column_2 and so on.")

    if len(names) == 1 and place == "line":  # here "" is a row whose one value is missing
        body = np.flatnonzero(grid.lengths)
        body = body[body >= rows[start] + has_names]
    if has_names:
        body = _without_repeated_names(grid, body, names, table)
    if has_names and expected.may_have_units:
        body = _without_units(grid, body, table)
    body = _without_footer(grid, body, len(names), table, expected)
    if not len(body):
        raise SkewbenchError("The file has column names but no rows. Check the export.")
    if gaps := np.count_nonzero(grid.reach[body[0] : body[-1]] == 0) * (len(names) > 1):
        table.notes.append(f"Skipped {counted(int(gaps), f'blank {place}')} between the rows.")

    if place == "line":
        names = _check_fields(grid, body, names)
    width = max(_reach(names), int(grid.reach[body].max()))
    limits.check_shape(len(body), width)
    table.lines = grid.lines[body]
    for position, name in enumerate((names + [""] * width)[:width]):
        cells, stored = grid.values(position, body)
        if name or not is_blank(cells) or (place == "line" and not has_names):
            table.add(name, cells, stored)
    return table


def _locate(
    grid: Grid, rows: np.ndarray, place: str, header_row: int | None, expected: Expected
) -> tuple[int, bool]:
    if header_row is None:
        return find_header([grid.row(row) for row in rows[:HEAD_ROWS]], expected)
    if header_row == 0:
        return 0, False
    found = np.flatnonzero(grid.lines[rows] == header_row)
    if not len(found):
        raise SkewbenchError(f"There are no names in {place} {header_row}. Check --header-row.")
    return int(found[0]), True


def _without_repeated_names(
    grid: Grid, body: np.ndarray, names: list[str], table: RawTable
) -> np.ndarray:
    """Files that were joined end to end repeat their header, perhaps under a title."""
    repeats = body if len(names) > 1 else body[:0]
    for position, name in enumerate(names):
        if len(repeats):
            cells = pc.utf8_ltrim(grid.column(position, repeats), "\ufeff")
            repeats = repeats[np.asarray(pc.equal(cells, name))]
    if not len(repeats):
        return body
    table.notes.append(f"Skipped {counted(len(repeats), 'repeat')} of the column names.")
    above = body[np.maximum(np.searchsorted(body, repeats) - 1, 0)]
    titles = above[(grid.reach[above] == 1) & ((grid.lengths[above] == 1) | (len(names) > 2))]
    if len(titles):
        table.notes.append(f"Skipped {counted(len(titles), 'title')} above those.")
    return np.setdiff1d(body, np.r_[repeats, titles])


def _without_units(grid: Grid, body: np.ndarray, table: RawTable) -> np.ndarray:
    head = [grid.row(row) for row in body[:HEAD_ROWS]]
    if len(head) < 2 or len(head[0]) < 2 or not is_units_row(head[0], head[1:]):
        return body
    table.notes.append(f"Skipped {table.place} {grid.lines[body[0]]}, which holds units.")
    table.has_units = True
    return body[1:]


def _without_footer(
    grid: Grid, body: np.ndarray, width: int, table: RawTable, expected: Expected
) -> np.ndarray:
    tail = [grid.row(row) for row in body[-HEAD_ROWS:]]
    for _ in range(min(_FOOTER_ROWS, len(body) - 1) if width > 1 else 0):
        row, cells = body[-1], tail.pop()
        short = table.place == "line" and grid.lengths[row] == 1
        apart = grid.reach[row] == 1 and " " in cells[0] and row > body[-2] + 1
        if not (short or apart or is_summary_row(cells, tail, expected.categories)):
            break
        text = quoted(next(filter(None, cells)))
        table.notes.append(f"Skipped {table.place} {grid.lines[row]:,} below the table: {text}.")
        body = body[:-1]
    return body


def _check_fields(grid: Grid, body: np.ndarray, names: list[str]) -> list[str]:
    """A line with a field too many or too few would put its values in the wrong columns."""
    lengths, reach = grid.lengths[body], grid.reach[body]
    if (lengths == len(names) + 1).all() and _has_row_numbers(grid, body):
        names = ["", *names] if (reach > len(names)).any() else names
    named = _reach(names)
    wrong = body[(lengths < named) | ((lengths > len(names)) & (reach > named))]
    if not any(names):
        wrong = body[lengths != len(names)]
    if len(wrong):
        raise SkewbenchError(
            f"Line {grid.lines[wrong[0]]:,} has {counted(grid.lengths[wrong[0]], 'field')} where "
            f"{len(names)} are expected. Mend it, put quotes around values that hold the "
            "separator, or give --separator or --header-row."
        )
    return names


def _has_row_numbers(grid: Grid, body: np.ndarray) -> bool:
    """R writes a number before each row, and no name for that column."""
    return len(body) > 1 and grid.column(0, body).to_pylist() == [
        str(row + 1) for row in range(len(body))
    ]


def _reach(names: list[str]) -> int:
    return max((position + 1 for position, name in enumerate(names) if name), default=0)
