"""Find the table in a grid: its header, and the titles, units, totals and footers to skip."""

import re
from itertools import zip_longest
from statistics import median

import numpy as np
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.files.raw import Expected, Grid, RawTable, is_blank
from skewbench.data.words import MISSING, counted, quoted
from skewbench.errors import SkewbenchError

_FOOTER_ROWS = 10
HEAD_ROWS = 200
_CANDIDATE_ROWS = 50
_JUDGED_COLUMNS = 200
_FIGURE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d\s.,:/'()%$€£TZeE+-]*")
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)

Row = list[str]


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
        names = grid.row(rows[start])
        body = rows[start + 1 :]
    else:
        body = rows[start:]
        names = [""] * int(grid.lengths[body[0]])
        table.notes.append("No row holds column names, so they are column_1, column_2 and so on.")

    if len(names) == 1 and place == "line":  # here "" is a row whose one value is missing
        body = np.flatnonzero(grid.lengths)
        body = body[body >= rows[start] + has_names]
    if has_names:
        body = _without_repeated_names(grid, body, names, table)
    units = _units(grid, body, expected) if has_names and expected.may_have_units else []
    if units:
        table.notes.append(f"Skipped {place} {grid.lines[body[0]]}, which holds units.")
        body = body[1:]
    body = _without_footer(grid, body, len(names), table, expected)
    if not len(body):
        raise SkewbenchError("The file has column names but no rows. Check the export.")
    gaps = np.count_nonzero(grid.reach[body[0] : body[-1]] == 0)
    if gaps and len(names) > 1:
        table.notes.append(f"Skipped {counted(int(gaps), f'blank {place}')} between the rows.")

    if place == "line":
        names = _check_fields(grid, body, names)
    width = max(_reach(names), int(grid.reach[body].max()))
    limits.check_shape(len(body), width)
    table.lines = grid.lines[body]
    for position, name in enumerate((names + [""] * width)[:width]):
        cells, stored = grid.values(position, body)
        if name or not is_blank(cells) or (place == "line" and not has_names):
            added = table.add(name, cells, stored)
            if position < len(units) and units[position].lower() not in MISSING:
                table.units[added] = units[position].strip("()[]")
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


def _without_footer(
    grid: Grid, body: np.ndarray, width: int, table: RawTable, expected: Expected
) -> np.ndarray:
    tail = [grid.row(row) for row in body[-HEAD_ROWS:]]
    for _ in range(min(_FOOTER_ROWS, len(body) - 1) if width > 1 else 0):
        row = body[-1]
        cells = tail.pop()
        short = table.place == "line" and grid.lengths[row] == 1
        apart = grid.reach[row] == 1 and " " in cells[0] and row > body[-2] + 1
        if not (short or apart or _is_summary_row(cells, tail, expected.categories)):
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


def find_header(rows: list[Row], expected: Expected) -> tuple[int, bool]:
    """Among non-blank rows, the one where the table starts, and whether it holds names."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = median(filled[len(rows) // 2 :])
    start = next(index for index, count in enumerate(filled) if count > usual / 2)

    scores = [(expected.matches(row), filled[i]) for i, row in enumerate(rows[:_CANDIDATE_ROWS])]
    named = scores.index(max(scores))
    matches = scores[named][0]
    if matches > 1 or (matches and (named == start or _name_votes(rows, named) > 0)):
        return named, True
    if expected.headerless:
        return start, False
    if _is_group_row(rows, start):
        return start + 1, True
    counts_up = rows[start][:3] == ["0", "1", "2"] and len(set(rows[start])) == len(rows[start])
    names, values = _votes(rows[start], rows[start + 1 :])
    return start, counts_up or names > 0 or values == 0


def _units(grid: Grid, body: np.ndarray, expected: Expected) -> Row:
    """The row just under the names, if it has words such as `kg` above columns of figures."""
    head = [grid.row(row) for row in body[:HEAD_ROWS]]
    if len(head) < 2 or len(head[0]) < 2:
        return []
    words = [pair for pair in _columns(head[0], head[1:]) if pair[0].lower() not in MISSING]
    for cell, column in words:
        is_category = cell.lower() in expected.categories and not _are_figures(column)
        if _FIGURE.fullmatch(cell) or cell in column or is_category:
            return []
    above_figures = sum(_are_figures(column) for _, column in words)
    in_brackets = sum(cell[0] in "([" and not _are_figures(column) for cell, column in words)
    is_alone = len(words) == 1 + in_brackets and (expected.had_units or len(head[0]) > 2)
    return head[0] if above_figures > 1 or (above_figures == 1 and is_alone) else []


def _is_summary_row(row: Row, above: list[Row], categories: frozenset[str]) -> bool:
    """Whether a row has a new word such as `Total`, and otherwise figures that suit no record."""
    columns = _columns(row, above)
    filled = [(cell, column) for cell, column in columns if cell.lower() not in MISSING]
    words = [(cell, column) for cell, column in filled if not _FIGURE.fullmatch(cell)]
    if len(words) != 1:
        return False
    word, column = words[0]
    if not _SUMMARY.fullmatch(word.rstrip(":")) or word in column or word.lower() in categories:
        return False
    # In a column of words, "Total" may be a category. It is not if its row has blanks in columns
    # that are otherwise full, or if the column is a key.
    blanks = sum(len(own) == len(above) for _, own in columns) > len(filled)
    is_key = len(set(column)) == len(column) > 10
    return bool(column) and (blanks or is_key or _are_figures(column))


def _is_group_row(rows: list[Row], index: int) -> bool:
    """Whether a row has gaps or repeats, and the next is a full set of names."""
    if index + 2 >= len(rows):
        return False
    upper, lower = ({cell for cell in row if cell} for row in rows[index : index + 2])
    return len(lower) > len(upper) and _name_votes(rows, index + 1) > 0


def _name_votes(rows: list[Row], index: int) -> int:
    names, values = _votes(rows[index], rows[index + 1 :])
    return names - values


def _votes(row: Row, below: list[Row]) -> tuple[int, int]:
    """How many cells are unlike the column under them, and how many are like it."""
    names = values = 0
    for cell, column in _columns(row, below):
        if cell.lower() in MISSING or not column:
            continue
        if cell in column or (_are_figures(column) and _FIGURE.fullmatch(cell)):
            values += 1
        elif _are_figures(column) or len(set(column)) <= len(column) / 10:
            names += 1
    return names, values


def _columns(row: Row, others: list[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of a row, with the values that the other rows have in its place."""
    rows = [cells[:_JUDGED_COLUMNS] + cells[_JUDGED_COLUMNS:][-1:] for cells in (row, *others)]
    return [
        (cell, [value for value in column if value.lower() not in MISSING])
        for cell, *column in zip_longest(*rows, fillvalue="")
    ]


def _are_figures(column: list[str]) -> bool:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in column) > 0.8 * len(column)
