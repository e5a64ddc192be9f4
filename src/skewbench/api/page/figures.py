"""The pairs' scores at a glance, and how far the probabilities can be trusted."""

from typing import Any

import numpy as np

from skewbench.api.page.wording import Wording
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS
from skewbench.render.plots import short
from skewbench.render.words import capital, percent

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
        axes.set_yticks(range(len(pairs)), [short(capital(wording.name(p)), 60) for p in pairs])
        axes.set(xlabel=capital(wording.metric.title), ylim=(-0.6, len(pairs) - 0.4))
        axes.grid(axis="y")

    caption = (
        "Dots are means and ticks are single folds. The chosen pair is orange, and the dashed "
        "line is no skill."
    )
    return Figure("scores", "Held-out scores", caption, draw, (6.5, 0.8 + 0.22 * len(pairs)))


def curve_figure(wording: Wording) -> list[Figure]:
    decision, counts = wording.decision, wording.decision.counts

    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        recall, precision = np.array(decision.curve).T
        axes.plot(recall, precision)
        axes.axhline(counts.positives / counts.rows, color=_GREY, linestyle="--", linewidth=0.9)
        axes.plot(counts.recall, counts.precision or 0, "o", color=COLOURS[1], clip_on=False)
        axes.set(xlabel="Recall: the share of positives caught", xlim=(0, 1))
        axes.set(ylabel="Precision: the share of flags that are right", ylim=(0, None))

    caption = (
        "Held-out rows, as the threshold is lowered from left to right. The orange dot is the "
        "recommended rule, and the dashed line is flagging at random."
    )
    if decision.guarantee:
        caption += " The dot is from the held-back rows, so it need not lie on the curve."
    elif wording.metric.review:
        caption += " The rule goes by more than the probability, so its dot may lie below."
    figure = Figure("precision_recall", "Precision against recall", caption, draw, (5.0, 3.2))
    return [figure] if decision.curve else []


def calibration_figure(wording: Wording) -> Figure:
    bins = wording.decision.reliability
    sizes = [item.rows for item in bins]
    predicted, observed = np.array([(item.predicted, item.observed) for item in bins]).T

    def draw(canvas: Any) -> None:
        axes = canvas.subplots()
        low, high = np.array([item.interval() for item in bins]).T
        top = min(1.02, 1.1 * max(predicted.max(), high.max()))
        axes.plot([0, top], [0, top], color=_GREY, linestyle="--", linewidth=0.9)
        axes.vlines(predicted, low, high, linewidth=0.9)
        axes.plot(predicted, observed, "o", markersize=4, clip_on=False)
        axes.set(xlabel="Probability given", ylabel="Share that came true")
        axes.set(xlim=(0, top), ylim=(0, top))

    given, found = (percent(np.average(side, weights=sizes)) for side in (predicted, observed))
    caption = (
        f"Held-out rows, grouped by the chosen pair's probability, with 95% intervals. The "
        f"probabilities average {given}, and {found} of the rows were positive."
    )
    if wording.classes:
        caption = "Each held-out row's probability of each class, grouped, with 95% intervals."
    return Figure("calibration", "Calibration", caption, draw, (3.6, 3.2))
