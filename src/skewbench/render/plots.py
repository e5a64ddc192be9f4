"""What the figures share."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from skewbench.render.images import COLOURS

_FIXED = {"org": "#000000", "tu": "#0072B2", "tu_plus": "#D55E00", "random_search": "#999999"}
_DASHES = ("-", "--", ":", "-.")


def line_styles(methods: Sequence[str]) -> dict[str, dict[str, str]]:
    """A distinct look for each method; ours keep their colours from figure to figure."""
    free = [colour for colour in COLOURS if colour not in _FIXED.values()]
    styles = {m: {"color": _FIXED[m], "linestyle": "-"} for m in methods if m in _FIXED}
    for i, method in enumerate(m for m in methods if m not in _FIXED):
        turn, place = divmod(i, len(free))
        styles[method] = {"color": free[place], "linestyle": _DASHES[turn % len(_DASHES)]}
    return {method: styles[method] for method in methods}


def grid_size(panels: int, height: float = 2.3) -> tuple[float, float]:
    rows, columns = _shape(panels)
    return (4.5, 7.0, 7.5)[columns - 1], rows * height + 0.6


def grid(canvas: Any, panels: int, **sharing: bool) -> list[Any]:
    axes = canvas.subplots(*_shape(panels), squeeze=False, **sharing).ravel()
    for spare in axes[panels:]:
        spare.remove()
    return list(axes[:panels])


def legend(canvas: Any, lines: dict[str, Any]) -> None:
    """Below the plots, in as many columns as fit."""
    for columns in range(min(len(lines), 6), 0, -1):
        box = canvas.legend(
            lines.values(), map(short, lines), loc="outside lower center", ncols=columns
        )
        if columns == 1 or box.get_window_extent().width <= canvas.bbox.width:
            return
        box.remove()


def short(text: str, width: int = 34) -> str:
    """At most two lines, so that a long name cannot crowd out the plot."""
    return textwrap.fill(text, width, max_lines=2, placeholder="…")


def _shape(panels: int) -> tuple[int, int]:
    columns = 2 if panels == 4 else min(panels, 3)
    return math.ceil(panels / columns), columns
