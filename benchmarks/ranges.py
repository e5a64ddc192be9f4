"""How often what `skewbench compare` states comes true on new rows.

python -m benchmarks.ranges FILE FIRST LAST [--default-pairs]

It runs the seeds from FIRST up to LAST that FILE lacks, adds a line of JSON to it for each table,
and prints the figures of docs/trust.md from all of its lines. The ranges were designed on seeds
below 1,000. Each table is one draw from a population of its own, so tables are independent, and a
figure's standard error is that of a mean over tables.

Seeds 1000 to 1036 take about 10 minutes, for 180 independent, 180 grouped and 74 drifting tables;
one more was refused as too small. They have 4 to 15% positives, and groups of 2 to 20 rows on
average. A drifting signal turns by up to 46 degrees over the table's span, and new rows come from
the half span after it. The pairs are, by turns, logistic regression with three remedies, that and a
tree with two, and default LightGBM. Beyond the manual's figures, in per cent:

                                                 Independent  Grouped     Drifting
    Recall's range, for a precision or capacity  93.7 ± 1.4   93.7 ± 1.1  91.2 ± 3.2
    Precision's range, for those goals           93.2 ± 1.2   95.9 ± 1.0  96.1 ± 1.7
    A wanted precision not called out of reach   79 ± 5       68 ± 6      50 ± 9

    Recall / precision, by positives  20       60       200      600      2,000
    Independent (± 1 to 3)            92 / 93  93 / 94  93 / 96  91 / 96  96 / 95
    Grouped (± 1 to 2)                94 / 93  95 / 94  96 / 96  91 / 96  97 / 98
    Drifting (± 1 to 11)              94 / 95  96 / 98  96 / 97  90 / 98  68 / 85

The share flagged over a capacity of 5% has a median of 0.96, 0.98 and 1.14, and in the middle 80%
of tables is 0.75 to 1.22, 0.63 to 1.20 and 0.74 to 1.58. Tables that are compared on a sample were
not measured.

Seeds 2002 to 2016 with `--default-pairs` give 70 independent, 70 grouped and 25 drifting tables:

                         Independent  Grouped     Drifting
    Range of recall      95.0 ± 1.0   95.1 ± 1.1  86.2 ± 5.3
    Range of precision   95.9 ± 0.6   95.4 ± 0.8  92.0 ± 4.1
    Interval of MCC      100          92.9 ± 3.1  88.0 ± 6.6
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import skewbench
from benchmarks.populations import KINDS, Population
from benchmarks.simulation import mean_in_per_cent, simulate
from skewbench.api.page.wording import promised_rows
from skewbench.api.result import Result
from skewbench.errors import SkewbenchError
from skewbench.metrics import get_metric

POSITIVES = (20, 60, 200, 600, 2000)
PAIRS = (
    {"classifier": "logistic", "methods": "org,class_weight,rus"},
    {"classifier": "logistic,tree", "methods": "org,rus"},
    {"classifier": "lightgbm_default", "methods": "org"},
)
ROLES = {"independent": {}, "grouped": {"group": "group"}, "drifting": {"time": "time"}}
NEW_ROWS = 40_000
FEWEST_BATCHES = 4
CAPACITY = 0.05


def measure(kind: str, positives: int, seed: int, default_pairs: bool) -> dict[str, Any]:
    """Every table is compared by MCC; every other one also for a precision or for a capacity."""
    rng = np.random.default_rng([seed, KINDS.index(kind), positives])
    population = Population.random(kind, positives, rng)
    table = population.draw(round(positives / population.rate), rng)
    table = table.drop(columns=list({"group", "time"} - set(ROLES[kind])))
    pairs = {} if default_pairs else PAIRS[seed % len(PAIRS)]
    try:
        result = skewbench.compare(
            table, "y", positive="1", cores=1, progress=False, **ROLES[kind], **pairs
        )
    except SkewbenchError as refusal:
        return {"refused": str(refusal)}

    rows = promised_rows(result.decision.chosen.counts)
    batches = max(NEW_ROWS // rows, FEWEST_BATCHES)
    new = population.draw(rows * batches, rng, period=(1, 1.5))
    y = new.y.to_numpy()
    flagged = result.model.predict(new)
    low, high = result.decision.chosen.interval
    found = _held(result, y, flagged) | {"score": low <= get_metric("mcc")(y, flagged) <= high}
    if seed % 2:
        wanted = float(rng.choice([0.5, 0.7, 0.9]))
        result = result.decide(precision=wanted)
        flagged = result.model.predict(new)
        found["promised"] = result.decision.reach != "out"
        found["met"] = bool(flagged.any() and y[flagged == 1].mean() >= wanted)
    elif seed % 4 == 0:
        result = result.decide(capacity=CAPACITY)
        flagged = result.model.predict(new)
        found["filled"] = flagged.mean() / CAPACITY
    else:
        return found
    return found | {f"{name} for a goal": held for name, held in _held(result, y, flagged).items()}


def _held(result: Result, y: np.ndarray, flagged: np.ndarray) -> dict[str, Any]:
    """The share of the new batches in which each stated range holds."""
    counts = result.decision.chosen.counts
    shares = result.decision.shares
    if not counts.flagged or "precision" not in shares:  # then none is stated
        return {}
    rows = promised_rows(counts)
    caught = (y * flagged).reshape(-1, rows).sum(axis=1)
    held = {}
    for name, whole in (("recall", y), ("precision", flagged)):
        tries = whole.reshape(-1, rows).sum(axis=1)
        achieved = caught[tries > 0] / tries[tries > 0]
        low, high = shares[name].range(rows)
        if len(achieved):
            held[name] = np.mean((low <= achieved) & (achieved <= high))
    return held


def summary(lines: pd.DataFrame) -> list[str]:
    """In per cent, with the standard error and the number of tables."""
    ranges = ["recall", "precision", "score", "recall for a goal", "precision for a goal"]
    lines = lines.reindex(columns=lines.columns.union([*ranges, "refused", "met", "filled"]))
    lines["met if promised"] = lines.met.where(lines.get("promised", lines.met).eq(True))
    columns = [*ranges, "met", "met if promised"]
    steady = lines[lines.kind != "drifting"]
    filled = lines.groupby("kind").filled.quantile([0.1, 0.5, 0.9]).unstack()
    return [
        lines.groupby("kind")[columns].agg(mean_in_per_cent).to_string(),
        lines.groupby(["kind", "positives"])[[*ranges[:3], "met if promised"]]
        .agg(mean_in_per_cent)
        .to_string(),
        steady.groupby(steady.seed % len(PAIRS))[ranges[:3]].agg(mean_in_per_cent).to_string(),
        f"Share flagged over the capacity, by quantile:\n{filled.round(2)}",
        f"{lines.refused.count()} of {len(lines)} tables were refused.",
    ]


def _tables(seed: int, default_pairs: bool) -> Iterable[tuple[str, int]]:
    """Only a rough figure is needed of the drifting ones."""
    return product([kind for kind in KINDS if kind != "drifting" or seed % 5 < 2], POSITIVES)


def main() -> None:
    print(*summary(simulate(__doc__, _tables, measure)), sep="\n\n")


if __name__ == "__main__":
    main()
