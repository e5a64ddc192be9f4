"""The opening sentences, and how far our scores are from the published ones.

The sentences compare scores as printed, to three decimals.
"""

from typing import NamedTuple

import pandas as pd

from skewbench.bench.report.paper.cells import (
    REAL,
    SATURATED,
    TRAINING,
    crossed_mark,
    flagged,
    notes_for,
    published,
    say,
)
from skewbench.bench.report.paper.real import real_tasks
from skewbench.bench.report.paper.synthetic import BOARDS, SYNTHETIC
from skewbench.bench.report.view import TaskKey, View, task_key
from skewbench.evaluate.published import CELL, published_scores
from skewbench.render.document import Block, Bullets, Note, Paragraph, Section, Table, TableCell
from skewbench.render.words import count, listed, number, signed

MOST_TASKS = 10
CLOSE = 0.01
# Not the paper's rows: another draw, or other images and another network.
OTHER_DATA = (*BOARDS, "retinopathy")


def finding(view: View) -> list[Block]:
    scored = [task for task in view.tasks if view.scores(task)]
    if not scored:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    main = real_tasks(view) + [t for t in view.tasks if t.dataset not in (*REAL, *SYNTHETIC)]
    main = [task for task in main if task in scored] or scored
    pairs = [
        ("tu", "org"),
        ("tu", "random_search"),
        ("tu_plus", "tu"),
        ("tu_plus", "random_search"),
    ]
    records = " ".join(filter(None, (_record(view, main, *pair) for pair in pairs)))
    if records:
        records = f"By training-set score, on the {count(len(main), 'task')} below: {records}"
        records += _budget(view, main)
    leads = [records, " ".join(filter(None, [_agreement_sentence(view), _reach(view, main)]))]
    lines = [_best(view, task) for task in main[:MOST_TASKS]]
    lines += (
        [f"And {len(main) - MOST_TASKS} more, in the tables."] if len(main) > MOST_TASKS else []
    )
    return [
        *(Paragraph(text, lead=True) for text in leads if text),
        Bullets(lines),
        Note(say("protocol")),
    ]


def _record(view: View, tasks: list[TaskKey], method: str, rival: str) -> str:
    both = {t: s for t in tasks if method in (s := view.scores(t)) and rival in s}
    gains = {task: round(s[method], 3) - round(s[rival], 3) for task, s in both.items()}
    if not gains:
        return ""
    if not any(gains.values()):
        return f"{view.method(method)} and {view.method(rival)} are level."
    wins = [task for task, gain in gains.items() if gain > 0]
    if sum(gain < 0 for gain in gains.values()) > len(wins):
        return _record(view, tasks, rival, method)
    text = f"{view.method(method)} is above {view.method(rival)} on {len(wins)} of {len(gains)}"
    text += f" (mean difference {signed(sum(gains.values()) / len(gains))})"
    # Counting the best runs favours the method whose runs differ more.
    lucky = [view.title(t) for t in wins if _mean(view, t, method) < _mean(view, t, rival)]
    return text + (f", but by the mean of all runs below it on {listed(lucky)}." if lucky else ".")


def _mean(view: View, task: TaskKey, method: str) -> float:
    return round(float(view.training_scores(task, method).mean()), 3)


def _budget(view: View, tasks: list[TaskKey]) -> str:
    fits = {view.budget(t, m)["max_fits"] for t in tasks for m in view.scores(t)} - {0}
    span = " to ".join(f"{n:,}" for n in sorted({min(fits), max(fits)}))
    return " " + say("budget", span=span)


def _reach(view: View, tasks: list[TaskKey]) -> str:
    """Whether our variant reaches the published TU."""
    reached: list[str] = []
    short: list[str] = []
    for task in tasks:
        score = view.scores(task).get("tu_plus")
        value = published().get((task, "tu", "train"))
        if score is not None and value is not None and task.dataset not in OTHER_DATA:
            text = f"{view.dataset(task.dataset)} ({number(score)} against {number(value)})"
            (reached if round(score, 3) >= value else short).append(text)
    parts = [f"reaches the published TU on {listed(reached)}"] if reached else []
    parts += (
        [f"falls short of {'it' if reached else 'the published TU'} on {listed(short)}"]
        if short
        else []
    )
    return f"At this budget, {view.method('tu_plus')} {', and '.join(parts)}." if parts else ""


