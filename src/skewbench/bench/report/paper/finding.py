"""The opening sentences, whether learning beats chance, and how far we are from the paper.

The sentences compare scores as printed, to three decimals.
"""

from collections import defaultdict
from functools import cache
from importlib.resources import files

import pandas as pd
from scipy.stats import ttest_ind

from skewbench.bench.report.paper.cells import (
    BOARDS,
    REAL,
    SATURATED,
    SYNTHETIC,
    cell_data,
    published,
    real_tasks,
    say,
)
from skewbench.bench.report.view import TaskKey, View, task_key
from skewbench.evaluate.published import CELL, published_scores
from skewbench.render.document import Block, Bullets, Note, Paragraph, Table, TableCell
from skewbench.render.words import count, interval, listed, number, signed

MOST_TASKS = 10
CLOSE = 0.01
# Not the paper's rows: another draw, or other images and another network.
OTHER_DATA = (*BOARDS, "retinopathy")
_RIVALS = (("tu", "org"), ("tu", "random_search"), ("tu_plus", "tu"), ("tu_plus", "random_search"))


def finding(view: View) -> list[Block]:
    scored = [task for task in view.tasks if view.scores(task)]
    if not scored:
        return [Paragraph("No cell has a score, so there is nothing to compare.", lead=True)]
    main = real_tasks(view) + [t for t in view.tasks if t.dataset not in (*REAL, *SYNTHETIC)]
    main = [task for task in main if task in scored] or scored
    records = " ".join(filter(None, (_record(view, main, *pair) for pair in _RIVALS)))
    leads = [f"By training-set score, on {count(len(main), 'task')}: {records}"] if records else []
    lines = [_best(view, task) for task in main[:MOST_TASKS]]
    if len(main) > MOST_TASKS:
        lines.append(f"And {len(main) - MOST_TASKS} more, in the tables.")
    return [
        *(Paragraph(text, lead=True) for text in leads),
        *reversals(view, main),
        *(Paragraph(text, lead=True) for text in _agreement(view)),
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
    lucky = listed(
        view.title(task)
        for task in wins
        if round(_runs(view, task, method).mean(), 3) < round(_runs(view, task, rival).mean(), 3)
    )
    return text + (f", but by the mean of all runs below it on {lucky}." if lucky else ".")


@cache
def _full_budget() -> dict[TaskKey, pd.DataFrame]:
    """The `score` and `max_fits` of each method in reports/paper, which an install lacks."""
    with files(__package__).joinpath("full_budget.csv").open(encoding="utf-8") as stream:
        table = pd.read_csv(stream, index_col="method")
    return {TaskKey(*key): cells for key, cells in table.groupby(list(TaskKey._fields))}


def _cut_short(view: View, task: TaskKey) -> pd.DataFrame | None:
    """The task's cells at the full budget, if one of its searches had less here."""
    full = _full_budget().get(task)
    if full is None or task.dataset in view.added("datasets"):
        return None
    methods = full.index.intersection(list(view.scores(task)))
    is_short = any(view.budget(task, m)["max_fits"] < full.max_fits[m] for m in methods)
    return full if is_short else None


def reversals(view: View, tasks: list[TaskKey]) -> list[Note]:
    """The comparisons that come out the other way with the full budget of fits."""
    short = {task: full for task in tasks if (full := _cut_short(view, task)) is not None}
    records = []
    for pair in _RIVALS:
        turned: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for task, full in short.items():
            scores = view.scores(task)
            if set(pair) <= scores.keys() & set(full.index):
                here = round(scores[pair[0]], 3) - round(scores[pair[1]], 3)
                there = round(full.score[pair[0]], 3) - round(full.score[pair[1]], 3)
                if there and here * there <= 0:
                    turned[pair if there > 0 else pair[::-1]].append(view.title(task))
        records += [
            f"{' is above '.join(map(view.method, order))} on {listed(titles)}"
            for order, titles in turned.items()
        ]
    if not records:
        return []
    fits = max(full.max_fits.max() for full in short.values())
    return [Note(say("reversed", fits=fits, records="; ".join(records)))]


def _runs(view: View, task: TaskKey, method: str) -> pd.Series:
    """The training scores of all the cell's runs, not only the best."""
    return view.runs(task, method).query("scored_on == 'train'").score


def _best(view: View, task: TaskKey) -> str:
    scores = view.scores(task)
    top = max(scores.values())
    best = [method for method, score in scores.items() if number(score) == number(top)]
    text = f"{view.title(task)}: highest {number(top)}, by {listed(map(view.method, best), most=3)}"
    text += " (saturated)" if top >= SATURATED else ""
    others = [m for m in ("tu_plus", "tu", "org") if m in scores and m not in best]
    text = "; ".join([text, *(f"{view.method(m)} {number(scores[m])}" for m in others)]) + "."
    if (full := _cut_short(view, task)) is not None:
        there = full.score[full.index.isin(scores)].round(3)
        if there.idxmax() not in best and there.reindex(best).max() < there.max():
            text += f" With the full budget, {view.method(there.idxmax())} is highest."
    return text


def _agreement(view: View) -> list[str]:
    """Where the paper's tables disagree on a cell, the first one counts, as in summary.csv."""
    cells = cell_data(view, published()).dropna(subset="difference")
    cells = cells[~cells.dataset.isin(OTHER_DATA)]
    if cells.empty:
        return []
    distances = cells.difference.abs()
    close = sum(distances <= CLOSE)
    text = say("agreement", within=CLOSE, close=close, scores=count(len(cells), "score"))
    if close < len(cells):
        worst = cells.loc[distances.idxmax()]
        where = f"{view.method(worst.method)} on {view.title(task_key(worst))}"
        text += f" The largest difference is {signed(worst.difference)}, for {where}."
    return [text]


def difference_table(view: View) -> list[Table]:
    """Each published value that we are far from. One that several tables print counts once."""
    values = published_scores().drop_duplicates([*CELL, "published"])
    cells = view.summary[[*CELL, "score"]].merge(values[[*CELL, "source", "published"]])
    cells["difference"] = cells.score - cells.published
    far = cells[(cells.difference.abs() > CLOSE) & (cells.dataset != "retinopathy")]
    rows: list[list[str | TableCell]] = [
        [
            view.label(task_key(cell)),
            TableCell(view.method(cell.method), "test draw" if cell.scored_on == "test" else ""),
            f"{cell.source[:-1].capitalize()} {cell.source[-1]}",
            *(number(cell.score), number(cell.published), signed(cell.difference)),
        ]
        for cell in far.itertuples()
    ]
    header = ["Data set", "Method", "In the paper", "Ours", "Published", "Difference"]
    title = f"Scores more than {CLOSE} from the published value"
    caption = say("differences", training=say("training"))
    return [Table("differences", title, header, rows, caption, labels=3, data=far)] if rows else []


def against_random(view: View) -> list[Table]:
    """Whether learning beats merely trying as many subsets."""
    rows = []
    methods = ("tu", "random_search")
    for task in (task for task in view.tasks if view.scores(task).keys() >= set(methods)):
        ours, theirs = (_runs(view, task, m) for m in methods)
        fits, *others = {view.budget(task, method)["max_fits"] for method in methods}
        if others or min(len(ours), len(theirs)) < 2 or not (ours.std() or theirs.std()):
            continue
        low, high = ttest_ind(ours, theirs, equal_var=False).confidence_interval()
        gain = TableCell(
            signed(ours.mean() - theirs.mean(), 4), interval(low, high, 4), low * high > 0
        )
        means = (TableCell(number(side.mean()), f"{len(side)} runs") for side in (ours, theirs))
        rows.append([view.label(task), TableCell(f"{fits:,}"), *means, gain])
    header = ["Data set", "Fits", *map(view.method, methods), "Difference"]
    table = Table("against_random", "TU against random search", header, rows, say("against_random"))
    return [table] if rows else []
