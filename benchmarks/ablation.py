"""What each part of `tu_plus` adds, on held-out folds: `python -m benchmarks.ablation`.

It uses one small data set from each development family that is not solved by every method.
"""

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from skewbench import TrainableUnderSampler
from skewbench.config.classifiers import CLASSIFIERS
from skewbench.data.load import load_dataset
from skewbench.experiment.split import Split, make_splits, outer_folds, related_rows
from skewbench.metrics import get_metric, score_model
from skewbench.models.build import build
from skewbench.models.preprocess import Preprocessor

DATASETS = (
    *("cleveland-0_vs_4", "ecoli1", "glass2", "haberman", "led7digit-0-2-4-5-6-7-8-9_vs_1"),
    *("page-blocks-1-3_vs_4", "pima", "vehicle1", "vowel0", "winequality-red-4", "yeast6"),
)
FITS = 636
VARIANTS = {
    "No sampling": None,
    "`tu_plus`": {},
    "with the training score as reward": {"reward": "training"},
    "with an out-of-fold reward": {"reward": "out_of_fold"},
    "with class-level rates alone": {"contested": 0},
    "stopped after 100 fits without gain": {"patience": 100},
    "returning Eq. 9's subset": {"subset": "likeliest"},
}
TASKS = [(name, metric) for name in ("logistic", "tree") for metric in ("mcc", "average_precision")]


def _splits(name: str) -> list[Split]:
    dataset = load_dataset(name)
    groups, _ = related_rows(dataset)
    folds = outer_folds(dataset, groups, "heldout", 5, 1, seed=0)
    return list(make_splits(dataset, groups, folds, Preprocessor(dataset.kinds)))


def _score(split: Split, classifier: str, metric: str, options: dict | None, seed: int) -> float:
    entry = CLASSIFIERS[classifier]
    model, X, y = build(entry.estimator, entry.params, random_state=0), split.X, split.y
    if options is not None:
        sampler = TrainableUnderSampler(model, scoring=metric, max_fits=FITS, random_state=seed)
        X, y = sampler.set_params(**options).fit_resample(X, y)
    return score_model(get_metric(metric), clone(model).fit(X, y), split.X_test, split.y_test)


def main() -> None:
    splits = [split for name in DATASETS for split in _splits(name)]
    print("| Variant |", " | ".join(f"{c}, {get_metric(m).title}" for c, m in TASKS), "|")
    print("|---|" + "--:|" * len(TASKS))
    for title, options in VARIANTS.items():
        means = [
            np.mean([_score(split, *task, options, seed) for seed, split in enumerate(splits)])
            for task in TASKS
        ]
        print(f"| {title} |", " | ".join(f"{mean:.3f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
