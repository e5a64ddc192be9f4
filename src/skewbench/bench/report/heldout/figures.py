"""Score against time, critical-difference diagrams, and precision-recall and calibration curves."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
from skewbench.bench.report.view import task_key
from skewbench.evaluate.results import CELL_KEY
from skewbench.render import plots
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import capital, count, listed, number, stem

MOST_PANELS = 6
MOST_MODELS = 8  # whose curves are drawn
FEWEST_ROWS = 10  # in a bin of probability
Line = tuple[np.ndarray, np.ndarray]
Panels = dict[str, dict[str, Line]]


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
    """A panel for each group and threshold."""
    diagrams = []
    test = "Wilcoxon's test, with Holm's correction over all pairs, finds no difference"
    for group in scope.groups:
        for column, ranking in grouping.rankings(scope, measure, group).items():
            complete = ranking.scores.dropna(axis=1)
            if not isinstance(grouping, ByPair):
                heading = capital(group) + at_threshold(column, measure.columns)
                part = grouping.where_run(scope, scope.groups[group])
                if part.datasets != scope.datasets:
                    heading += f", on {len(part.datasets)} of the data sets"
                ranks = ranking.ranks
                found = bars(ranks, ranking.verdict)
            elif min(complete.shape) >= 3:
                # Holm's correction over hundreds of pairs would leave Wilcoxon's test no power.
                heading = ""
                everywhere = Ranking(complete)
                ranks = everywhere.ranks
                least = everywhere.critical_difference
                found = bars(ranks, partial(_further_apart, ranks, least))
                test = (
                    f"Nemenyi's test finds no difference, which here takes {number(least, 1)} ranks"
                )
                if absent := listed(grouping.title(e) for e in ranking.scores if e not in complete):
                    test += f". Not run everywhere, and so left out: {absent}"
            else:
                continue
            diagrams.append(Diagram(heading, ranks.rename(grouping.title), found))
    heights = [
        0.7 + 0.16 * (len(diagram.ranks) / 2 + len(diagram.bars) / 2 + 1) for diagram in diagrams
    ]
    figure = Figure(
        stem("critical_difference", scope.name, measure.name),
        f"Mean ranks by {measure.title}, on {scope.title}",
        f"Further left is better. A bar covers neighbours among which {test}.",
        partial(_draw_diagrams, diagrams, heights),
        (7.5, sum(heights)),
    )
    return [figure] if diagrams else []


def _further_apart(ranks: pd.Series, least: float, one: str, other: str) -> bool:
    return abs(ranks[one] - ranks[other]) > least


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


def curve_figures(grouping: Grouping, cells: pd.DataFrame) -> list[Figure]:
    """Averaged over the data sets on which the usual entrants of a panel all scored."""
    view = grouping.view
    stored = {tuple(curve[k] for k in CELL_KEY): curve for curve in view.results.details["curves"]}
    keys = cells[CELL_KEY].itertuples(index=False, name=None)
    cells = cells.assign(curve=[stored.get(key) for key in keys])
    cells = cells[cells.curve.notna() & (cells.status == "ok")]
    precision: Panels = {}
    calibration: Panels = {}
    for heading, own in _curve_panels(grouping, cells):
        curves = own.pivot(index="dataset", columns="entrant", values="curve")
        usual = [e for e in own.entrant.unique() if 2 * curves[e].count() > len(curves)]
        curves = curves[usual].dropna()
        if len(usual) < 2 or curves.empty:
            continue
        families = curves.index.map(grouping.families)
        weights = 1 / families.map(Counter(families)).to_numpy(float)
        where = (
            view.dataset(curves.index[0]) if len(curves) == 1 else count(len(curves), "data set")
        )
        tuned = f"tuned for {view.metric(task_key(own.iloc[0]))}"
        title = "\n".join(map(plots.short, (heading, tuned, where)))
        for entrant in usual:
            mean = np.average([c["precision"] for c in curves[entrant]], axis=0, weights=weights)
            precision.setdefault(title, {})[entrant] = RECALLS, mean
            line = _calibration(list(curves[entrant]), weights)
            if len(line[0]):
                calibration.setdefault(title, {})[entrant] = line
    figures = []
    if precision:
        caption = (
            "Held-out precision at the first threshold that reaches each recall, averaged over "
            "folds and then families."
        )
        draw = partial(_draw_curves, grouping, precision, is_calibration=False)
        size = plots.grid_size(len(precision), 2.9)
        figures.append(Figure("precision_recall", "Precision against recall", caption, draw, size))
    if calibration:
        caption = (
            "Held-out rows in bins of predicted probability, each family counting once. Below the "
            "diagonal a method overstates the chance of a positive, as most resampling does. "
            f"Bins of under {FEWEST_ROWS} rows and models without probabilities are not drawn."
        )
        draw = partial(_draw_curves, grouping, calibration, is_calibration=True)
        size = plots.grid_size(len(calibration), 2.9)
        figures.append(Figure("calibration", "Calibration", caption, draw, size))
    return figures


def _curve_panels(grouping: Grouping, cells: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """The best whole models in one panel, or else a panel for each classifier."""
    if isinstance(grouping, ByPair):
        panels = [cells] if len(cells) else []
    else:
        panels = [own for _, own in cells.groupby("classifier", sort=False)][:MOST_PANELS]
    for panel in panels:
        uses = panel.groupby("metric").task.nunique()
        metric = max(uses.index, key=lambda name: (uses[name], name == "average_precision"))
        own = panel[panel.metric == metric]
        if isinstance(grouping, ByPair):
            ranks = own.groupby("task").score_tuned.rank(ascending=False)
            best = ranks.groupby(own.entrant).mean().nsmallest(MOST_MODELS).index
            yield "The best models", own[own.entrant.isin(best)]
        else:
            yield capital(grouping.view.classifier(task_key(own.iloc[0]))), own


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


def _draw_curves(grouping: Grouping, panels: Panels, canvas: Any, *, is_calibration: bool) -> None:
    styles = plots.line_styles([*dict.fromkeys(e for own in panels.values() for e in own)])
    lines = {}
    for axes, (title, own) in zip(plots.grid(canvas, len(panels)), panels.items(), strict=True):
        axes.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
        if is_calibration:
            axes.set(xlabel="Predicted probability", ylabel="Share of positives")
            axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
        for entrant, line in own.items():
            # A method that only moves the threshold has the same curve as org, which is wider.
            look = {"linewidth": 2.4 if entrant == "org" else 1.1, **styles[entrant]}
            if is_calibration:
                look |= {"marker": "o", "markersize": 2}
            (lines[grouping.title(entrant)],) = axes.plot(*line, **look)
    plots.legend(canvas, lines)
