"""History features: the money that they catch, and what they cost.

python -m benchmarks.history money FIRST_SEED LAST_SEED
python -m benchmarks.history scale [ROWS]
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import average_precision_score

import skewbench
from skewbench.data.sources.payments import card_payments

ENTITIES = ["customer_id", "merchant_id"]
DELAY = pd.Timedelta("7D")
TESTED = pd.Timedelta("30D")
REVIEWS = 10


def by_hand(log: pd.DataFrame) -> pd.DataFrame:
    """What an analyst would write, after the Fraud Detection Handbook and with more besides."""
    made = log[["category", "channel", "region"]].astype("category")
    made["amount"] = log.amount
    made["hour"] = log.timestamp.dt.hour
    made["weekday"] = log.timestamp.dt.day_of_week

    def window(entity: str, column: str, length: pd.Timedelta | str, statistic: str) -> pd.Series:
        ordered = log.sort_values([entity, "timestamp"])
        rolling = ordered.groupby(entity).rolling(length, on="timestamp", closed="left")[column]
        return pd.Series(rolling.agg(statistic).to_numpy(), ordered.index).fillna(0)

    for entity in ENTITIES:
        for length in ("1h", "1D", "7D", "30D"):
            made[f"{entity}_count_{length}"] = window(entity, "amount", length, "count")
            made[f"{entity}_sum_{length}"] = window(entity, "amount", length, "sum")
        usual = made[f"{entity}_sum_30D"] / made[f"{entity}_count_30D"]
        made[f"{entity}_ratio"] = log.amount / usual
        made[f"{entity}_since"] = log.groupby(entity).timestamp.diff().dt.total_seconds()
        young = [window(entity, "fraud", DELAY, how) for how in ("sum", "count")]
        for length in ("1D", "7D", "30D"):
            span = DELAY + pd.Timedelta(length)
            frauds = window(entity, "fraud", span, "sum") - young[0]
            rows = window(entity, "fraud", span, "count") - young[1]
            made[f"{entity}_risk_{length}"] = frauds / rows
    for other in ("merchant_id", "category", "channel", "region"):
        made[f"seen_{other}"] = log.groupby(["customer_id", other]).cumcount()
    return made


def money_caught(new: pd.DataFrame, probability: np.ndarray) -> float:
    """The share of the fraud's amount among each day's rows of highest probability times amount."""
    expected = probability * new.amount
    rank = expected.groupby(new.timestamp.dt.date).rank(ascending=False, method="first")
    lost = new.amount * new.fraud
    return float(lost[rank <= REVIEWS].sum() / lost.sum())


def money(first: int, last: int) -> None:
    """Both learn from the labels that are a week old when the last 30 days begin."""
    results = []
    for seed in range(first, last + 1):
        log = card_payments(seed)
        start = log.timestamp.max().ceil("D") - TESTED
        is_new = log.timestamp >= start
        is_known = log.timestamp < start - DELAY
        past = log[~is_new].assign(fraud=log.fraud.where(is_known))
        new = log[is_new]
        model = skewbench.compare(
            past,
            "fraud",
            time="timestamp",
            entity=ENTITIES,
            label_delay="7d",
            amount="amount",
            capacity=f"{REVIEWS}/day",
            cores=1,
            progress=False,
        ).model
        made = by_hand(log)
        chances = {"compare": model.predict_proba(new, history=log[~is_new])[:, 1]}
        careful = {"n_estimators": 400, "learning_rate": 0.03, "num_leaves": 15, "reg_lambda": 5}
        for name, settings in (("by hand", {}), ("by hand, set with care", careful)):
            booster = LGBMClassifier(verbose=-1, n_jobs=1, **settings)
            booster.fit(made[is_known], log.fraud[is_known])
            chances[name] = np.asarray(booster.predict_proba(made[is_new]))[:, 1]
        for name, own in chances.items():
            results.append(
                (seed, name, money_caught(new, own), average_precision_score(new.fraud, own))
            )
            print(*results[-1], model.recipe.title * (name == "compare"), flush=True)
    table = pd.DataFrame(results, columns=["seed", "model", "money", "average precision"])
    print(table.drop(columns="seed").groupby("model", sort=False).mean().round(3))


def events(rows: int) -> pd.DataFrame:
    """A year's rows in no order, with a tenth as many entities."""
    rng = np.random.default_rng(0)
    seconds = pd.to_timedelta(rng.integers(365 * 86_400, size=rows), "s")
    return pd.DataFrame(
        {
            "entity": rng.integers(rows // 10, size=rows),
            "time": pd.Timestamp("2025-01-01") + seconds,
            "amount": rng.lognormal(3, 1, rows).round(2),
            "label": (rng.random(rows) < 0.01).astype(int),
        }
    )


def cpu_seconds(work: Callable[[], Any]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def scale(rows: int = 10_000_000) -> None:
    transformer = skewbench.HistoryFeatures("entity", "time", label_delay="7d")
    seconds = {}
    for size in (rows // 10, rows):
        table = events(size)
        X = table.drop(columns="label")

        def described(X: pd.DataFrame = X, y: pd.Series = table.label) -> pd.DataFrame:
            return transformer.fit_transform(X, y)

        seconds[size] = min(cpu_seconds(described) for _ in range(2))
    sort = cpu_seconds(lambda: table.sort_values(["entity", "time"]))
    tracemalloc.start()
    width = described().shape[1] - 1
    peak = tracemalloc.get_traced_memory()[1]
    print(f"{width} features of {rows:,} rows take {seconds[rows]:.1f} CPU seconds:")
    print(f"{seconds[rows] / sort:.2f} times one sort by entity and time,")
    print(f"{seconds[rows] / seconds[rows // 10]:.1f} times a tenth of the rows,")
    print(f"and {peak / table.memory_usage().sum():.2f} times the table's memory, with the result.")


if __name__ == "__main__":
    {"money": money, "scale": scale}[sys.argv[1]](*map(int, sys.argv[2:]))
