"""Single tasks, where the folds are the only evidence."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from skewbench.bench.analysis.significance import Difference, over_folds
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    OURS,
    THRESHOLDS,
    Grouping,
    at_threshold,
    method_name,
)
from skewbench.bench.report.heldout.leaderboard import by_threshold, verdict_sentence
from skewbench.bench.report.view import STATUS, task_key
from skewbench.metrics import get_metric
from skewbench.render.document import Block, Bullets, Paragraph, Table, TableCell
from skewbench.render.words import BLANK, capital, count, interval, number, seconds, signed, stem

MOST_TASKS = 8
RARE_EVENTS = ("credit_fraud", "mammography")
CORRECTED = (
    "Intervals are 95%, widened by Nadeau and Bengio's correction because folds share training "
    "rows. They are not corrected for the number of comparisons."
)
_CSV_COLUMNS = [
    *("dataset", "classifier", "metric", "method", "status", "setting", "score", "ci_low"),
    *("ci_high", "score_tuned", "ci_low_tuned", "ci_high_tuned", LOG_LOSS, "train_score"),
    *("fits", "seconds"),
]


@dataclass(frozen=True)
class Task:
    """The cells that compete on one task, of which at least one has a score."""

    grouping: Grouping
    cells: pd.DataFrame

    @cached_property
    def scored(self) -> dict[str, Any]:
        return {cell.entrant: cell for cell in self.cells.itertuples() if cell.status == "ok"}

    @property
    def first(self) -> Any:
        return next(iter(self.scored.values()))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.grouping.columns([self.first.metric])

    @property
    def label(self) -> TableCell:
        dataset = self.grouping.view.dataset(self.first.dataset)
        return TableCell(dataset, self.grouping.setup(self.first))

    @property
    def title(self) -> str:
        return f"{self.label.text} ({self.label.detail})"

    @cached_property
    def baseline(self) -> str:
        """The best entrant without a remedy, or else the first."""
        scores = self.scores(self.columns[-1])
        plain = [entrant for entrant in scores if method_name(entrant) == "org"]
        return max(plain, key=scores.__getitem__, default=self.first.entrant)

    def scores(self, column: str) -> dict[str, float]:
        return {entrant: getattr(cell, column) for entrant, cell in self.scored.items()}

    def difference(self, entrant: str, rival: str, column: str) -> Difference:
        cells = self.scored[entrant], self.scored[rival]
        ours, theirs = (self.grouping.view.runs(task_key(cell), cell.method) for cell in cells)
        return over_folds(ours, theirs, column)

    @cached_property
    def has_clear_gain(self) -> bool:
        return any(
            self.difference(entrant, self.baseline, column).side > 0
            for entrant in self.scored.keys() - {self.baseline}
            for column in self.columns
        )


def scored_tasks(grouping: Grouping) -> list[Task]:
    groups = grouping.cells.groupby("task", sort=False)
    return [Task(grouping, cells) for _, cells in groups if (cells.status == "ok").any()]


def task_finding(tasks: list[Task]) -> list[Block]:
    """For too few data sets to rank: each task speaks for itself."""
    if not tasks:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    if len(tasks) == 1 and len(tasks[0].scored) > 1:
        return [Paragraph(_summary(tasks[0]), lead=True)]
    noun = tasks[0].grouping.noun
    compared = sum(len(task.scored) > 1 for task in tasks)
    clear = sum(task.has_clear_gain for task in tasks)
    if not compared:
        lead = f"Only one {noun} has a score on each task, so there is nothing to compare."
    elif clear:
        lead = (
            f"On {clear} of {count(compared, 'task')}, a {noun} is clearly ahead of the baseline "
            "when both have the same kind of threshold."
        )
    else:
        lead = f"There is no clear difference in favour of any {noun} over the baseline."
    shown = sorted(tasks, key=lambda task: not task.has_clear_gain)[:MOST_TASKS]
    lines = [_summary(task) for task in shown]
    if len(tasks) > MOST_TASKS:
        lines.append(f"And {len(tasks) - MOST_TASKS} more, in the tables.")
    return [Paragraph(lead, lead=True), Bullets(lines)]


def _summary(task: Task) -> str:
    return f"{task.title}. {by_threshold({c: _highest(task, c) for c in task.columns})}"


def _highest(task: Task, column: str) -> str:
    scores = task.scores(column)
    title = task.grouping.title
    if len(scores) == 1:
        return f"{title(task.baseline)} scores {number(scores[task.baseline])}."
    order = sorted(scores, key=lambda entrant: (-scores[entrant], entrant != task.baseline))
    best = order[0]
    rival = order[1] if best == task.baseline else task.baseline
    gap = task.difference(best, rival, column)
    verdict = "clearly ahead of" if gap.side > 0 else "with no clear difference from"
    role = "the next" if best == task.baseline else "the baseline"
    text = (
        f"{title(best)} is highest ({number(scores[best])}), {verdict} {role}, {title(rival)} "
        f"({signed(gap.mean)}, {interval(gap.low, gap.high)})."
    )
    for ours in (entrant for entrant in scores if method_name(entrant) in OURS):
        rivals = (entrant for entrant in scores if entrant != ours)
        losses = {title(r): -1 for r in rivals if task.difference(ours, r, column).side < 0}
        if losses:
            text += f" {verdict_sentence(title(ours), losses)}."
    return text


def task_table(task: Task, *, folded: bool) -> Table:
    grouping = task.grouping
    compared = task.columns if len(task.scored) > 1 else ()
    losses = [LOG_LOSS] if task.cells.log_loss.notna().any() else []
    decides = not get_metric(task.first.metric).ranks
    at = {column: f", {name}" for column, name in THRESHOLDS.items() if decides}
    header = [
        capital(grouping.noun),
        *(f"Held out{at.get(column, '')}" for column in task.columns),
        *(f"Less {grouping.title(task.baseline)}{at_threshold(c, compared)}" for c in compared),
        *("Log loss" for _ in losses),
        f"Training score{at.get('score', '')}",
        *("Gap", "Fits", "CPU seconds"),
    ]
    best = {column: _best(task.cells, column) for column in (*task.columns, *losses)}
    rows = []
    for cell in task.cells.itertuples():
        row: list[str | TableCell] = [grouping.title(cell.entrant)]
        if cell.status != "ok":
            rows.append([*row, STATUS[cell.status], *[""] * (len(header) - 2)])
            continue
        row += [_score_cell(cell, column, best[column]) for column in task.columns]
        for column in compared:
            gap = task.difference(cell.entrant, task.baseline, column)
            row.append(BLANK if cell.entrant == task.baseline else _difference_cell(gap))
        row += [_score_cell(cell, column, best[column]) for column in losses]
        row += [number(cell.train_score), signed(cell.train_score - cell.score)]
        rows.append([*row, number(cell.fits, 0), seconds(getattr(cell, grouping.seconds_column))])
    caption = (
        f"Means over folds; bold is best, or a clear difference. {CORRECTED} The gap is the "
        "training score less the held-out one, at the default threshold. Fits and seconds are for "
        "one fold."
    )
    name = stem("task", *(getattr(task.first, key) for key in grouping.task_keys))
    data = task.cells[_CSV_COLUMNS]
    return Table(name, task.title, header, rows, caption, data=data, folded=folded)


def score_grid(
    grouping: Grouping, name: str, title: str, cells: pd.DataFrame, column: str
) -> Table:
    """Every entrant on every task. Whichever there are more of go down the page."""
    labels = {}
    grid = {}
    for task, own in cells.groupby("task", sort=False):
        best = _best(own, column)
        for cell in own.itertuples():
            grid[task, cell.entrant] = _score_cell(cell, column, best)
        labels[task] = TableCell(grouping.view.dataset(cell.dataset), grouping.setup(cell))
    if len({label.detail for label in labels.values()}) == 1:  # the title has said it
        labels = {task: TableCell(label.text) for task, label in labels.items()}
    entrants = cells.entrant.unique()
    lines = [
        [TableCell("Data set"), *(TableCell(grouping.title(entrant)) for entrant in entrants)],
        *(
            [label, *(grid.get((task, entrant), TableCell(BLANK)) for entrant in entrants)]
            for task, label in labels.items()
        ),
    ]
    if len(entrants) > len(labels):
        lines[0][0] = TableCell(capital(grouping.noun))
        lines = [list(line) for line in zip(*lines, strict=True)]
    header = [f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in lines[0]]
    caption = "Mean held-out scores; bold is the best on its task."
    if column in THRESHOLDS:
        caption += f" Decisions are at the {THRESHOLDS[column]}. {CORRECTED}"
    return Table(name, title, header, lines[1:], caption, data=cells[_CSV_COLUMNS], folded=True)


def fold_table(
    name: str, title: str, tasks: list[Task], method: str, rivals: Collection[str]
) -> list[Table]:
    """A method's paired differences from some rival methods, on each task where both scored.

    If it competes with several classifiers, its best on the task stands for it.
    """
    pairs = []
    for task in tasks:
        scores = task.scores(task.columns[-1])
        if own := [entrant for entrant in scores if method_name(entrant) == method]:
            ours = max(own, key=scores.__getitem__)
            pairs += [(task, ours, e) for e in scores if e != ours and method_name(e) in rivals]
    if not pairs:
        return []
    grouping = tasks[0].grouping
    columns = grouping.columns(task.first.metric for task, _, _ in pairs)
    header = ["Data set", capital(grouping.noun), "Rival"]
    for column in columns:
        header += [h + at_threshold(column, columns) for h in ("Score", "Rival's", "Difference")]
    rows = []
    for task, ours, rival in pairs:
        row: list[str | TableCell] = [task.label, grouping.title(ours), grouping.title(rival)]
        for column in columns:
            row += [number(task.scores(column)[entrant]) for entrant in (ours, rival)]
            row.append(_difference_cell(task.difference(ours, rival, column)))
        rows.append(row)
    caption = f"Held-out scores and their paired differences over folds. {CORRECTED}"
    return [Table(name, title, header, rows, caption, labels=3)]


def rare_event_table(grouping: Grouping, tasks: list[Task]) -> list[Table]:
    """A comparison that was planned before it was run."""
    view = grouping.view
    rare = [
        task
        for task in tasks
        if task.first.dataset in RARE_EVENTS and task.first.metric == "average_precision"
    ]
    ensembles = [method for method in view.methods if view.trait(method, "ensemble")]
    title = f"{view.method('tu_bagging')} against the other ensembles, on rare events"
    return fold_table("planned_rare_events", title, rare, "tu_bagging", ensembles)


def _best(cells: pd.DataFrame, column: str) -> float | None:
    """None if there is no rival to be better than."""
    if cells[column].count() < 2:
        return None
    return cells[column].min() if column == LOG_LOSS else cells[column].max()


def _score_cell(cell: Any, column: str, best: float | None) -> TableCell:
    score = getattr(cell, column)
    if pd.isna(score):
        return TableCell(STATUS.get(cell.status, BLANK))
    high = {"score": cell.ci_high, "score_tuned": cell.ci_high_tuned}.get(column)
    margin = "" if pd.isna(high) else f"± {number(high - score)}"
    return TableCell(number(score), margin, number(score) == number(best))


def _difference_cell(gap: Difference) -> TableCell:
    return TableCell(signed(gap.mean), interval(gap.low, gap.high), gap.side != 0)
