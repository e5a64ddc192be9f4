"""Find the table in a grid: its header, and the titles, units, totals and footers to skip."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, takewhile, zip_longest
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skewbench.data.files import limits
from skewbench.data.files.raw import STRING, Expected, Grid, Parts, RawTable, is_blank
from skewbench.data.words import MISSING, counted, quoted
from skewbench.errors import SkewbenchError

_FOOTER_ROWS = 10
HEAD_ROWS = 200
_CANDIDATE_ROWS = 50
_JUDGED_COLUMNS = 200
_FIGURE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d\s.,:/'()%$€£TZeE+-]*")
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)

Row = list[str]


@dataclass(frozen=True)
class _Line:
    index: int  # among the rows of all grids
    number: int  # in the file
    cells: Row


class _Body:
    """The rows of consecutive grids that may still belong to the table."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self._grids = grids
        self._offsets = list(accumulate((len(grid.lines) for grid in grids), initial=0))
        self.start = 0  # the index of the first row
        self.skipped: list[int] = []  # the indices of rows after it
        self.has_empty_rows = False

    def __iter__(self) -> Iterator[tuple[Grid, np.ndarray, int]]:
        """Each grid that has such rows, their places in it, and the index of its first row."""
        return self._walk(range(len(self._grids)))

    def lines(self, *, backwards: bool = False) -> Iterator[_Line]:
        step = -1 if backwards else 1
        for grid, rows, offset in self._walk(range(len(self._grids))[::step]):
            for row in rows[::step]:
                yield _Line(offset + row, grid.lines[row], grid.row(row))

    def _walk(self, places: range) -> Iterator[tuple[Grid, np.ndarray, int]]:
        skipped = np.array(self.skipped, dtype=int)
        for place in places:
            grid = self._grids[place]
            offset = self._offsets[place]
            rows = np.flatnonzero(grid.lengths if self.has_empty_rows else grid.reach)
            rows = rows[(offset + rows >= self.start) & ~np.isin(offset + rows, skipped)]
            if len(rows):
                yield grid, rows, offset


def cut_table(
    grids: Sequence[Grid], place: str, header_row: int | None, expected: Expected
) -> Parts:
    """A part for each grid. The layout is that of all together, wherever they were divided.

    `place` is `line` in a text file, where each must have all its fields, or else `row`.
    """
    body = _Body(grids)
    above, top, has_names = _locate(body, place, header_row, expected)
    table = RawTable({}, np.empty(0), place, headerless=not has_names)
    if above:
        table.notes.append(f"Skipped {counted(above, place)} above the column names.")
    names = top.cells if has_names else [""] * len(top.cells)
    body.start = top.index + has_names
    body.has_empty_rows = len(names) == 1 and place == "line"  # "" is then a missing value
    units: Row = []
    if has_names:
        _skip_repeated_names(body, names, table)
        units = _skip_units(body, table, expected) if expected.may_have_units else []
    else:
        table.notes.append("No row holds column names, so they are column_1, column_2 and so on.")
    if len(names) > 1:
        _skip_footer(body, table, expected)
        _note_blank_rows(body, table)
    if not (count := sum(len(rows) for _, rows, _ in body)):
        raise SkewbenchError("The file has column names but no rows. Check the export.")
    if place == "line":
        names = _check_fields(body, names)

    positions = {}
    for position, (cells, stored) in enumerate(_filled_columns(body, _reach(names))):
        name = names[position] if position < len(names) else ""
        if name or not is_blank(cells) or (place == "line" and not has_names):
            added = table.add(name, cells, stored)
            if table.columns[added] is cells:
                positions[added] = position
            if position < len(units) and units[position].lower() not in MISSING:
                table.units[added] = units[position].strip("()[]")
    if len(grids) == 1:
        ((grid, rows, _),) = body
        return Parts.whole(replace(table, lines=grid.lines[rows]))

    def cut() -> Iterator[tuple[dict[str, pa.Array], np.ndarray]]:
        for grid, rows, _ in body:
            columns = {name: grid.column(positions[name], rows) for name in table.columns}
            yield columns, grid.lines[rows]

    return Parts(table, count, cut)


def _locate(
    body: _Body, place: str, header_row: int | None, expected: Expected
) -> tuple[int, _Line, bool]:
    """How many rows are above the table, its first row, and whether that holds names."""
    if not (head := list(islice(body.lines(), HEAD_ROWS))):
        raise SkewbenchError("The file is empty. Check the export.")
    if header_row is None:
        above, has_names = find_header([line.cells for line in head], expected)
        return above, head[above], has_names
    if header_row == 0:
        return 0, head[0], False
    for above, line in enumerate(takewhile(lambda own: own.number <= header_row, body.lines())):
        if line.number == header_row:
            return above, line, True
    raise SkewbenchError(f"There are no names in {place} {header_row}. Check --header-row.")


