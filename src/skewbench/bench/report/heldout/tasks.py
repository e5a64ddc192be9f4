"""Single tasks, where the folds are the only evidence."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from skewbench.bench.analysis.significance import DIGITS, Difference, over_folds
from skewbench.bench.report.heldout.grouping import (
    LOG_LOSS,
    ByMethod,
    Grouping,
    Scope,
    at_threshold,
    method_name,
)
from skewbench.bench.report.heldout.leaderboard import by_threshold
from skewbench.bench.report.view import STATUS, task_key
from skewbench.render.document import Block, Bullets, Paragraph, Table, TableCell
from skewbench.render.words import (
    BLANK,
    capital,
    count,
    interval,
    number,
    percent,
    seconds,
    signed,
    stem,
)

MOST_TASKS = 8
MOST_LOSSES = 5
LEAST_LOSS = 0.01  # of the best score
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

    @cached_property
    def first(self) -> Any:
        return self.cells.iloc[self.cells.status.tolist().index("ok")]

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


def scored_tasks(grouping: Grouping) -> list[Task]:
    groups = grouping.cells.groupby("task", sort=False)
    return [Task(grouping, cells) for _, cells in groups if (cells.status == "ok").any()]


def task_finding(tasks: list[Task]) -> list[Block]:
    """For too few data sets to rank: each task speaks for itself."""
    if not tasks:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    first, *rest = (
        f"{task.title}. {by_threshold({column: _highest(task, column) for column in task.columns})}"
        for task in tasks[:MOST_TASKS]
    )
    if len(tasks) > MOST_TASKS:
        rest.append(f"And {len(tasks) - MOST_TASKS} more, in the tables.")
    return [Bullets([first, *rest]) if rest else Paragraph(first, lead=True)]


def _highest(task: Task, column: str) -> str:
    scores = task.scores(column)
    title = task.grouping.title
    if len(scores) == 1:
        return f"{title(task.baseline)} scores {number(scores[task.baseline])}, and has no rival."
    order = sorted(scores, key=lambda entrant: (-scores[entrant], entrant != task.baseline))
    best = order[0]
    rival = order[1] if best == task.baseline else task.baseline
    gap = task.difference(best, rival, column)
    verdict = "clearly ahead of" if gap.side > 0 else "with no clear difference from"
    role = "the next" if best == task.baseline else "the baseline"
    return (
        f"{title(best)} is highest ({number(scores[best])}), {verdict} {role}, {title(rival)} "
        f"({signed(gap.mean)}, {interval(gap.low, gap.high)})."
    )


def worst_losses(grouping: Grouping, scope: Scope, entrant: str) -> list[Block]:
    """Where a model falls furthest short of the best one, which an average hides."""
    measure = scope.measures[0]
    column = measure.columns[-1]
    cells = grouping.select(scope, measure)
    tasks = [Task(grouping, own) for _, own in cells.groupby("task", sort=False)]
    shares = grouping.scores(scope, measure, column).observed[entrant].droplevel("dataset").dropna()
    shortfalls = (1 - shares[shares <= 1 - LEAST_LOSS]).nlargest(MOST_LOSSES)
    rows: list[list[str | TableCell]] = []
    for name, shortfall in shortfalls.items():
        task = next(task for task in tasks if task.cells.task.iloc[0] == name)
        scores = task.scores(column)
        best = max(scores, key=scores.__getitem__)
        facts = grouping.view.datasets[task.first.dataset]
        size = "" if scope.multiclass else count(facts["positives"], "positive")
        rows.append(
            [
                TableCell(facts["title"], size),
                grouping.title(best),
                *(number(scores[model]) for model in (best, entrant)),
                _difference_cell(task.difference(entrant, best, column)),
                percent(shortfall),
            ]
        )
    if not rows:
        return []
    ours = grouping.title(entrant)
    caption = (
        f"It is the best on {(shares.round(DIGITS) == 1).sum()} of {len(shares)}, and "
        f"{percent(shortfalls.iloc[0])} below the best at worst. The best of many models is picked "
        f"after the fact, so some of its lead is luck. {CORRECTED}"
    )
    header = ["Data set", "Best model", "Its score", "Ours", "Difference", "Shortfall"]
    title = f"Where {ours} loses most, by {measure.title}"
    return [Table(stem("losses", scope.name), title, header, rows, caption, labels=2)]


def task_table(task: Task, *, folded: bool) -> Table:
    grouping = task.grouping
    header = [capital(grouping.noun)]
    for column in task.columns:
        names = ("Held out", f"Less {grouping.title(task.baseline)}")
        header += [name + at_threshold(column, task.columns) for name in names]
    rows = []
    for cell in task.cells.itertuples():
        row: list[str | TableCell] = [grouping.title(cell.entrant)]
        for column in task.columns:
            row.append(_score_cell(cell, column, _best(task.cells[column])))
            if cell.status == "ok" and cell.entrant != task.baseline:
                row.append(_difference_cell(task.difference(cell.entrant, task.baseline, column)))
            else:
                row.append(BLANK)
        spent = getattr(cell, grouping.seconds_column)
        rows.append([*row, number(cell.train_score), seconds(spent)])
    header += ["Training score", "CPU seconds"]
    caption = (
        f"Means over folds; bold is best, or a clear difference. {CORRECTED} The training score is "
        "at the default threshold, and the seconds are for one fold."
    )
    name = stem("task", *(getattr(task.first, key) for key in grouping.task_keys))
    data = task.cells[_CSV_COLUMNS]
    return Table(name, task.title, header, rows, caption, data=data, folded=folded)


def score_grids(grouping: Grouping) -> Iterator[Table]:
    """Every score by data set: for each scope and metric, and then for what no scope covers."""
    rest = grouping.cells[grouping.cells.status != "unavailable"]
    for scope in sorted(grouping.scopes, key=lambda scope: scope.half == "all"):
        cells = rest[rest.dataset.isin(scope.datasets)]
        rest = rest.drop(cells.index)
        covered = replace(scope, datasets=tuple(cells.dataset.unique()))
        for metric, own in cells.groupby("metric", sort=False):
            title = f"Scores by {grouping.view.metric_title(metric)}, on {covered.title}"
            yield _score_grid(grouping, stem("scores", scope.name, metric), title, own)
    if (rest.status == "ok").any():
        yield _score_grid(grouping, "scores-unranked", "Scores that are not ranked", rest)


def _score_grid(grouping: Grouping, name: str, title: str, cells: pd.DataFrame) -> Table:
    """Every entrant on every task. Whichever there are more of go down the page."""
    scores: dict[str, dict[str, TableCell]] = defaultdict(dict)
    labels = {}
    has_setups = isinstance(grouping, ByMethod)  # for models, the title names the metric
    bests = cells.groupby("task").score_tuned.agg(_best)
    for cell in cells.itertuples():
        scores[cell.entrant][cell.task] = _score_cell(cell, "score_tuned", bests[cell.task])
        setup = f" ({grouping.setup(cell)})" if has_setups else ""
        labels[cell.task] = grouping.view.dataset(cell.dataset) + setup
    grid = pd.DataFrame(scores, list(labels)).fillna(BLANK)
    grid = grid.rename(index=labels, columns=grouping.title)
    grid = grid.rename_axis(index="Data set", columns=capital(grouping.noun))
    if len(grid.columns) > len(grid):
        grid = grid.T
    header = [grid.index.name, *grid.columns]
    rows = list(grid.itertuples(name=None))
    caption = f"Mean held-out scores at the tuned threshold; bold is best on its task. {CORRECTED}"
    return Table(name, title, header, rows, caption, data=cells[_CSV_COLUMNS], folded=True)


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


def _best(scores: pd.Series) -> float | None:
    """None if there is no rival to be better than."""
    return scores.max() if scores.count() > 1 else None


def _score_cell(cell: Any, column: str, best: float | None) -> TableCell:
    score = getattr(cell, column)
    if pd.isna(score):
        return TableCell(STATUS.get(cell.status, BLANK))
    high = cell.ci_high if column == "score" else cell.ci_high_tuned
    margin = "" if pd.isna(high) else f"± {number(high - score)}"
    return TableCell(number(score), margin, number(score) == number(best))


def _difference_cell(gap: Difference) -> TableCell:
    return TableCell(signed(gap.mean), interval(gap.low, gap.high), gap.side != 0)
