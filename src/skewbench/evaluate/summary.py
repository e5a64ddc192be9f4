"""summary.csv: one score for each table cell, as its protocol defines it."""

from collections.abc import Iterator
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from skewbench.evaluate.intervals import corrected_interval
from skewbench.evaluate.published import CELL, published_scores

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

# Plain records, since a pandas operation for each of thousands of cells is slow.
Row = dict[str, Any]


def summarise(rows: pd.DataFrame, provenance: dict[str, Any]) -> pd.DataFrame:
    """A cell in which any run failed has no score: the others would be a biased sample."""
    records = rows.astype(dict.fromkeys(_AVERAGED, float)).to_dict("records")
    cells = []
    for key, cell in _grouped(records, *_KEY).items():
        names = dict(zip(_KEY, key, strict=True)) | {"setting": ""}
        if lost := [row for row in cell if row["status"] not in ("ok", "not_applicable")]:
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
    return summary.astype(dict.fromkeys(("n", "runs", "top"), "Int64")).round(10)


def _grouped(rows: list[Row], *names: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in names), []).append(row)
    return groups


def _unscored(rows: list[Row]) -> Row:
    first = next(row for row in rows if row["status"] != "ok")
    return {"n": 0} | {name: first[name] for name in ("scored_on", "status", "message")}


def _scored(rows: list[Row]) -> Row:
    means = {name: sum(row[name] for row in rows) / len(rows) for name in _AVERAGED}
    message = " ".join(dict.fromkeys(row["message"] for row in rows if row["message"]))
    return {"status": "ok", "n": len(rows), "message": message, **means}


def _all_ok(rows: list[Row]) -> bool:
    return all(row["status"] == "ok" for row in rows)


def _best_runs(cell: list[Row], top: int) -> Iterator[Row]:
    """Choose the setting by its best run, then its top runs, both by the training score alone."""
    training = [row for row in cell if row["scored_on"] == "train"]
    usable = [runs for runs in _grouped(training, "setting").values() if _all_ok(runs)]
    if not usable:
        yield _unscored(training)
        return
    runs = max(usable, key=lambda runs: max(row["score"] for row in runs))
    best = {(r["setting"], r["run"]) for r in sorted(runs, key=lambda r: -r["score"])[:top]}
    chosen = [row for row in cell if (row["setting"], row["run"]) in best]
    for (side, setting), rows in _grouped(chosen, "scored_on", "setting").items():
        budget = {"runs": len(runs), "top": len(best)}
        yield {"setting": setting, "scored_on": side, **budget, **_scored(rows)}


def _mean_of_folds(cell: list[Row]) -> Row:
    """The setting shown is the one that the folds chose most often."""
    if not _all_ok(cell):
        return _unscored(cell)
    row = {"setting": mode(r["setting"] for r in cell), "scored_on": "test", "runs": len(cell)}
    share = sum(r["n_scored"] for r in cell) / sum(r["n_train"] for r in cell)
    for suffix in ("", "_tuned"):
        interval = corrected_interval(np.array([r[f"score{suffix}"] for r in cell]), share)
        row[f"ci_low{suffix}"], row[f"ci_high{suffix}"] = interval
    return row | _scored(cell)
