"""How far our scores are from the published ones."""

from typing import NamedTuple

import pandas as pd

from skewbench.bench.report.paper.cells import TRAINING, crossed_mark, flagged, notes_for
from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.paper.synthetic import BOARDS
from skewbench.bench.report.view import TaskKey, View, task_of
from skewbench.evaluate.published import CELL, published_scores
from skewbench.render.document import Section, Table, TableCell
from skewbench.render.words import count, number, signed

CLOSE = 0.01
# Not the paper's rows: another draw, or other images and another network.
OTHER_DATA = (*BOARDS, "retinopathy")


class Pair(NamedTuple):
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


def pairs(view: View) -> list[Pair]:
    """Each published value that we have a score for. One that several tables print counts once."""
    return [
        Pair(task_of(row), row.method, row.scored_on, row.source, cell.score, row.published)
        for row in published_scores().drop_duplicates([*CELL, "published"]).itertuples()
        if (cell := view.cell(task_of(row), row.method, row.scored_on)) and cell.status == "ok"
    ]


def agreement_sentence(view: View) -> str:
    """Where the paper's tables disagree on a cell, the first one counts, as in summary.csv."""
    cells: dict[tuple[object, ...], Pair] = {}
    for pair in pairs(view):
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
    far = [p for p in pairs(view) if not p.is_close and p.task.dataset != "retinopathy"]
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
