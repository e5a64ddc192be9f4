"""One HTML page that needs no other file."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from skewbench.render.document import Document


def page(document: Document, pngs: dict[str, bytes]) -> str:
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
