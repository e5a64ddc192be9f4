"""The report of a run with and without history: what the past adds, and the money caught."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from skewbench.bench.analysis.significance import over_folds
from skewbench.bench.report.appendix import (
    gaps_note,
    gaps_section,
    origin_section,
    subtitle,
    with_exceptions,
)
from skewbench.bench.report.design import HALF_NAMES, design_section, history_note
from skewbench.bench.report.heldout.grouping import ByPair
from skewbench.bench.report.heldout.leaderboard import leaderboard
from skewbench.bench.report.view import STATUS, TaskKey, View
from skewbench.evaluate.spec import NO_HISTORY
from skewbench.metrics import get_metric
from skewbench.render.document import (
    Block,
    Bullets,
    Document,
    Paragraph,
    Section,
    Table,
    TableCell,
)
from skewbench.render.words import BLANK, capital, count, listed, number, percent, signed

LOSS = 0.95  # a ratio below this is named as a loss
GENERATED = "generated"
# The kinds of data set, in the report's order.
KINDS = {
    "evaluation": HALF_NAMES["evaluation"],
    None: "other",
    "development": HALF_NAMES["development"],
    GENERATED: GENERATED,
}


def events_document(view: View) -> Document:
    models = ByPair(view)
    gains = precision_gains(view)
    savings = _savings(view)
    order = _ranked_models(gains)
    finding = [
        *_finding(models, gains, savings, order[0]),
        _gain_table(models, gains, order),
        *_savings_table(models, savings, order),
        *history_note(view),
        *gaps_note(view),
    ]
    boards = [t for scope in models.scopes for t in leaderboard(models, scope, scope.measures[0])]
    sections = [
        Section("Finding", finding),
        Section("All models, with and without history", boards),
        Section("How these scores were made", [_protocol(view)]),
        design_section([view]),
        gaps_section(view),
        origin_section(view),
    ]
    return Document("What history adds, on later rows", subtitle(view), sections)


def has_ablation(view: View) -> bool:
    return any(task.classifier.endswith(NO_HISTORY) for task in view.tasks)


def precision_gains(view: View) -> pd.DataFrame:
    """Average precision, which every run records whatever it was tuned for, and its `ratio`."""
    pairs = _pairs(view, "average_precision").drop_duplicates(["dataset", "entrant"])
    return pairs.assign(ratio=pairs.with_history / pairs.without_history)


def real_groups(gains: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each kind of real data set, and then of all of them if the kinds are several."""
    real = gains[gains.kind != GENERATED]
    groups = {str(kind): rows for kind, rows in real.groupby("kind", sort=False)}
    return groups | {"real": real} if len(groups) > 1 else groups


def geometric_mean(values: pd.Series) -> float:
    """Of those that are not missing."""
    return float(np.exp(np.log(values).mean()))


def change(ratio: float) -> str:
    """
    >>> change(1.234), change(0.9)
    ('+23%', '−10%')
    """
    return BLANK if pd.isna(ratio) else f"{signed(100 * (ratio - 1), 0)}%"


def _pairs(view: View, column: str) -> pd.DataFrame:
    """A row for each cell that has a twin without history, with both means of a column."""
    pairs = []
    for twin in (task for task in view.tasks if task.classifier.endswith(NO_HISTORY)):
        task = twin._replace(classifier=twin.classifier.removesuffix(NO_HISTORY))
        facts = view.datasets[task.dataset]
        for method in (method for method in view.methods if view.status(twin, method)):
            pair = {
                "dataset": task.dataset,
                "kind": KINDS[GENERATED if facts.get("generator") else facts["half"]],
                "entrant": f"{task.classifier}/{method}",
                "metric": task.metric,
            }
            pairs.append(pair | _compared(view, task, twin, method, column))
    columns = ["status", "with_history", "without_history", "ci_low", "ci_high"]
    table = pd.DataFrame(pairs, columns=["dataset", "kind", "entrant", "metric", *columns])
    order = list(KINDS.values())
    return table.sort_values("kind", key=lambda kinds: kinds.map(order.index), kind="stable")


def _compared(
    view: View, task: TaskKey, twin: TaskKey, method: str, column: str
) -> dict[str, object]:
    for side in (task, twin):
        if (status := view.status(side, method)) != "ok":
            return {"status": status}
    with_history = view.runs(task, method)
    without_history = view.runs(twin, method)
    difference = over_folds(with_history, without_history, column)
    return {
        "status": "ok",
        "with_history": with_history[column].mean(),
        "without_history": without_history[column].mean(),
        "ci_low": difference.low,
        "ci_high": difference.high,
    }


def _savings(view: View) -> pd.DataFrame:
    pairs = _pairs(view, "score")
    return pairs[[get_metric(name).needs_amount for name in pairs.metric]]


def _ranked_models(gains: pd.DataFrame) -> list[str]:
    """Those with scores on the most data sets come first, and of these the best with history."""
    standing = gains.groupby("entrant").with_history.agg(["count", geometric_mean])
    return list(standing.sort_values(["count", "geometric_mean"], ascending=False).index)


