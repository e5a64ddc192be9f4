"""`RareEventClassifier` against every rival, on each half of the two-class field data.

`python -m benchmarks.field` runs that part of the `field` preset, or resumes it, and prints the
figures of docs/rare-events.md. Given a folder, it prints them from the results there.

In reports/field, run with release 0.2, these are mean ranks among 27 models on the evaluation sets:

    Model                            Average precision  Tuned MCC  Log loss  Seconds
    RareEventClassifier              3.1                4.0        1.3       1.4
    Tuned LightGBM                   5.6                7.5        2.6       6.2
    Tuned LightGBM with Tomek links  6.2                7.1        3.5       7.1
    Default CatBoost                 7.6                8.2        4.9       12.7

Its mean probability is 0.99 to 1.02 times the share of positives. It also ranks first on the 12
design sets. On credit fraud it scores 0.856, against CatBoost's 0.847 and the Self-paced Ensemble's
0.843. The evaluation sets of the preset took about 15 CPU hours.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from skewbench.bench.report.heldout.grouping import ByPair, Scope
from skewbench.bench.report.view import View
from skewbench.cli.run import snakemake_command
from skewbench.evaluate.results import Results

OURS = "own/rare_event"
CATBOOST = "catboost_default/org"
SPE = "full_tree/spe"
OUT = Path("results/field-binary")
ENOUGH_POSITIVES = 200


def time_share(seconds: pd.DataFrame) -> str:
    share = np.exp(np.log(seconds[OURS] / seconds[CATBOOST]).mean())
    return f"CPU time: {share:.3f} of CatBoost's (geometric mean)"


def runs(models: ByPair, scope: Scope, metric: str) -> pd.DataFrame:
    rows = models.view.results.rows
    return rows[rows.dataset.isin(scope.datasets) & (rows.metric == metric)]


def fold_means(rows: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    """Data sets × models. A model that lacks a value in any fold has none."""
    known = values.astype(float).where(rows.status == "ok")
    model = rows.classifier + "/" + rows.method
    return known.groupby([rows.dataset, model]).mean(skipna=False).unstack()


def lines(models: ByPair, scope: Scope) -> Iterator[str]:
    for measure in scope.measures:
        ranks = models.ranking(scope, measure).ranks
        rival = ranks.drop(OURS).index[0]
        yield (
            f"Mean rank by {measure.title}, of {len(ranks)}: {ranks[OURS]:.2f}; "
            f"the best rival is {models.title(rival)}, {ranks[rival]:.2f}"
        )
    rows = runs(models, scope, "average_precision")
    scores = fold_means(rows, rows.score)
    fit = fold_means(rows, rows.fit_seconds)
    seconds = fit + fold_means(rows, rows.predict_seconds)
    rates = fold_means(rows, rows.mean_probability * rows.n_scored / (rows.tp + rows.fn))[OURS]
    each = pd.DataFrame(
        {
            "positives": {name: models.view.datasets[name]["positives"] for name in scores.index},
            "ours": scores[OURS],
            "CatBoost": scores[CATBOOST],
            "change": scores[OURS] / scores[CATBOOST] - 1,
            "our seconds": seconds[OURS],
            "its seconds": seconds[CATBOOST],
            "mean probability / rate": rates,
        }
    )
    yield each.round(3).to_string()
    yield f"Above default CatBoost on {(each.change > 0).sum()} of {each.change.count()} data sets"
    worst = each.change[each.positives >= ENOUGH_POSITIVES]
    yield f"At worst {worst.min():+.1%} ({worst.idxmin()}), from {ENOUGH_POSITIVES} positives up"
    yield time_share(seconds)
    yield f"Mean probability over the rate: {rates.min():.3f} to {rates.max():.3f}"
    if "credit_fraud" in scores.index:
        fraud, spent = scores.loc["credit_fraud"], seconds.loc["credit_fraud"]
        yield (
            f"Fraud: {fraud[OURS]:.4f}, against CatBoost's {fraud[CATBOOST]:.4f} and SPE's "
            f"{fraud[SPE]:.4f}, in 1/{spent[CATBOOST] / spent[OURS]:.1f} of CatBoost's time"
        )


def main(folder: Path | None) -> None:
    if folder is None:
        settings = ["preset=field", "datasets=field_binary", "batch_size=1"]
        subprocess.run(snakemake_command(["--config", *settings, f"outdir={OUT}"]), check=True)
    models = ByPair(View(Results.load(folder or OUT)))
    for scope in models.scopes:
        if not scope.multiclass:
            print(f"On {scope.title}", *lines(models, scope), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
