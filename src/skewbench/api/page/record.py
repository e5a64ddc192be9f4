"""The section that a validator can file: data, folds, what was left out, limits and versions."""

from skewbench.api.page.wording import Wording
from skewbench.data.files.features import set_aside_notes
from skewbench.render.document import Block, Bullets, Table
from skewbench.render.words import count, listed, number

_SPLITS = {
    "class": "Each has an equal share of each class.",
    "group": "Related rows are never on both sides of one.",
    "time": "Each learns only from earlier rows, so the earliest period is never tested.",
}
_LIBRARIES = (
    *("scikit-learn", "imbalanced-learn", "lightgbm", "numpy", "scipy", "pandas", "pyarrow"),
)


def record_section(wording: Wording) -> list[Block]:
    return [
        Bullets(_data(wording), "Data"),
        *_columns_table(wording),
        _folds_table(wording),
        Bullets(_left_out(wording) or ["Nothing."], "Left out"),
        Bullets(_choice(wording), "How the pair was chosen"),
        Bullets(_limits(wording), "Limits"),
        Bullets(_versions(wording), "Versions"),
    ]


def _data(wording: Wording) -> list[str]:
    about = wording.about
    files = [f"{name}, with SHA-256 {checksum}." for name, checksum in about["checksums"].items()]
    span = f" from {about['span']}" if about.get("span") else ""
    left_out = _set_aside(wording)
    return [
        *(files or ["A table in memory, which has no checksum."]),
        f"{count(about['rows'], 'labelled row')}{span}; {wording.shares()}.",
        *(note for note in about["notes"] if note not in left_out),
    ]


def _columns_table(wording: Wording) -> list[Table]:
    rows = [
        [name, column["kind"], column.get("reason", ""), f"{column['missing']:,}"]
        for name, column in wording.about["details"].get("columns", {}).items()
    ]
    header = ["Column", "Read as", "Set aside as", "Missing"]
    table = Table("columns", "How each column was read", header, rows, labels=3, folded=True)
    return [table] if rows else []


def _folds_table(wording: Wording) -> Table:
    chosen = wording.decision.chosen
    results = wording.results.rows
    own = results[(results.classifier == chosen.classifier) & (results.method == chosen.method)]
    folds = wording.about.get("folds", [])  # older folders lack them
    columns = {
        "Fold": [str(run + 1) for run in own.run],
        "Period tested": [fold["span"] for fold in folds if fold["span"]],
        "Training rows": [f"{rows:,.0f}" for rows in own.n_train],
        "Test rows": [f"{rows:,.0f}" for rows in own.n_scored],
        "Of the rarest class" if wording.classes else "Positives": [
            f"{fold['positives']:,}" for fold in folds
        ],
        "ROC AUC": list(map(number, own.roc_auc)),
        "Score by the goal": list(map(number, chosen.scores)),
    }
    columns = {title: cells for title, cells in columns.items() if cells}
    inner = wording.results.provenance["config"]["inner_folds"]
    return Table(
        "folds",
        "Folds",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        f"All pairs share them, and the scores are the chosen pair's. "
        f"{_SPLITS[wording.about['split_by']]}",
        [
            *wording.folds_reason(),
            "Preprocessing, settings, calibration and thresholds are learned inside each fold's "
            f"training rows, on {inner} inner folds.",
        ],
    )


def _set_aside(wording: Wording) -> list[str]:
    return set_aside_notes(wording.about["details"].get("ignored", {}))


def _left_out(wording: Wording) -> list[str]:
    about = wording.about
    labelled = about["rows"]
    rows = {
        "of everything": about["details"].get("table_rows", labelled) - labelled,
        "of the comparison": labelled - about.get("compared_rows", labelled),
    }
    if wording.decision.guarantee:
        rows["of the final fit"] = labelled - (wording.decision.fitted_rows or labelled)
    sizes = listed(f"{size:,} are left out {stage}" for stage, size in rows.items() if size)
    return [
        *([f"Of the rows, {sizes}, for the reasons under Data."] if sizes else []),
        *_set_aside(wording),
        *(line.removeprefix("Left out: ") for line in wording.omissions()),
    ]


def _choice(wording: Wording) -> list[str]:
    return [
        "RareEventClassifier is recommended unless another pair has both a higher score and a "
        "clearly lower log loss. Where it is not run or does not qualify, the best mean score "
        "wins.",
        "Either gives way to a simpler pair that is shown to lose little: at most 2% of its lead "
        "over no skill, at the far end of the 95% interval. Logistic regression is simpler than a "
        "booster, and no remedy is simpler than weights, undersampling and SMOTE, in that order. "
        "Ensembles and searches come last.",
        "To beat no skill, a pair must score above the best rule that ignores the columns, and its "
        "held-out scores must follow the labels more than luck would among "
        f"{count(len(wording.decision.pairs), 'pair')}.",
        "Intervals over folds have Nadeau and Bengio's correction, as folds share training rows.",
    ]


def _limits(wording: Wording) -> list[str]:
    decision = wording.decision
    limits = [
        "All figures hold for new rows only as far as those resemble this table, and take its "
        "labels as true. skewbench check tests new rows against them.",
        "Held-out figures are those of the folds' models. The stored model was fitted once more, "
        "on more rows, and "
        + ("tested only on the held-back rows." if decision.guarantee else "has had no test."),
    ]
    if len(decision.pairs) > 1:
        limits.append(
            "The pair was chosen on the folds that its score comes from, which flatters that a "
            "little."
        )
    if wording.about["split_by"] != "time":
        limits.append("No fold goes forward in time, so nothing here shows how fast it ages.")
    if not decision.by:
        limits.append("Nothing is reported by group, such as sex or region; --by adds that.")
    if warnings := wording.warnings():
        limits.append(f"The decision comes with {count(len(warnings), 'warning')}, at the top.")
    return limits


def _versions(wording: Wording) -> list[str]:
    provenance = wording.results.provenance
    estimator = wording.classifier_entry(wording.decision.chosen.classifier)
    libraries = listed(
        f"{name} {version}"
        for name, version in provenance["packages"].items()
        if name in _LIBRARIES or name.removesuffix("-cpu") in estimator.get("estimator", "").lower()
    )
    return [
        f"skewbench {provenance['skewbench']} on Python {provenance['python']}, with {libraries}. "
        "provenance.json lists the others.",
        f"The seed is {provenance['config']['seed']}, and the goal is {wording.metric.name}.",
    ]
