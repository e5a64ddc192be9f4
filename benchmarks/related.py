"""How often `find_relation` is right: `python -m benchmarks.related [tables of each sort]`.

Generated tables whose rows are independent must keep random folds, and the others must not. With
SKEWBENCH_MIRROR set, it also lists what is found in the design half of the field data.

Of 40 tables of each sort, with 1,000 to 20,000 rows, the three needless changes are for an
identifier that tells nothing, and the one miss is a fixed profile. Of the ten design sets with no
group or time, two get other folds: `white_wine_quality`, where a fifth of the rows are copies, and
falsely `shuttle`, whose readings lie on a fine grid. Without a candidate the search takes 0.09 CPU
seconds on 10,000 x 30 and 1.1 on a million rows. A pilot adds 0.1 to 0.3.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from skewbench.data.dataset import Dataset
from skewbench.models.related import find_relation

Generator = np.random.Generator
START = pd.Timestamp("2022-01-01")


def labelled(table: pd.DataFrame, effect: np.ndarray | float, rng: Generator) -> pd.DataFrame:
    """Add five numbers, two of which matter, and a label with 3 to 20% positives."""
    numbers = pd.DataFrame(rng.normal(size=(len(table), 5)).round(2)).add_prefix("x")
    odds = numbers.x0 + 0.5 * numbers.x1 + effect + rng.uniform(-4.5, -2.5)
    return table.join(numbers).assign(y=(rng.random(len(table)) < expit(odds)).astype(int))


def days(numbers: np.ndarray) -> pd.DatetimeIndex:
    return START + pd.to_timedelta(numbers, "D")


def plain(rows: int, rng: Generator) -> pd.DataFrame:
    return labelled(pd.DataFrame(index=range(rows)), 0, rng)


def birth_date(rows: int, rng: Generator) -> pd.DataFrame:
    """Age matters, and neither the name nor the order says what the date is."""
    age = rng.uniform(18, 90, rows)
    return labelled(pd.DataFrame({"d": days(-(365 * age).round())}), (age - 54) / 15, rng)


def ordinary_category(rows: int, rng: Generator) -> pd.DataFrame:
    """It matters, and two other columns describe it."""
    levels = rng.choice([8, 40, 300])
    code = rng.integers(levels, size=rows)
    table = pd.DataFrame(rng.normal(size=(levels, 2))[code], columns=["north", "east"])
    table["town"] = code.astype(str)
    return labelled(table, rng.normal(size=levels)[code], rng)


def few_values(rows: int, rng: Generator) -> pd.DataFrame:
    """Many rows are equal by chance."""
    table = pd.DataFrame(rng.integers(4, size=(rows, 5))).add_prefix("x")
    odds = (table.x0 == table.x1) * 2 + table.x2 / 2 - 4
    return table.assign(y=(rng.random(rows) < expit(odds)).astype(int))


def idle_identifier(rows: int, rng: Generator) -> pd.DataFrame:
    return labelled(pd.DataFrame({"customer_id": rng.integers(rows // 5, size=rows)}), 0, rng)


def steady_dates(rows: int, rng: Generator) -> pd.DataFrame:
    return labelled(pd.DataFrame({"date": days(np.sort(rng.integers(700, size=rows)))}), 0, rng)


def identifier(rows: int, rng: Generator) -> pd.DataFrame:
    who = rng.integers(rows // 10, size=rows)
    return labelled(pd.DataFrame({"customer_id": who}), rng.normal(0, 2.5, rows)[who], rng)


def profile(rows: int, rng: Generator) -> pd.DataFrame:
    who = rng.integers(rows // 20, size=rows)
    people = {
        "age": rng.integers(18, 90, rows),
        "sex": rng.choice(["f", "m"], rows),
        "height": rng.normal(170, 10, rows).round(),
        "weight": rng.normal(75, 15, rows).round(),
    }
    table = pd.DataFrame(people).iloc[who].reset_index(drop=True)
    return labelled(table, rng.normal(0, 2.5, rows)[who], rng)


def copies(rows: int, rng: Generator) -> pd.DataFrame:
    table = plain(rows // 3, rng)
    return pd.concat([table.assign(batch=batch) for batch in "abc"], ignore_index=True)


def near_copies(rows: int, rng: Generator) -> pd.DataFrame:
    table = pd.concat([plain(rows // 3, rng)] * 3, ignore_index=True)
    return table + rng.normal(0, 0.02, table.shape) * (table.columns != "y")


def bursts(rows: int, rng: Generator) -> pd.DataFrame:
    day = np.sort(rng.integers(100, size=rows))
    return labelled(pd.DataFrame({"date": days(day)}), 4 * (rng.random(100) < 0.15)[day], rng)


def shuffled_bursts(rows: int, rng: Generator) -> pd.DataFrame:
    return bursts(rows, rng).rename(columns={"date": "d"}).sample(frac=1, random_state=rng)


def drift(rows: int, rng: Generator) -> pd.DataFrame:
    """A column's effect turns around."""
    day = np.sort(rng.integers(700, size=rows))
    table = pd.DataFrame({"date": days(day), "amount": rng.normal(size=rows)})
    return labelled(table, table.amount * (day - 350) / 100, rng)


INDEPENDENT = (plain, birth_date, ordinary_category, few_values, idle_identifier, steady_dates)
RELATED = (identifier, profile, copies, near_copies, bursts, shuffled_bursts, drift)


def trial(make: Callable[[int, Generator], pd.DataFrame], seed: int) -> tuple[bool, float]:
    """Whether anything is found in a table of 1,000 to 20,000 rows, and the CPU seconds."""
    rng = np.random.default_rng(seed)
    data = Dataset.from_frame(make(int(1000 * 20 ** rng.random()), rng), "y")
    started = time.process_time()
    relation = find_relation(data.X, data.kinds, data.y)
    return relation.groups is not None or relation.time is not None, time.process_time() - started


def design_sets(folder: Path) -> None:
    from skewbench.config.tables import TableOptions
    from skewbench.data.files.load import load_table

    for entry in pd.read_csv(folder / "sets.csv").query("half == 'development'").itertuples():
        data = load_table(folder / f"prepared/{entry.name}.csv.gz", TableOptions(target="target"))
        reason = find_relation(data.X, data.kinds, data.y).reason
        print(f"{entry.name} (group {entry.group_column}, time {entry.time_column}): {reason}")


def main(count: int) -> None:
    print("| Table | Folds changed | Mean CPU seconds |\n|---|--:|--:|")
    for make in (*INDEPENDENT, *RELATED):
        found, seconds = np.array([trial(make, seed) for seed in range(count)]).T
        print(f"| {make.__name__} | {found.sum():.0f} of {count} | {seconds.mean():.2f} |")
    if mirror := os.environ.get("SKEWBENCH_MIRROR"):
        design_sets(Path(mirror) / "field")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
