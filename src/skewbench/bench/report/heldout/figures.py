"""Score against time, critical-difference diagrams, and precision-recall and calibration curves."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skewbench.bench.analysis.ranking import Ranking
from skewbench.bench.curves import PROBABILITY_EDGES, RECALLS
from skewbench.bench.report.heldout.grouping import (
    OURS,
    ByPair,
    Grouping,
    Measure,
    Scope,
    at_threshold,
    method_name,
)
from skewbench.evaluate.results import CELL_KEY
from skewbench.render import plots
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import capital, count, stem

MOST_MODELS = 8  # whose curves are drawn
FEWEST_ROWS = 10  # in a bin of probability
Line = tuple[np.ndarray, np.ndarray]


def time_figure(grouping: Grouping, scope: Scope) -> list[Figure]:
    measure = scope.measures[0]
    column = measure.columns[-1]
    rankings = [grouping.rankings(scope, measure, group).get(column) for group in scope.groups]
    scores = {e: score for r in rankings if r for e, score in r.table.score.items()}
    table = pd.DataFrame({"score": scores, "seconds": grouping.seconds(scope, measure)}).dropna()
    if len(table) < 2:
        return []
    if grouping.relative:
        table["score"] *= 100
    kind = "Relative" if grouping.relative else "Mean"
    label = f"Relative {measure.title} (%)" if grouping.relative else "Mean score"
    figure = Figure(
        stem("score_against_time", scope.name, measure.name),
        "Score against time",
        f"{kind} {measure.title}{at_threshold(column, measure.columns)}, on {scope.title}. Higher "
        "and further left is better. Orange marks our methods, and blue a classifier without a "
        "remedy.",
        partial(_draw_times, grouping, table.sort_values("score", ascending=False), label),
        (7.5, max(3.2, 0.6 + 0.165 * len(table))),
    )
    return [figure]


def _draw_times(grouping: Grouping, table: pd.DataFrame, label: str, canvas: Any) -> None:
    """Names stand in a column at the right, in the order of the scores, so none can collide."""
    axes = canvas.subplots()
    colours = dict.fromkeys(OURS, COLOURS[1]) | {"org": COLOURS[0]}
    for place, row in enumerate(table.itertuples()):
        method = method_name(row.Index)
        point = row.seconds, row.score
        size = 7 if method in OURS else 4.5
        axes.plot(*point, "o", color=colours.get(method, "#888888"), markersize=size)
        axes.annotate(
            plots.short(grouping.title(row.Index), 45),
            point,
            (1.03, 1 - (place + 0.5) / len(table)),
            textcoords="axes fraction",
            color=colours.get(method, "#555555"),
            va="center",
            arrowprops={"arrowstyle": "-", "color": "#dddddd", "lw": 0.5, "relpos": (0, 0.5)},
            zorder=1,
        )
    work = "to fit and predict" if isinstance(grouping, ByPair) else "for one fold"
    axes.set(xlabel=f"CPU seconds {work}", ylabel=label)
    log_axis(axes.xaxis)


class Diagram(NamedTuple):
    """Mean `ranks` by title, best first, and the `bars` between two ranks each."""

    heading: str
    ranks: pd.Series
    bars: list[tuple[float, float]]


def rank_diagram(grouping: Grouping, scope: Scope, measure: Measure) -> list[Figure]:
    """A panel for each group and threshold, of the entrants that were run everywhere."""
    # Holm's correction over hundreds of pairs of models would leave Wilcoxon's test no power.
    by_nemenyi = isinstance(grouping, ByPair)
    diagrams = []
    for group in scope.groups:
        for column, whole in grouping.rankings(scope, measure, group).items():
            ranking = Ranking(whole.scores.dropna(axis=1))
            if by_nemenyi and min(ranking.scores.shape) < 3:
                continue
            spans = bars(ranking.ranks, ranking.far_apart if by_nemenyi else ranking.verdict)
            families = count(len(ranking.scores), "family", "families")
            heading = f"{capital(group)} on {families}{at_threshold(column, measure.columns)}"
            diagrams.append(Diagram(heading, ranking.ranks.rename(grouping.title), spans))
    test = "Nemenyi's test" if by_nemenyi else "Wilcoxon's test, with Holm's correction,"
    heights = [0.86 + 0.08 * (len(diagram.ranks) + len(diagram.bars)) for diagram in diagrams]
    figure = Figure(
        stem("critical_difference", scope.name, measure.name),
        f"Mean ranks by {measure.title}, on {scope.title}",
        f"Further left is better. A bar covers neighbours among which {test} finds no difference. "
        f"A {grouping.noun} that was not run on every family is left out.",
        partial(_draw_diagrams, diagrams, heights),
        (7.5, sum(heights)),
    )
    return [figure] if diagrams else []


def bars(ranks: pd.Series, differ: Callable[[str, str], object]) -> list[tuple[float, float]]:
    """The longest spans of ranks within which no two entrants differ."""
    different = [(ranks[a], ranks[b]) for a, b in combinations(ranks.index, 2) if differ(a, b)]
    spans: list[tuple[float, float]] = []
    for low in sorted(set(ranks)):
        limit = min((max(pair) for pair in different if min(pair) >= low), default=np.inf)
        covered = ranks[(ranks >= low) & (ranks < limit)]
        if len(covered) > 1 and (not spans or covered.max() > spans[-1][1]):
            spans.append((low, covered.max()))
    return spans


def _draw_diagrams(diagrams: Sequence[Diagram], heights: Sequence[float], canvas: Any) -> None:
    """As in Demšar (2006): the better half is named at the left, and the rest at the right."""
    canvas.get_layout_engine().set(h_pad=0.1)
    grid = canvas.subplots(len(diagrams), height_ratios=heights, squeeze=False)[:, 0]
    for axes, (heading, ranks, spans) in zip(grid, diagrams, strict=True):
        for level, span in enumerate(spans, 1):
            axes.plot(span, [level / 2] * 2, color=COLOURS[0], linewidth=2.5, zorder=3)
        left = np.floor(ranks.min() - 0.05)
        right = np.ceil(ranks.max() + 0.05)
        for place, (name, rank) in enumerate(ranks.items()):
            is_left = place < len(ranks) / 2
            depth = len(spans) / 2 + 1 + (place if is_left else len(ranks) - 1 - place)
            edge = left if is_left else right
            axes.plot([rank, rank, edge], [0, depth, depth], color="#444444", linewidth=0.7)
            label = f" {textwrap.shorten(name, 45, placeholder='…')} ({rank:.2f}) "
            axes.text(edge, depth, label, ha="right" if is_left else "left", va="center")
        axes.set(title=heading, xlim=(left, right), yticks=[])
        axes.set_ylim(len(spans) / 2 + len(ranks) / 2 + 1, 0)
        axes.xaxis.tick_top()
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)


def curve_figure(grouping: Grouping, cells: pd.DataFrame) -> list[Figure]:
    """The best entrants with one classifier and metric, on the data sets where all have curves."""
    stored = pd.DataFrame(grouping.view.results.details["curves"])
    if stored.empty:
        return []
    cells = cells[cells.status == "ok"].merge(stored, on=CELL_KEY)
    if cells.empty:
        return []
    setups = cells.groupby([key for key in grouping.task_keys if key != "dataset"], sort=False)
    cells = max((own for _, own in setups), key=len)
    ranks = cells.groupby("dataset").score_tuned.rank(ascending=False)
    best = ranks.groupby(cells.entrant).mean().nsmallest(MOST_MODELS).index
    cells = cells[cells.entrant.isin(best)]
    cells = cells[cells.groupby("dataset").entrant.transform("size") == len(best)]
    if len(best) < 2 or cells.empty:
        return []
    caption = (
        f"The {len(best)} best {grouping.noun}s on the held-out rows of "
        f"{count(cells.dataset.nunique(), 'data set')} "
        f"({grouping.setup(cells.iloc[0])}), each family counting once. Left: precision at the "
        "first threshold that reaches each recall. Right: bins of predicted probability; below the "
        "diagonal a method overstates the chance of a positive, as most resampling does. Bins of "
        f"under {FEWEST_ROWS} rows and models without probabilities are not drawn."
    )
    draw = partial(_draw_curves, grouping, cells)
    return [Figure("curves", "Precision, recall and calibration", caption, draw, (7.0, 3.6))]


def _draw_curves(grouping: Grouping, cells: pd.DataFrame, canvas: Any) -> None:
    left, right = canvas.subplots(1, 2, subplot_kw={"xlim": (0, 1.02), "ylim": (0, 1.02)})
    left.set(xlabel="Recall", ylabel="Precision")
    right.set(xlabel="Predicted probability", ylabel="Share of positives")
    right.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    styles = plots.line_styles(list(cells.entrant.unique()))
    lines = {}
    for entrant, own in cells.groupby("entrant", sort=False):
        families = own.dataset.map(grouping.families)
        weights = 1 / families.map(families.value_counts()).to_numpy(float)
        # A method that only moves the threshold has the same curve as org, which is wider.
        look = {"linewidth": 2.4 if entrant == "org" else 1.1, **styles[entrant]}
        precision = np.average(own.precision.tolist(), axis=0, weights=weights)
        (lines[grouping.title(entrant)],) = left.plot(RECALLS, precision, **look)
        right.plot(*_calibration(own.to_dict("records"), weights), marker="o", ms=2, **look)
    plots.legend(canvas, lines)


def _calibration(curves: list[dict[str, Any]], weights: np.ndarray) -> Line:
    totals = np.zeros((len(PROBABILITY_EDGES) + 1, 4))
    for curve, weight in zip(curves, weights, strict=True):
        if len(rows := np.array(curve["rows"])):
            share = weight * rows / rows.sum()
            sums = [rows, share, share * curve["predicted"], share * curve["observed"]]
            np.add.at(
                totals, np.digitize(curve["predicted"], PROBABILITY_EDGES), np.transpose(sums)
            )
    _, share, predicted, observed = totals[totals[:, 0] >= FEWEST_ROWS].T
    return predicted / share, observed / share
