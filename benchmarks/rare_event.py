"""What each part of `RareEventClassifier` adds, and how it copes with codes and with size.

Usage: `python -m benchmarks.rare_event parts|shapes|codes|scale`. `parts` needs the design sets
of the field data, and draws other folds than the `field` preset does.

`parts` gives geometric means of each variant's figure over the whole's. The choice of rows is
judged only on the four sets where it drops half of them.

    Variant                      Average precision  Log loss  Time to fit
    All negatives                1.013              1.002     5.43
    Random negatives             0.965              1.050     0.91
    Without the deep booster     0.985              1.017     0.59
    Without the shallow booster  0.992              1.001     0.77
    Without the linear model     0.990              1.003     0.88
    Without derived columns      1.000              1.000     0.90

On the design sets, neither training that choice on the metric, nor a log-odds offset in place of
the weights, nor a forest of undersampled trees as a member did clearly better.

`shapes` gives average precision on generated tables of 5,000 rows:

    Events lie in                 Ours  derived=False  Default CatBoost  Default LightGBM
    Both tails of a number        0.86  0.86           0.80              0.80
    A narrow band                 0.87  0.87           0.83              0.82
    Close pairs of coordinates    0.48  0.30           0.37              0.29
    One ratio of two numbers      0.52  0.30           0.36              0.32
    A high price for the product  0.66  0.09           0.13              0.24
    Some pairs of two categories  0.26  0.26           0.27              0.20

`codes` gives it on tables with up to 5,000 codes in a column. A pair that under five rows have gets
no rate, since a stored model may not hold it.

    Effect of pairs  With rates  Without  Default CatBoost
    0                0.193       0.227    0.182
    0.5              0.132       0.134    0.118
    1                0.186       0.171    0.165
    1.5              0.119       0.097    0.150

`scale learned random` has ten million rows of 30 columns with 0.1% positives. `scale none` fits the
two boosters on all rows, which takes about 40 minutes and five times the table's memory.

    Negatives  Average precision  Seconds to fit  Memory / table's
    Learned    0.121              21              1.52
    Random     0.110              10              1.52
"""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, log_loss

from benchmarks import generated
from skewbench import RareEventClassifier
from skewbench.bench.config import load_config
from skewbench.data.load import load_dataset
from skewbench.evaluate.split import related_rows
from skewbench.models.boosters import CatBoost, LightGBM
from skewbench.models.encoding import OrdinalEncoding
from skewbench.splits import make_folds

SAMPLINGS = {"Random negatives": {"sampling": "random"}, "All negatives": {"sampling": "none"}}
MEMBERS = {
    "Without the deep booster": {"members": ["shallow", "linear"]},
    "Without the shallow booster": {"members": ["deep", "linear"]},
    "Without the linear model": {"members": ["deep", "shallow"]},
    "Without derived columns": {"derived": False},
}
SCALE_ROWS, SCALE_TEST_ROWS = 10_000_000, 2_000_000


def ours(**variant: Any) -> RareEventClassifier:
    return RareEventClassifier(random_state=0, verbose=False, **variant)


def scored(
    model: Any, X: Any, y: Any, X_test: Any, y_test: Any, **related: Any
) -> dict[str, float]:
    started = time.process_time()
    model.fit(X, y, **related)
    seconds, chances = time.process_time() - started, model.predict_proba(X_test)[:, 1]
    return {
        "average precision": average_precision_score(y_test, chances),
        "log loss": log_loss(y_test, chances),
        "seconds to fit": seconds,
    }


