"""The decision first, then the evidence for it."""

from importlib.util import find_spec

from skewbench.api.page.drivers import drivers_blocks
from skewbench.api.page.figures import calibration_figure, curve_figure, scores_figure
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
    Bullets,
    Code,
    Document,
    Figure,
    Note,
    Paragraph,
    Section,
    Table,
)
from skewbench.render.words import count

_SPLITS = {
    "class": "with equal shares of each class",
    "group": "with each group in one fold",
    "time": "each trained only on earlier rows; the earliest period is never tested",
}


def decision_document(wording: Wording) -> Document:
    about = wording.about
    opening: list[Block] = [
        Paragraph(wording.headline(), lead=True),
        *(Note(f"Warning: {warning}") for warning in wording.warnings()),
        *map(Paragraph, wording.findings()),
        *([classes_table(wording), confusion_table(wording)] if wording.classes else []),
        *gains_table(wording),
        *curve_figure(wording),
    ]
    evidence: list[Block] = [
        pairs_table(wording),
        *map(Note, wording.omissions()),
        scores_figure(wording),
    ]
    sections = [
        Section("Decision", opening),
        Section("What drives the score", drivers_blocks(wording)),
        Section("The model", _model(wording)),
        Section("The comparison", evidence),
        Section("The table", _file(wording)),
        Section("How this was judged", [Bullets(_rules(wording))]),
    ]
    if find_spec("matplotlib") is None:  # as in skewbench-core
        sections = [Section(part.title, list(map(_undrawn, part.blocks))) for part in sections]
    subtitle = (
        f"{count(about['rows'], 'row')} and {count(about['features'], 'column')} to predict from; "
        f"{wording.shares()}."
    )
    return Document(about["title"], subtitle, sections)


def _undrawn(block: Block) -> Block:
    if not isinstance(block, Figure):
        return block
    return Note(f"The figure “{block.title}” is left out. {missing_package('matplotlib')}")


def _model(wording: Wording) -> list[Block]:
    decision, rows = wording.decision, wording.decision.fitted_rows or wording.about["rows"]
    whole = "all rows" if rows == wording.about["rows"] else f"a random {count(rows, 'row')}"
    text = f"The final model is {wording.name(decision.chosen)}, tuned and fitted on {whole}"
    if "ratio" in decision.setting:
        text += (
            f", with the largest class at {float(decision.setting['ratio']):g} times the smallest"
        )
    if decision.kept is not None:
        text += f"; it keeps {count(decision.kept, 'row')}"
    text += f". {wording.rule()}"
    top = (wording.metric.review and wording.metric.review.quota) or 200
    use = Code(
        f"skewbench predict THIS_FOLDER NEW_FILE --top {top} --reasons 3 --out scored.csv\n"
        "skewbench check THIS_FOLDER NEW_FILE"
    )
    blocks: list[Block] = [Paragraph(text), use]
    blocks += [] if wording.classes else [thresholds_table(wording)]
    return [*blocks, calibration_figure(wording)]


def _file(wording: Wording) -> list[Block]:
    about = wording.about
    blocks: list[Block] = [Bullets(about["notes"])] if about["notes"] else []
    rows = [
        [name, column["kind"], column.get("reason", ""), f"{column['missing']:,}"]
        for name, column in about["details"].get("columns", {}).items()
    ]
    header = ["Column", "Read as", "Set aside as", "Missing"]
    table = Table("columns", "How each column was read", header, rows, labels=3, folded=True)
    return [*blocks, table] if rows else blocks


def _rules(wording: Wording) -> list[str]:
    config = wording.results.provenance["config"]
    return [
        f"Scores come from {len(wording.decision.chosen.scores)} held-out folds, "
        f"{_SPLITS[wording.about['split_by']]}. All pairs share them. Preprocessing, class ratios "
        f"(up to {config['grid_size']} tried) and thresholds are learned inside the training "
        f"rows, on {config['inner_folds']} inner folds.",
        "RareEventClassifier is recommended unless another pair has both a higher score and a "
        "clearly lower log loss. Where it is not run or does not qualify, the best mean score "
        "wins. Either gives way to a simpler pair that is shown to lose little: at most 2% of "
        "its lead over no skill, at the far end of the 95% "
        "interval. Logistic regression is simpler than a booster, and no remedy is simpler than "
        "weights, undersampling and SMOTE, in that order. Ensembles and searches come last.",
        "Intervals over folds have Nadeau and Bengio's correction, as folds share training rows.",
        "To beat no skill, a pair must score above the best rule that ignores the columns, and its "
        "held-out scores must follow the labels more than luck would among "
        f"{count(len(wording.decision.pairs), 'pair')}.",
        "The pair was chosen on the same folds that its counts and score come from, which flatters "
        "them a little. All figures hold for new rows only as far as those resemble this file.",
    ]
