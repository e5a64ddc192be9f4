"""`RareEventClassifier` beside an earlier version and two default boosters, on the design sets.

Usage: `python -m benchmarks.learner OLD_SRC RESULTS.jsonl [DATA_SET ...]`, where OLD_SRC is the
`src` folder of another checkout. A run adds to RESULTS.jsonl what it lacks, and prints the ratios.

The two versions fit each fold in turn, each in its own process, and get the raw table. The first
repeat has the folds of the `field` preset, so CatBoost's scores come from reports/field where it
has them. Elsewhere CatBoost fits folds until it has used `CATBOOST_SECONDS`. Both boosters get the
first repeat, or in the suite the first three.

Geometric means of today's figure over that of release 0.2, on 3 to 30 folds of each set, or on one
of a large set of many classes:

    Design sets                       Average precision  Log loss  Time to fit
    27 of two classes                 1.042              0.957     0.71
    The 18 from the field             1.040              0.974     0.78
    The 4 of over 100,000 rows        1.046              0.993     0.57
    The suite's 9 of a ratio over 20  1.045              0.924     0.60
    5 of many classes                 1.005              1.070     0.55

Most sets hardly move. Two with text gain 47% and 14%; without them the mean gain is 2.4%. The
largest fall is 5.5%, and none reaches two standard errors. Log loss moves most where it is near
zero: `kddcup` and `shuttle`.
"""

import json
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.metrics import average_precision_score, log_loss

import skewbench
from skewbench.data.dataset import Dataset
from skewbench.data.load import load_dataset
from skewbench.evaluate.split import related_rows
from skewbench.models.boosters import CatBoost, LightGBM
from skewbench.models.encoding import OrdinalEncoding
from skewbench.seeds import derive_seed
from skewbench.splits import make_folds

LARGE = ["credit_fraud", "flight_cancelled", "disk_failure", "retail_return"]
FIELD = [
    *LARGE,
    *"""ad_click_install car_theft_claim code_comment_debt cran_check_failure currency_attack
    email_spam fleet_claim hiv_compounds lending_club motorcycle_claim nass_crash_death
    polish_bankruptcy seismic_bumps vehicle_claim_fraud""".split(),  # noqa: SIM905
]
# Those of the suite's design half with over 20 negatives for each positive.
SUITE = """kddcup-buffer_overflow_vs_back winequality-red-4 winequality-red-8_vs_6
winequality-white-3_vs_7 yeast-1-2-8-9_vs_7 yeast-1-4-5-8_vs_7 yeast-2_vs_8 yeast5
yeast6""".split()  # noqa: SIM905
MANY = """bird_strike_effect hpc_job_length portal_rodent_species shuttle
white_wine_quality""".split()  # noqa: SIM905
GROUPS = {
    "Two classes": FIELD + SUITE,
    "  from the field": FIELD,
    "  of over 100,000 rows": LARGE,
    "  from the suite": SUITE,
    "Many classes": MANY,
}
CATBOOST_SECONDS = 40
TIMED = ("credit_fraud", 0, 2)  # here CatBoost is fitted anyway, for its time
REPORT = Path(__file__).parents[1] / "reports/field/results.csv"
FIGURES = ["average precision", "log loss", "seconds"]


def folds(name: str, data: Dataset, groups: Any) -> Iterator[tuple[int, int, Any, Any]]:
    """Sets with few positives are the noisiest and the cheapest, so they get most repeats."""
    count = 3 if len(data.y) > 50_000 or name == "portal_rodent_species" else 5
    repeats = 6 if name in SUITE else 3 if data.y.sum() < 260 and data.X.shape[1] < 100 else 1
    if name in MANY or name.startswith("kddcup"):  # on the latter every model is perfect
        repeats = 1
    for repeat in range(repeats):
        seed = derive_seed(derive_seed(0, name, "split"), repeat)
        sides = make_folds(data.y, count, seed, groups, data.time)
        if name in MANY and len(data.y) > 10_000:  # a fit can take minutes
            sides = sides[:1]
        for fold, (train, test) in enumerate(sides):
            yield repeat, fold, train, test


def start(src: Path) -> ProcessPoolExecutor:
    """A process that imports the package from `src`, and has made its first, slow fit."""
    process = ProcessPoolExecutor(1, initializer=lambda: sys.path.insert(0, str(src.resolve())))
    if not Path(process.submit(lambda: skewbench.__file__).result()).is_relative_to(src.resolve()):
        sys.exit(f"{src} holds no skewbench package.")
    X = np.random.default_rng(0).normal(size=(200, 2))
    process.submit(fit_ours, 0, X, X[:, 0] > 1, X, {}).result()
    return process


