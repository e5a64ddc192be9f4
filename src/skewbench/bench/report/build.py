"""From stored results to a report."""

from skewbench.bench.report.appendix import with_glossary
from skewbench.bench.report.heldout.page import heldout_document
from skewbench.bench.report.paper.page import paper_document
from skewbench.bench.report.view import View
from skewbench.evaluate.results import Results
from skewbench.render.files import document_files


def report_files(results: Results) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths."""
    view = View(results)
    compose = paper_document if view.config["protocol"] == "paper" else heldout_document
    return document_files(with_glossary(compose(view)))
