"""A table of training-set scores, each beside its published value, with its budgets."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import pandas as pd
import yaml

from skewbench.bench.report.appendix import search_budgets, with_exceptions
from skewbench.bench.report.view import STATUS, TaskKey, View, task_key
from skewbench.evaluate.published import published_scores
from skewbench.render.document import Table, TableCell
from skewbench.render.words import BLANK, count, number, signed

_TEMPLATES = yaml.safe_load(files(__package__).joinpath("sentences.yaml").read_text("utf-8"))


def say(name: str, **values: object) -> str:
    """Fill in a template of sentences.yaml."""
    return _TEMPLATES[name].format(**values)


REAL = ("vehicle", "page_blocks", "credit_fraud", "sms_spam", "retinopathy")
BOARDS = tuple(f"checkerboard_{ratio}" for ratio in (5, 10, 25, 50))
SYNTHETIC = ("two_gaussians", *BOARDS)
SEARCHES = ("random_search", "tu", "tu_plus")
SATURATED = 0.995
# Published under one classifier's name, and obtained with another.
_CROSSED = {("sms_spam", "logistic_c100"), ("page_blocks", "mlp")}
_MARKS = {"†": say("crossed"), "‡": say("saturated", level=SATURATED)}
_CSV_COLUMNS = [
    *("dataset", "classifier", "metric", "scored_on", "method", "status", "score", "published"),
    *("difference", "eq9_score", "setting", "runs", "top", "fits"),
]
Published = dict[tuple[TaskKey, str, str], float]


@cache
def published(source: str | None = None) -> Published:
    """By task, method and side. Without a `source`, the first table that has the cell."""
    table = published_scores()[::-1]
    return {
        (task_key(row), row.method, row.scored_on): row.published
        for row in table.itertuples()
        if source in (None, row.source)
    }


def real_tasks(view: View) -> list[TaskKey]:
    """Beside its MCC, Page blocks' G-mean serves only the methods that the paper does not have."""
    tasks = [task for task in view.tasks if task.dataset in REAL]
    has_mcc = any(task.dataset == "page_blocks" and task.metric == "mcc" for task in tasks)
    return [t for t in tasks if not (has_mcc and (t.dataset, t.metric) == ("page_blocks", "gmean"))]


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
    tasks = [task for task in tasks if view.scores(task) or task.dataset not in view.unavailable]
    methods = [m for m in methods if any(view.status(task, m) for task in tasks)]
    tasks = [task for task in tasks if any(view.status(task, m) for m in methods)]
    if not tasks:
        return []
    header = [
        view.method(method) + (f", {side}" if len(sides) > 1 else "")
        for side in sides
        for method in methods
    ]
    rows = [
        [view.label(task), *(c for side in sides for c in _cells(view, task, methods, side, paper))]
        for task in tasks
    ]
    caption = f"{say('training')} Bold is the highest of those compared."
    if "test" in sides:
        caption += " The test columns are the exception: the same runs on a fresh draw."
    if paper is not None:
        caption += " " + say("beside_published")
    text = "".join(cell.text + cell.detail for row in rows for cell in row)
    notes = [*_budgets(view, tasks, methods), *(n for mark, n in _MARKS.items() if mark in text)]
    if paper is not None and any(task.dataset == "retinopathy" for task in tasks):
        notes.append("Retinopathy uses another network, and is not comparable with the paper's.")
    data = cell_data(view, paper or {})
    shown = [
        task_key(row) in tasks and row.method in methods and row.scored_on in sides
        for row in data.itertuples()
    ]
    return [Table(name, title, ["Data set", *header], rows, caption, notes, data=data[shown])]


def cell_data(view: View, paper: Published) -> pd.DataFrame:
    """summary.csv, set against these published values."""
    keys = ((task_key(row), row.method, row.scored_on) for row in view.summary.itertuples())
    data = view.summary.assign(published=[paper.get(key, float("nan")) for key in keys])
    return data.assign(difference=data.score - data.published)[_CSV_COLUMNS]


def _cells(
    view: View, task: TaskKey, methods: Sequence[str], side: str, paper: Published | None
) -> Iterator[TableCell]:
    """With `paper`, a score that has no published value is marked as ours."""
    cells = {method: view.cell(task, method, side) for method in methods}
    scores = {method: c.score for method, c in cells.items() if c and c.status == "ok"}
    best = max(scores.values()) if len(scores) > 1 else None
    for method in methods:
        value = (paper or {}).get((task, method, side))
        printed = number(value) + ("†" if task[:2] in _CROSSED else "")
        if method not in scores:
            status = STATUS.get(view.status(task, method) or "", BLANK)
            yield TableCell(status, "" if value is None else f"paper {printed}")
            continue
        score = scores[method]
        if value is not None:
            detail = f"{printed} ({signed(score - value)})"
        else:
            detail = "" if paper is None else "ours"
        text = number(score) + (" ‡" if score >= SATURATED else "")
        yield TableCell(text, detail, number(score) == number(best))


def _budgets(view: View, tasks: Sequence[TaskKey], methods: Sequence[str]) -> list[str]:
    runs = [
        (view.title(task), f"top {budget['top']} of {count(budget['runs'], 'run')}")
        for task in tasks
        for method in view.scores(task)
        if method in methods and not view.trait(method, "deterministic")
        for budget in [view.budget(task, method)]
    ]
    notes = search_budgets(view, tasks, methods, view.title)
    if runs:
        notes.append(f"A method that draws at random scores its {with_exceptions(runs)}.")
    return notes
