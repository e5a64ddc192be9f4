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
    is_remedy,
    method_name,
)
from skewbench.evaluate.results import CELL_KEY
from skewbench.render import plots
from skewbench.render.document import Figure
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import capital, count, seconds, stem

MOST_MODELS = 8  # whose curves are drawn
FEWEST_ROWS = 10  # in a bin of probability
MOST_ROWS = 12  # of best entrants in the figure of score and time
_KINDS: dict[str, dict[str, Any]] = {
    "Yours": {"color": COLOURS[2], "marker": "^"},
    "Ours": {"color": COLOURS[1], "marker": "D"},
    "No remedy": {"color": COLOURS[0], "marker": "o"},
    "With a remedy for imbalance": {"color": "#777777", "marker": "s"},
}
Line = tuple[np.ndarray, np.ndarray]


def time_figure(grouping: Grouping, scope: Scope) -> list[Figure]:
    """The best entrants, the user's own, and any other that nothing as quick surpasses."""
    measure = scope.measures[0]
    column = measure.columns[-1]
    rankings = [grouping.rankings(scope, measure, group).get(column) for group in scope.groups]
    if not any(rankings):
        return []
    table = pd.concat(ranking.table for ranking in rankings if ranking)
    table = table.assign(seconds=grouping.seconds(scope, measure)).dropna(subset="seconds")
    if len(table) < 2:
        return []
    table = table.sort_values("score", ascending=False, kind="stable")
    table["kind"] = [_kind(grouping, entrant) for entrant in table.index]
    is_best = np.arange(len(table)) < MOST_ROWS
    shown = table[is_best | (table.seconds == table.seconds.cummin()) | (table.kind == "Yours")]
    kind = "Relative" if grouping.relative else "Mean"
    caption = f"{kind} {measure.title}{at_threshold(column, measure.columns)}, on {scope.title}."
    if shown.score_low.notna().any():
        caption += " Lines are 95% intervals."
    if len(shown) < len(table):
        caption += (
            f" Of {len(table)} {grouping.noun}s, these are the best {MOST_ROWS}, and any other "
            "that is quicker than all above it."
        )
    label = f"{capital(measure.title)}, % of the best" if grouping.relative else "Mean score"
    figure = Figure(
        stem("score_against_time", scope.name, measure.name),
        "Score and time",
        caption,
        partial(_draw_times, grouping, shown, label),
        (7.5, 1.0 + 0.22 * len(shown)),
    )
    return [figure]


def _kind(grouping: Grouping, entrant: str) -> str:
    """Its key in `_KINDS`."""
    if entrant in grouping.added:
        return "Yours"
    if method_name(entrant) in OURS:
        return "Ours"
    return "With a remedy for imbalance" if is_remedy(method_name(entrant)) else "No remedy"


def _draw_times(grouping: Grouping, table: pd.DataFrame, label: str, canvas: Any) -> None:
    """Each entrant has a row to itself, so no labels can collide."""
    left, right = canvas.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    unit = 100 if grouping.relative else 1
    dots = {}
    for place, row in enumerate(table.itertuples()):
        look = _KINDS[row.kind]
        ends = unit * np.array([row.score_low, row.score_high])
        left.plot(ends, [place, place], color=look["color"], alpha=0.35, linewidth=2)
        (dots[row.kind],) = left.plot(unit * row.score, place, linestyle="", **look)
        right.plot(row.seconds, place, **look)
        right.annotate(
            seconds(row.seconds),
            (row.seconds, place),
            (7, 0),
            textcoords="offset points",
            va="center",
        )
    _name_rows(left, table.index.map(grouping.title))
    right.tick_params(left=False)
    right.grid(axis="y")
    work = "to fit and predict" if isinstance(grouping, ByPair) else "for one fold"
    left.set(xlabel=textwrap.fill(label, 45))
    right.set(xlabel=f"CPU seconds {work}")
    right.set_xlim(table.seconds.min() / 2, table.seconds.max() * 6)
    log_axis(right.xaxis)
    plots.legend(canvas, {kind: dots[kind] for kind in _KINDS if kind in dots})


def _name_rows(axes: Any, names: Sequence[str]) -> None:
    """From the top down."""
    labels = [textwrap.shorten(name, 48, placeholder="…") for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y")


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
    heights = [0.8 + 0.17 * len(diagram.ranks) for diagram in diagrams]
    figure = Figure(
        stem("critical_difference", scope.name, measure.name),
        f"Mean ranks by {measure.title}, on {scope.title}",
        f"Further left is better. A blue bar joins neighbours among which {test} finds no "
        f"difference. A {grouping.noun} that was not run on every family is left out.",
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
    """Demšar's (2006) diagram on its side, so that each name has a row to itself."""
    grid = canvas.subplots(
        len(diagrams), 2, height_ratios=heights, width_ratios=[4, 1], sharey="row", squeeze=False
    )
    for (left, right), (heading, ranks, spans) in zip(grid, diagrams, strict=True):
        left.plot(ranks, range(len(ranks)), "o", color="#444444", markersize=4)
        left.set(title=heading, xlabel="Mean rank")
        _name_rows(left, list(ranks.index))
        for level, (low, high) in enumerate(spans):
            places = np.flatnonzero(ranks.between(low, high))
            right.plot([level, level], places[[0, -1]], color=COLOURS[0], linewidth=2.5)
        right.set_xlim(-1, max(len(spans), 6))
        right.axis("off")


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
