"""From stored results to a report."""

from skewbench.bench.report.field.page import field_document
from skewbench.bench.report.glossary import with_glossary
from skewbench.bench.report.heldout.page import heldout_document
from skewbench.bench.report.paper.page import paper_document
from skewbench.bench.report.view import View
from skewbench.evaluate.classifiers import OWN
from skewbench.evaluate.results import Results
from skewbench.render.files import document_files


def report_files(results: Results) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths."""
    config = results.provenance["config"]
    # A method with its own model can be ranked only against whole pairs.
    whole = config["preset"] == "field" or (results.rows.classifier == OWN).any()
    heldout = field_document if whole else heldout_document
    compose = paper_document if config["protocol"] == "paper" else heldout
    return document_files(with_glossary(compose(View(results))))
