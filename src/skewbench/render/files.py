"""A document's files."""

from skewbench.render import html, latex, markdown, spreadsheet
from skewbench.render.document import Document, Figure, Table
from skewbench.render.images import images


def document_files(document: Document) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths."""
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
    files["report.md"] = markdown.page(document).encode()
    files["report.html"] = html.page(document, pngs).encode()
    return files


def html_page(document: Document) -> str:
    figures = (block for block in document.blocks() if isinstance(block, Figure))
    return html.page(document, {figure.name: images(figure)["png"] for figure in figures})
