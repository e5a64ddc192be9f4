"""A document's files. The HTML page needs no other file."""

from base64 import b64encode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from skewbench.files import escape_formula
from skewbench.render import latex, markdown
from skewbench.render.document import Document, Figure, Table, TableCell
from skewbench.render.images import images


def document_files(document: Document) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths."""
    files: dict[str, bytes] = {}
    pngs = {}
    for block in document.blocks():
        if isinstance(block, Table):
            files[f"tables/{block.name}.md"] = f"{markdown.table(block)}\n".encode()
            files[f"tables/{block.name}.tex"] = f"{latex.table(block)}\n".encode()
            files[f"tables/{block.name}.csv"] = _csv(block).encode()
        elif isinstance(block, Figure):
            made = images(block)
            files |= {f"figures/{block.name}.{suffix}": data for suffix, data in made.items()}
            pngs[block.name] = made["png"]
    files["report.md"] = markdown.page(document).encode()
    files["report.html"] = _html(document, pngs).encode()
    return files


def pages_only(files: dict[str, bytes]) -> dict[str, bytes]:
    """Without the tables and figures that report.md does not link to."""
    page = files["report.md"].decode()
    return {name: data for name, data in files.items() if "/" not in name or f"]({name})" in page}


def html_page(document: Document) -> str:
    figures = (block for block in document.blocks() if isinstance(block, Figure))
    return _html(document, {figure.name: images(figure)["png"] for figure in figures})


def _html(document: Document, pngs: dict[str, bytes]) -> str:
    environment = Environment(
        loader=PackageLoader("skewbench.render", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    encoded = {name: b64encode(png).decode() for name, png in pngs.items()}
    return environment.get_template("page.html").render(document=document, pngs=encoded)


def _csv(table: Table) -> str:
    """A spreadsheet takes none of its fields for a formula."""
    data = table.data
    if data is None:
        rows = [[*map(_csv_field, row)] for row in table.entries]
        data = pd.DataFrame(rows, columns=list(table.header))
    safe = data.round(6).astype(object).map(escape_formula).rename(columns=escape_formula)
    return safe.to_csv(index=False, lineterminator="\n")


def _csv_field(cell: TableCell) -> str:
    return (f"{cell.text}; {cell.detail}" if cell.detail else cell.text).replace("−", "-")
