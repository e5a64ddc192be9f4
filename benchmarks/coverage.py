"""How often the reports' 95% intervals hold the truth: `python -m benchmarks.coverage`.

A population is a table of data sets × models: normal scores, or the committed ones, which are
skewed. A few of its rows are drawn, with replacement, and the truth is the mean over all rows. The
last line is for one data set's folds, where the truth is the mean over many fresh data sets.

It draws 6 or 11 data sets. Student's plain interval would hold 84 to 94% of the time, so the
reports take no variance as less than the typical one in its table.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold

from skewbench.bench.analysis.ranking import Ranking
from skewbench.bench.analysis.significance import over_families
from skewbench.evaluate.intervals import corrected_interval
from skewbench.evaluate.results import Results
from skewbench.metrics import get_metric

DRAWS = 300
SIZES = (6, 11)
REPORTS = Path(__file__).parents[1] / "reports"
rng = np.random.default_rng(0)


def populations() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "normal", pd.DataFrame(rng.normal(np.linspace(0.8, 0.7, 6), 0.04, (20_000, 6)))
    for name in ("rare", "field", "suite"):
        cells = Results.load(REPORTS / name).summary().query("metric == 'average_precision'")
        cells = cells.assign(model=cells.classifier + "/" + cells.method)
        scores = cells.pivot(index="dataset", columns="model", values="score_tuned")
        yield name, scores.dropna(axis=1, thresh=0.85 * len(scores)).dropna()


def estimates(relative: pd.DataFrame, baseline: object) -> dict[str, pd.DataFrame]:
    """Each quantity's mean, low and high by model, as a report makes them."""
    table = Ranking(relative, ceiling=1).table.reindex(relative.columns)
    gains = relative.drop(columns=baseline).sub(relative[baseline], axis=0)
    half = stats.t.ppf(0.975, len(relative) - 1) * relative.sem()
    means = relative.mean()
    return {
        "mean rank": table[["rank", "rank_low", "rank_high"]],
        "relative score": table[["score", "score_low", "score_high"]],
        "paired gain": over_families(gains, "median"),
        "relative score by plain t": pd.concat([means, means - half, means + half], axis=1),
    }


def over_data_sets(scores: pd.DataFrame, size: int) -> dict[str, str]:
    relative = scores.div(scores.max(axis=1), axis=0)
    baseline = relative.mean().idxmax()
    truths = {name: own.iloc[:, 0] for name, own in estimates(relative, baseline).items()}
    held: dict[str, list[pd.Series]] = {name: [] for name in truths}
    for _ in range(DRAWS):
        drawn = relative.sample(size, replace=True, random_state=rng, ignore_index=True)
        for name, own in estimates(drawn, baseline).items():
            held[name].append(truths[name].between(own.iloc[:, 1], own.iloc[:, 2]))
    shares = {name: pd.DataFrame(hits).mean() for name, hits in held.items()}
    return {name: f"{own.mean():.1%} (worst {own.min():.0%})" for name, own in shares.items()}


def fold_scores() -> np.ndarray:
    """Average precision in five folds of a fresh data set, with 30 positives in 1,000 rows."""
    y = (np.arange(1000) < 30).astype(int)
    X = rng.normal(0.7 * y[:, None], size=(len(y), 5))
    scores = []
    for train, test in StratifiedKFold(5).split(X, y):
        model = LinearDiscriminantAnalysis().fit(X[train], y[train])
        scores.append(get_metric("average_precision")(y[test], model.decision_function(X[test])))
    return np.array(scores)


def main() -> None:
    rows = {
        (name, size): over_data_sets(scores, size)
        for name, scores in populations()
        for size in SIZES
    }
    print("The share of intervals that hold the truth, over all models and for the worst one")
    print(pd.DataFrame(rows).T.to_string())
    runs = [fold_scores() for _ in range(DRAWS)]
    intervals = (corrected_interval(scores, 1 / 4) for scores in runs)
    print(f"Over folds: {np.mean([low <= np.mean(runs) <= high for low, high in intervals]):.1%}")


if __name__ == "__main__":
    main()
