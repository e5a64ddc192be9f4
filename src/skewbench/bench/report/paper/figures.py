"""The paper's Figure 1, of class boundaries, and its Figure 2, of reward against time."""

from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from skewbench.bench.report.paper.cells import BOARDS, REAL, SEARCHES, published, say
from skewbench.bench.report.view import TaskKey, View, cell_key
from skewbench.render import plots
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import capital, number

MOST_PANELS = 6
Traces = dict[TaskKey, dict[str, dict[str, Any]]]


def _traces(view: View, kind: str, methods: tuple[str, ...]) -> Traces:
    """By task and method, the traces that hold a `kind`.

    Each data set gives one task: that of the published TU if it was run, or else its first.
    """
    stored = {cell_key(trace): trace for trace in view.results.details["traces"] if kind in trace}
    found: Traces = {}
    for task in view.tasks:
        scored = (method for method in methods if view.status(task, method) == "ok")
        if own := {method: stored[task, method] for method in scored if (task, method) in stored}:
            found[task] = own
    datasets = groupby(found, key=lambda task: task.dataset)
    chosen = [max(own, key=lambda t: (t, "tu", "train") in published()) for _, own in datasets]
    return {task: found[task] for task in chosen}


def boundary_figure(view: View) -> list[Figure]:
    traces = _traces(view, "picture", ("org", "tu", "tu_plus"))
    boards = {task: own for task, own in traces.items() if task.dataset in BOARDS}
    methods = list(dict.fromkeys(method for own in boards.values() for method in own))
    title = "Figure 1: class boundaries on checkerboards"
    draw = partial(_draw_boards, view, boards, methods)
    size = (1.8 * len(boards) + 0.4, 1.95 * len(methods) + 0.25)
    return [Figure("figure1", title, say("figure1"), draw, size)] if boards else []


def _draw_boards(view: View, boards: Traces, methods: list[str], canvas: Any) -> None:
    grid = canvas.subplots(len(methods), len(boards), squeeze=False)
    for column, (task, traces) in zip(grid.T, boards.items(), strict=True):
        column[0].set_title(view.dataset(task.dataset))
        for axes, method in zip(column, methods, strict=True):
            axes.set(xticks=[], yticks=[], box_aspect=1)
            axes.spines[:].set_visible(True)
            if trace := traces.get(method):
                _draw_board(axes, trace["picture"])
                rows = len(trace["picture"]["labels"])
                text = f"{view.metric(task)} {number(trace['score'])}, {rows:,} rows"
                axes.set_xlabel(text, fontsize=7.5)
    for axes, method in zip(grid[:, 0], methods, strict=True):
        axes.set_ylabel(view.method(method), fontsize=9)


def _draw_board(axes: Any, picture: dict[str, Any]) -> None:
    surface = np.array(picture["surface"])
    points = np.array(picture["points"])
    positive = np.array(picture["labels"]) == 1
    if surface.max() > 0:
        axes.contourf(*picture["axes"], surface, [0, np.inf], colors=["#FBE3CF"])
    if surface.min() < 0 < surface.max():
        axes.contour(*picture["axes"], surface, [0], colors="#333333", linewidths=0.6)
    axes.scatter(*points[~positive].T, s=2, color=COLOURS[0], alpha=0.55, linewidths=0)
    axes.scatter(*points[positive].T, s=9, color=COLOURS[1], marker="^", linewidths=0)
    (left, *_, right), (bottom, *_, top) = picture["axes"]
    axes.set(xlim=(left, right), ylim=(bottom, top))


def reward_figure(view: View) -> list[Figure]:
    traces = _traces(view, "history", SEARCHES)
    tasks = sorted(traces, key=lambda task: task.dataset not in REAL)[:MOST_PANELS]
    if not tasks:
        return []
    draw = partial(_draw_rewards, view, {task: traces[task] for task in tasks})
    size = plots.grid_size(len(tasks))
    return [Figure("figure2", "Figure 2: reward against time", say("figure2"), draw, size)]


def _without_set_up(history: dict[str, list[float]]) -> list[float]:
    """Start the clock one typical batch before the first reward."""
    seconds = history["seconds"]
    fits = history["fits"]
    batch = 10 * (seconds[-1] - seconds[0]) / max(fits[-1] - fits[0], 1)
    return [moment - seconds[0] + max(batch, 1e-4) for moment in seconds]


def _draw_rewards(view: View, panels: Traces, canvas: Any) -> None:
    styles = plots.line_styles(SEARCHES)
    lines = {}
    for axes, task in zip(plots.grid(canvas, len(panels)), panels, strict=True):
        levels = []
        for method, trace in panels[task].items():
            history = trace["history"]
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
        span = max(np.ptp(levels), 0.01)
        axes.set_ylim(max(min(levels) - 0.6 * span, axes.get_ylim()[0]), max(levels) + 0.1 * span)
        title = f"{plots.short(view.dataset(task.dataset))}\n{plots.short(view.classifier(task))}"
        axes.set(title=title, xlabel="Seconds", ylabel=plots.short(capital(view.metric(task))))
        log_axis(axes.xaxis)
    plots.legend(canvas, lines)
