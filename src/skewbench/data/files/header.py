"""Which of a file's first rows holds the column names, and which only look like data."""

import re
from itertools import zip_longest
from statistics import median

from skewbench.data.files.raw import Expected
from skewbench.data.words import MISSING

HEAD_ROWS = 200
_CANDIDATE_ROWS = 50
_JUDGED_COLUMNS = 200
_FIGURE = re.compile(r"[-+−($€£ ]*[.,]?\d[\d\s.,:/'()%$€£TZeE+-]*")
_SUMMARY = re.compile(r"(grand |sub)?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)

Row = list[str]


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


def is_units_row(row: Row, below: list[Row]) -> bool:
    """Whether a row just under the names has words such as `kg` above columns of figures."""
    columns = _columns(row, below)
    words = [(cell, column) for cell, column in columns if cell.lower() not in MISSING]
    if any(_FIGURE.fullmatch(cell) or cell in column for cell, column in words):
        return False
    above_figures = sum(_are_figures(column) for _, column in words)
    in_brackets = sum(cell[0] in "([" and not _are_figures(column) for cell, column in words)
    return above_figures > 1 or (above_figures == 1 and len(words) == 1 + in_brackets)


def is_summary_row(row: Row, above: list[Row], categories: frozenset[str]) -> bool:
    """Whether a row has a new word such as `Total`, and otherwise figures that suit no record."""
    columns = _columns(row, above)
    filled = [(cell, column) for cell, column in columns if cell.lower() not in MISSING]
    words = [(cell, column) for cell, column in filled if not _FIGURE.fullmatch(cell)]
    if len(words) != 1:
        return False
    word, column = words[0]
    if not _SUMMARY.fullmatch(word.rstrip(":")) or word in column or word.lower() in categories:
        return False
    # Among other words it may be one more category, unless it leaves out what they all have.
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
