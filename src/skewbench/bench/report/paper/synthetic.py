"""Table 1, on two Gaussians, and Figure 1, on the checkerboards."""

from functools import partial
from typing import Any

import numpy as np

from skewbench.bench.report.paper.cells import published, score_table
from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Figure, Note, Section
from skewbench.render.images import COLOURS
from skewbench.render.words import number

BOARDS = tuple(f"checkerboard_{ratio}" for ratio in (5, 10, 25, 50))
SYNTHETIC = ("two_gaussians", *BOARDS)
_PICTURED = ("org", "tu", "tu_plus")
Pictures = dict[tuple[TaskKey, str], dict[str, Any]]


def synthetic_section(view: View) -> Section:
    clouds = [task for task in view.tasks if task.dataset == "two_gaussians"]
    boards = [task for task in view.tasks if task.dataset in BOARDS]
    title, sides = "Table 1: two Gaussian clouds", ("train", "test")
    blocks: list[Block] = []
    blocks += score_table(view, "table1", title, clouds, view.methods, published("table1"), sides)
    if any(task.metric == "f1" for task in clouds):
        blocks.append(Note(say("bayes_limit")))
    if any(task.classifier == "svm_linear" for task in clouds):
        blocks.append(Note(say("linear_svm")))
    blocks += _figure(view, boards)
    paper = published("figure1")
    blocks += score_table(view, "checkerboards", "Checkerboards", boards, view.methods, paper)
    return Section(
        "The paper's synthetic data", blocks + ([Note(say("checkerboards"))] if boards else [])
    )


def _figure(view: View, boards: list[TaskKey]) -> list[Figure]:
    first = {task.dataset: task for task in reversed(boards)}.values()
    pictures: Pictures = {}
    for trace in view.results.details["traces"]:
        task, method = TaskKey(*(trace[name] for name in TaskKey._fields)), trace["method"]
        if "picture" in trace and task in first and method in _PICTURED:
            pictures[task, method] = trace
    tasks = [task for task in boards if any((task, m) in pictures for m in _PICTURED)]
    methods = [m for m in _PICTURED if any((task, m) in pictures for task in tasks)]
    if not pictures:
        return []
    caption = say("figure1")
    size = (1.8 * len(tasks) + 0.4, 1.95 * len(methods) + 0.25)
    draw = partial(_draw, view, tasks, methods, pictures)
    return [Figure("figure1", "Figure 1: class boundaries on checkerboards", caption, draw, size)]


def _draw(
    view: View, tasks: list[TaskKey], methods: list[str], pictures: Pictures, canvas: Any
) -> None:
    grid = canvas.subplots(len(methods), len(tasks), squeeze=False)
    for (row, column), axes in np.ndenumerate(grid):
        task, method = tasks[column], methods[row]
        axes.set(xticks=[], yticks=[], box_aspect=1)
        axes.spines[:].set_visible(True)
        if row == 0:
            axes.set_title(view.dataset(task.dataset))
        if column == 0:
            axes.set_ylabel(view.method(method), fontsize=9)
        if trace := pictures.get((task, method)):
            _board(axes, trace["picture"])
            rows = len(trace["picture"]["labels"])
            text = f"{view.metric(task)} {number(trace['score'])}, {rows:,} rows"
            axes.set_xlabel(text, fontsize=7.5)
        else:
            axes.set_xlabel(view.unscored(task, method).text, fontsize=7.5)


def _board(axes: Any, picture: dict[str, Any]) -> None:
    surface, points = np.array(picture["surface"]), np.array(picture["points"])
    positive = np.array(picture["labels"]) == 1
    if surface.max() > 0:
        axes.contourf(*picture["axes"], surface, [0, np.inf], colors=["#FBE3CF"])
    if surface.min() < 0 < surface.max():
        axes.contour(*picture["axes"], surface, [0], colors="#333333", linewidths=0.6)
    axes.scatter(*points[~positive].T, s=2, color=COLOURS[0], alpha=0.55, linewidths=0)
    axes.scatter(*points[positive].T, s=9, color=COLOURS[1], marker="^", linewidths=0)
    (left, *_, right), (bottom, *_, top) = picture["axes"]
    axes.set(xlim=(left, right), ylim=(bottom, top))
