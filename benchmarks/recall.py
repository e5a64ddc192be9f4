"""How often `compare(recall="90%")` reaches that recall, and how often ranges by group hold.

python -m benchmarks.recall FILE FIRST LAST [--default-pairs]

It runs the seeds from FIRST up to LAST that FILE lacks, adds a line of JSON to it for each table,
and prints the figures of docs/trust.md from all of its lines. Each table is one draw from a
population of its own, and 40,000 new rows stand for the long run.

Seeds 1000 to 1140 give 385 tables in about 7 CPU minutes, with logistic regression, a tree and
default LightGBM by turns. The default pairs have seeds 2000 to 2021. The last column is the share
flagged, beside the least that gives 90%.

    Tables                          Reached 90%  Mean recall  Flagged
    Independent, 58 positives       132 of 140   96.4         54 / 33
    Independent, 138 positives      133 of 140   95.7         45 / 30
    Independent, 600 positives      34 of 35     93.9         34 / 28
    Independent, 58, default pairs  21 of 21     97.5         54 / 32
    Grouped, 600                    34 of 34     97.5         52 / 31
    Drifting, 600                   25 of 35     91.8         36 / 33

One more grouped table was refused.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

import skewbench
from benchmarks.populations import Population
from benchmarks.simulation import mean_in_per_cent, simulate
from skewbench.api.result import Result
from skewbench.errors import SkewbenchError

RECALL = 0.9
# The held-back positives are then 29, 46 and 200. At the first two the promise has least to spare.
TABLES = (
    *(("independent", positives) for positives in (58, 138, 600)),
    ("grouped", 600),
    ("drifting", 600),
)
ROLES = {"independent": {}, "grouped": {"group": "group"}, "drifting": {"time": "time"}}
PAIRS = (
    {"classifier": "logistic", "methods": "org,rus"},
    {"classifier": "logistic,tree", "methods": "org"},
    {"classifier": "lightgbm_default", "methods": "org"},
)
NEW_ROWS = 40_000


def measure(kind: str, positives: int, seed: int, default_pairs: bool) -> dict[str, Any]:
    """A table with many positives is also decided by MCC, for the folds' ranges."""
    rng = np.random.default_rng([seed, positives, len(kind)])
    population = Population.random(kind, positives // 10, rng)
    table = population.draw(round(3 * positives / population.rate), rng)
    table = table[table.y.cumsum() <= positives]
    table = table.drop(columns=list({"group", "time"} - set(ROLES[kind])))
    pairs = {} if default_pairs else PAIRS[seed % len(PAIRS)]
    given = {"positive": "1", "by": "x7", "cores": 1, "progress": False} | ROLES[kind] | pairs
    if kind == "independent":
        given["random_folds"] = True
    try:
        result = skewbench.compare(table, "y", recall=RECALL, **given)
    except SkewbenchError as refusal:
        return {"refused": str(refusal)}

    new = population.draw(NEW_ROWS, rng, period=(1, 1.5))
    risk = result.model.predict_proba(new)[:, 1]
    flagged = risk > result.model.threshold_
    recall = flagged[new.y == 1].mean()
    found = {
        "reached": bool(recall >= RECALL),
        "recall": recall,
        "flagged": flagged.mean(),
        "fewest flagged": np.mean(risk >= np.quantile(risk[new.y == 1], 1 - RECALL)),
        "ranges, stored model": _ranges_held(result, new, flagged),
    }
    if positives == 600:
        result = result.decide(metric="mcc")
        found["ranges, folds"] = _ranges_held(result, new, result.model.predict(new) == 1)
    return found


def _ranges_held(result: Result, new: pd.DataFrame, flagged: np.ndarray) -> float:
    """The share of the groups' ranges that hold the stored model's figure on new rows."""
    positive = (new.y == 1).to_numpy()
    held = []
    for group in result.decision.by["x7"][1:]:
        own = (new.x7 == group.group).to_numpy()
        for rate, hits in (
            (group.flagged, flagged[own]),
            (group.recall, flagged[own & positive]),
            (group.precision, positive[own & flagged]),
            (group.false_alarms, flagged[own & ~positive]),
            (group.positives, positive[own]),
        ):
            if rate and len(hits):
                held.append(rate.low <= hits.mean() <= rate.high)
    return float(np.mean(held))


def _tables(seed: int, default_pairs: bool) -> Iterable[tuple[str, int]]:
    if default_pairs:
        return TABLES[:1]
    return TABLES[:2] if seed % 4 else TABLES  # the large ones cost the most


def main() -> None:
    table = simulate(__doc__, _tables, measure)
    figures = table.drop(columns=["seed", "refused"], errors="ignore")
    print(figures.groupby(["kind", "positives"]).agg(mean_in_per_cent).to_string())
    print(figures.drop(columns="positives").groupby("kind").agg(mean_in_per_cent).to_string())
    print(f"{table.reached.isna().sum()} of {len(table)} tables were refused.")


if __name__ == "__main__":
    main()
