"""Critical-difference diagrams."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from skewbench.bench.analysis.ranks import joined
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS


class Diagram(NamedTuple):
    """Mean `ranks` by title, and for each pair of titles whether they `differ`."""

    ranks: pd.Series
    differ: pd.DataFrame
    heading: str = ""


def diagram_figure(name: str, title: str, test: str, diagrams: Sequence[Diagram]) -> Figure:
    heights = [0.9 + 0.13 * len(diagram.ranks) for diagram in diagrams]
    caption = f"Further left is better. A bar covers neighbours among which {test}."
    return Figure(name, title, caption, partial(_draw, diagrams, heights), (7.0, sum(heights)))


def _draw(diagrams: Sequence[Diagram], heights: Sequence[float], canvas: Any) -> None:
    from scikit_posthocs import critical_difference_diagram

    canvas.get_layout_engine().set(h_pad=0.12)
    grid = canvas.subplots(len(diagrams), height_ratios=heights, squeeze=False)[:, 0]
    for axes, (ranks, differ, heading) in zip(grid, diagrams, strict=True):
        names = {name: textwrap.fill(name, 30) for name in ranks.index}
        critical_difference_diagram(
            ranks.rename(names),
            joined(ranks, differ).astype(float).rename(index=names, columns=names),
            ax=axes,
            label_fmt_left="{label} ({rank:.2f}) ",
            label_fmt_right=" ({rank:.2f}) {label}",
            color_palette=dict.fromkeys(names.values(), "#444444"),
            elbow_props={"linewidth": 0.7},
            marker_props={"s": 12, "clip_on": False},
            crossbar_props={"color": COLOURS[0], "linewidth": 2.5},
        )
        axes.spines["top"].set_visible(True)
        axes.set_title(heading, pad=8)
