"""Store small models with the installed release: `python freeze.py FOLDER [MODEL ...]`.

Run it once for each new format. Later releases must give the scores that it writes. The model
`events` is frozen alone, into a folder of its own.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import skewbench
from skewbench.data.sources.payments import card_payments

WORDS = ["late", "lost", "parcel", "refund", "thanks", "broken", "twice", "urgent"]
FOREST = {"forest": RandomForestClassifier(3, max_depth=3)}
BOOSTING = {"boosting": HistGradientBoostingClassifier(max_iter=4, max_depth=2)}
# For each model: its rows, its target, its classifier and its method.
MODELS = {
    "rare_event": (900, "outcome", None, "rare_event"),
    "derived": (900, "in_step", None, "rare_event"),
    "directions": (400, "outcome", None, "rare_event"),
    "booster": (400, "outcome", "lightgbm", "org"),
    "many_classes": (400, "cause", None, "rare_event"),
    "many_classes_costs": (300, "cause", BOOSTING, "org"),
    "logistic": (300, "outcome", "logistic", "rus"),
    "forest": (300, "outcome", FOREST, "easy_ensemble"),
    "knn": (120, "outcome", "knn", "org"),
    "svm_rbf": (120, "outcome", "svm_rbf", "org"),
    "xgboost": (300, "outcome", "xgboost", "org"),
    "catboost": (200, "outcome", "catboost", "org"),
}
WITH_REPORT = ("booster", "many_classes")
COSTS = {
    "none": {"wear": 1, "leak": 2},
    "wear": {"none": 9, "leak": 3},
    "leak": {"none": 40, "wear": 9},
}


def claims(rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    shop = rng.integers(130, size=rows)
    region = rng.choice(["North", "South", "East"], rows)
    remark = pd.Series([" ".join(rng.choice(WORDS, 5)) for _ in range(rows)])
    odds = 1.5 * size + 2 * (shop % 7 == 0) + (region == "North") + remark.str.count("urgent") - 4
    days = pd.to_timedelta(rng.integers(300, size=rows), "D")
    return pd.DataFrame(
        {
            "claim_id": [f"C{seed}-{row}" for row in range(rows)],
            "amount": np.where(rng.random(rows) < 0.05, np.nan, (500 + 100 * size).round(2)),
            "shop": [f"S{code}" for code in shop],
            "region": region,
            "opened": pd.Timestamp("2024-01-01") + days,
            "remark": remark,
            "outcome": np.where(rng.random(rows) < expit(odds), "Fraud", "OK"),
            "cause": np.array(["none", "wear", "leak"])[
                np.digitize(odds + rng.normal(size=rows), [-1.5, 0.3])
            ],
        }
    )


def freeze(root, names):
    root.mkdir()
    claims(40, 1).to_csv(root / "new.csv", index=False)
    for name in names:
        rows, target, classifier, method = MODELS[name]
        table = claims(rows, 0)
        if target == "in_step":  # only a difference of two columns tells it
            table[target] = (table.amount - table.opened.dt.day_of_year - 350).abs() < 20
        table = table.drop(columns=list({"outcome", "cause"} - {target}))
        result = skewbench.compare(
            table,
            target,
            classifier=classifier,
            methods=method,
            costs=COSTS if name.endswith("costs") else None,
            increasing="amount" if name == "directions" else None,
            kinds={"shop": "categorical", "remark": "text"},
            progress=False,
        )
        folder = root / name
        (result if name in WITH_REPORT else result.model).save(folder)
        (folder / "report.html").unlink(missing_ok=True)
        for drawn in ("figures", "tables"):
            shutil.rmtree(folder / drawn, ignore_errors=True)
        predict = [sys.executable, "-m", "skewbench", "predict", folder, root / "new.csv"]
        subprocess.run([*predict, "--reasons", "2", "--out", root / f"{name}.csv"], check=True)


def freeze_events(root):
    """A model with history, amounts and a capacity per day, and the log that it needs."""
    root.mkdir()
    log = card_payments(rows=1500, days=20, fraud_share=0.1)
    log[:-60].to_csv(root / "past.csv.gz", index=False)
    log[-60:].drop(columns="fraud").to_csv(root / "new.csv", index=False)
    model = skewbench.compare(
        root / "past.csv.gz",
        "fraud",
        time="timestamp",
        entity=["customer_id", "merchant_id"],
        label_delay="1d",
        amount="amount",
        capacity="5/day",
        classifier="lightgbm_default",
        methods="org",
        progress=False,
    ).model
    model.save(root / "model")
    scored = model.score_rows(root / "new.csv", reasons=2, history=root / "past.csv.gz")
    scored.to_csv(root / "model.csv", index=False)


if __name__ == "__main__":
    if sys.argv[2:] == ["events"]:
        freeze_events(Path(sys.argv[1]))
    else:
        freeze(Path(sys.argv[1]), sys.argv[2:] or MODELS)
