"""The subset searches side by side, and Figure 2: their reward against time."""

from functools import partial
from typing import Any

import pandas as pd
from scipy.stats import ttest_ind

from skewbench.bench.report.paper.cells import (
    REAL,
    TRAINING,
    beside,
    best_score,
    cell_data,
    flagged,
    notes_for,
    published,
    say,
)
from skewbench.bench.report.view import TaskKey, View
from skewbench.render import plots
from skewbench.render.document import Block, Figure, Note, Table, TableCell
from skewbench.render.images import log_axis
from skewbench.render.words import capital, number, signed

SEARCHES = ("random_search", "tu", "tu_plus")
MOST_PANELS = 6
Histories = dict[TaskKey, dict[str, dict[str, list[float]]]]


def search_table(view: View) -> list[Block]:
    tasks = [task for task in view.tasks if view.scores(task).keys() & set(SEARCHES)]
    if not tasks:
        return []
    methods = [m for m in ("org", *SEARCHES) if any(view.status(task, m) for task in tasks)]
    with_eq9 = set(view.summary.method[view.summary.eq9_score.notna()])
    header = ["Data set"]
    rows = [[view.label(task)] for task in tasks]
    for method in methods:
        header += [view.method(method)] + (
            [f"{view.method(method)}, Eq. 9"] if method in with_eq9 else []
        )
        for task, row in zip(tasks, rows, strict=True):
            row.append(_searched(view, task, method, best_score(view, task, methods)))
            if method in with_eq9:
                row.append(TableCell(number(getattr(view.cell(task, method), "eq9_score", None))))
    for task, row in zip(tasks, rows, strict=True):
        value = published().get((task, "tu", "train"))
        row.append(
            TableCell("–" if value is None else beside(task, None, value).removeprefix("paper "))
        )
    caption = say("searches", training=TRAINING)
    notes = notes_for(view, tasks, methods, rows)
    data = cell_data(view, tasks, [(method, "train") for method in methods], published())
    header.append("Published TU")
    table = Table("searches", "Subset searches", header, rows, caption, notes, data=data)
    return [table, Note(say("released_code"))] if "tu" in methods else [table]


def _searched(view: View, task: TaskKey, method: str, best: float | None) -> TableCell:
    if view.status(task, method) != "ok":
        return view.unscored(task, method)
    cell = view.cell(task, method)
    fits = f"{number(cell.fits, 0)} fits" if method in SEARCHES else ""
    return TableCell(flagged(cell.score), fits, number(cell.score) == number(best))


def against_random(view: View) -> list[Table]:
    """Whether learning beats merely trying as many subsets."""
    rows = []
    methods = ("tu", "random_search")
    for task in (task for task in view.tasks if view.scores(task).keys() >= set(methods)):
        ours, theirs = (view.training_scores(task, m) for m in methods)
        fits, *others = {view.budget(task, method)["max_fits"] for method in methods}
        if others or min(len(ours), len(theirs)) < 2 or not (ours.std() or theirs.std()):
            continue
        low, high = ttest_ind(ours, theirs, equal_var=False).confidence_interval()
        span = f"{signed(low, 4)} to {signed(high, 4)}"
        gain = TableCell(signed(ours.mean() - theirs.mean(), 4), span, low * high > 0)
        means = (TableCell(number(side.mean()), f"{len(side)} runs") for side in (ours, theirs))
        rows.append([view.label(task), TableCell(f"{fits:,}"), *means, gain])
    header = ["Data set", "Fits", *map(view.method, methods), "Difference"]
    table = Table("against_random", "TU against random search", header, rows, say("against_random"))
    return [table] if rows else []


def reward_figure(view: View) -> list[Figure]:
    """A panel for each data set, with the classifier and metric of the published TU if it ran."""
    found: Histories = {}
    for trace in view.results.details["traces"]:
        task = TaskKey(*(trace[name] for name in TaskKey._fields))
        scored = view.status(task, trace["method"]) == "ok"
        if scored and "history" in trace and trace["method"] in SEARCHES:
            found.setdefault(task, {})[trace["method"]] = trace["history"]
    tasks = [task for task in view.tasks if task in found]
    panels = {}
    for dataset in sorted(dict.fromkeys(t.dataset for t in tasks), key=lambda d: d not in REAL):
        own = [task for task in tasks if task.dataset == dataset]
        task = max(own, key=lambda task: (task, "tu", "train") in published())
        panels[task] = found[task]
    if not (panels := dict(list(panels.items())[:MOST_PANELS])):
        return []
    caption = say("figure2")
    draw = partial(_draw, view, panels)
    size = plots.grid_size(len(panels))
    return [Figure("figure2", "Figure 2: reward against time", caption, draw, size)]


def _without_set_up(history: dict[str, list[float]]) -> list[float]:
    """Start the clock one typical batch before the first reward."""
    seconds = history["seconds"]
    fits = history["fits"]
    batch = 10 * (seconds[-1] - seconds[0]) / max(fits[-1] - fits[0], 1)
    return [moment - seconds[0] + max(batch, 1e-4) for moment in seconds]


def _draw(view: View, panels: Histories, canvas: Any) -> None:
    styles = plots.line_styles(SEARCHES)
    lines = {}
    for axes, (task, histories) in zip(
        plots.grid(canvas, len(panels)), panels.items(), strict=True
    ):
        levels = []
        for method, history in histories.items():
            seconds = _without_set_up(history)
            style = styles[method]
            # The last entry may be Eq. 9's subset, which is not sampled.
            axes.plot(seconds[:-1], history["reward"][:-1], linewidth=0.7, alpha=0.35, **style)
            (lines[view.method(method)],) = axes.plot(
                seconds, history["best"], drawstyle="steps-post", **style
            )
            levels += history["best"][len(seconds) // 4 :]
        if (rus := view.scores(task).get("rus")) is not None:
            lines[view.method("rus")] = axes.axhline(rus, color="#B2182B", linestyle=":")
            levels.append(rus)
        low, high = pd.Series(levels).agg(["min", "max"])
        span = max(high - low, 0.01)
        axes.set_ylim(max(low - 0.6 * span, axes.get_ylim()[0]), high + 0.1 * span)
        title = f"{plots.short(view.dataset(task.dataset))}\n{plots.short(view.classifier(task))}"
        axes.set(title=title, xlabel="Seconds", ylabel=plots.short(capital(view.metric(task))))
        log_axis(axes.xaxis)
    plots.legend(canvas, lines)
