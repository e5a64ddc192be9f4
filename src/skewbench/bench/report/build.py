"""From stored results to a report."""

from skewbench.bench.report.appendix import with_glossary
from skewbench.bench.report.events import events_document, has_ablation
from skewbench.bench.report.heldout.page import heldout_document
from skewbench.bench.report.paper.page import paper_document
from skewbench.bench.report.view import View
from skewbench.evaluate.results import Results
from skewbench.render.files import document_files


def report_files(results: Results) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths."""
    view = View(results)
    if view.config["protocol"] == "paper":
        document = paper_document(view)
    else:
        document = events_document(view) if has_ablation(view) else heldout_document(view)
    return document_files(with_glossary(document))
