"""Held-out results by another metric than the one that they were tuned for, with no new fit."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from skewbench.errors import NotApplicable, SkewbenchError
from skewbench.evaluate.build import import_class
from skewbench.evaluate.predictions import columns_named
from skewbench.evaluate.records import COUNTS, CURVE_POINTS, losses
from skewbench.evaluate.results import CELL_KEY, Results, as_table
from skewbench.files import report_corruption
from skewbench.metrics import Metric, get_metric
from skewbench.render.words import listed

# Reports take higher to be better, so these are negated.
LOSSES = {
    "brier": "Brier score",
    "brier_calibrated": "calibrated Brier score",
    "log_loss": "log loss",
    "log_loss_calibrated": "calibrated log loss",
}
_SCORES = ["score", "score_tuned"]
_NOT_RECORDED = "The metric does not apply, or neither results.csv nor the predictions give it."
_RERUN = "The results are older than its column, and have no predictions. Run them again."


@dataclass(frozen=True)
class Scorer:
    """`stored` reads rows of results.csv, and `of_fold` one fold's predictions.

    Both take the suffix of a threshold's columns: "" for the default one, or "_tuned". `remedy`
    is for results that give no value at all.
    """

    name: str
    title: str
    stored: Callable[[pd.DataFrame, str], Any]
    of_fold: Callable[[pd.DataFrame, str], float]
    remedy: str = _RERUN
    has_threshold: bool = False


def rescored(results: Results, metric: str, predictions: Path) -> Results:
    """`metric` is a built-in name, one of `LOSSES`, or a user's "file.py:function"."""
    if results.provenance["config"]["protocol"] != "heldout":
        raise SkewbenchError("--metric ranks held-out scores, and these are the paper's protocol.")
    scorer = _scorer(metric)
    tuned_for = {
        dataset: min(names, key=partial(_distance, scorer))
        for dataset, names in results.rows.groupby("dataset").metric.unique().items()
    }
    rows = results.rows[results.rows.metric == results.rows.dataset.map(tuned_for)]
    scores = _scores(rows, scorer, predictions)
    goals = listed(get_metric(name).title for name in rows.metric[scores.score.notna()].unique())
    if not goals:
        raise SkewbenchError(f"These results hold no {metric}. {scorer.remedy}")
    note = f"These are stored fits, ranked anew by {scorer.title}. They were tuned for {goals}."
    if (scores.score.notna() & scores.score_tuned.isna()).any():
        scores["score_tuned"] = scores.score_tuned.fillna(scores.score)
        note += " With many classes, only each model's default decisions are on record."
    lacking = (rows.status == "ok") & scores.score.isna()
    # The report would show these beside the scores.
    others = dict.fromkeys(("train_score", "log_loss", "log_loss_calibrated"), np.nan)
    rows = rows.assign(**scores, **others, metric=scorer.name)
    rows.loc[lacking, ["status", "message"]] = "not_recorded", _NOT_RECORDED
    provenance = results.provenance | {
        "rescored": {"title": scorer.title, "has_threshold": scorer.has_threshold, "note": note},
        "left_out": [
            cell | {"metric": scorer.name}
            for cell in results.provenance["left_out"]
            if cell["metric"] == tuned_for.get(cell["dataset"])
        ],
    }
    return Results(as_table(rows), provenance, results.details | {"curves": []})


def _distance(scorer: Scorer, tuned_for: str) -> tuple[bool, bool]:
    """The fits for that very metric serve best, and then those for one of its kind."""
    return tuned_for != scorer.name, get_metric(tuned_for).ranks == scorer.has_threshold


def _scores(rows: pd.DataFrame, scorer: Scorer, predictions: Path) -> pd.DataFrame:
    """From results.csv where it has them, and otherwise from the predictions."""
    scores = pd.DataFrame(index=rows.index)
    for column in _SCORES:
        stored = scorer.stored(rows, column.removeprefix("score"))
        scores[column] = rows[column].where(rows.metric == scorer.name, stored)
    wanted = rows[(rows.status == "ok") & scores.isna().any(axis=1)]
    for (*cell, metric), runs in wanted.groupby(CELL_KEY):
        for table in _batches(predictions.joinpath(*cell)):
            for run in runs.itertuples():
                fold = table[(table.metric == metric) & (table.run == run.run)]
                if _is_same_fit(fold, run):
                    with suppress(NotApplicable):
                        scores.loc[run.Index] = [scorer.of_fold(fold, s) for s in ("", "_tuned")]
    return scores.where(np.isfinite(scores))


def _batches(folder: Path) -> list[pd.DataFrame]:
    tables = []
    for path in sorted(folder.glob("*.parquet")):
        with report_corruption(path):
            tables.append(pd.read_parquet(path))
    return tables


def _is_same_fit(fold: pd.DataFrame, run: Any) -> bool:
    """An earlier run into the same folder may have left predictions of other fits."""
    if len(fold) != run.n_scored:
        return False
    precision = get_metric("average_precision")(fold.y.to_numpy(), columns_named(fold, "score"))
    tolerance = 1e-8 if "score" in fold else 1e-3  # many classes' scores are stored as float32
    return abs(precision - run.average_precision) < tolerance


def _scorer(name: str) -> Scorer:
    if ".py:" in name:
        own = name.rpartition(":")[2]
        of_fold = partial(_own_score, name, import_class(name))
        remedy = "Your own metric needs the outdir of a run, with its predictions."
        return Scorer(own, own, lambda *_: np.nan, of_fold, remedy)
    if (loss := name.removeprefix("neg_")) in LOSSES:
        title = f"{LOSSES[loss]} (negated)"
        return Scorer(f"neg_{loss}", title, lambda rows, _: -rows[loss], partial(_neg_loss, loss))
    metric = get_metric(name)
    remedy = "It must suit the number of classes, and may need a run's predictions."
    if metric.review:
        remedy = "It needs each row's amount or date, so put it among a run's `metrics`."
    elif metric.cut:
        remedy = f"Without predictions, newer results have only {listed(CURVE_POINTS)}."
    stored = partial(_stored_score, metric)
    of_fold = partial(_fold_score, metric)
    return Scorer(metric.name, metric.title, stored, of_fold, remedy, not metric.ranks)


def _stored_score(metric: Metric, rows: pd.DataFrame, suffix: str) -> pd.Series:
    """A metric's own column is at the default threshold. Two classes have counts at both."""
    scores = pd.Series(np.nan, rows.index)
    if metric.name in rows and (metric.ranks or not suffix):
        scores = rows[metric.name]
    if metric.of_counts:
        counts = (rows[name + suffix].astype(float) for name in COUNTS)
        scores = metric.of_counts(*counts).fillna(scores)
    return scores


def _fold_score(metric: Metric, fold: pd.DataFrame, suffix: str) -> float:
    if metric.ranks:
        return metric(fold.y.to_numpy(), columns_named(fold, "score"))
    decisions = fold[("flagged" if "flagged" in fold else "label") + suffix]
    return metric(fold.y.to_numpy(), decisions.to_numpy(int))


def _neg_loss(name: str, fold: pd.DataFrame, _: str) -> float:
    loss = name.removesuffix("_calibrated")
    column = "probability" if loss == name else "calibrated"
    return -losses(fold.y.to_numpy(), columns_named(fold, column))[loss]


def _own_score(path: str, function: Callable[..., Any], fold: pd.DataFrame, _: str) -> float:
    try:
        return float(function(fold.copy()))
    except Exception as error:
        raise SkewbenchError(
            f"{path} failed ({type(error).__name__}: {error}). It must take one fold's predictions "
            "as a DataFrame, and return a number."
        ) from error
