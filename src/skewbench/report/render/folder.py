"""Write a document's files."""

from collections.abc import Collection
from pathlib import Path

from skewbench.files import atomic, write_text
from skewbench.report.document import Document, Figure, Table
from skewbench.report.render import html, latex, markdown, spreadsheet
from skewbench.report.render.images import images

_OURS = {"tables": (".md", ".csv", ".tex"), "figures": (".png", ".pdf")}


def write_document(document: Document, folder: Path) -> None:
    """Write report.html, report.md, tables/ and figures/, and remove stale tables and figures."""
    files: dict[str, bytes] = {}
    pngs = {}
    for block in document.blocks():
        if isinstance(block, Table):
            files[f"tables/{block.name}.md"] = f"{markdown.table(block)}\n".encode()
            files[f"tables/{block.name}.tex"] = f"{latex.table(block)}\n".encode()
            files[f"tables/{block.name}.csv"] = spreadsheet.table(block).encode()
        elif isinstance(block, Figure):
            made = images(block)
            files |= {f"figures/{block.name}.{suffix}": data for suffix, data in made.items()}
            pngs[block.name] = made["png"]
    remove_others(folder, files.keys())
    for name, data in files.items():
        with atomic(folder / name) as temporary:
            temporary.write_bytes(data)
    write_text(folder / "report.md", markdown.page(document))
    write_text(folder / "report.html", html.page(document, pngs))


def page_of(document: Document) -> str:
    figures = (block for block in document.blocks() if isinstance(block, Figure))
    return html.page(document, {figure.name: images(figure)["png"] for figure in figures})


def remove_others(folder: Path, current: Collection[str]) -> None:
    """Remove the tables and figures of earlier reports."""
    for name, suffixes in _OURS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for path in (folder / name).iterdir():
            if path.is_file() and path.suffix in suffixes and f"{name}/{path.name}" not in current:
                path.unlink()
