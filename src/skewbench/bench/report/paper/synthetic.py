"""Generated data: Table 1's two Gaussians, Figure 1's checkerboards, and the SVM notes' demo."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skewbench.bench.report.paper.cells import published, say, score_table
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Figure, Note, Paragraph, Section
from skewbench.render.images import COLOURS
from skewbench.render.words import listed, number

BOARDS = tuple(f"checkerboard_{ratio}" for ratio in (5, 10, 25, 50))
SYNTHETIC = ("two_gaussians", *BOARDS)
_PICTURED = ("org", "tu", "tu_plus")
Pictures = dict[tuple[TaskKey, str], dict[str, Any]]
POINTS = 200
CENTRES = ((2.0, 20.0), (6.0, 60.0))
SPREAD = (0.8, 8.0)
_ABOUT = Paragraph(say("svm_notes"))
_REMEDIES = ("rus", "class_weight", "hard_mining")
_WAYS = {"raw": "As drawn", "together": "Scaled together", "separately": "Each class on its own"}


def synthetic_section(view: View) -> Section:
    clouds = [task for task in view.tasks if task.dataset == "two_gaussians"]
    boards = [task for task in view.tasks if task.dataset in BOARDS]
    title = "Table 1: two Gaussian clouds"
    sides = ("train", "test")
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
        task = TaskKey(*(trace[name] for name in TaskKey._fields))
        method = trace["method"]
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
        task = tasks[column]
        method = methods[row]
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


class Scaled(NamedTuple):
    """Training points, and the accuracy on fresh points of a linear SVM fitted to them."""

    X: np.ndarray
    y: np.ndarray
    accuracy: float


def scaling_demo(seed: int) -> dict[str, Scaled]:
    """Two separable clouds: `raw`, standardised `together`, and standardised `separately`.

    Test points are scaled with the training points' means and spreads. Doing that for each class
    separately needs the test labels, which no real use has; it fails even so.
    """
    from sklearn.svm import SVC

    y = np.repeat([0, 1], POINTS)
    train, test = np.random.RandomState(seed).normal(np.array(CENTRES)[y], SPREAD, (2, len(y), 2))
    classes = train.reshape(2, POINTS, 2)
    ways = {
        "raw": (0, 1),
        "together": (train.mean(axis=0), train.std(axis=0)),
        "separately": (classes.mean(axis=1)[y], classes.std(axis=1)[y]),
    }
    demo = {}
    for way, (mean, spread) in ways.items():
        X = (train - mean) / spread
        accuracy = SVC(kernel="linear").fit(X, y).score((test - mean) / spread, y)
        demo[way] = Scaled(X, y, float(accuracy))
    return demo


def svm_notes_section(view: View) -> Section:
    """Shown when the run has one of the notes' own methods."""
    blocks: list[Block] = []
    if {"class_weight", "hard_mining"} & set(view.methods):
        blocks.append(_ABOUT)
        tasks = [t for t in view.tasks if t.metric == "gmean" and t.classifier.startswith("svm")]
        title = "Undersampling, class weights and hard-example mining, by G-mean"
        blocks += score_table(view, "svm_remedies", title, tasks, ["org", *_REMEDIES])
        if leads := " ".join(_svm_lead(view, task) for task in tasks).strip():
            claim = say("svm_notes_claim")
            blocks.append(Paragraph(f"{claim} {leads}"))
        blocks.append(_scaling(view.config["seed"]))
    return Section("The SVM notes", blocks)


def _svm_lead(view: View, task: TaskKey) -> str:
    scores = {m: round(score, 3) for m, score in view.scores(task).items() if m in _REMEDIES}
    if len(scores) < 2:
        return ""
    top = max(scores.values())
    best = listed(view.method(m) for m, score in scores.items() if score == top)
    return f"On {view.dataset(task.dataset)}, the highest training score is {number(top)}: {best}."


def _scaling(seed: int) -> Figure:
    demo = scaling_demo(seed % 2**32)
    caption = say(
        "scaling", together=demo["together"].accuracy, separately=demo["separately"].accuracy
    )
    return Figure(
        "scaling", "Scale both classes together", caption, partial(_draw_scaling, demo), (7, 2.6)
    )


def _draw_scaling(demo: dict[str, Scaled], canvas: Any) -> None:
    for axes, (way, (X, y, accuracy)) in zip(canvas.subplots(1, 3), demo.items(), strict=True):
        for label, (name, marker) in enumerate([("Negative", "o"), ("Positive", "^")]):
            style = {"color": COLOURS[label], "marker": marker, "linewidths": 0, "alpha": 0.7}
            axes.scatter(*X[y == label].T, s=9, label=name, **style)
        axes.set(title=f"{_WAYS[way]}\naccuracy {accuracy:.1%}", xlabel="Feature 1")
    canvas.axes[0].set_ylabel("Feature 2")
    canvas.axes[0].legend(loc="upper left", handletextpad=0, borderaxespad=0)