def _best(view: View, task: TaskKey) -> str:
    scores = view.scores(task)
    top = max(scores.values())
    best = [method for method, score in scores.items() if number(score) == number(top)]
    names = listed(map(view.method, best), most=3)
    text = f"{view.title(task)}: " + (
        f"{names} scores {number(top)}"
        if len(scores) == 1
        else f"highest {number(top)}, by {names}"
    )
    text += " (saturated)" if top >= SATURATED else ""
    others = [m for m in ("tu_plus", "tu", "org") if m in scores and m not in best]
    return "; ".join([text, *(f"{view.method(m)} {number(scores[m])}" for m in others)]) + "."


class Reproduced(NamedTuple):
    """A published value, with our score for the same cell."""

    task: TaskKey
    method: str
    scored_on: str
    source: str
    score: float
    published: float

    @property
    def difference(self) -> float:
        return self.score - self.published

    @property
    def is_close(self) -> bool:
        return abs(self.difference) <= CLOSE


def _reproduced(view: View) -> list[Reproduced]:
    """Each published value that we have a score for. One that several tables print counts once."""
    return [
        Reproduced(task_key(row), row.method, row.scored_on, row.source, cell.score, row.published)
        for row in published_scores().drop_duplicates([*CELL, "published"]).itertuples()
        if (cell := view.cell(task_key(row), row.method, row.scored_on)) and cell.status == "ok"
    ]


def _agreement_sentence(view: View) -> str:
    """Where the paper's tables disagree on a cell, the first one counts, as in summary.csv."""
    cells: dict[tuple[object, ...], Reproduced] = {}
    for pair in _reproduced(view):
        cells.setdefault((pair.task, pair.method, pair.scored_on), pair)
    comparable = [pair for pair in cells.values() if pair.task.dataset not in OTHER_DATA]
    if not comparable:
        return ""
    close = sum(pair.is_close for pair in comparable)
    text = say("agreement", within=CLOSE, close=close, scores=count(len(comparable), "score"))
    if close < len(comparable):
        worst = max(comparable, key=lambda pair: abs(pair.difference))
        where = f"{view.method(worst.method)} on {view.title(worst.task)}"
        text += f" The largest difference is {signed(worst.difference)}, for {where}."
    return text


def agreement_section(view: View) -> Section:
    title = "Differences from the paper"
    far = [p for p in _reproduced(view) if not p.is_close and p.task.dataset != "retinopathy"]
    if not far:
        return Section(title, [])
    far.sort(key=lambda pair: (view.tasks.index(pair.task), view.methods.index(pair.method)))
    rows = [
        [
            view.label(pair.task),
            TableCell(view.method(pair.method), ("test draw" if pair.scored_on == "test" else "")),
            TableCell(f"{pair.source[:-1].capitalize()} {pair.source[-1]}"),
            TableCell(flagged(pair.score)),
            TableCell(number(pair.published) + crossed_mark(pair.task)),
            TableCell(signed(pair.difference)),
        ]
        for pair in far
    ]
    caption = say("differences", training=TRAINING)
    tasks = list(dict.fromkeys(pair.task for pair in far))
    methods = list(dict.fromkeys(pair.method for pair in far))
    data = pd.DataFrame(
        pair.task._asdict() | pair._asdict() | {"difference": pair.difference} for pair in far
    ).drop(columns="task")
    header = ["Data set", "Method", "In the paper", "Ours", "Published", "Difference"]
    heading = f"Scores more than {CLOSE} from the published value"
    notes = notes_for(view, tasks, methods, rows)
    return Section(
        title, [Table("differences", heading, header, rows, caption, notes, 3, data=data)]
    )
