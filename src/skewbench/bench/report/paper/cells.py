"""A table of training-set scores, each beside its published value."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from skewbench.bench.report.budgets import budget_note
from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.published import published_scores
from skewbench.render.document import Table, TableCell
from skewbench.render.words import number, signed

REAL = ("vehicle", "page_blocks", "credit_fraud", "sms_spam", "retinopathy")
SATURATED = 0.995
TRAINING = say("training")
# Published under one classifier's name, and obtained with another.
_CROSSED = {("sms_spam", "logistic_c100"), ("page_blocks", "mlp")}
_MARKS = {
    "†": say("crossed"),
    "‡": say("saturated", level=SATURATED),
}
_DATA = (
    *("dataset", "classifier", "metric", "scored_on", "method", "status", "score", "published"),
    *("difference", "eq9_score", "setting", "runs", "top", "fits"),
)
Published = dict[tuple[TaskKey, str, str], float]


@cache
def published(source: str | None = None) -> Published:
    """By task, method and side. Without a `source`, the first table that has the cell."""
    table = published_scores()[::-1]
    return {
        (TaskKey(row.dataset, row.classifier, row.metric), row.method, row.scored_on): row.published
        for row in table.itertuples()
        if source in (None, row.source)
    }


def crossed_mark(task: TaskKey) -> str:
    return "†" if task[:2] in _CROSSED else ""


def flagged(score: float) -> str:
    return number(score) + (" ‡" if score >= SATURATED else "")


def beside(task: TaskKey, score: float | None, value: float) -> str:
    """The published value, and our difference from it."""
    text = number(value) + crossed_mark(task)
    return f"paper {text}" if score is None else f"{text} ({signed(score - value)})"


def entry(
    view: View, task: TaskKey, method: str, side: str, paper: Published | None, best: float | None
) -> TableCell:
    """With `paper`, a score that has no published value is marked as ours."""
    value = (paper or {}).get((task, method, side))
    cell = view.cell(task, method, side)
    if cell is None or cell.status != "ok":
        detail = "" if value is None else beside(task, None, value)
        return TableCell(view.unscored(task, method).text, detail)
    detail = (
        ("ours" if paper is not None else "") if value is None else beside(task, cell.score, value)
    )
    return TableCell(flagged(cell.score), detail, number(cell.score) == number(best))


def best_of(view: View, task: TaskKey, methods: Sequence[str], side: str = "train") -> float | None:
    """The score to print in bold; none if it has nothing to be compared with."""
    cells = [view.cell(task, method, side) for method in methods]
    scores = [cell.score for cell in cells if cell is not None and cell.status == "ok"]
    return max(scores) if len(scores) > 1 else None


def score_table(
    view: View,
    name: str,
    title: str,
    tasks: Sequence[TaskKey],
    methods: Sequence[str],
    paper: Published | None = None,
    sides: Sequence[str] = ("train",),
) -> list[Table]:
    """Tasks down and methods across; nothing if the run has none of these cells."""
    methods = [m for m in methods if any(view.status(task, m) for task in tasks)]
    tasks = [task for task in tasks if any(view.status(task, m) for m in methods)]
    if not tasks:
        return []
    columns = [(method, side) for side in sides for method in methods]
    header = [view.method(m) + (f", {side}" if len(sides) > 1 else "") for m, side in columns]
    rows = [
        [view.label(task)]
        + [entry(view, task, m, s, paper, best_of(view, task, methods, s)) for m, s in columns]
        for task in tasks
    ]
    caption = TRAINING
    if "test" in sides:
        caption = say("both_sides")
    if paper is not None:
        caption += " " + say("beside_published")
    caption += " Bold is the highest of those compared." if len(methods) > 1 else ""
    notes = notes_for(view, tasks, methods, rows)
    data = cell_data(view, tasks, columns, paper or {})
    return [Table(name, title, ["Data set", *header], rows, caption, notes, data=data)]


def notes_for(
    view: View,
    tasks: Sequence[TaskKey],
    methods: Sequence[str],
    rows: Sequence[Sequence[TableCell]],
) -> list[str]:
    """The budgets, and the meaning of each mark that the rows use."""
    text = "".join(cell.text + cell.detail for row in rows for cell in row)
    notes = [budget_note(view, tasks, methods), *(n for mark, n in _MARKS.items() if mark in text)]
    if any(task.dataset == "retinopathy" and view.scores(task) for task in tasks):
        notes.append(say("other_network"))
    return notes


def cell_data(
    view: View, tasks: Sequence[TaskKey], columns: Sequence[tuple[str, str]], paper: Published
) -> pd.DataFrame:
    records = []
    for task in tasks:
        for method, side in columns:
            if status := view.status(task, method):
                cell = view.cell(task, method, side)
                names = task._asdict() | {"method": method, "scored_on": side, "status": status}
                value = {"published": paper.get((task, method, side), float("nan"))}
                records.append((cell._asdict() if cell else {}) | names | value)
    data = pd.DataFrame(records).reindex(columns=list(_DATA))
    data = data.astype({"runs": "Int64", "top": "Int64"})
    return data.assign(difference=data.score - data.published)
