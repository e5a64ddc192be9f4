"""GitHub-flavoured Markdown."""

import re
from urllib.parse import quote

from skewbench.render.document import (
    Block,
    Bullets,
    Code,
    Document,
    Figure,
    Link,
    Note,
    Paragraph,
    Table,
    TableCell,
)

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?=\s|-|$)")


def escape(text: str) -> str:
    r"""Keep text from being read as markup.

    >>> print(escape("a|b <i> tu_plus _x_"))
    a\|b \<i\> tu_plus \_x\_
    """
    return _LIST_MARK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def page(document: Document) -> str:
    parts = [f"# {escape(document.title)}", escape(document.subtitle)]
    for section in document.filled:
        parts += [f"## {escape(section.title)}", *map(_block, section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def table(table: Table) -> str:
    rules = [":--" if i < table.labels else "--:" for i in range(len(table.header))]
    lines = [[*map(escape, table.header)], rules, *([*map(_cell, row)] for row in table.entries)]
    parts = [
        f"**{escape(table.title)}.** {escape(table.caption)}".rstrip(),
        "\n".join(f"| {' | '.join(line)} |" for line in lines),
        _bullets(Bullets(table.notes)),
    ]
    return "\n\n".join(filter(None, parts))


def _cell(cell: TableCell) -> str:
    text = f"**{escape(cell.text)}**" if cell.strong and cell.text else escape(cell.text)
    return f"{text}<br><sub>{escape(cell.detail)}</sub>" if cell.detail else text


def _bullets(bullets: Bullets) -> str:
    return "\n".join(f"- {escape(item)}" for item in bullets.items)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return escape(block.text)
        case Note():
            return f"> {escape(block.text)}"
        case Bullets(title=title) if title:
            return f"**{escape(title)}.**\n\n{_bullets(block)}"
        case Bullets():
            return _bullets(block)
        case Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            return f"{fence}\n{block.text}\n{fence}"
        case Link():
            return f"[{escape(block.text)}]({quote(block.folder)}/report.md)"
        case Table(folded=True):
            return f"**{escape(block.title)}:** [the table](tables/{block.name}.md)."
        case Table():
            return table(block)
        case Figure():
            title = escape(block.title)
            return f"![{title}](figures/{block.name}.png)\n\n**{title}.** {escape(block.caption)}"