def fit_ours(seed: int, X: Any, y: Any, X_test: Any, related: Any) -> tuple[np.ndarray, float]:
    warnings.simplefilter("ignore")  # about test rows that differ from the training rows
    model = skewbench.RareEventClassifier(random_state=seed, verbose=False)
    started = time.process_time()
    model.fit(X, y, **related)
    seconds = time.process_time() - started
    return model.predict_proba(X_test), seconds


def fit_rival(kind: Any, data: Dataset, train: Any, test: Any) -> tuple[np.ndarray, float]:
    encoding = OrdinalEncoding.fit(data.X.iloc[train], data.kinds)
    X = np.asarray(encoding(data.X))
    started = time.process_time()
    model = kind(encoding.categorical).fit(X[train], data.y[train])
    seconds = time.process_time() - started
    return model.predict_proba(X[test]), seconds


def figures(y: np.ndarray, chances: np.ndarray, seconds: float) -> dict[str, float]:
    labels = range(chances.shape[1])
    scored = labels[1:] if len(labels) == 2 else labels
    precision = np.mean([average_precision_score(y == k, chances[:, k]) for k in scored])
    return dict(
        zip(FIGURES, (precision, log_loss(y, chances, labels=labels), seconds), strict=True)
    )


def run(name: str, versions: dict[str, ProcessPoolExecutor], path: Path) -> None:
    done = {(r["set"], r["repeat"], r["fold"], r["model"]): r for r in read(path)}
    data = load_dataset(name, allow_large=True)
    X = data.X.astype({c: "category" for c, kind in data.kinds.items() if kind == "categorical"})
    groups = related_rows(data)[0]
    stored = pd.read_csv(REPORT, low_memory=False).query(
        "dataset == @name and classifier == 'catboost_default' and method == 'org'"
    )
    spent = 0.0
    for repeat, fold, train, test in folds(name, data, groups):
        related = {"groups": train if groups is None else groups[train]}  # unrelated rows
        if data.time is not None:
            related = {"time": data.time[train]}
        models = list(versions)[:: -1 if fold % 2 else 1]
        if repeat < (3 if name in SUITE else 1) and name not in MANY:
            models += ["LightGBM", "CatBoost"] if spent < CATBOOST_SECONDS else ["LightGBM"]
        for model in models:
            key = name, repeat, fold, model
            known = stored[(stored.run == fold) & (stored.n_train == len(train))]
            if key in done:
                row = done[key]
            elif model == "CatBoost" and len(known) and key[:3] != TIMED:
                row = {"average precision": known.average_precision.iloc[0]}
            elif model in versions:
                sides = X.iloc[train], data.y[train], X.iloc[test]
                fit = versions[model].submit(fit_ours, 10 * repeat + fold, *sides, related)
                row = figures(data.y[test], *fit.result())
            else:
                kind = CatBoost if model == "CatBoost" else LightGBM
                row = figures(data.y[test], *fit_rival(kind, data, train, test))
            if model == "CatBoost":
                spent += row.get("seconds", 0)
            if key not in done:
                row |= dict(zip(("set", "repeat", "fold", "model"), key, strict=True))
                with path.open("a") as file:
                    print(json.dumps(row), file=file)


def read(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def summarise(path: Path) -> None:
    """Each ratio is of means over the folds that both models have."""
    rows = pd.DataFrame(read(path)).set_index(["model", "set", "repeat", "fold"])

    def ratio(other: str, figure: str) -> pd.Series:
        pairs = rows[figure].unstack("model")[["new", other]].dropna().groupby("set").mean()
        return pairs["new"] / pairs[other]

    table = pd.DataFrame({figure: ratio("old", figure) for figure in FIGURES})
    precisions = rows["average precision"].unstack("model")
    errors = (precisions["new"] - precisions["old"]).groupby("set").sem()
    table.insert(1, "standard error", errors / precisions["old"].groupby("set").mean())
    for rival in ("CatBoost", "LightGBM"):
        table[f"over {rival}"] = ratio(rival, "average precision")
    table["CatBoost's seconds over ours"] = 1 / ratio("CatBoost", "seconds")
    print(table.round(3).to_string())
    logs = np.log(table.iloc[:, :-1].drop(columns="standard error"))
    means = {title: np.exp(logs.reindex(names).mean()) for title, names in GROUPS.items()}
    print(pd.DataFrame(means).T.round(3).to_string())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    results = Path(sys.argv[2])
    processes = {"old": start(Path(sys.argv[1])), "new": start(Path(skewbench.__file__).parents[1])}
    for data_set in sys.argv[3:] or FIELD + SUITE + MANY:
        run(data_set, processes, results)
    summarise(results)