def parts(names: list[str]) -> Iterator[Any]:
    """Each variant's figures over the design's. Sampling counts where it drops half the rows."""
    config = load_config({"preset": "field", "datasets": names or "field_development"}, Path.cwd())
    rows = {}
    for name in config.datasets:
        data = load_dataset(name, allow_large=True)
        groups = related_rows(data)[0]
        for fold, (train, test) in enumerate(make_folds(data.y, 3, 1, groups)):
            sides = data.X.iloc[train], data.y[train], data.X.iloc[test], data.y[test]
            own, whole = None if groups is None else groups[train], ours()
            base = pd.Series(scored(whole, *sides, groups=own))
            thinned = len(whole.sample_indices_) < len(train) / 2
            for title, variant in (MEMBERS | (SAMPLINGS if thinned else {})).items():
                rows[title, name, fold] = pd.concat(
                    [base, pd.Series(scored(ours(**variant), *sides, groups=own))], keys=[0, 1]
                )
        means = pd.DataFrame(rows).T.groupby(level=[0, 1]).mean()
        ratios = means[1] / means[0]
        yield ratios.xs(name, level=1).rename_axis(name).round(3)
    yield np.exp(np.log(ratios).groupby(level=0).mean()).round(3)


def shapes(_: list[str]) -> Iterator[Any]:
    """Average precision on 30,000 new rows, from 5,000. No seed here was used in design."""
    rows = {}
    for name in ("tails", "band", "coordinates", "ratios", "deviations", "crosses"):
        X, y = getattr(generated, name)(35_000, 100)
        coded, native = _encoded(X, 5000)
        sides = native[:5000], y[:5000].astype(int), native[5000:], y[5000:]
        models = {
            "Ours": ours(categorical=coded),
            "Without derived columns": ours(categorical=coded, derived=False),
            "Default CatBoost": CatBoost(coded),
            "Default LightGBM": LightGBM(coded),
        }
        rows[name] = {k: scored(model, *sides)["average precision"] for k, model in models.items()}
    yield pd.DataFrame(rows).T.round(2)


def _encoded(X: pd.DataFrame, training_rows: int) -> tuple[tuple[int, ...], np.ndarray]:
    kinds = {name: "categorical" if X[name].dtype == "str" else "numeric" for name in X}
    encoding = OrdinalEncoding.fit(X[:training_rows], kinds)
    return encoding.categorical, encoding(X)


def codes(_: list[str]) -> Iterator[Any]:
    """Generated tables of 24,000 rows, with a third held back. No seed here was used in design."""
    rows = {}
    for seed, paired in enumerate((0, 0.5, 1, 1.5), 100):
        X, y = generated.codes(24_000, seed, paired=paired)
        coded, native = _encoded(X, 16_000)
        for title, model in {
            "Ours": ours(categorical=coded),
            "Ours without rates": ours(categorical=coded, rates=False),
            "Default CatBoost": CatBoost(coded),
        }.items():
            rows[paired, title] = scored(
                model, native[:16_000], y[:16_000], native[16_000:], y[16_000:]
            )
    yield pd.DataFrame(rows).T.rename_axis(["effect of pairs", "model"]).round(3)


def scale(samplings: list[str]) -> Iterator[Any]:
    for sampling in samplings or ("learned", "random", "none"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # for its own peak memory
            yield sampling, process.submit(_at_scale, sampling).result()


def _at_scale(sampling: str) -> dict[str, float]:
    X, y = generated.numbers(SCALE_ROWS, 1)
    members = {"members": ["deep", "shallow"]} if sampling == "none" else {}  # the boosters alone
    started, model = time.process_time(), ours(sampling=sampling, **members)
    model.fit(X, y)
    seconds, peak = time.process_time() - started, getrusage(RUSAGE_SELF).ru_maxrss * 1024
    X_test, y_test = generated.numbers(SCALE_TEST_ROWS, 2)
    return {
        "average precision": average_precision_score(y_test, model.decision_function(X_test)),
        "seconds to fit": seconds,
        "peak memory over the table's": peak / X.nbytes,
    }


if __name__ == "__main__":
    commands = {"parts": parts, "shapes": shapes, "codes": codes, "scale": scale}
    chosen = commands.get("".join(sys.argv[1:2]))
    if chosen is None:
        sys.exit(__doc__)
    pd.set_option("display.width", 200)
    for block in chosen(sys.argv[2:]):
        print(block, flush=True)
