"""Tables of single tasks, where the folds are the only evidence."""

from collections.abc import Mapping, Sequence

import pandas as pd

from skewbench.bench.analysis.paired import Difference, over_folds
from skewbench.bench.analysis.panel import Panel
from skewbench.bench.analysis.ranks import Ranking
from skewbench.bench.report.heldout.suite import THRESHOLDS, columns_of
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Table, TableCell
from skewbench.render.words import BLANK, capital, interval, number, signed, stem

CORRECTED = (
    "Intervals are 95%, widened by Nadeau and Bengio's correction because folds share training "
    "rows. They are not corrected for the number of comparisons."
)
_DATA = (
    *("dataset", "classifier", "metric", "method", "status", "setting", "score", "ci_low"),
    *("ci_high", "score_tuned", "ci_low_tuned", "ci_high_tuned", "train_score", "fits", "seconds"),
)


def difference(view: View, task: TaskKey, method: str, rival: str, column: str) -> Difference:
    return over_folds(view.runs(task, method), view.runs(task, rival), column)


def baseline(view: View, task: TaskKey) -> str:
    """What the other methods on a scored task are set against."""
    scores = view.scores(task)
    return "org" if "org" in scores else next(iter(scores))


def task_table(view: View, task: TaskKey, *, folded: bool) -> Table:
    columns, scores, base = columns_of([task.metric]), view.scores(task), baseline(view, task)
    at = {column: (f", {THRESHOLDS[column]}" if len(columns) > 1 else "") for column in columns}
    compared = columns if len(scores) > 1 else []
    header = ["Method", *(f"Held out{at[column]}" for column in columns)]
    header += [f"Less {view.method(base)}{at[column]}" for column in compared]
    header += ["Training score", "Gap", "Fits", "CPU seconds"]
    rows = []
    for method in (method for method in view.methods if view.status(task, method)):
        row = [TableCell(view.method(method))]
        if method in scores:
            cell = view.cell(task, method)
            row += [_score(view, task, method, column) for column in columns]
            row += [
                TableCell(BLANK)
                if method == base
                else _entry(difference(view, task, method, base, c))
                for c in compared
            ]
            row += [
                TableCell(number(cell.train_score)),
                TableCell(signed(cell.train_score - cell.score)),
            ]
            row += [TableCell(number(cell.fits, 0)), TableCell(number(cell.seconds, 2))]
        else:
            row += [view.unscored(task, method), *[TableCell("")] * (len(header) - 2)]
        rows.append(row)
    caption = (
        f"Means over folds. {CORRECTED} The gap is the training score less the held-out one, at "
        "the default threshold. Fits and seconds are for one fold, tuning included."
    )
    name, data = stem("task", *task), _data(view, [task])
    return Table(name, view.title(task), header, rows, caption, data=data, folded=folded)


def score_grid(
    view: View,
    name: str,
    title: str,
    tasks: Sequence[TaskKey],
    families: Mapping[str, str] | None = None,
) -> list[Table]:
    """Tasks down and methods across, for each threshold.

    `families` are for tasks of one classifier and metric, and add a row of mean ranks.
    """
    methods = [m for m in view.methods if any(view.status(task, m) for task in tasks)]
    header, data = ["Data set", *map(view.method, methods)], _data(view, tasks)
    columns, tables = columns_of([task.metric for task in tasks]), []
    for column in columns if tasks else []:
        rows = [
            [TableCell(view.dataset(task.dataset)) if families else view.label(task)]
            + [_score(view, task, method, column) for method in methods]
            for task in tasks
        ]
        if families:
            rows += _rank_row(Panel.of(data, families, column), methods)
        tables.append(
            Table(
                name + column.removeprefix("score").replace("_", "-"),
                f"{title}, at the {THRESHOLDS[column]}" if len(columns) > 1 else title,
                header,
                rows,
                f"Mean held-out scores; bold is the highest in its row. {CORRECTED}",
                data=data,
                folded=bool(families) or column != "score",
            )
        )
    return tables


def _rank_row(panel: Panel, methods: Sequence[str]) -> list[list[TableCell]]:
    """Among the methods that were run on every task."""
    ranks = Ranking(panel.means(panel.charged.dropna(axis=1).columns)).ranks
    entries = [
        TableCell(number(ranks.get(m), 2), strong=ranks.get(m) == ranks.min()) for m in methods
    ]
    return [[TableCell("Mean rank", "over families"), *entries]] if ranks.count() > 1 else []


def fold_table(
    view: View, name: str, title: str, tasks: Sequence[TaskKey], method: str, rivals: Sequence[str]
) -> list[Table]:
    """One method's paired differences from its rivals, on each task where both scored."""
    pairs = [(t, r) for t in tasks for r in rivals if {method, r} <= view.scores(t).keys()]
    columns = columns_of([task.metric for task, _ in pairs])
    header = ["Data set", "Rival"]
    for column in columns:
        at = f", {THRESHOLDS[column]}" if len(columns) > 1 else ""
        header += [f"{view.method(method)}{at}", f"Rival{at}", capital(f"difference{at}")]
    rows = []
    for task, rival in pairs:
        rows.append([view.label(task), TableCell(view.method(rival))])
        for column in columns:
            rows[-1] += [TableCell(number(view.scores(task, column)[m])) for m in (method, rival)]
            rows[-1].append(_entry(difference(view, task, method, rival, column)))
    caption = f"Held-out scores and their paired differences over folds. {CORRECTED}"
    return [Table(name, title, header, rows, caption, labels=2)] if rows else []


def _score(view: View, task: TaskKey, method: str, column: str) -> TableCell:
    scores, cell = view.scores(task, column), view.cell(task, method)
    if method not in scores:
        return view.unscored(task, method)
    half = getattr(cell, column.replace("score", "ci_high")) - scores[method]
    best = len(scores) > 1 and number(scores[method]) == number(max(scores.values()))
    return TableCell(number(scores[method]), f"± {number(half)}", best)


def _entry(gap: Difference) -> TableCell:
    return TableCell(signed(gap.mean), interval(gap.low, gap.high), gap.side != 0)


def _data(view: View, tasks: Sequence[TaskKey]) -> pd.DataFrame:
    cells = (view.cell(task, method) for task in tasks for method in view.methods)
    return pd.DataFrame([c._asdict() for c in cells if c is not None], columns=list(_DATA))
