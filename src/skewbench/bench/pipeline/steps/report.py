"""Put the drawn page in its place."""

from pathlib import Path

from skewbench.files import write_text


def report(pages: Path, html: Path, markdown: Path) -> None:
    for path in (markdown, html):
        write_text(path, (pages / path.name).read_bytes().decode())
