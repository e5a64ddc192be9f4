"""From stored results to a report."""

from pathlib import Path

from skewbench.analysis.results import Results
from skewbench.report.document import Document, Section, Table
from skewbench.report.render.folder import write_document
from skewbench.report.words import number


def build_report(results: Results, folder: Path) -> None:
    """Write report.html, report.md, tables/ and figures/ from the results alone."""
    if results.provenance["config"]["preset"] == "compare":
        from skewbench.report.decision.page import build_decision

        build_decision(results, folder)
        return
    header = ["dataset", "classifier", "method", "metric", "scored_on", "status", "message"]
    rows = [[*row[header], number(row.score)] for _, row in results.summary().iterrows()]
    table = Table("scores", "Every score", [*header, "score"], rows, labels=len(header))
    write_document(Document("skewbench", "", [Section("Scores", [table])]), folder)
