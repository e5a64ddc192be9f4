"""How often `skewbench check` cries wolf, and how often it finds what has changed.

python -m benchmarks.alarms [FIRST LAST]     the seeds, by default 1020 up to 1040

Each seed trains a model for each case, and checks labelled batches of several sizes with it.

There are 200 unchanged batches of 30 to 5,000 rows for each of ten kinds of table, and 20 batches
of 1,000 rows for each of ten changes. In at most 1% of any kind, sound labels were doubted and a
figure left out.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import skewbench
from skewbench.advice.model import Model

BATCHES = (30, 100, 100, 300, 300, 1000, 1000, 1000, 3000, 5000)
LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
VOCABULARY = np.array(
    ["".join(word) for word in np.random.default_rng(0).choice(LETTERS, (900, 6))]
)


def table(
    rows: int,
    rng: np.random.Generator,
    *,
    size: float = 1,
    spread: float = 0,
    levels: int = 0,
    text: bool = False,
    classes: int = 2,
) -> pd.DataFrame:
    """Customers have about `size` rows, and their own age, region, gaps and part of the risk."""
    sizes = np.ceil(size * rng.lognormal(-(spread**2) / 2, spread, rows)).astype(int)
    customer = np.repeat(np.arange(rows), sizes)[:rows]
    amount = rng.normal(size=rows)
    age = rng.normal(size=rows)[customer]
    odds = 1.5 * amount + age + rng.normal(size=rows)[customer] - 3
    y = (rng.random(rows) < expit(odds)).astype(int)
    if classes > 2:
        y *= 1 + (amount > 1) + (age > 1)
    frame = pd.DataFrame(
        {
            "amount": np.where(rng.random(rows) < 0.04, np.nan, amount.round(3)),
            "age": np.where(rng.random(rows)[customer] < 0.1, np.nan, (45 + 12 * age).round(1)),
            "arrears": np.where(rng.random(rows) < 0.08, rng.uniform(500, 5000, rows).round(2), 0),
            "visits": rng.poisson(1, rows),
            "region": rng.choice(["north", "south", "east"], rows)[customer],
            "y": y,
        }
    )
    if size > 1:
        frame["customer"] = rng.integers(10**9) + customer
    if levels:
        frame["shop"] = [f"shop {code}" for code in rng.integers(levels, size=rows)[customer]]
    if text:
        words = VOCABULARY[(len(VOCABULARY) * rng.random((rows, 8)) ** 3).astype(int)]
        frame["remark"] = list(map(" ".join, words))
    return frame


# The training rows, the arguments of `table`, and the columns that new rows lack.
UNCHANGED: dict[str, tuple[int, dict[str, Any], list[str]]] = {
    "independent rows": (2000, {}, []),
    "groups of 20": (2000, {"size": 20}, []),
    "groups of 20, column absent": (2000, {"size": 20}, ["customer"]),
    "groups of very unequal size": (3000, {"size": 10, "spread": 1.2}, []),
    "groups with 100 levels": (2000, {"size": 8, "levels": 100}, []),
    "100 levels in 300 rows": (300, {"levels": 100}, []),
    "200 levels in 500 rows": (500, {"levels": 200}, []),
    "300 levels in 1,500 rows": (1500, {"levels": 300}, []),
    "text": (400, {"text": True}, []),
    "four classes": (2000, {"classes": 4}, []),
}
Change = Callable[[pd.DataFrame], Any]
CHANGES: dict[str, tuple[str, Change]] = {
    "a mostly zero column shrinks": ("arrears", lambda new: new.arrears / 1000),
    "a mostly zero column doubles": ("arrears", lambda new: 2 * new.arrears),
    "a number moves by half a deviation": ("amount", lambda new: new.amount + 0.5),
    "a count falls": ("visits", lambda new: new.visits // 2),
    "gaps vanish": ("amount", lambda new: new.amount.fillna(0.1)),
    "a category is renamed": ("region", lambda new: new.region.replace("east", "web")),
    "half of the codes are new": ("shop", lambda new: new.shop + np.where(new.index % 2, "b", "")),
    "one code takes a fifth": ("shop", lambda new: new.shop.where(new.index % 5 > 0, "shop 7")),
    "all words are new": ("remark", lambda new: new.remark.str[::-1]),
    "half of the texts are new": (
        "remark",
        lambda new: new.remark.where(new.index % 2 > 0, new.remark.str[::-1]),
    ),
}


def trained(frame: pd.DataFrame) -> Model:
    roles = {"group": "customer"} if "customer" in frame else {}
    kinds = {"shop": "categorical"} if "shop" in frame else {}
    pair = {"classifier": "logistic", "methods": "org"}
    return skewbench.compare(
        frame, "y", kinds=kinds, cores=1, progress=False, **roles, **pair
    ).model


def main(seeds: range) -> None:
    alarms = []
    found = []
    for seed in seeds:
        for place, (case, (rows, arguments, absent)) in enumerate(UNCHANGED.items()):
            draw = partial(table, rng=np.random.default_rng([seed, place]), **arguments)
            model = trained(draw(rows))
            for batch in BATCHES:
                answer = model.check(draw(batch).drop(columns=absent))
                outcome = {"any": not answer.ok, "columns": bool(answer.shifted)}
                outcome["labels doubted"] = bool(answer.label_notes)
                alarms.append({"case": case, **outcome})
        draw = partial(table, rng=np.random.default_rng(seed), levels=300, text=True)
        model = trained(draw(1500))
        for change, (column, changed) in CHANGES.items():
            new = draw(1000).drop(columns="y")
            answer = model.check(new.assign(**{column: changed}))
            found.append({"change": change, "found": column in answer.shifted})
    each = pd.DataFrame(alarms).groupby("case", sort=False)
    print(f"Per cent of {len(seeds) * len(BATCHES)} unchanged batches of each case:")
    print((100 * each.mean()).round(1).to_string())
    print(f"In all, {sum(alarm['any'] for alarm in alarms)} alarms in {len(alarms):,} batches.")
    print(f"\nOf {len(seeds)} changed batches of 1,000 rows:")
    print(pd.DataFrame(found).groupby("change", sort=False).sum().to_string())


if __name__ == "__main__":
    main(range(*map(int, sys.argv[1:] or (1020, 1040))))
