"""LaTeX tables. The first line of each names the packages that it needs."""

import math
from collections.abc import Iterable, Sequence

from skewbench.render.document import Table, TableCell

_MOST_LINES = 36  # in one float
_MOST_CHARACTERS = 50  # in a cell that is not wrapped
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "×": r"$\times$",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
    }
)


def escape(text: str) -> str:
    r"""Keep text from being read as commands.

    >>> print(escape(r"50% of a_b \input"))
    50\% of a\_b \textbackslash{}input
    """
    return " ".join(text.split()).translate(_ESCAPES)


def table(table: Table) -> str:
    """A float that is shrunk to fit the page. A long table goes on in further floats."""
    rows = table.entries
    columns = [_column_type(table, place) for place in range(len(table.header))]
    height = sum(2 if any(cell.detail for cell in row) else 1 for row in rows)
    floats = max(1, math.ceil(height / _MOST_LINES))
    caption = rf"\caption{{{escape(f'{table.title}. {table.caption}')}}}\label{{tab:{table.name}}}"
    lines = [r"% Needs \usepackage{booktabs,adjustbox}"]
    for part in range(floats):
        own = rows[part * len(rows) // floats : (part + 1) * len(rows) // floats]
        lines += [
            r"\begin{table}",
            r"\centering",
            caption if part == 0 else rf"\caption{{{escape(table.title)}, continued}}",
            r"\begin{adjustbox}{max width=\linewidth,max totalheight=0.65\textheight}",
            rf"\begin{{tabular}}{{{''.join(columns)}}}",
            r"\toprule",
            _row(map(escape, table.header)),
            r"\midrule",
            *(_row(map(_cell, row, columns)) for row in own),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            *_notes(table.notes if part == floats - 1 else []),
            r"\end{table}",
        ]
    return "\n".join(lines)


def _column_type(table: Table, place: int) -> str:
    if any(len(row[place].text) > _MOST_CHARACTERS for row in table.entries):
        return "p{7cm}"
    return "l" if place < table.labels else "r"


def _notes(notes: Sequence[str]) -> list[str]:
    return [rf"\par{{\footnotesize\raggedright {escape(note)}\par}}" for note in notes]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: TableCell, column_type: str) -> str:
    text = rf"\textbf{{{escape(cell.text)}}}" if cell.strong else escape(cell.text)
    if cell.detail:
        detail = rf"{{\scriptsize {escape(cell.detail)}}}"
        return rf"\begin{{tabular}}[t]{{@{{}}{column_type}@{{}}}}{text}\\{detail}\end{{tabular}}"
    return text if column_type in ("l", "r") else rf"{{\raggedright {text}\par}}"
