"""The leaderboard's tables, and its picture of score against time."""

from functools import partial
from typing import Any

import pandas as pd

from skewbench.bench.analysis.leaderboard import ENTRY, FEWEST_RESAMPLED, fold_means
from skewbench.bench.analysis.ranks import Ranking, nemenyi
from skewbench.bench.report.diagrams import Diagram, diagram_figure
from skewbench.bench.report.field.entries import LOG_LOSS, Entries, Key, measure
from skewbench.bench.report.view import TaskKey
from skewbench.render.document import Figure, Table, TableCell
from skewbench.render.images import COLOURS, log_axis
from skewbench.render.words import BLANK, count, listed, number, stem

_KINDS = {
    "Ours": COLOURS[1],
    "A classifier alone": COLOURS[0],
    "With a remedy, or other": "#888888",
}
OURS = ("rare_event", "tu_plus", "tu_bagging")


def percent(share: float) -> str:
    return BLANK if pd.isna(share) else f"{number(100 * share, 0)}%"


def seconds(value: float) -> str:
    return number(value, 2 if value < 1 else 1 if value < 100 else 0)


def board_table(entries: Entries, metric: str, *, folded: bool = False) -> Table:
    table, rows = entries.tables[metric], []
    for key, row in table.iterrows():
        gaps = [f"no score on {count(int(row.lost), 'data set')}"] * bool(row.lost)
        gaps += filter(None, [entries.extent(key)])
        ranks = f"{number(row.rank_low, 1)} to {number(row.rank_high, 1)}"
        shares = f"{percent(row.relative_low)} to {percent(row.relative_high)}"
        if pd.isna(row.rank_low):
            ranks = shares = ""
        rows.append(
            [
                TableCell(entries.entry(key), "; ".join(gaps)),
                TableCell(number(row["rank"], 1), ranks, row["rank"] == table["rank"].min()),
                TableCell(percent(row.relative), shares),
                TableCell(percent(row.win_rate)),
                TableCell(seconds(row.seconds)),
            ]
        )
    relative = "the lowest loss over its own" if metric == LOG_LOSS else "its own over the best"
    return Table(
        stem("leaderboard", entries.name, metric),
        f"By {measure(metric)}, on {entries.title}",
        ["Model", "Mean rank", "Relative score", "Win rate", "CPU seconds"],
        rows,
        f"Rank 1 is best. A model's relative score is {relative} on each data set, averaged. Its "
        "win rate is how often it beats a rival. Small figures are 95% intervals, given from "
        f"{FEWEST_RESAMPLED} data sets up.",
        data=table.reset_index(),
        folded=folded,
    )


def scores_table(entries: Entries, metric: str) -> Table:
    table, is_loss = entries.tables[metric], metric == LOG_LOSS
    rows = entries.rows(entries.metrics[0] if is_loss else metric)
    values = rows.log_loss if is_loss else rows.score_tuned
    means = fold_means(rows, values).reindex(index=entries.datasets, columns=table.index)
    spreads = values.astype(float).groupby([rows[name] for name in (*ENTRY, "dataset")]).std()
    best = means.min(axis=1) if is_loss else means.max(axis=1)

    def cell(key: Key, dataset: str) -> TableCell:
        if pd.isna(mean := means.at[dataset, key]):
            return entries.view.unscored(TaskKey(dataset, key[0], rows.metric.iloc[0]), key[1])
        return TableCell(number(mean), f"± {number(spreads[*key, dataset])}", mean == best[dataset])

    return Table(
        stem("scores", entries.name, metric),
        f"Scores by {measure(metric)}, on {entries.title}",
        ["Model", "Mean rank", *map(entries.view.dataset, entries.datasets)],
        [
            [TableCell(entries.entry(key)), TableCell(number(rank, 1))]
            + [cell(key, dataset) for dataset in entries.datasets]
            for key, rank in table["rank"].items()
        ],
        "Means over folds, with their standard deviations; bold is best.",
        data=means.T.reset_index(),
        folded=True,
    )


def rank_diagram(entries: Entries, metric: str) -> list[Figure]:
    """Nemenyi's test, since Holm's correction over hundreds of pairs leaves Wilcoxon's no power."""
    board = entries.boards[metric]
    scores = board.scores.dropna(axis=1)
    if min(scores.shape) < 3:
        return []
    ranks, least = Ranking(scores).ranks, nemenyi(scores)
    ranks = ranks.set_axis([entries.entry(key) for key in ranks.index])
    differ = pd.DataFrame({name: abs(ranks - rank) > least for name, rank in ranks.items()})
    absent = listed(entries.entry(key) for key in board.scores if key not in scores)
    test = f"Nemenyi's test finds no difference, which here takes {number(least, 1)} ranks"
    test += f". Not run everywhere, and so left out: {absent}" if absent else ""
    name = stem("critical_difference", entries.name, metric)
    title = f"Mean ranks by {measure(metric)}, on {entries.title}"
    return [diagram_figure(name, title, test, [Diagram(ranks, differ)])]


def time_figure(entries: Entries, metric: str) -> list[Figure]:
    table = entries.tables[metric].dropna(subset="seconds")
    figure = Figure(
        stem("score_against_time", entries.name, metric),
        "Score against time",
        f"Relative {measure(metric)} on {entries.title}. Higher and further left is better. "
        "Orange marks our methods, and blue a classifier without a remedy.",
        partial(_draw, entries, table, measure(metric)),
        (7.5, max(3.2, 0.6 + 0.165 * len(table))),
    )
    return [figure] if len(table) > 1 else []


def _draw(entries: Entries, table: pd.DataFrame, title: str, canvas: Any) -> None:
    """Names stand in a column at the right, in the order of the scores, so none can collide."""
    axes, table = canvas.subplots(), table.sort_values("relative", ascending=False)
    for place, (key, row) in enumerate(table.iterrows()):
        kind = 0 if key[1] in OURS else 1 if key[1] == "org" else 2
        colour, point = list(_KINDS.values())[kind], (row.seconds, 100 * row.relative)
        axes.plot(*point, "o", color=colour, markersize=7 if kind == 0 else 4.5)
        axes.annotate(
            entries.entry(key),
            point,
            (1.03, 1 - (place + 0.5) / len(table)),
            textcoords="axes fraction",
            color=colour if kind < 2 else "#555555",
            va="center",
            arrowprops={"arrowstyle": "-", "color": "#dddddd", "lw": 0.5, "relpos": (0, 0.5)},
            zorder=1,
        )
    axes.set(xlabel="CPU seconds to fit and predict", ylabel=f"Relative {title} (%)")
    log_axis(axes.xaxis)
