"""LaTeX tables. The first line of each names the packages that it needs."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from skewbench.render.document import Table, TableCell

_MOST_LINES, _MOST_LEVEL_HEADS, _PROSE = 36, 7, 80
# In points: a page's width, what numbers may take of one on its side, and a column of words.
_UPRIGHT_POINTS, _SIDEWAYS_POINTS, _WORDS_POINTS = 345, 430, 85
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
    """A float, shrunk to the page's width, or a longtable if it is tall or holds prose."""
    sides = ["l" if i < table.labels else "r" for i in range(len(table.header))]
    caption = rf"\caption{{{escape(f'{table.title}. {table.caption}')}}}\label{{tab:{table.name}}}"
    height = sum(1 + any(entry.detail for entry in row) for row in table.entries)
    if height > _MOST_LINES or any(len(e.text) > _PROSE for row in table.entries for e in row):
        return "\n".join(_long(table, caption))
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table}",
        r"\centering",
        caption,
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        _row(map(escape, table.header)),
        r"\midrule",
        *(_row(map(_entry, row, sides)) for row in table.entries),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        *_notes(table),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _long(table: Table, caption: str) -> list[str]:
    """Many numbers turn the page on its side, and still more go on in a further table."""
    level = len(table.header) <= _MOST_LEVEL_HEADS
    points = [
        4
        + max(4 * len(title) * level, *(max(4 * len(e.text), 3.4 * len(e.detail)) for e in column))
        for title, *column in zip(table.header, *table.entries, strict=True)
    ]
    numbers, width = range(table.labels, len(points)), sum(points[table.labels :])
    # Words share what the numbers leave, by the root of their length.
    roots = np.sqrt(points[: table.labels])
    words = [
        rf">{{\raggedright\arraybackslash\hsize={root / roots.mean():.3f}\hsize\hspace{{0pt}}}}X"
        for root in roots
    ]
    lines = [r"{\scriptsize\setlength{\tabcolsep}{2pt}\setlength{\LTcapwidth}{\linewidth}"]
    for part in np.array_split(numbers, math.ceil(width / _SIDEWAYS_POINTS) or 1):
        lines += _long_part(table, caption, words, part.tolist(), level)
        caption = rf"\caption{{{escape(table.title)}, continued}}"
    lines += ["}", *_notes(table)]
    if width + _WORDS_POINTS * table.labels > _UPRIGHT_POINTS:
        lines = [r"\begin{landscape}", *lines, r"\end{landscape}"]
    return [r"% Needs \usepackage{booktabs,graphicx,longtable,pdflscape,xltabular}", *lines]


def _long_part(
    table: Table, caption: str, words: list[str], numbers: list[int], level: bool
) -> list[str]:
    """The label columns, of the types in `words`, and these columns of numbers."""
    labels = range(table.labels)
    titles = [escape(table.header[i]) for i in (*labels, *numbers)]
    if not level:
        titles[table.labels :] = [rf"\rotatebox{{90}}{{{t}}}" for t in titles[table.labels :]]
    head = [r"\toprule", _row(titles), r"\midrule"]
    rows = (
        [*(_wrapped(row[i]) for i in labels), *(_entry(row[i], "r", "tiny") for i in numbers)]
        for row in table.entries
    )
    return [
        r"\begin{xltabular}{\linewidth}{",
        *words,
        "r" * len(numbers) + "}",
        _row([caption]),
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        *(_row(row) + r" \addlinespace[2pt]" for row in rows),
        r"\end{xltabular}",
    ]


def _notes(table: Table) -> list[str]:
    return [rf"\par{{\footnotesize\raggedright {escape(note)}\par}}" for note in table.notes]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _wrapped(entry: TableCell) -> str:
    detail = rf"\newline{{\tiny {escape(entry.detail)}}}" if entry.detail else ""
    return re.sub(
        r"[_+](?=\w)", r"\g<0>\\allowbreak{}", _entry(replace(entry, detail=""), "l") + detail
    )


def _entry(entry: TableCell, side: str, small: str = "scriptsize") -> str:
    text = rf"\textbf{{{escape(entry.text)}}}" if entry.strong else escape(entry.text)
    if not entry.detail:
        return text
    detail = rf"{{\{small} {escape(entry.detail)}}}"
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\\{detail}\end{{tabular}}"
