"""Gain against cost, and the gap between training and held-out scores."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from skewbench.bench.analysis.panel import TASK, Panel
from skewbench.bench.report.heldout.suite import THRESHOLDS, columns_of
from skewbench.bench.report.view import TaskKey, View
from skewbench.render import plots
from skewbench.render.document import Block, Figure, Table
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import count, listed, number, signed

_MEASURES = ("train_score", "score", "score_tuned", "fits", "seconds")
_MARKERS = "osD^vP*X<>ph"
SHORTEST = 1e-3  # seconds; a logarithmic axis has no zero


def cost_blocks(
    view: View, tasks: Sequence[TaskKey], methods: Sequence[str], families: Mapping[str, str]
) -> list[Block]:
    """Over the tasks on which all of these methods scored, so that the means are comparable."""
    methods = [m for m in methods if 2 * sum(view.status(t, m) == "ok" for t in tasks) > len(tasks)]
    tasks = [task for task in tasks if set(methods) <= view.scores(task).keys()]
    if len(methods) < 2 or not tasks:
        return []
    summary = view.summary[view.summary.set_index(TASK).index.isin(tasks)]
    means = pd.DataFrame(
        {name: Panel.of(summary, families, name).means(methods).mean() for name in _MEASURES}
    ).rename_axis("method")
    base = "org" if "org" in methods else methods[0]
    columns = columns_of([task.metric for task in tasks])
    means["gap"] = means.train_score - means.score
    for column in THRESHOLDS:
        means[f"gain_{column}"] = means[column] - means.score[base]
    at = {column: (f", {THRESHOLDS[column]}" if len(columns) > 1 else "") for column in columns}
    header = ["Method", "Training score", "Held out", "Gap", *(f"Gain{at[c]}" for c in columns)]
    rows = [
        [
            *(
                view.method(str(method)),
                number(row.train_score),
                number(row.score),
                signed(row.gap),
            ),
            *(signed(row[f"gain_{column}"]) for column in columns),
            *(number(row.fits, 0), number(row.seconds, 2)),
        ]
        for method, row in means.iterrows()
    ]
    over = (
        f"Means of {listed(map(view.metric, tasks))} over families, on the "
        f"{count(len(tasks), 'task')} where all of these methods scored."
    )
    gain = f"A gain is over {view.method(base)}" + (
        " at its default threshold" if len(columns) > 1 else ""
    )
    caption = (
        f"{over} {gain}. Fits and seconds are for one fold, tuning included. A search's fits take "
        "a compiled path where there is one, so they cost less than other methods' fits."
    )
    header += ["Fits", "CPU seconds"]
    colours = [style["color"] for style in plots.line_styles(methods).values()]
    named, data = means.rename(index=view.method), means.reset_index()
    return [
        Table("costs", "Gain, cost and overfitting", header, rows, caption, data=data),
        Figure(
            "gain_against_cost",
            "Gain against cost",
            f"{over} {gain}. Higher and further left is better.",
            partial(_draw_gains, named, columns, colours),
            (7.0, 3.5),
        ),
        Figure(
            "training_gap",
            "Training and held-out scores",
            f"{over} Both are at the default threshold. The longer the line, the more a "
            "training-set score flatters the method.",
            partial(_draw_gaps, named),
            (6.0, 1.1 + 0.22 * len(methods)),
        ),
    ]


def _draw_gains(means: pd.DataFrame, columns: list[str], colours: list[str], canvas: Any) -> None:
    grid, marks = plots.grid(canvas, len(columns), sharey=True), {}
    for axes, column in zip(grid, columns, strict=True):
        axes.axhline(0, color="#bbbbbb", linewidth=0.7, zorder=0)
        for i, (name, row) in enumerate(means.iterrows()):
            place = max(row.seconds, SHORTEST), row[f"gain_{column}"]
            marker = _MARKERS[i % len(_MARKERS)]
            marks[str(name)] = axes.scatter(*place, color=colours[i], marker=marker, s=30)
        title = THRESHOLDS[column].capitalize() * (len(columns) > 1)
        axes.set(title=title, xlabel="CPU seconds for one fold")
        log_axis(axes.xaxis)
    grid[0].set_ylabel("Gain in held-out score")
    plots.legend(canvas, marks)


def _draw_gaps(means: pd.DataFrame, canvas: Any) -> None:
    means, axes = means.sort_values("score", kind="stable"), canvas.subplots()
    places = range(len(means))
    axes.hlines(places, means.score, means.train_score, color="#bbbbbb", zorder=1)
    marks = {
        "Held out": axes.scatter(means.score, places, color=COLOURS[0]),
        "Training": axes.scatter(means.train_score, places, color="white", edgecolor=COLOURS[1]),
    }
    axes.set_yticks(places, [plots.short(name) for name in means.index])
    axes.set(xlabel="Mean score", ylim=(-0.6, len(means) - 0.4))
    axes.grid(axis="x")
    plots.legend(canvas, marks)
