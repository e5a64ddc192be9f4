"""Tables 3 to 5, on the paper's real data sets, and the methods that it does not have."""

from collections.abc import Sequence

from skewbench.bench.report.paper.cells import (
    REAL,
    TRAINING,
    flagged,
    notes_for,
    published,
    say,
    score_table,
)
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Note, Section, Table, TableCell
from skewbench.render.words import listed, number

SAMPLERS = ("org", "rus", "nearmiss", "cluster", "tomek", "allknn", "smote", "adasyn", "tu")
LEARNERS = ("cost_sensitive", "easy_ensemble", "balance_cascade", "eus", "rl")
COMBINED = ("smote_tu", "adasyn_tu")
_AREAS = ("auprc_trapezoid", "average_precision")


def real_tasks(view: View) -> list[TaskKey]:
    """Page blocks' G-mean serves the SVM notes' comparison, and is shown there."""
    tasks = [task for task in view.tasks if task.dataset in REAL]
    has_mcc = any(task.dataset == "page_blocks" and task.metric == "mcc" for task in tasks)
    return [t for t in tasks if not (has_mcc and (t.dataset, t.metric) == ("page_blocks", "gmean"))]


def real_section(view: View) -> Section:
    tasks = real_tasks(view)

    def table(number: int, title: str, methods: tuple[str, ...]) -> list[Table]:
        name = f"table{number}"
        return score_table(view, name, f"Table {number}: {title}", tasks, methods, published(name))

    def has(methods: tuple[str, ...]) -> bool:
        return any(view.status(task, method) for task in tasks for method in methods)

    blocks: list[Block] = [*table(3, "TU against other samplers", SAMPLERS)]
    blocks += [*_near_miss_note(view, tasks), *_dataset_notes(view, tasks)]
    if has(LEARNERS):
        blocks += table(4, "TU against other ways to learn from imbalance", (*LEARNERS, "tu"))
        blocks += [Note(say("cascade"))] if has(("balance_cascade",)) else []
    if has(COMBINED):
        blocks += table(5, "TU after oversampling", ("org", "smote", "adasyn", "tu", *COMBINED))
        blocks.append(Note(say("oversamplers")))
    return Section("The paper's real data sets", blocks + _fraud(view))


def further_tables(view: View) -> list[Table]:
    tasks = real_tasks(view)
    shown = {*SAMPLERS, *LEARNERS, *COMBINED, "random_search", "tu_plus"}
    further = [m for m in view.methods if m not in shown and any(view.status(t, m) for t in tasks)]
    if not further:
        return []
    title = "Methods that the paper does not have"
    return score_table(view, "further_methods", title, tasks, ["org", *further])


def _fraud(view: View) -> list[Block]:
    """Both areas of the same runs, for each area that the methods were tuned for."""
    tasks = [t for t in view.tasks if t.dataset == "credit_fraud" and t.metric in _AREAS]
    if not (tasks := [task for task in tasks if view.scores(task)]):
        return []
    columns = [(task, task._replace(metric=area)) for task in tasks for area in _AREAS]
    several = len({task.classifier for task in tasks}) > 1
    header = [
        (f"{view.classifier(task)}: " if several else "")
        + f"Tuned for {view.metric(task)}: {view.metric(area)}"
        for task, area in columns
    ]
    methods = [m for m in view.methods if any(view.status(task, m) for task in tasks)]
    rows = [
        [TableCell(view.method(m)), *(_area(view, task, m, area.metric) for task, area in columns)]
        for m in methods
    ]
    notes = notes_for(view, tasks, methods, rows)
    title = "Credit fraud by both areas under the precision-recall curve"
    return [
        Table("fraud", title, ["Method", *header], rows, TRAINING, notes),
        Note(say("trapezoid")),
    ]


def _area(view: View, task: TaskKey, method: str, area: str) -> TableCell:
    if view.status(task, method) != "ok":
        return view.unscored(task, method)
    cell = view.cell(task, method)
    runs = view.runs(task, method)
    return TableCell(
        flagged(runs[runs.setting == cell.setting].nlargest(cell.top, "score")[area].mean())
    )


def _dataset_notes(view: View, tasks: Sequence[TaskKey]) -> list[Note]:
    scored = {task.dataset for task in tasks if view.scores(task)}
    found = [Note(say(name)) for name in ("page_blocks", "sms_spam") if name in scored]
    return found + retinopathy_note(view) if "retinopathy" in scored else found


def _near_miss_note(view: View, tasks: Sequence[TaskKey]) -> list[Note]:
    affected = [
        TaskKey("vehicle", "svm_rbf", "gmean"),
        TaskKey("page_blocks", "svm_rbf", "mcc"),
        TaskKey("credit_fraud", "tree", "auprc_trapezoid"),
    ]
    scores = {task: view.scores(task) for task in affected if task in tasks}
    if not any("nearmiss" in own for own in scores.values()):
        return []
    ours = listed(
        f"{number(own['enn'])} on {view.dataset(task.dataset)}"
        for task, own in scores.items()
        if "enn" in own
    )
    text = say("near_miss")
    return [Note(text + (f" Our ENN scores {ours}." if ours else ""))]


def retinopathy_note(view: View) -> list[Note]:
    details = view.datasets.get("retinopathy", {}).get("details")
    if not details:
        return []
    text = say("retinopathy", images=details["images"], backbone=details["backbone"])
    if view.provenance["classifiers"].get("retinopathy/mlp", {}).get("warm"):
        text += " " + say("warm_head")
    selection = view.results.details["selection"].get("retinopathy/mlp")
    if view.side == "train" and selection and "error" not in (best := selection["splits"][0][0]):
        metric = view.metric(TaskKey("retinopathy", "mlp", selection["metric"]))
        text += " " + say(
            "by_patient", metric=metric, score=number(best["score"]), spread=number(best["spread"])
        )
    return [Note(text)]
