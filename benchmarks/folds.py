"""Stated against real scores on field data with a group or a time.

`python -m benchmarks.folds OUT.csv [names]` reads the prepared tables under SKEWBENCH_MIRROR and
adds a line to OUT.csv for each run, so it resumes. A third of the groups, or the latest third of
the rows, is held back; a set with both is tried both ways. `compare` gets the rest, without
`group` and `time`. Where it changes the folds, it is run again with random ones.

It tries only `rare_event`, on about 20,000 rows (more where that leaves under 100 positives),
without classes of under 20 rows. Scores are average precision, or macro-F1 where marked; * is with
random folds. The mean distance between stated and real is 0.055, against 0.087 with random folds.
No fold shows a change that begins after the last row, and a class that some periods lack rules out
forward folds. The evaluation sets, run once:

    Data set                Held    Rows    Folds               Stated  Real   Stated*  Real*
    bank_failure            groups  19,891  random              0.591   0.468
    bank_failure            later   19,985  random              0.563   0.392
    coup_next_year          groups  7,321   forward in year     0.082   0.096  0.085    0.116
    coup_next_year          later   7,185   random              0.109   0.031
    covid_test              groups  10,197  forward in pan_day  0.100   0.125  0.296    0.180
    covid_test              later   10,077  forward in pan_day  0.107   0.113  0.477    0.066
    diabetes_readmission    groups  20,226  by patient_nbr      0.221   0.221  0.214    0.221
    fetal_health (F1)       groups  1,453   by FileName         0.825   0.885  0.915    0.880
    gss_work_status (F1)    later   20,000  random              0.386   0.333
    life_policy_claim       groups  47,427  by policy.ID        0.152   0.035  0.151    0.031
    life_policy_claim       later   40,209  by policy.ID        0.093   0.014  0.105    0.015
    police_stop_search      later   20,000  random              0.194   0.214
    rare_plant_presence     groups  13,296  random              0.212   0.257
    resume_callback         groups  3,244   by job_ad_id        0.136   0.138  0.172    0.136
    sales_report_fraud      groups  10,466  by ID               0.861   0.915  0.908    0.913
    strike_engine_shutdown  later   16,946  random              0.348   0.262
    tornado_death           later   20,000  random              0.461   0.445

The design sets:

    Data set                    Held    Rows    Folds              Stated  Real   Stated*  Real*
    ad_click_install            groups  45,789  random             0.274   0.408
    ad_click_install            later   41,667  random             0.375   0.433
    bird_strike_effect (F1)     later   6,996   random             0.413   0.435
    code_comment_debt           groups  8,184   random             0.694   0.677
    currency_attack             groups  4,924   forward in period  0.165   0.156  0.130    0.154
    currency_attack             later   4,797   random             0.205   0.068
    disk_failure                groups  20,779  by serial_number   0.112   0.085  0.228    0.044
    disk_failure                later   19,747  by serial_number   0.061   0.132  0.173    0.053
    email_spam                  later   1,300   random             0.503   0.493
    fleet_claim                 groups  20,382  random             0.110   0.108
    fleet_claim                 later   20,140  random             0.105   0.107
    flight_cancelled            groups  20,000  forward in date    0.049   0.064  0.191    0.055
    flight_cancelled            later   20,000  forward in date    0.051   0.043  0.198    0.042
    nass_crash_death            groups  17,528  random             0.308   0.286
    nass_crash_death            later   17,338  random             0.297   0.319
    portal_rodent_species (F1)  later   19,993  random, warned     0.727   0.468
    retail_return               groups  17,806  by CustomerID      0.099   0.039  0.226    0.038
    retail_return               later   17,784  by CustomerID      0.043   0.050  0.109    0.049
    vehicle_claim_fraud         later   6,142   random             0.296   0.150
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
