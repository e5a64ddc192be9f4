"""From stored results to a report."""

from pathlib import Path

from skewbench.report.heldout.page import heldout_document
from skewbench.report.paper.page import paper_document
from skewbench.report.render.folder import write_document
from skewbench.report.view import View
from skewbench.results.stored import Results


def build_report(results: Results, folder: Path, advice: Path | None = None) -> None:
    """Write report.html, report.md, tables/ and figures/ from results and `compare`'s advice."""
    config = results.provenance["config"]
    if config["preset"] == "compare":
        from skewbench.report.decision.page import build_decision

        build_decision(results, folder, advice)
        return
    compose = paper_document if config["protocol"] == "paper" else heldout_document
    write_document(compose(View(results)), folder)
