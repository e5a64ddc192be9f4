"""Table 2, which describes the data sets, and the choice of classifier."""

from typing import Any

from skewbench.bench.report.paper.cells import REAL, say
from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.classifiers import CLASSIFIERS, SELECTED
from skewbench.evaluate.records import label
from skewbench.render.document import Block, Section, Table, TableCell
from skewbench.render.words import BLANK, listed, number, signed

# The paper's Table 2: attributes, examples, the minority's percentage, metric and classifier.
_PUBLISHED = {
    "vehicle": (18, 846, 25.65, "G-mean", "RBF SVM"),
    "page_blocks": (10, 5472, 10.21, "MCC", "MLP"),
    "credit_fraud": (28, 284_807, 0.17, "PR area", "decision tree"),
    "sms_spam": (8749, 5574, 13.41, "F0.5", "logistic regression"),
    "retinopathy": (262_144, 17_563, 26.52, "ROC AUC", "CNN"),
}
_UNLIKE = ("sms_spam", "retinopathy")  # their columns are not what the paper counts
_COLUMN_NOTES = {
    "credit_fraud": "Credit fraud has 28 principal components, and the amount.",
    "sms_spam": "SMS spam has one column of text; the paper counts its terms.",
    "retinopathy": say("retinopathy_columns"),
}


def setup_section(view: View) -> Section:
    return Section("Data sets and classifiers", [*_table2(view), *_selection(view)])


def _table2(view: View) -> list[Block]:
    names = [name for name in REAL if name in view.datasets]
    rows = []
    for name in names:
        facts = view.datasets[name]
        tasks = [t for t in view.tasks if t.dataset == name]
        features, examples, share, metric, classifier = _PUBLISHED[name]
        ours = 100 * facts["positives"] / facts["rows"] if "rows" in facts else None
        rows.append(
            [
                TableCell(view.dataset(name)),
                TableCell(listed(map(view.metric, tasks)), f"paper: {metric}"),
                TableCell(listed(map(view.classifier, tasks)), f"paper: {classifier}"),
                _fact(facts.get("features"), features, 0, alike=name not in _UNLIKE),
                _fact(facts.get("rows"), examples, 0),
                _fact(ours, share, 2),
            ]
        )
    header = ["Data set", "Metric", "Classifier", "Columns", "Rows", "Positive, %"]
    caption = say("table2")
    notes = [note for name, note in _COLUMN_NOTES.items() if name in names]
    table = Table("table2", "Table 2: the real data sets", header, rows, caption, notes, labels=3)
    return [table] if rows else []


def _fact(ours: float | None, value: float, digits: int, *, alike: bool = True) -> TableCell:
    if ours is None or not alike:
        return TableCell(number(ours, digits), f"paper {number(value, digits)}")
    return TableCell(
        number(ours, digits), f"{number(value, digits)} ({signed(ours - value, digits)})"
    )


def _selection(view: View) -> list[Block]:
    selections = view.results.details["selection"]
    rows = []
    candidates = []
    notes = []
    for task in {task[:2]: task for task in view.tasks}.values():
        selection = selections.get(f"{task.dataset}/{SELECTED}")
        if not selection or not selection["splits"]:
            continue
        table = selection["splits"][0]
        task = task._replace(metric=selection["metric"])
        name = TableCell(view.dataset(task.dataset), view.metric(task))
        if "error" in table[0]:
            notes.append(f"{name.text}: {table[0]['error']}")
            rows.append(
                [
                    name,
                    TableCell(view.classifier(task)),
                    TableCell("failed"),
                    *[TableCell(BLANK)] * 3,
                ]
            )
            continue
        used, score = _pinned(view, task, table)
        trained = TableCell(number(view.scores(task).get("org")))
        rows.append([name, used, _candidate(table[0]), trained, _score(score), _score(table[0])])
        if sizes := _subsamples(table):
            notes.append(f"{name.text}: a subsample of each training fold was used, of {sizes}.")
        candidates += [
            [
                name,
                _candidate(row),
                TableCell(row["message"]),
                TableCell(f"{row['rows']:,}"),
                _score(row),
            ]
            for row in table
            if row is next(other for other in table if other["classifier"] == row["classifier"])
        ]
    if not rows:
        return []
    header = ["Data set", "Classifier used", "Cross-validated choice"]
    header += ["Used: training score", "Used: cross-validated", "Choice: cross-validated"]
    caption = say("selection")
    unique = [list(row) for row in dict.fromkeys(map(tuple, candidates))]
    columns = ["Data set", "Candidate", "Remark", "Rows fitted", "Cross-validated"]
    title = "Each candidate at its best setting"
    return [
        Table("selection", "Classifier selection", header, rows, caption, sorted(set(notes)), 3),
        Table("selection_candidates", title, columns, unique, labels=3, folded=True),
    ]


def _pinned(view: View, task: TaskKey, table: list[dict[str, Any]]) -> tuple[TableCell, Any]:
    """The classifier in use, and its row of a selection if it has one."""
    key = f"{task.dataset}/{task.classifier}"
    title = view.classifier(task)
    if own := view.results.details["selection"].get(key):
        best = own["splits"][0][0]
        return TableCell(title, label(best.get("setting", {}))), best if "spread" in best else None
    entry = view.provenance["classifiers"].get(key, {})
    for row in table:
        if (row["estimator"], row["params"]) == (entry.get("estimator"), entry.get("params")):
            return TableCell(title, label(row["setting"])), row
    return TableCell(title, label(entry.get("params", {}))), None


def _candidate(row: dict[str, Any]) -> TableCell:
    return TableCell(_title(row), label(row["setting"]))


def _title(row: dict[str, Any]) -> str:
    return str(CLASSIFIERS[row["classifier"]].title)


def _score(row: dict[str, Any] | None) -> TableCell:
    if row is None or row["score"] is None:
        return TableCell(BLANK)
    return TableCell(
        number(row["score"]),
        f"± {number(row['spread'])}" + (", subsample" if row["subsampled"] else ""),
    )


def _subsamples(table: list[dict[str, Any]]) -> str:
    sizes: dict[int, set[str]] = {}
    for row in table:
        if row["subsampled"]:
            sizes.setdefault(row["rows"], set()).add(_title(row))
    return "; ".join(f"{n:,} rows for {listed(sorted(sizes[n]))}" for n in sorted(sizes))
