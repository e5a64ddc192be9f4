"""The pairs' scores at a glance, and how far the probabilities can be trusted."""

from typing import Any

import numpy as np
from scipy.stats import binomtest

from skewbench.report.decision.wording import Wording, percent
from skewbench.report.document import Figure
from skewbench.report.render.images import COLOURS
from skewbench.report.words import capital

_GREY = "#777777"


def scores_figure(wording: Wording) -> Figure:
    decision, pairs = wording.decision, wording.decision.pairs[::-1]

    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        for place, pair in enumerate(pairs):
            colour = COLOURS[1] if pair == decision.chosen else COLOURS[0]
            axes.plot(pair.scores, [place] * len(pair.scores), "|", color=colour, alpha=0.6)
            axes.plot(pair.score, place, "o", color=colour)
        axes.axvline(decision.no_skill, color=_GREY, linestyle="--", linewidth=0.9)
        axes.set_yticks(range(len(pairs)), [f"{p.classifier}, {p.method}" for p in pairs])
        axes.set(xlabel=capital(wording.metric.title), ylim=(-0.6, len(pairs) - 0.4))
        axes.grid(axis="y")

    caption = (
        "Dots are means and ticks are single folds. The chosen pair is orange, and the dashed "
        "line is no skill."
    )
    return Figure("scores", "Held-out scores", caption, draw, (6.5, 0.8 + 0.22 * len(pairs)))


def calibration_figure(wording: Wording) -> Figure:
    bins = wording.decision.reliability
    sizes = [item.rows for item in bins]
    predicted, observed = np.array([(item.predicted, item.observed) for item in bins]).T

    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        tests = (binomtest(round(item.observed * item.rows), item.rows) for item in bins)
        low, high = np.array([test.proportion_ci(method="wilson") for test in tests]).T
        top = min(1.02, 1.1 * max(predicted.max(), high.max()))
        axes.plot([0, top], [0, top], color=_GREY, linestyle="--", linewidth=0.9)
        axes.vlines(predicted, low, high, linewidth=0.9)
        axes.plot(predicted, observed, "o", markersize=4, clip_on=False)
        axes.set(xlabel="Probability given", ylabel="Share that was positive")
        axes.set(xlim=(0, top), ylim=(0, top))

    given, found = (percent(np.average(side, weights=sizes)) for side in (predicted, observed))
    caption = (
        f"Held-out rows, grouped by the chosen pair's probability, with 95% intervals. The "
        f"probabilities average {given}, and {found} of the rows were positive."
    )
    return Figure("calibration", "Calibration", caption, draw, (3.6, 3.2))
