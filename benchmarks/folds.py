"""Stated against real scores on field data with a group or a time: the table of docs/folds.md.

`python -m benchmarks.folds OUT.csv [names]` reads the prepared tables under SKEWBENCH_MIRROR and
adds a line to OUT.csv for each run, so it resumes. A third of the groups, or the latest third of
the rows, is held back; a set with both is tried both ways. `compare` gets the rest, without
`group` and `time`. Where it changes the folds, it is run again with random ones.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

import skewbench

MOST_ROWS = 20_000  # to compare on
FEWEST_POSITIVES = 100  # which may take more rows than that
FEWEST_OF_A_CLASS = 20  # smaller classes are left out
MOST_HELD_BACK = 40_000
FIELD = Path(os.environ.get("SKEWBENCH_MIRROR", ".")) / "field"


def held_back(table: pd.DataFrame, entry: Any) -> Iterator[tuple[str, pd.Series]]:
    if pd.notna(entry.group_column):
        groups = table[entry.group_column]
        yield "groups", groups.isin(groups.drop_duplicates().sample(frac=1 / 3, random_state=0))
    if pd.notna(entry.time_column):
        time = table[entry.time_column]
        yield (
            "later rows",
            time >= max(time.sort_values().iloc[len(time) * 2 // 3], sorted(set(time))[1]),
        )


def thinned(table: pd.DataFrame, entry: Any, rows: int) -> pd.DataFrame:
    """About so many rows, in their order. Groups stay whole."""
    if entry.kind == "binary":
        rows = max(rows, FEWEST_POSITIVES * len(table) // table.target.value_counts().min())
    if len(table) <= rows:
        return table
    is_grouped = pd.notna(entry.group_column) and table[entry.group_column].nunique() > 1000
    units = table[entry.group_column] if is_grouped else table.index.to_series()
    return table[units.isin(units.drop_duplicates().sample(frac=rows / len(table), random_state=0))]


def scores(past: pd.DataFrame, new: pd.DataFrame, entry: Any, **options: Any) -> dict[str, Any]:
    """Average precision, or with many classes macro F1."""
    is_binary = entry.kind == "binary"
    result = skewbench.compare(
        past,
        "target",
        metric="average_precision" if is_binary else "f1_macro",
        methods="rare_event",
        cores=1,
        progress=False,
        **options,
    )
    model = result.model
    if is_binary:
        positive = past.target.value_counts().idxmin()
        chances = model.predict_proba(new)[:, list(model.classes_).index(positive)]
        real = average_precision_score(new.target == positive, chances)
    else:
        real = f1_score(new.target, model.predict(new), average="macro")
    reason = result.results.provenance["datasets"]["table"]["folds_reason"]
    return {"stated": result.table.score.iloc[0], "real": real, "reason": reason}


def trial(past: pd.DataFrame, new: pd.DataFrame, entry: Any) -> dict[str, Any]:
    found = scores(past, new, entry)
    is_random = found["reason"].startswith("Folds are random")
    at_random = found if is_random else scores(past, new, entry, random_folds=True)
    return {
        "rows": len(past),
        "rarest": past.target.value_counts().min(),
        "stated_at_random": at_random["stated"],
        "real_at_random": at_random["real"],
        **found,
    }


def main(out: Path, names: list[str]) -> None:
    sets = pd.read_csv(FIELD / "sets.csv").dropna(subset=["group_column", "time_column"], how="all")
    lines = pd.read_csv(out).to_dict("records") if out.exists() else []
    for entry in sets[sets.name.isin(names or sets.name)].itertuples():
        path = FIELD / f"prepared/{entry.name}.csv.gz"
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
        for way, is_new in held_back(table, entry):
            if any((line["name"], line["held_back"]) == (entry.name, way) for line in lines):
                continue
            past = thinned(table[~is_new], entry, MOST_ROWS)
            new = thinned(table[is_new], entry, MOST_HELD_BACK)
            sizes = past.target.value_counts()
            classes = sizes.index[sizes >= FEWEST_OF_A_CLASS]
            past, new = (rows[rows.target.isin(classes)] for rows in (past, new))
            about = {"name": entry.name, "half": entry.half, "held_back": way}
            lines.append(about | trial(past, new, entry))
            pd.DataFrame(lines).to_csv(out, index=False)
    results = pd.DataFrame(lines)
    print(results.round(3).to_string())
    gaps = pd.DataFrame(
        {
            "random folds": results.stated_at_random - results.real_at_random,
            "default": results.stated - results.real,
        }
    )
    print("Stated less real:", gaps.groupby(results.half).agg(["mean", "max"]), sep="\n")
    print("Mean size of that:", gaps.abs().groupby(results.half).mean(), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