def _skip_repeated_names(body: _Body, names: Row, table: RawTable) -> None:
    """Files that were joined end to end repeat their header, perhaps under a title."""
    repeats = []
    titles = []
    last = -1  # the index of the previous grid's last row, if that could be a title
    for grid, rows, offset in body if len(names) > 1 else ():
        found = np.arange(len(rows))
        for position, name in enumerate(names):
            if len(found):
                cells = pc.utf8_ltrim(grid.column(position, rows[found]), "\ufeff")
                found = found[np.asarray(pc.equal(cells, name))]
        is_title = (grid.reach[rows] == 1) & ((grid.lengths[rows] == 1) | (len(names) > 2))
        before = np.r_[last, np.where(is_title, offset + rows, -1)]
        repeats += (offset + rows[found]).tolist()
        titles += [index for index in before[found].tolist() if index >= 0]
        last = before[-1]
    if repeats:
        table.notes.append(f"Skipped {counted(len(repeats), 'repeat')} of the column names.")
    if titles:
        table.notes.append(f"Skipped {counted(len(titles), 'title')} above those.")
    body.skipped += repeats + titles


def _skip_units(body: _Body, table: RawTable, expected: Expected) -> Row:
    head = list(islice(body.lines(), HEAD_ROWS))
    if units := _units([line.cells for line in head], expected):
        table.notes.append(f"Skipped {table.place} {head[0].number}, which holds units.")
        body.skipped.append(head[0].index)
    return units


def _skip_footer(body: _Body, table: RawTable, expected: Expected) -> None:
    tail = list(islice(body.lines(backwards=True), HEAD_ROWS))[::-1]
    for _ in range(min(_FOOTER_ROWS, len(tail) - 1)):
        line = tail.pop()
        cells = line.cells
        short = table.place == "line" and len(cells) == 1
        apart = _reach(cells) == 1 and " " in cells[0] and line.index > tail[-1].index + 1
        above = [other.cells for other in tail]
        if not (short or apart or _is_summary_row(cells, above, expected.categories)):
            break
        text = quoted(next(filter(None, cells)))
        table.notes.append(f"Skipped {table.place} {line.number:,} below the table: {text}.")
        body.skipped.append(line.index)


def _note_blank_rows(body: _Body, table: RawTable) -> None:
    """Whatever lies between the first row and the last, and was not skipped for a reason."""
    ends = [(offset + rows[0], offset + rows[-1], len(rows)) for _, rows, offset in body]
    if not ends:
        return
    firsts, lasts, sizes = zip(*ends, strict=True)
    skipped = sum(firsts[0] < index < lasts[-1] for index in set(body.skipped))
    if blank := int(lasts[-1] - firsts[0] + 1 - sum(sizes) - skipped):
        table.notes.append(f"Skipped {counted(blank, f'blank {table.place}')} between the rows.")


def _check_fields(body: _Body, names: Row) -> Row:
    """A line with a field too many or too few would put its values in the wrong columns."""
    if _has_row_numbers(body, len(names)):
        names = ["", *names]
    named = _reach(names)
    for grid, rows, _ in body:
        lengths, reach = grid.lengths[rows], grid.reach[rows]
        wrong = rows[(lengths < named) | ((lengths > len(names)) & (reach > named))]
        if not any(names):
            wrong = rows[lengths != len(names)]
        if len(wrong):
            raise SkewbenchError(
                f"Line {grid.lines[wrong[0]]:,} has {counted(grid.lengths[wrong[0]], 'field')} "
                f"where {len(names)} are expected. Mend it, put quotes around values that hold the "
                "separator, or give --separator or --header-row."
            )
    return names


def _has_row_numbers(body: _Body, names: int) -> bool:
    """R writes a number before each row, and no name for that column."""
    count = 0
    overflows = False
    for grid, rows, _ in body:
        numbers = pa.array(count + 1 + np.arange(len(rows))).cast(STRING)
        if (grid.lengths[rows] != names + 1).any() or not grid.column(0, rows).equals(numbers):
            return False
        count += len(rows)
        overflows |= bool((grid.reach[rows] > names).any())
    return count > 1 and overflows


def _filled_columns(body: _Body, named: int) -> list[tuple[pa.Array, np.ndarray | None]]:
    """Each column's values, from the first grid in which it is not blank."""
    columns: dict[int, tuple[pa.Array, np.ndarray | None]] = {}
    for grid, rows, _ in body:
        width = max(named, int(grid.reach[rows].max()))
        limits.check_shape(len(rows), width)
        for position in range(width):
            if position not in columns or is_blank(columns[position][0]):
                columns[position] = grid.values(position, rows)
    return list(columns.values())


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


def _units(head: list[Row], expected: Expected) -> Row:
    """The row just under the names, if it has words such as `kg` above columns of figures."""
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
