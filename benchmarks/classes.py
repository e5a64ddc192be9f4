"""The figures of docs/many-classes.md: `python -m benchmarks.classes FOLDER [FOLDER ...]`.

Each folder holds results on multi-class sets. A rival counts once with its own decisions, and once
with tuned offsets.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.field import CATBOOST, OURS, time_share
from skewbench.bench.analysis.leaderboard import Board, fold_means
from skewbench.bench.report.field.entries import Entries, measure, scopes
from skewbench.bench.report.view import View
from skewbench.evaluate.results import Results


def against_rivals(entries: Entries) -> Iterator[str]:
    for metric in entries.metrics:
        rows = entries.rows(metric)
        plain = rows[rows.method != OURS[1]].assign(value=rows.score)
        tuned = rows.assign(method=rows.method + ", offsets", value=rows.score_tuned)
        both = pd.concat([plain, tuned], ignore_index=True)
        board = Board.of(both, both.value, {name: name for name in entries.datasets})
        table = board.table()[["rank"]].join(board.scores.T)
        yield f"By {measure(metric)}, of {len(table)}:\n{table.head(8).round(3).to_string()}"
    seconds = fold_means(rows, rows.fit_seconds + rows.predict_seconds)
    yield seconds[[OURS, CATBOOST]].round(1).to_string()
    yield time_share(seconds)


def against_no_sampling(entries: Entries) -> Iterator[str]:
    for metric in entries.metrics:
        rows = entries.rows(metric)
        scores = fold_means(rows, rows.score).T.sort_index()
        scores = scores[scores.index.isin(scores.xs("tu_plus", level=1).index, level=0)]
        table = scores.assign(mean=scores.mean(axis=1)).round(3)
        yield f"By {measure(metric)}:\n{table.to_string()}"


def main(folders: list[str]) -> None:
    for folder in folders:
        for entries in scopes(View(Results.load(Path(folder)))):
            if entries.many:
                methods = set(entries.rows(entries.metrics[0]).method)
                print(f"On {entries.title}")
                print(*against_rivals(entries) if OURS[1] in methods else (), sep="\n")
                print(*against_no_sampling(entries) if "tu_plus" in methods else (), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
