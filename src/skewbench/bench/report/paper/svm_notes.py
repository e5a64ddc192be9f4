"""The two demonstrations from the notes on normalisation and on SVMs with imbalanced data."""

from functools import partial
from typing import Any

from skewbench.bench.analysis.scaling_demo import Scaled, scaling_demo
from skewbench.bench.report.paper.cells import score_table
from skewbench.bench.report.paper.sentences import say
from skewbench.bench.report.view import TaskKey, View
from skewbench.render.document import Block, Figure, Paragraph, Section
from skewbench.render.images import COLOURS
from skewbench.render.words import listed, number

_ABOUT = Paragraph(say("svm_notes"))
_REMEDIES = ("rus", "class_weight", "hard_mining")
_WAYS = {"raw": "As drawn", "together": "Scaled together", "separately": "Each class on its own"}


def svm_notes_section(view: View) -> Section:
    """Shown when the run has one of the notes' own methods."""
    blocks: list[Block] = []
    if {"class_weight", "hard_mining"} & set(view.methods):
        blocks.append(_ABOUT)
        tasks = [t for t in view.tasks if t.metric == "gmean" and t.classifier.startswith("svm")]
        title = "Undersampling, class weights and hard-example mining, by G-mean"
        blocks += score_table(view, "svm_remedies", title, tasks, ["org", *_REMEDIES])
        if leads := " ".join(_lead(view, task) for task in tasks).strip():
            claim = say("svm_notes_claim")
            blocks.append(Paragraph(f"{claim} {leads}"))
        blocks.append(_scaling(view.config["seed"]))
    return Section("The SVM notes", blocks)


def _lead(view: View, task: TaskKey) -> str:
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
    return Figure("scaling", "Scale both classes together", caption, partial(_draw, demo), (7, 2.6))


def _draw(demo: dict[str, Scaled], canvas: Any) -> None:
    for axes, (way, (X, y, accuracy)) in zip(canvas.subplots(1, 3), demo.items(), strict=True):
        for label, (name, marker) in enumerate([("Negative", "o"), ("Positive", "^")]):
            style = {"color": COLOURS[label], "marker": marker, "linewidths": 0, "alpha": 0.7}
            axes.scatter(*X[y == label].T, s=9, label=name, **style)
        axes.set(title=f"{_WAYS[way]}\naccuracy {accuracy:.1%}", xlabel="Feature 1")
    canvas.axes[0].set_ylabel("Feature 2")
    canvas.axes[0].legend(loc="upper left", handletextpad=0, borderaxespad=0)