def _finding(models: ByPair, gains: pd.DataFrame, savings: pd.DataFrame, best: str) -> list[Block]:
    scored = gains[gains.status == "ok"]
    if scored.empty:
        return [Paragraph("No model has a score both with and without history.", lead=True)]
    view = models.view
    own = scored[scored.entrant == best]
    changes = listed(
        f"{change(geometric_mean(rows.ratio))} on {count(len(rows), f'{kind} data set')}"
        for kind, rows in (real_groups(own) or {GENERATED: own}).items()
    )
    lead = (
        f"History changes the average precision of {models.title(best)}, in geometric mean, by "
        f"{changes}."
    )
    losses = listed(
        f"{view.dataset(row.dataset)} ({change(row.ratio)})"
        for row in own[own.ratio < LOSS].itertuples()
    )
    items = [
        "Of the models that were scored on as many data sets, that one is the best with history.",
        f"History costs it over {1 - LOSS:.0%} on {losses or 'no data set'}. Over all models and "
        f"data sets, history gains in {(scored.ratio > 1).sum()} of "
        f"{count(len(scored), 'comparison')}, and loses that much in "
        f"{(scored.ratio < LOSS).sum()}.",
    ]
    real = scored[scored.kind != GENERATED]
    if len(real):
        clear = sum(map(_is_clear, real.itertuples()))
        items.append(
            f"Of the {count(len(real), 'difference')} on real data, the folds show "
            f"{clear or 'none'} beyond chance."
        )
    if caught := listed(
        f"{percent(row.with_history)} instead of {percent(row.without_history)} on "
        f"{view.dataset(row.dataset)}"
        for row in savings[(savings.entrant == best) & (savings.status == "ok")].itertuples()
    ):
        items.append(f"Of the money at stake, with history its reviews save {caught}.")
    return [Paragraph(lead, lead=True), Bullets(items)]


def _gain_table(models: ByPair, gains: pd.DataFrame, order: list[str]) -> Table:
    rows = []
    for dataset, pairs in gains.groupby("dataset", sort=False):
        cells = {
            pair.entrant: _cell(
                pair,
                change(pair.ratio),
                f"{number(pair.without_history)} to {number(pair.with_history)}",
            )
            for pair in pairs.itertuples()
        }
        label = TableCell(models.view.dataset(dataset), pairs.kind.iloc[0])
        rows.append([label, *(cells.get(model, BLANK) for model in order)])
    for kind, pairs in real_groups(gains).items():
        size = pairs.dataset.nunique()
        means = (_mean_cell(pairs.ratio[pairs.entrant == model], size) for model in order)
        rows.append([TableCell("Geometric mean", count(size, f"{kind} set")), *means])
    return Table(
        "history",
        "The change in average precision that history brings",
        ["Data set", *map(models.title, order)],
        rows,
        "Small figures are the means over folds, without and with history. Bold is a difference "
        "whose 95% interval over folds excludes zero; with few folds, that takes a large one.",
        data=models.split_entrants(gains.drop(columns="metric")),
    )


def _savings_table(models: ByPair, savings: pd.DataFrame, order: list[str]) -> Iterator[Table]:
    if savings.empty:
        return
    rows = []
    for (dataset, metric), pairs in savings.groupby(["dataset", "metric"], sort=False):
        cells = {
            pair.entrant: _cell(
                pair, percent(pair.with_history), f"{percent(pair.without_history)} without"
            )
            for pair in pairs.itertuples()
        }
        label = TableCell(models.view.dataset(dataset), capital(get_metric(metric).title))
        rows.append([label, *(cells.get(model, BLANK) for model in order)])
    yield Table(
        "savings",
        "The money caught, with history and without",
        ["Data set", *map(models.title, order)],
        rows,
        "Rows are reviewed in the order of calibrated probability × amount. A figure is the share "
        "of the positive rows' amounts that the reviews save, averaged over folds. Bold is a clear "
        "difference.",
        data=models.split_entrants(savings),
    )


def _cell(pair: Any, text: str, detail: str) -> TableCell:
    if pair.status != "ok":
        return TableCell(STATUS.get(pair.status, BLANK))
    return TableCell(text, detail, _is_clear(pair))


def _is_clear(pair: Any) -> bool:
    return bool(pair.ci_low > 0 or pair.ci_high < 0)


def _mean_cell(ratios: pd.Series, size: int) -> TableCell:
    extent = f"on {ratios.count()} only" if 0 < ratios.count() < size else ""
    return TableCell(change(geometric_mean(ratios)), extent)


def _protocol(view: View) -> Bullets:
    config = view.config
    folds = with_exceptions(
        (view.dataset(key.partition("/")[0]), count(cell["runs"] // config["repeats"], "fold"))
        for key, cell in view.provenance["cells"].items()
    )
    delays = "; ".join(
        f"{facts['title']}, {facts.get('label_delay', 'none stated')}"
        for facts in view.datasets.values()
        if "entity" in facts
    )
    return Bullets(
        [
            f"Each score is a mean over {folds}. A fold tests a period, and trains on the rows "
            "that precede it by more than the label delay.",
            f"The label delays, as a duration or in the unit of the time column: {delays}.",
            "With history, a row is also described by its entities' earlier rows, those of the "
            "test period too, and by their labels once these are older than the delay. The "
            "families of features are chosen inside each training fold, alike for all models. "
            "Where none is chosen, the change is zero.",
            "Without history, a model has the same folds, seeds and other columns. The entity "
            "itself is a feature of neither.",
            "Everything is learned inside the training fold. A remedy tries "
            f"{count(config['grid_size'], 'class ratio')}, starting from equal classes. One that "
            "makes up rows reads categories as one-hot columns, whatever its classifier reads.",
            "CPU seconds are for one fit and its prediction, with the search for a classifier's "
            "settings, and without the making of the history features.",
        ]
    )
