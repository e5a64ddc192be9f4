"""From stored results to a report."""

from pathlib import Path

from skewbench.config.classifiers import OWN
from skewbench.report.field.page import field_document
from skewbench.report.glossary import with_glossary
from skewbench.report.heldout.page import heldout_document
from skewbench.report.paper.page import paper_document
from skewbench.report.render.folder import write_document
from skewbench.report.view import View
from skewbench.results.stored import Results


def build_report(results: Results, folder: Path, advice: Path | None = None) -> None:
    """Write report.html, report.md, tables/ and figures/ from results and `compare`'s advice."""
    config = results.provenance["config"]
    if config["preset"] == "compare":
        from skewbench.report.decision.page import stored_decision

        write_document(stored_decision(results, advice or folder), folder)
        return
    # A method with its own model can be ranked only against whole pairs.
    whole = config["preset"] == "field" or (results.rows.classifier == OWN).any()
    heldout = field_document if whole else heldout_document
    compose = paper_document if config["protocol"] == "paper" else heldout
    write_document(with_glossary(compose(View(results))), folder)
