"""The decision first, then the evidence for it."""

from importlib.util import find_spec

from skewbench.api.page.drivers import drivers_blocks
from skewbench.api.page.figures import calibration_figure, curve_figure, scores_figure
from skewbench.api.page.findings import findings
from skewbench.api.page.groups import groups_section
from skewbench.api.page.record import record_section
from skewbench.api.page.tables import (
    classes_table,
    confusion_table,
    gains_table,
    pairs_table,
    thresholds_table,
)
from skewbench.api.page.wording import Wording
from skewbench.errors import missing_package
from skewbench.render.document import (
    Block,
    Code,
    Document,
    Figure,
    Note,
    Paragraph,
    Section,
)
from skewbench.render.words import count

_TERMS = (
    "A pair is a classifier with a remedy for imbalance. Held-out rows were scored by a model that "
    "had not learned from them."
)


def decision_document(wording: Wording) -> Document:
    about = wording.about
    opening: list[Block] = [
        Paragraph(wording.headline(), lead=True),
        *(Note(f"Warning: {warning}") for warning in wording.warnings()),
        *map(Paragraph, findings(wording)),
        Paragraph(_TERMS),
        *([classes_table(wording), confusion_table(wording)] if wording.classes else []),
        *gains_table(wording),
        *curve_figure(wording),
    ]
    evidence: list[Block] = [
        pairs_table(wording),
        scores_figure(wording),
    ]
    sections = [
        Section("Decision", opening),
        Section("By group", groups_section(wording)),
        Section("What drives the score", drivers_blocks(wording)),
        Section("The model", _model(wording)),
        Section("The comparison", evidence),
        Section("Validation record", record_section(wording)),
    ]
    if find_spec("matplotlib") is None:  # as in skewbench-core
        sections = [Section(part.title, list(map(_undrawn, part.blocks))) for part in sections]
    target = f" in {about['target']!r}" if "target" in about else ""
    subtitle = (
        f"{count(about['rows'], 'row')} and {count(about['features'], 'column')} to predict from; "
        f"{wording.shares()}{target}."
    )
    return Document(about["title"], subtitle, sections)


def _undrawn(block: Block) -> Block:
    if not isinstance(block, Figure):
        return block
    return Note(f"The figure “{block.title}” is left out. {missing_package('matplotlib')}")


def _model(wording: Wording) -> list[Block]:
    decision, rows = wording.decision, wording.decision.fitted_rows or wording.about["rows"]
    whole = "all rows" if rows == wording.about["rows"] else f"a random {count(rows, 'row')}"
    if decision.guarantee:
        whole = f"{count(rows, 'row')}, without those held back"
    text = f"The final model is {wording.name(decision.chosen)}, tuned and fitted on {whole}"
    if "ratio" in decision.setting:
        text += (
            f", with the largest class at {float(decision.setting['ratio']):g} times the smallest"
        )
    if decision.kept is not None:
        text += f"; its sampling draws {count(decision.kept, 'row')} of them"
    text += f". {wording.rule()}"
    top = (wording.metric.review and wording.metric.review.quota) or 200
    past = " --history EARLIER_ROWS" if decision.history and decision.history.features else ""
    use = Code(
        f"skewbench predict THIS_FOLDER NEW_FILE{past} --top {top} --reasons 3 --out scored.csv\n"
        f"skewbench check THIS_FOLDER NEW_FILE{past}"
    )
    blocks: list[Block] = [Paragraph(text), *map(Paragraph, wording.history()), use]
    blocks += [] if wording.classes else [thresholds_table(wording)]
    return [*blocks, calibration_figure(wording)]
