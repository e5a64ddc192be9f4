"""What each part of our methods adds, on held-out folds: `python -m benchmarks.ablation`.

It uses one small data set from each design family that is not solved by every method.
"""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from threadpoolctl import threadpool_limits

from skewbench import TrainableBaggingClassifier, TrainableUnderSampler
from skewbench.data.load import load_dataset
from skewbench.evaluate.build import build
from skewbench.evaluate.classifiers import CLASSIFIERS
from skewbench.evaluate.split import Split, make_splits, outer_folds, related_rows
from skewbench.metrics import get_metric, score_model

DATASETS = (
    *("cleveland-0_vs_4", "ecoli1", "glass2", "haberman", "led7digit-0-2-4-5-6-7-8-9_vs_1"),
    *("page-blocks-1-3_vs_4", "pima", "vehicle1", "vowel0", "winequality-red-4", "yeast6"),
)
FITS = 636
VARIANTS: dict[str, Any] = {
    "No sampling": None,
    "`tu_plus`": TrainableUnderSampler(),
    "with the training score as reward": TrainableUnderSampler(reward="training"),
    "with an out-of-fold reward": TrainableUnderSampler(reward="out_of_fold"),
    "with class-level rates alone": TrainableUnderSampler(contested=0),
    "with the GRU of the paper's text": TrainableUnderSampler(
        variant="published", form="text", reward="smoothed"
    ),
    "stopped after 100 fits without gain": TrainableUnderSampler(patience=100),
    "returning Eq. 9's subset": TrainableUnderSampler(subset="likeliest"),
    "`tu_bagging`": TrainableBaggingClassifier(),
    "with the training score as its reward": TrainableBaggingClassifier(reward="training"),
}
TASKS = [(name, metric) for name in ("logistic", "tree") for metric in ("mcc", "average_precision")]


def _splits(name: str) -> list[Split]:
    dataset = load_dataset(name)
    groups, _ = related_rows(dataset)
    folds = outer_folds(dataset, groups, "heldout", 5, 1, seed=0)
    return list(make_splits(dataset, groups, folds))


def _score(split: Split, classifier: str, metric: str, variant: Any, seed: int) -> float:
    entry = CLASSIFIERS[classifier]
    model, X, y = build(entry.estimator, entry.params, random_state=0), split.X, split.y
    if variant is not None:
        search = clone(variant).set_params(
            estimator=model, scoring=metric, max_fits=FITS, random_state=seed
        )
        if is_classifier(search):
            model = search
        else:
            X, y = search.fit_resample(X, y)
    return score_model(get_metric(metric), model.fit(X, y), split.X_test, split.y_test)


def main() -> None:
    splits = [split for name in DATASETS for split in _splits(name)]
    print("| Variant |", " | ".join(f"{c}, {get_metric(m).title}" for c, m in TASKS), "|")
    print("|---|" + "--:|" * len(TASKS))
    for title, variant in VARIANTS.items():
        means = [
            np.mean([_score(split, *task, variant, seed) for seed, split in enumerate(splits)])
            for task in TASKS
        ]
        print(f"| {title} |", " | ".join(f"{mean:.3f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
