"""summary.csv: one score for each table cell, as its protocol defines it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from skewbench.analysis.intervals import corrected_interval
from skewbench.analysis.published import CELL, published_scores

COLUMNS = (
    *("protocol", "dataset", "classifier", "method", "setting", "metric", "scored_on"),
    *("score", "n", "status", "published", "ci_low", "ci_high"),
    *("score_tuned", "ci_low_tuned", "ci_high_tuned", "train_score", "eq9_score"),
    *("average_precision", "runs", "top", "fits", "seconds", "n_kept", "message"),
)
_AVERAGED = [
    *("score", "score_tuned", "train_score", "eq9_score", "average_precision"),
    *("fits", "seconds", "n_kept"),
]
_KEY = ["protocol", "dataset", "classifier", "method", "metric"]


def summarise(rows: pd.DataFrame, provenance: dict[str, Any]) -> pd.DataFrame:
    """A cell in which any run failed has no score: the others would be a biased sample."""
    cells = []
    for key, cell in rows.astype(dict.fromkeys(_AVERAGED, float)).groupby(_KEY, sort=False):
        names = dict(zip(_KEY, key, strict=True))
        lost = cell[cell.status.isin(["failed", "timeout", "unavailable"])]
        if len(lost):
            cells.append(names | _unscored(lost))
        elif names["protocol"] == "paper":
            top = provenance["cells"]["/".join(key[1:4])]["top"]
            cells += [names | side for side in _best_runs(cell, top)]
        else:
            cells.append(names | _mean_of_folds(cell))
    summary = pd.DataFrame(cells).reindex(columns=[c for c in COLUMNS if c != "published"])
    # Tables 3 and 5 disagree on SMOTE and ADASYN; the earlier one stands here.
    published = published_scores().drop_duplicates(CELL).assign(protocol="paper")
    summary = summary.merge(published, how="left", on=["protocol", *CELL])[list(COLUMNS)]
    summary["setting"] = summary.setting.fillna("")
    return summary.astype(dict.fromkeys(("n", "runs", "top"), "Int64")).round(10)


def _unscored(rows: pd.DataFrame) -> dict[str, Any]:
    return {"n": 0, **rows.iloc[0][["scored_on", "status", "message"]]}


def _scored(rows: pd.DataFrame) -> dict[str, Any]:
    message = next((text for text in rows.message if text), "")
    return {"status": "ok", "n": len(rows), "message": message, **rows[_AVERAGED].mean()}


def _best_runs(cell: pd.DataFrame, top: int) -> Iterator[dict[str, Any]]:
    """Choose the setting by its best run, then its top runs, both by the training score alone."""
    training = cell[cell.scored_on == "train"]
    usable = training[(training.status == "ok").groupby(training.setting).transform("all")]
    if usable.empty:
        yield _unscored(training[training.status != "ok"])
        return
    setting = usable.setting[usable.score.idxmax()]
    runs = usable[usable.setting == setting]
    best = runs.nlargest(top, "score").run
    for side, rows in cell[(cell.setting == setting) & cell.run.isin(best)].groupby("scored_on"):
        budget = {"runs": len(runs), "top": len(best)}
        yield {"setting": setting, "scored_on": side, **budget, **_scored(rows)}


def _mean_of_folds(cell: pd.DataFrame) -> dict[str, Any]:
    """The setting shown is the one that the folds chose most often."""
    if (cell.status != "ok").any():
        return _unscored(cell[cell.status != "ok"])
    row = {"setting": cell.setting.mode()[0], "scored_on": "test", "runs": len(cell)}
    share = cell.n_scored.sum() / cell.n_train.sum()
    for suffix in ("", "_tuned"):
        interval = corrected_interval(np.asarray(cell[f"score{suffix}"]), share)
        row[f"ci_low{suffix}"], row[f"ci_high{suffix}"] = interval
    return row | _scored(cell)
