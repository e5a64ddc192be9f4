"""Ranks and times with many classes: `python -m benchmarks.classes FOLDER [FOLDER ...]`.

Each folder holds results on multi-class sets. A rival counts once with its own decisions, and once
with tuned offsets.

Counted so in reports/field, `RareEventClassifier` is first by balanced accuracy on the five
evaluation sets. By macro-F1 it is second, behind default LightGBM with class weights and offsets.
On the five design sets, which have no tuned LightGBM, it is first by both.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.bench.analysis.ranking import Ranking, Scores
from skewbench.bench.report.heldout.grouping import LOG_LOSS, ByPair, Measure, Scope, method_name
from skewbench.bench.report.view import View
from skewbench.evaluate.results import Results

OURS = "own/rare_event"
CATBOOST = "catboost_default/org"


def runs(models: ByPair, scope: Scope, metric: str) -> pd.DataFrame:
    rows = models.view.results.rows
    return rows[rows.dataset.isin(scope.datasets) & (rows.metric == metric)]


def fold_means(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Data sets × models. A model that lacks a value in any fold has none."""
    known = values.astype(float).where(rows.status == "ok")
    model = rows.classifier + "/" + rows.method
    return known.groupby([rows.dataset, model]).mean(skipna=False).unstack()


def metrics(scope: Scope) -> list[Measure]:
    return [measure for measure in scope.measures if measure.name != LOG_LOSS]


def against_rivals(models: ByPair, scope: Scope) -> Iterator[str]:
    for measure in metrics(scope):
        cells = models.select(scope, measure)
        tuned = cells.assign(entrant=cells.entrant + ", offsets", score=cells.score_tuned)
        both = pd.concat([cells[cells.entrant != OURS], tuned])
        scores = Scores.from_cells(both, "score", {name: name for name in scope.datasets})
        ranking = Ranking(scores.by_family(scores.penalised))
        table = ranking.table[["rank"]].join(ranking.scores.T)
        yield f"By {measure.title}, of {len(table)}:\n{table.head(8).round(3).to_string()}"
    rows = runs(models, scope, measure.name)
    seconds = fold_means(rows, rows.fit_seconds + rows.predict_seconds)
    yield seconds[[OURS, CATBOOST]].round(1).to_string()
    share = np.exp(np.log(seconds[OURS] / seconds[CATBOOST]).mean())
    yield f"CPU time: {share:.3f} of CatBoost's (geometric mean)"


def against_no_sampling(models: ByPair, scope: Scope) -> Iterator[str]:
    for measure in metrics(scope):
        rows = runs(models, scope, measure.name)
        rows = rows[rows.classifier.isin(rows.classifier[rows.method == "tu_plus"])]
        scores = fold_means(rows, rows.score).T
        table = scores.assign(mean=scores.mean(axis=1)).round(3)
        yield f"By {measure.title}:\n{table.to_string()}"


def main(folders: list[str]) -> None:
    for folder in folders:
        models = ByPair(View(Results.load(Path(folder))))
        for scope in (scope for scope in models.scopes if scope.multiclass):
            print(f"On {scope.title}")
            if OURS in scope.entrants:
                print(*against_rivals(models, scope), sep="\n")
            if "tu_plus" in map(method_name, scope.entrants):
                print(*against_no_sampling(models, scope), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
