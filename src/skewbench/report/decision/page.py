"""The decision first, then the evidence for it."""

from pathlib import Path

from skewbench.advice.decision import FOLDER, Decision
from skewbench.report.decision.figures import calibration_figure, scores_figure
from skewbench.report.decision.tables import pairs_table, thresholds_table
from skewbench.report.decision.wording import Wording, percent
from skewbench.report.document import (
    Block,
    Bullets,
    Code,
    Document,
    Note,
    Paragraph,
    Section,
    Table,
)
from skewbench.report.render.folder import write_document
from skewbench.report.words import count
from skewbench.results.stored import Results

_SPLITS = {
    "class": "with equal shares of positives",
    "group": "with each group in one fold",
    "time": "each trained only on earlier rows; the earliest period is never tested",
}


def build_decision(results: Results, folder: Path, advice: Path | None = None) -> None:
    """Write the pages, tables/ and figures/, by default from the advice in `folder`."""
    wording = Wording(Decision.load(advice or folder / FOLDER), results)
    about = wording.about
    opening: list[Block] = [
        Paragraph(wording.headline(), lead=True),
        *(Note(f"Warning: {warning}") for warning in wording.warnings()),
        *map(Paragraph, wording.findings()),
        thresholds_table(wording),
    ]
    evidence: list[Block] = [
        pairs_table(wording),
        *map(Note, wording.omissions()),
        scores_figure(wording),
    ]
    sections = [
        Section("Decision", opening),
        Section("The comparison", evidence),
        Section("The model", _model(wording)),
        Section("The file", _file(wording)),
        Section("How this was judged", [Bullets(_rules(wording))]),
    ]
    subtitle = (
        f"{count(about['rows'], 'row')} and {count(about['features'], 'column')} to predict from; "
        f"{about['positives']:,} rows ({percent(about['positives'] / about['rows'])}) are "
        f"{about['labels'][1]!r}."
    )
    write_document(Document(about["title"], subtitle, sections), folder)


def _model(wording: Wording) -> list[Block]:
    decision = wording.decision
    text = f"The final model is {wording.name(decision.chosen)}, tuned and fitted on the whole file"
    if "ratio" in decision.setting:
        text += f", with the larger class at {decision.setting['ratio']:g} times the smaller"
    if decision.kept is not None:
        text += f"; it keeps {count(decision.kept, 'row')}"
    text += (
        ". Its probabilities are calibrated on out-of-fold scores, for rows with this file's "
        f"share of positives. It flags those above {decision.threshold:.3g}."
    )
    use = Code("skewbench predict THIS_FOLDER NEW_FILE --out scored.csv")
    return [Paragraph(text), *([use] if decision.stored else []), calibration_figure(wording)]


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
        f"rows, on {config['inner_folds']} inner folds. A search gets up to "
        f"{config['max_fits']:,} fits.",
        "The choice is the simplest pair that is not clearly worse than the best. Logistic "
        "regression is simpler than boosting; with one classifier, no resampling is simpler than "
        "weights, undersampling and SMOTE, in that order. Searches and ensembles come last. A "
        "tuned threshold is as simple as the default one, so there the higher score decides.",
        "Clearly worse means a one-sided paired t-test at 5%, with Nadeau and Bengio's correction. "
        "With so few folds, not clearly worse is weaker than equal.",
        "To beat no skill, a pair must pass that test against the best rule that ignores the "
        "columns, and its held-out scores must follow the labels more than luck would among "
        f"{count(len(wording.decision.pairs), 'pair')}.",
        "The pair was chosen on the same folds that its figures come from, which flatters them a "
        "little. They hold for new rows only as far as those resemble this file.",
    ]
