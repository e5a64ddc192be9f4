"""LaTeX tables. The first line of each names the packages that it needs."""

from collections.abc import Iterable
from dataclasses import replace

from skewbench.report.document import Entry, Table

_MOST_LINES, _MOST_LEVEL_HEADS, _LONGEST, _PROSE = 36, 7, 24, 80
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
    notes = [rf"\par{{\footnotesize\raggedright {escape(note)}\par}}" for note in table.notes]
    height = sum(1 + any(entry.detail for entry in row) for row in table.entries)
    if height > _MOST_LINES or any(len(e.text) > _PROSE for row in table.entries for e in row):
        return "\n".join([*_long(table, caption), *notes])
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
        *notes,
        r"\end{table}",
    ]
    return "\n".join(lines)


def _long(table: Table, caption: str) -> list[str]:
    """Columns share the width by their lengths. Words wrap, and a number shrinks if it must."""
    sizes = [
        min(max(max(len(e.text), 0.8 * len(e.detail), 4) for e in column), _LONGEST)
        for column in zip(*table.entries, strict=True)
    ]
    widths = [rf"\dimexpr{0.995 * size / sum(sizes):.4f}\linewidth-4pt\relax" for size in sizes]
    words = [rf">{{\raggedright\arraybackslash\hspace{{0pt}}}}p{{{width}}}" for width in widths]
    fixed = [f"w{{r}}{{{width}}}" for width in widths]
    numbers = [
        rf">{{\adjustbox{{max width={width},right={width}}}\bgroup}}r<{{\egroup}}"
        for width in widths
    ]
    split, titles = table.labels, [escape(title) for title in table.header]
    if len(titles) > _MOST_LEVEL_HEADS:
        titles[split:] = [
            rf"\multicolumn{{1}}{{{column}}}{{\rotatebox{{90}}{{{title}}}}}"
            for column, title in zip(fixed[split:], titles[split:], strict=True)
        ]
    head = [r"\toprule", _row(titles), r"\midrule"]
    return [
        r"% Needs \usepackage{booktabs,adjustbox,array,longtable}",
        r"{\scriptsize\setlength{\tabcolsep}{2pt}\setlength{\LTcapwidth}{\linewidth}",
        r"\begin{longtable}{",
        *words[:split],
        *numbers[split:],
        "}",
        _row([caption]),
        *head,
        r"\endfirsthead",
        *head,
        r"\endhead",
        r"\bottomrule",
        r"\endfoot",
        *(
            _row([*map(_wrapped, row[:split]), *(_entry(entry, "r") for entry in row[split:])])
            for row in table.entries
        ),
        r"\end{longtable}}",
    ]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _wrapped(entry: Entry) -> str:
    detail = rf"\newline{{\scriptsize {escape(entry.detail)}}}" if entry.detail else ""
    return (_entry(replace(entry, detail=""), "l") + detail).replace(r"\_", r"\_\allowbreak{}")


def _entry(entry: Entry, side: str) -> str:
    text = rf"\textbf{{{escape(entry.text)}}}" if entry.strong else escape(entry.text)
    if not entry.detail:
        return text
    detail = rf"{{\scriptsize {escape(entry.detail)}}}"
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\\{detail}\end{{tabular}}"
