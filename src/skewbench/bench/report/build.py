"""From stored results to a report, and from several to one page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from skewbench.bench.report.appendix import with_glossary
from skewbench.bench.report.design import design_section
from skewbench.bench.report.events import events_document, has_ablation
from skewbench.bench.report.heldout.page import heldout_document, leading_sections
from skewbench.bench.report.paper.page import paper_document
from skewbench.bench.report.view import View
from skewbench.bench.settings import LEADERBOARD
from skewbench.evaluate.results import Results
from skewbench.render.document import Block, Document, Figure, Link, Section, Table
from skewbench.render.files import document_files
from skewbench.render.words import count

MOST_OPEN_ROWS = 12  # of a table that another report lends


def report_files(results: Results, leaderboard: Results | None = None) -> dict[str, bytes]:
    """report.html, report.md, and the files under tables/ and figures/, by their paths.

    The opening of a `leaderboard`, whose own report is in the folder of that name, ends the paper's
    tables.
    """
    view = View(results)
    if leaderboard and view.config["protocol"] == "paper":
        sections = _excerpt(View(leaderboard), LEADERBOARD, prefix=LEADERBOARD)
        document = paper_document(view, [block for part in sections for block in part.blocks])
    else:
        document = _document(view)
    return document_files(with_glossary(document))


def stored_leaderboard(results: Results, folder: Path) -> Results | None:
    """The held-out run that belongs to these results, if they have one and it is at hand."""
    inner = folder / LEADERBOARD
    has_one = results.provenance["config"].get("leaderboard") and (inner / "results.csv").exists()
    return Results.load(inner) if has_one else None


def joined_files(reports: Mapping[str, Results]) -> dict[str, bytes]:
    """One page with each report's findings, in this order. A key is the path to its folder."""
    views = {folder: View(results) for folder, results in reports.items()}
    sections = [
        section
        for place, (folder, view) in enumerate(views.items(), start=1)
        for section in _excerpt(view, folder, prefix=str(place), folded=place > 1)
    ]
    sections.append(design_section(list(views.values())))
    subtitle = (
        f"The findings of {count(len(views), 'report')}. Each has models and data sets of its own, "
        "so ranks compare only within a section. The built-in rivals include no tabular "
        "foundation model."
    )
    return document_files(with_glossary(Document("The leaderboard", subtitle, sections)))


def _document(view: View) -> Document:
    if view.config["protocol"] == "paper":
        return paper_document(view)
    return events_document(view) if _is_about_history(view) else heldout_document(view)


def _is_about_history(view: View) -> bool:
    return has_ablation(view) and not view.rescored


def _excerpt(view: View, folder: str, prefix: str, *, folded: bool = False) -> list[Section]:
    """A report's findings, each with a link to it.

    `prefix` keeps their files' names apart, and `folded` applies to long tables.
    """
    if view.config["protocol"] == "paper" or _is_about_history(view):
        document = _document(view)
        sections = [Section(document.title, document.sections[0].blocks)]
    else:
        sections = leading_sections(view)

    def lent(block: Block) -> Block:
        if isinstance(block, Table):
            block = replace(block, folded=folded and len(block.rows) > MOST_OPEN_ROWS)
        if isinstance(block, Table | Figure):
            return replace(block, name=f"{prefix}-{block.name}")
        return block

    link = Link("The full report, with every score and how it was made", folder)
    return [Section(part.title, [*map(lent, part.blocks), link]) for part in sections]
