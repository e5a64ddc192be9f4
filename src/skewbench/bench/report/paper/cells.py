"""A table of training-set scores, each beside its published value, with its budgets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd
import yaml

from skewbench.bench.report.view import TaskKey, View
from skewbench.evaluate.published import published_scores
from skewbench.render.document import Table, TableCell
from skewbench.render.words import count, listed, number, signed

_TEMPLATES = yaml.safe_load(files(__package__).joinpath("sentences.yaml").read_text("utf-8"))


def say(name: str, **values: object) -> str:
    """Fill in a template of sentences.yaml."""
    return _TEMPLATES[name].format(**values)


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


def _score_cell(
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


def best_score(
    view: View, task: TaskKey, methods: Sequence[str], side: str = "train"
) -> float | None:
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
        + [
            _score_cell(view, task, m, s, paper, best_score(view, task, methods, s))
            for m, s in columns
        ]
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
    notes = [_budget_note(view, tasks, methods), *(n for mark, n in _MARKS.items() if mark in text)]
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


def _budget_note(view: View, tasks: Sequence[TaskKey], methods: Sequence[str]) -> str:
    """Data sets that share their budgets are named together."""
    groups: dict[str, list[TaskKey]] = defaultdict(list)
    for task in {task[:2]: task for task in reversed(tasks)}.values():
        if text := _task_budget(view, task, methods):
            groups[text].insert(0, task)
    if not groups:
        return "No cell here has a score."
    if len(groups) == 1:
        return f"Budget: {next(iter(groups))}."
    parts = [
        f"{_group_names(view, group, groups)}: {text}." for text, group in reversed(groups.items())
    ]
    return " ".join(["Budgets.", *parts])


def _group_names(view: View, group: list[TaskKey], groups: dict[str, list[TaskKey]]) -> str:
    elsewhere = {task.dataset for other in groups.values() if other is not group for task in other}
    names = [
        view.dataset(task.dataset)
        + (f" ({view.classifier(task)})" if task.dataset in elsewhere else "")
        for task in group
    ]
    return listed(names, most=6)


def _task_budget(view: View, task: TaskKey, methods: Sequence[str]) -> str:
    budgets = {m: view.budget(task, m) for m in methods if view.status(task, m) == "ok"}
    if not budgets:
        return ""
    random = {m: budget for m, budget in budgets.items() if not view.trait(m, "deterministic")}
    searches = {m: budget for m, budget in budgets.items() if budget["max_fits"]}
    runs = _with_exceptions(view, random or budgets, _runs)
    fits = (
        _with_exceptions(view, searches, lambda b: f"up to {b['max_fits']:,} fits")
        if searches
        else ""
    )
    gridded = {m: budget for m, budget in budgets.items() if budget.get("grid_size")}
    parts = [runs, f"{fits} in a search" if fits else "no search"]
    return ", ".join([*parts, _with_exceptions(view, gridded, _grid)] if gridded else parts)


def _runs(budget: dict[str, Any]) -> str:
    runs = count(budget["runs"], "run")
    return f"top {budget['top']} of {runs}"


def _grid(budget: dict[str, Any]) -> str:
    if ratios := [f"{ratio:g}" for ratio in budget.get("ratios", [])]:
        return f"ratio{('s' if len(ratios) > 1 else '')} {listed(ratios)}"
    return f"a grid of {budget['grid_size']}"


def _with_exceptions(
    view: View, budgets: dict[str, dict[str, Any]], word: Callable[[dict[str, Any]], str]
) -> str:
    """The commonest wording, then the exceptions."""
    users = defaultdict(list)
    for method, budget in budgets.items():
        users[word(budget)].append(view.method(method))
    usual, *rare = sorted(users, key=lambda text: -len(users[text]))
    exceptions = "; ".join(f"{listed(users[text])}: {text}" for text in rare)
    return f"{usual} ({exceptions})" if rare else usual
