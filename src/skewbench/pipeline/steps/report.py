"""Put the drawn page in its place."""

from pathlib import Path

from skewbench.files import write_text
from skewbench.report.render.folder import remove_others


def report(pages: Path, html: Path, markdown: Path) -> None:
    remove_others(html.parent, {path.relative_to(pages).as_posix() for path in pages.glob("*/*")})
    for path in (markdown, html):
        write_text(path, (pages / path.name).read_bytes().decode())
