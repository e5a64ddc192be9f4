"""How often the stated range of the amount caught holds, and what amounts gain on real frauds.

python -m benchmarks.amounts ranges FIRST LAST    generated tables of these seeds
python -m benchmarks.amounts fraud                the credit fraud table

The range was designed on seeds below 1,000.

`ranges` takes 3 CPU minutes for 216 tables of independent rows, with a capacity per day, a share or
a cost as the goal. `check` doubted the amount in 1 of 2,592 unchanged batches. In per cent:

    Amounts             Holds, with 60 / 400 positives (± 1 to 2)  Its width, in points
    Lognormal, sigma 1  97 / 96                                    66 / 37
    Lognormal, sigma 2  100 / 98                                   99 / 77
    Pareto, alpha 1.2   99 / 97                                    93 / 84
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import skewbench
from skewbench.api.page.wording import promised_rows
from skewbench.data.load import load_dataset

TAILS = {
    "lognormal, 1": lambda rng, rows: rng.lognormal(4, 1, rows),
    "lognormal, 2": lambda rng, rows: rng.lognormal(4, 2, rows),
    "Pareto, 1.2": lambda rng, rows: 20 * (1 + rng.pareto(1.2, rows)),
}
POSITIVES = (60, 400)
RATE = 0.04  # about; the rows are drawn for it
ROWS_A_DAY = 30
BATCHES = 12
GOALS = ({"capacity": "1/day"}, {"capacity": "2%"}, {"cost_false_alarm": 20})
REVIEWS = 50


def draw(rows: int, tail: str, rng: np.random.Generator) -> pd.DataFrame:
    """Half of the positives show in no column, so some of the largest amounts are missed."""
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    chance = RATE / 2 + expit(2.5 * frame.a + frame.b - 6.6)
    days = pd.to_timedelta(np.arange(rows) // ROWS_A_DAY, "D")
    return frame.assign(
        day=pd.Timestamp("2020-01-01") + days,
        amount=TAILS[tail](rng, rows),
        y=(rng.random(rows) < chance).astype(int),
    )


def measure(tail: str, positives: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng([seed, list(TAILS).index(tail), positives])
    result = skewbench.compare(
        draw(round(positives / RATE), tail, rng),
        "y",
        time="day",
        amount="amount",
        classifier="lightgbm_default" if seed % 4 == 3 else "logistic",
        methods="org",
        cores=1,
        progress=False,
        **GOALS[seed % len(GOALS)],
    )
    rows = promised_rows(result.decision.chosen.counts)
    low, high = result.decision.shares["amount"].range(rows)
    held, alarms = [], []
    for _ in range(BATCHES):
        new = draw(rows, tail, rng)
        promise = result.model.check(new).promises.get("amount")
        at_stake = new.y * new.amount
        held.append(low <= at_stake @ result.model.predict(new) / at_stake.sum() <= high)
        alarms.append(promise is not None and not promise.kept)
    return {"held": np.mean(held), "width": high - low, "alarms": np.mean(alarms)}


def ranges(first: int, last: int) -> None:
    lines = pd.DataFrame(
        {"tail": tail, "positives": positives} | measure(tail, positives, seed)
        for seed, tail, positives in product(range(first, last), TAILS, POSITIVES)
    )
    figures = 100 * lines.set_index(["tail", "positives"])
    print(figures.groupby(["tail", "positives"]).agg(["mean", "sem"]).round(1))
    print(figures.agg(["mean", "sem", "count"]).round(2))


def fraud() -> None:
    """Learn from the first two thirds of the rows, and review some of the last third."""
    data = load_dataset("credit_fraud", allow_large=True)
    table = data.X.assign(fraud=data.y)
    cut = 2 * len(table) // 3
    old, new = table[:cut], table[cut:]
    result = skewbench.compare(
        old, "fraud", amount="Amount", capacity=f"{REVIEWS}/{len(new)}", methods="rare_event"
    )
    print(result)
    scored = result.model.score_rows(new).assign(amount=new.Amount, lost=new.fraud * new.Amount)
    print(f"Of {scored.lost.sum():,.0f}, {REVIEWS} reviews catch:")
    for order in ("amount", "probability", "expected_saving"):
        print(f"{scored.nlargest(REVIEWS, order).lost.sum():8,.0f} by {order}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["ranges", "fraud"])
    parser.add_argument("seeds", type=int, nargs="*", default=[1000, 1036])
    given = parser.parse_args()
    if given.part == "fraud":
        fraud()
    else:
        ranges(*given.seeds)


if __name__ == "__main__":
    main()
