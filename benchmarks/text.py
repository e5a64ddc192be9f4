"""`python -m benchmarks.text`: our models on text, beside character TF-IDF and logistic regression.

All get the same folds, in which equal texts stay together. The reference takes n-grams of 2 to 5
characters, and its C from inner folds. Seeds from 100 up were used to design the encoding, and seed
0 is reported. Times are CPU seconds a fold, for fitting and scoring.

Only public names are used, so another release is measured by putting its source on PYTHONPATH.
`--large` instead gives the time and memory of a fit on 100,000 generated texts.

Average precision, on two busy virtual cores. The encoding was designed on other folds of these two
sets, so they are no independent test. `--large` takes 35 s and 0.7 GiB.

    Model                SMS spam       Comments that admit technical debt
    The reference        0.988 (2.4 s)  0.657 (2.2 s)
    RareEventClassifier  0.988 (3.3 s)  0.657 (2.9 s)
    compare's model      0.989 (43 s)   0.667 (30 s)
"""

import argparse
import csv
import os
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold

import skewbench

LARGE = 100_000


def sms_spam(mirror: Path) -> pd.DataFrame:
    path = mirror / "SMSSpamCollection"
    table = pd.read_csv(path, sep="\t", names=["label", "text"], quoting=csv.QUOTE_NONE)
    return pd.DataFrame({"text": table.text, "target": (table.label == "spam").astype(int)})


def code_comment_debt(mirror: Path) -> pd.DataFrame:
    table = pd.read_csv(mirror / "field/prepared/code_comment_debt.csv.gz", keep_default_na=False)
    return pd.DataFrame({"text": table.comment, "target": table.target})


def groups(table: pd.DataFrame) -> np.ndarray:
    return pd.factorize(table.text)[0]


def draw_folds(table: pd.DataFrame, count: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stratified by distinct text. By row, one repeated text can be all of a fold's positives."""
    places = groups(table)
    labels = table.target.groupby(places).max()
    splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
    tested = [np.isin(places, test) for _, test in splitter.split(labels, labels)]
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]


def reference(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    search = GridSearchCV(
        LogisticRegression(
            solver="liblinear",
            dual=True,
            intercept_scaling=3,
            tol=0.01,
            max_iter=20_000,
            random_state=0,
        ),
        {"C": [1, 10, 100]},
        scoring="average_precision",
        cv=draw_folds(train, 3, seed=0),
    )
    search.fit(tfidf.fit_transform(train.text), train.target)
    return search.decision_function(tfidf.transform(test.text))


def rare_event(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    model = skewbench.RareEventClassifier(random_state=0, verbose=False)
    model.fit(train[["text"]], train.target, groups=groups(train))
    return model.predict_proba(test[["text"]])[:, 1]


def compare(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    result = skewbench.compare(train, "target", kinds={"text": "text"}, cores=1, progress=False)
    return result.model.predict_proba(test[["text"]])[:, 1]


DATASETS = {load.__name__: load for load in (sms_spam, code_comment_debt)}
MODELS = {model.__name__: model for model in (reference, rare_event, compare)}


def measure(table: pd.DataFrame, model: str, folds: int, seed: int) -> str:
    started = time.process_time()
    scores = []
    for train, test in draw_folds(table, folds, seed):
        predicted = MODELS[model](table.iloc[train], table.iloc[test])
        scores.append(average_precision_score(table.target.iloc[test], predicted))
    return f"{np.mean(scores):.4f} | {(time.process_time() - started) / folds:.1f} s"


def large(messages: pd.DataFrame) -> str:
    """Each text is the words of a message, and five that are drawn from all messages."""
    rng = np.random.default_rng(0)
    table = messages.sample(LARGE + 1000, replace=True, random_state=0)
    added = rng.choice(np.array(" ".join(messages.text).split(), dtype=object), (len(table), 5))
    table["text"] = table.text + [" " + " ".join(words) for words in added]
    table["target"] &= rng.random(len(table)) < 0.15
    started = time.process_time()
    rare_event(table[:LARGE], table[LARGE:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{LARGE:,} texts: {time.process_time() - started:.0f} s, {peak:.2f} GiB"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--datasets", nargs="+", choices=DATASETS, default=list(DATASETS))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    if "SKEWBENCH_MIRROR" not in os.environ:
        parser.error("Set SKEWBENCH_MIRROR to the folder that holds the data.")
    mirror = Path(os.environ["SKEWBENCH_MIRROR"])
    if options.large:
        print(large(sms_spam(mirror)))
        return
    print("| Data | Model | Average precision | Time |\n|---|---|--:|--:|")
    for name in options.datasets:
        table = DATASETS[name](mirror)
        for model in options.models:
            cells = measure(table, model, options.folds, options.seed)
            print(f"| {name} | {model} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
